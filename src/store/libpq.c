#include "store/libpq.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

#include "store/postgres.h"

#define LIBRARY "libpq.so.5"
#define FIND(name) missing = missing || !(pq.name = dlsym(library, "PQ" #name));

struct libpq pq;
static struct error load_error;

static void load(void)
{
    void *library = dlopen(LIBRARY, RTLD_NOW);
    bool missing = !library;
    LIBPQ_FUNCTIONS(FIND)
    if (missing)
        error_set(&load_error, ERR_UNSUPPORTED, "",
                  "a PostgreSQL store needs libpq 14 or later (Debian's libpq5): %s", dlerror());
}

static bool libpq_load(struct error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    if (load_error.code != ERR_NONE)
        *err = load_error;
    return load_error.code == ERR_NONE;
}

char *libpq_one_line(const char *message)
{
    return mem_copy(message, strcspn(message, "\n"));
}

static const char *option_of(const PQconninfoOption *options, const char *keyword)
{
    for (; options->keyword; options++)
        if (text_equal(options->keyword, keyword))
            return options->val;
    return NULL;
}

/* With a raw @ or / in a password, libpq would take a part of it for the host, and quote that. */
static bool is_ambiguous(const char *location)
{
    const char *rest = strstr(location, "//") + 2;
    rest += strcspn(rest, "@/");
    return *rest && strchr(rest + 1, '@');
}

char *postgres_describe(const char *location, struct error *err)
{
    if (!libpq_load(err))
        return NULL;
    PQconninfoOption *options = is_ambiguous(location) ? NULL : pq.conninfoParse(location, NULL);
    if (!options) {
        error_set(err, ERR_USAGE, "",
                  "the store's address is malformed: write postgresql://USER@HOST:PORT/DATABASE, "
                  "with %%40 for @, %%2F for / and %%25 for %% in a name or a password");
        return NULL;
    }
    const char *port = option_of(options, "port");
    bool has_port = port && strspn(port, "0123456789,") == strlen(port);
    char *name = text_format("postgresql://%s%s%s/%s", text_or(option_of(options, "host"), ""),
                             has_port ? ":" : "", has_port ? port : "",
                             text_or(option_of(options, "dbname"), ""));
    pq.conninfoFree(options);
    return name;
}

PGconn *libpq_connect(const char *location, struct error *err)
{
    /* The address comes last, so that it overrides the rest. */
    static const char *const keywords[] = {
        "connect_timeout",
        "tcp_user_timeout",
        "keepalives_idle",
        "keepalives_interval",
        "target_session_attrs",
        "fallback_application_name",
        "dbname",
        NULL,
    };
    const char *const values[] = {"3", "10000", "5", "2", "read-write", "berth", location, NULL};
    PGconn *connection = pq.connectdbParams(keywords, values, true);
    if (pq.status(connection) == CONNECTION_OK)
        return connection;
    char *cause = libpq_one_line(pq.errorMessage(connection));
    pq.finish(connection);
    PGPing answer = pq.pingParams(keywords, values, true);
    if (answer == PQPING_OK || answer == PQPING_NO_ATTEMPT)
        error_set(err, ERR_DENIED, "", "cannot use the database: %s", cause);
    else
        error_set(err, ERR_UNREACHABLE, "", "the database is away: %s", cause);
    free(cause);
    return NULL;
}
