#include "server/options.h"

#include <stdlib.h>

#include "base/units.h"
#include "command/subcommand.h"

enum { USUAL_LEASE = 3, LONGEST_LEASE = 3600 };

static bool set_lease(void *lease_ms, const char *value, struct error *err)
{
    int64_t seconds;
    if (!number_parse(value, &seconds) || seconds < 1 || seconds > LONGEST_LEASE)
        return FAIL(err, ERR_USAGE, "--lease takes seconds, from 1 to %d", LONGEST_LEASE);
    *(int64_t *)lease_ms = 1000 * seconds;
    return true;
}

#define TEXT(field) OPTION_SETS_TEXT(struct server_options, field)

static const struct option_def defs[] = {
    {0, "listen", TEXT(listen), "0.0.0.0:7000", "take agents from other hosts there"},
    {0, "store", TEXT(store), "sqlite",
     "that, or postgresql://...; by default, the one that was used last"},
    {0, "http", TEXT(http.address), "127.0.0.1:8080", "serve the page, the API and /metrics there"},
    {0, "http-cert", TEXT(http.certificate), "cert.pem",
     "with TLS, which any address but loopback needs"},
    {0, "http-key", TEXT(http.key), "key.pem", "that certificate's private key"},
    {0, "lease", OPTION_VALUE, set_lease, offsetof(struct server_options, lease_ms), "3",
     "the seconds that a standby waits for a leader that has gone silent"},
    {0, "closing", OPTION_SETS_FLAG(struct server_options, closing), NULL,
     "start no job, and cancel those that run"},
};

const struct manual server_manual = {
    .usage = "[OPTION]...",
    .about = "Keeps the cluster's jobs and settings in $BERTH_HOME, or in PostgreSQL, and decides "
             "where and when each job runs.\n"
             "It stays in the foreground and logs to standard error. Jobs run on when it stops.",
    .example = "berthd server --listen 0.0.0.0:7000",
    .options = &(const struct option_table)OPTION_TABLE(defs),
};

void server_options_parse(int argc, char **argv, struct server_options *options)
{
    *options = (struct server_options){.lease_ms = INT64_C(1000) * USUAL_LEASE};
    berth_parse(&server_manual, argc, argv, options, NULL);
    berth_hide_secrets(argc, argv);
    struct error err;
    if (!http_configure(&options->http, &err))
        exit(berth_fail(&err));
}
