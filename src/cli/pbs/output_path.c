#include "cli/pbs/output_path.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hostlist.h"
#include "cli/shared/submission.h"
#include "model/pattern.h"
#include "model/stage.h"

#define ARRAY_INDEX "^array_index^"

static bool has_index(const struct job *job)
{
    return job_is_array(job) || job->array.id;
}

static const char *id_pattern(const struct job *job)
{
    return has_index(job) ? "%A[%a].%{server}" : "%j.%{server}";
}

/* What follows $NAME or ${NAME} at the start of `text`, or NULL. */
static const char *after_variable(const char *text, const char *name)
{
    bool braces = text[0] == '$' && text[1] == '{';
    const char *rest = *text == '$' ? text_after(text + 1 + braces, name) : NULL;
    if (!rest || braces)
        return rest ? text_after(rest, "}") : NULL;
    return isalnum((unsigned char)*rest) ? NULL : rest;
}

/* Adds the pattern for the start of `text`, and returns the rest. */
static const char *translate_one(const struct job *job, const char *text, struct buf *pattern)
{
    const char *const variables[][2] = {
        {"PBS_JOBID", id_pattern(job)}, {"PBS_JOBNAME", "%x"}, {"PBS_ARRAYID", "%a"},
        {"PBS_ARRAY_INDEX", "%a"},      {"USER", "%u"},
    };
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *rest = after_variable(text, variables[i][0]);
        if (rest) {
            buf_add_text(pattern, variables[i][1]);
            return rest;
        }
    }
    if (has_index(job) && text_after(text, ARRAY_INDEX)) {
        buf_add_text(pattern, "%a");
        return text + strlen(ARRAY_INDEX);
    }
    pattern_add_literal(pattern, (char[]){*text, '\0'});
    return text + 1;
}

static size_t host_size(const char *path)
{
    size_t size = strcspn(path, ":/");
    return path[size] == ':' ? size : 0;
}

char *output_path_host(const char *given)
{
    char own[HOST_NAME_MAX + 1] = "";
    char *host = mem_copy(given, host_size(given));
    gethostname(own, sizeof own - 1);
    if (!host_name_is_valid(host) || text_equal(host, "localhost") || copy_same_host(host, own))
        text_set(&host, NULL);
    return host;
}

/* Moves *path past HOST: and any variable that names a folder, and returns where it starts from. */
static const char *take_folder(const char **path, const char *folder)
{
    size_t host = host_size(*path);
    if (host)
        *path += host + 1;
    /* As in scp. */
    const char *start = host ? text_or(getenv("HOME"), folder) : folder;
    const char *const starts[][2] = {{"HOME", getenv("HOME")}, {"PBS_O_WORKDIR", folder}};
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        const char *rest = after_variable(*path, starts[i][0]);
        if (rest && starts[i][1] && (*rest == '/' || *rest == '\0')) {
            *path = rest + strspn(rest, "/");
            return starts[i][1];
        }
    }
    return start;
}

static bool names_folder(const char *folder, const char *path)
{
    struct stat status;
    char *whole = path_absolute(folder, path);
    bool found = stat(whole, &status) == 0 && S_ISDIR(status.st_mode);
    free(whole);
    return found || (*path && path[strlen(path) - 1] == '/');
}

char *output_path_make(const struct job *job, enum stream stream, const char *given,
                       const char *folder)
{
    struct buf name = {0};
    struct buf base = {0};
    if (given) {
        folder = take_folder(&given, folder);
        for (const char *c = given; *c;)
            c = translate_one(job, c, &name);
        if (names_folder(folder, given))
            buf_printf(&name, "%s%s.%s", name.size && name.data[name.size - 1] != '/' ? "/" : "",
                       id_pattern(job), stream == STREAM_OUTPUT ? "OU" : "ER");
    } else {
        pattern_add_literal(&name, job->name);
        buf_printf(&name, ".%c%s", stream == STREAM_OUTPUT ? 'o' : 'e',
                   has_index(job) ? "%A.%a" : "%j");
    }
    pattern_add_literal(&base, folder);
    char *pattern = path_absolute(buf_text(&base), buf_text(&name));
    buf_free(&name);
    buf_free(&base);
    return pattern;
}

void output_path_format(const struct job *job, const char *pattern, const char *server,
                        struct buf *out)
{
    struct buf marked = {0};
    for (const char *c = pattern; *c;) {
        size_t size = c[0] == '%' && c[1] ? 2 : 1;
        if (job->array_indices && text_after(c, "%a"))
            buf_add_text(&marked, ARRAY_INDEX);
        else
            buf_add(&marked, c, size);
        c += size;
    }
    const char *host = pattern == job->error_path ? job->error_host : job->output_host;
    bool is_named = host && !text_equal(host, "localhost");
    buf_printf(out, "%s:", is_named ? host : text_or(job->owner.host, server));
    pattern_expand(buf_text(&marked), job, server, out);
    buf_free(&marked);
}
