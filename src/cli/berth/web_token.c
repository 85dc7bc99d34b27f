/* `berth api-token`: a user's tokens for the page and the API. */

#include <stdlib.h>
#include <sys/random.h>

#include "cli/berth/commands.h"
#include "cli/berth/option_values.h"
#include "cli/berth/say.h"
#include "cli/berth/table.h"
#include "cli/shared/client.h"
#include "cli/shared/json.h"

enum { DEFAULT_LIFE = 86400 };

struct choices {
    struct api_token_request ask;
    bool list;
    bool json;
};

static const struct option_def options[] = {
    {0, "expires", OPTION_VALUE, option_set_span, offsetof(struct choices, ask.life), "7d",
     "after this long, up to a year; the default is one day"},
    {0, "label", OPTION_SETS_TEXT(struct choices, ask.label), "laptop", "a note of what it is for"},
    {0, "list", OPTION_SETS_FLAG(struct choices, list),
     .help = "show your tokens, or to a manager everyone's"},
    {0, "revoke", OPTION_SETS_TEXT(struct choices, ask.id), "3f9a0c1b77de",
     "withdraw the token of that id"},
    {0, "json", OPTION_SETS_FLAG(struct choices, json), .help = "print JSON"},
};

const struct manual berth_api_token_manual = {
    .usage = "[--expires TIME] [--label TEXT]\n--list\n--revoke ID",
    .about = "Prints a token for the server's page and its JSON API. Whoever has it sees what your "
             "commands would show you, and can change nothing.\n"
             "The server keeps only a hash of it, so it cannot be shown again.",
    .example = "berth api-token --expires 7d --label laptop",
    .options = &(const struct option_table)OPTION_TABLE(options),
};

static bool make_secret(char **secret, struct error *err)
{
    unsigned char bytes[API_SECRET_DIGITS / 2];
    struct buf text = {0};
    if (getrandom(bytes, sizeof bytes, 0) != sizeof bytes)
        return FAIL_ERRNO(err, "cannot draw a secret");
    buf_add_text(&text, API_SECRET_PREFIX);
    for (size_t i = 0; i < sizeof bytes; i++)
        buf_printf(&text, "%02x", bytes[i]);
    *secret = buf_take(&text);
    return true;
}

static bool choose_verb(struct choices *choices, struct error *err)
{
    struct api_token_request *ask = &choices->ask;
    if ((ask->life || ask->label) + choices->list + (ask->id != NULL) > 1)
        return FAIL(err, ERR_USAGE,
                    "make a token, list them or revoke one, but only one at a time");
    ask->verb = choices->list ? API_TOKEN_LIST : ask->id ? API_TOKEN_REVOKE : API_TOKEN_MAKE;
    ask->life = ask->life ? ask->life : DEFAULT_LIFE;
    return ask->verb != API_TOKEN_MAKE || make_secret(&ask->secret, err);
}

static void print_list(const struct reply *reply)
{
    struct table table = table_new("ID STATE EXPIRES USER LABEL");
    VEC_EACH (token, &reply->api_tokens) {
        struct buf expires = {0};
        say_add_time(token->expires, &expires);
        table_cell(&table, "%s", token->id);
        table_cell(&table, "%s", reply->now >= token->expires ? "expired" : "valid");
        table_cell(&table, "%s", buf_text(&expires));
        table_cell(&table, "%s", text_or(token->owner.user, ""));
        table_cell(&table, "%s", text_or(token->label, ""));
        buf_free(&expires);
    }
    table_print(&table);
}

static void print_json(const struct reply *reply, const char *secret)
{
    json_t *tokens = json_array();
    VEC_EACH (token, &reply->api_tokens) {
        json_t *entry = json_from_object(&api_token_schema, token);
        json_object_del(entry, "hash");
        if (secret)
            json_object_set_new(entry, "token", json_string(secret));
        json_array_append_new(tokens, entry);
    }
    json_print(secret ? json_incref(json_array_get(tokens, 0))
                      : json_pack("{sO}", "tokens", tokens));
    json_decref(tokens);
}

int berth_api_token(int argc, char **argv)
{
    struct choices choices = {0};
    struct request request;
    struct reply reply;
    berth_parse(&berth_api_token_manual, argc, argv, &choices, NULL);
    request_init(&request, REQUEST_API_TOKEN);
    object_init(&reply_schema, &reply);
    bool ok = choose_verb(&choices, &reply.error);
    request.api_token = choices.ask;
    ok = ok && client_call(&request, &reply);
    if (ok && choices.json)
        print_json(&reply, choices.ask.secret);
    else if (ok && choices.list)
        print_list(&reply);
    else if (ok && choices.ask.secret)
        puts(choices.ask.secret);
    int status = ok ? 0 : berth_fail(&reply.error);
    reply_free(&reply);
    request_free(&request);
    return status;
}
