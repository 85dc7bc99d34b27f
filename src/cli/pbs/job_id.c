#include "cli/pbs/job_id.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/units.h"

static bool parse_bare(const char *text, struct job_id *id)
{
    if (!number_scan(&text, &id->number))
        return false;
    if (*text == '[') {
        size_t size = strspn(++text, "0123456789-:,");
        if (text[size] != ']')
            return false;
        id->brackets = true;
        id->tasks = size ? mem_copy(text, size) : NULL;
        text += size + 1;
    }
    if (*text != '.' && *text != '@')
        return *text == '\0';
    id->server = mem_copy(text + 1, strcspn(text + 1, "@"));
    return *id->server;
}

/* Programs hand back qsub's line as they read it, newline and all. */
bool job_id_parse(const char *text, struct job_id *id)
{
    static const char blanks[] = " \t\r\n";
    text += strspn(text, blanks);
    size_t size = strcspn(text, blanks);
    char *bare = mem_copy(text, size);
    *id = (struct job_id){0};
    bool ok = parse_bare(bare, id) && !text[size + strspn(text + size, blanks)];
    free(bare);
    return ok;
}

void job_id_free(struct job_id *id)
{
    free(id->tasks);
    free(id->server);
    *id = (struct job_id){0};
}

char *job_id_text(const struct job_id *id, const char *server)
{
    server = text_or(id->server, server);
    if (id->brackets)
        return text_format("%" PRId64 "[%s].%s", id->number, text_or(id->tasks, ""), server);
    return text_format("%" PRId64 ".%s", id->number, server);
}

bool job_id_is_local(const struct job_id *id, const char *server)
{
    return !id->server || server_is_named(id->server, server);
}

bool server_is_named(const char *name, const char *server)
{
    size_t size = strcspn(name, ".:");
    return text_equal(name, "default") ||
           (size == strcspn(server, ".") && strncasecmp(name, server, size) == 0);
}

bool server_check(const char *name, const char *server, struct error *err)
{
    return server_is_named(name, server) ||
           FAIL(err, ERR_UNREACHABLE,
                "this cluster's server is %s, not '%.80s': set BERTH_HOME to reach another", server,
                name);
}
