/* `berth cert`: the certificates of the hosts that have joined. */

#include <inttypes.h>
#include <stdlib.h>

#include "base/hostlist.h"
#include "cli/berth/commands.h"
#include "cli/berth/say.h"
#include "cli/berth/table.h"
#include "cli/berth/token.h"
#include "cli/shared/client.h"
#include "cli/shared/json.h"

struct choices {
    char *revoke;
    bool json;
};

static const struct option_def options[] = {
    {0, "revoke", OPTION_SETS_TEXT(struct choices, revoke), "node[3-4]",
     "cut these hosts off, until they join by a new token"},
    {0, "json", OPTION_SETS_FLAG(struct choices, json), .help = "print JSON"},
};

const struct manual berth_cert_manual = {
    .usage = "[--revoke HOSTS] [--json]",
    .about = "Shows the certificates of the hosts that have joined, or revokes some.",
    .example = "berth cert --revoke node7",
    .options = &(const struct option_table)OPTION_TABLE(options),
};

static const char *state_of(const struct credential *host, int64_t now)
{
    if (host->revoked)
        return "revoked";
    return now >= host->expires ? "expired" : "valid";
}

static void print_list(const struct reply *reply)
{
    struct table table = table_new("HOST KIND STATE EXPIRES TOKEN KEY");
    VEC_EACH (host, &reply->trust.credentials) {
        struct buf expires = {0};
        say_add_time(host->expires, &expires);
        table_cell(&table, "%s", text_or(host->name, ""));
        table_cell(&table, "%s", host->login ? "login" : "node");
        table_cell(&table, "%s", state_of(host, reply->now));
        table_cell(&table, "%s", buf_text(&expires));
        table_cell(&table, "%" PRId64, host->token);
        table_cell(&table, "%.16s", text_or(host->key, ""));
        buf_free(&expires);
    }
    table_print(&table);
}

static void print_json(const struct reply *reply)
{
    json_t *hosts = json_array();
    VEC_EACH (host, &reply->trust.credentials) {
        json_t *entry = json_from_object(&credential_schema, host);
        json_object_set_new(entry, "state", json_string(state_of(host, reply->now)));
        json_array_append_new(hosts, entry);
    }
    json_print(json_pack("{so}", "certificates", hosts));
}

static bool choose_hosts(const char *list, struct trust_request *ask, struct error *err)
{
    ask->verb = TRUST_REVOKE;
    return hostlist_expand(list, &ask->names, err) &&
           (ask->names.count || FAIL(err, ERR_USAGE, "name the hosts, as in --revoke node3"));
}

int berth_cert(int argc, char **argv)
{
    struct choices choices = {0};
    struct trust_request ask = {TRUST_LIST};
    struct reply reply;
    object_init(&reply_schema, &reply);
    berth_parse(&berth_cert_manual, argc, argv, &choices, NULL);
    int status = EXIT_SUCCESS;
    if ((choices.revoke && !choose_hosts(choices.revoke, &ask, &reply.error)) ||
        !trust_call(&ask, &reply))
        status = berth_fail(&reply.error);
    else if (choices.json)
        print_json(&reply);
    else if (!choices.revoke)
        print_list(&reply);
    reply_free(&reply);
    strings_free(&ask.names);
    free(choices.revoke);
    return status;
}
