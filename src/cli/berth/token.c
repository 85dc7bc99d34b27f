#include "cli/berth/token.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/units.h"
#include "cli/berth/commands.h"
#include "cli/berth/option_values.h"
#include "cli/berth/say.h"
#include "cli/berth/table.h"
#include "cli/shared/client.h"
#include "cli/shared/json.h"

enum { DEFAULT_LIFE = 86400 };

struct choices {
    struct trust_request ask;
    int64_t revoke;
    bool list;
    bool json;
};

static const struct option_def options[] = {
    {0, "expires", OPTION_VALUE, option_set_span, offsetof(struct choices, ask.life), "7d",
     "after this long; the default is one day"},
    {0, "uses", OPTION_VALUE, option_set_count, offsetof(struct choices, ask.token.most_uses), "16",
     "let only this many hosts join by it"},
    {0, "names", OPTION_SETS_TEXT(struct choices, ask.token.names), "node[1-8],gpu*",
     "let hosts join only under these names"},
    {0, "list", OPTION_SETS_FLAG(struct choices, list), .help = "show the tokens, and make none"},
    {0, "revoke", OPTION_VALUE, option_set_count, offsetof(struct choices, revoke), "3",
     "withdraw the token of that id; hosts that have joined by it stay"},
    {0, "json", OPTION_SETS_FLAG(struct choices, json), .help = "print JSON"},
};

const struct manual berth_token_manual = {
    .usage = "[--expires TIME] [--uses N] [--names LIST]\n"
             "--list\n"
             "--revoke ID",
    .about = "Prints a token that lets hosts join: berthd agent --server ADDR:PORT --token TOKEN.",
    .example = "berth token --uses 8",
    .options = &(const struct option_table)OPTION_TABLE(options),
};

bool trust_call(const struct trust_request *ask, struct reply *reply)
{
    struct request request;
    request_init(&request, REQUEST_TRUST);
    request.trust = *ask;
    return client_call(&request, reply);
}

static void print_list(const struct reply *reply)
{
    struct table table = table_new("ID STATE EXPIRES USES LIMIT NAMES BY");
    VEC_EACH (token, &reply->trust.tokens) {
        struct buf expires = {0};
        bool used_up = token->most_uses && token->uses >= token->most_uses;
        say_add_time(token->expires, &expires);
        table_cell(&table, "%" PRId64, token->id);
        table_cell(&table, "%s",
                   reply->now >= token->expires ? "expired"
                   : used_up                    ? "used"
                                                : "valid");
        table_cell(&table, "%s", buf_text(&expires));
        table_cell(&table, "%" PRId64, token->uses);
        if (token->most_uses)
            table_cell(&table, "%" PRId64, token->most_uses);
        else
            table_cell(&table, "-");
        table_cell(&table, "%s", text_or(token->names, "*"));
        table_cell(&table, "%s", text_or(token->made_by, ""));
        buf_free(&expires);
    }
    table_print(&table);
}

static void print_json(const struct reply *reply)
{
    json_t *tokens = json_array();
    VEC_EACH (token, &reply->trust.tokens) {
        json_t *entry = json_from_object(&token_schema, token);
        json_object_del(entry, "hash");
        json_array_append_new(tokens, entry);
    }
    json_t *whole = reply->trust.text ? json_incref(json_array_get(tokens, 0))
                                      : json_pack("{sO}", "tokens", tokens);
    if (reply->trust.text)
        json_object_set_new(whole, "token", json_from_text(reply->trust.text));
    json_decref(tokens);
    json_print(whole);
}

static bool choose_verb(struct choices *choices, struct error *err)
{
    struct trust_request *ask = &choices->ask;
    bool makes = ask->life || ask->token.most_uses || ask->token.names;
    ask->verb = choices->list     ? TRUST_LIST
                : choices->revoke ? TRUST_REVOKE_TOKEN
                                  : TRUST_MAKE_TOKEN;
    ask->token.id = choices->revoke;
    ask->life = ask->life ? ask->life : DEFAULT_LIFE;
    return makes + choices->list + (choices->revoke != 0) <= 1 ||
           FAIL(err, ERR_USAGE, "make a token, list them or revoke one, but only one at a time");
}

int berth_token(int argc, char **argv)
{
    struct choices choices = {0};
    struct reply reply;
    object_init(&reply_schema, &reply);
    berth_parse(&berth_token_manual, argc, argv, &choices, NULL);
    int status = EXIT_SUCCESS;
    if (!choose_verb(&choices, &reply.error) || !trust_call(&choices.ask, &reply))
        status = berth_fail(&reply.error);
    else if (choices.json)
        print_json(&reply);
    else if (choices.list)
        print_list(&reply);
    else if (reply.trust.text)
        puts(reply.trust.text);
    reply_free(&reply);
    object_free(&trust_request_schema, &choices.ask);
    return status;
}
