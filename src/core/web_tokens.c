#include "core/web_tokens.h"

#include <stdlib.h>
#include <string.h>

#include "core/access.h"
#include "model/trust.h"

/* An expired token is kept for a while, so that its holder is told that and not "unknown". */
enum { KEEP_EXPIRED = 86400, ID_SIZE = 12 };

#define NEW_TOKEN "make a new one with 'berth api-token'"

static size_t place_of(const struct api_tokens *all, const char *id)
{
    size_t low = 0;
    for (size_t high = all->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (strncmp(all->items[middle].id, id, ID_SIZE) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* By an id, or a hash that starts with one. */
static struct api_token *find(const struct core *core, const char *id)
{
    const struct api_tokens *all = &core->api_tokens;
    size_t place = place_of(all, id);
    bool found = place < all->count && strncmp(all->items[place].id, id, ID_SIZE) == 0;
    return found ? &all->items[place] : NULL;
}

void api_tokens_load(struct core *core, const struct api_token *token)
{
    size_t place = place_of(&core->api_tokens, token->id);
    *VEC_INSERT(&core->api_tokens, place) = *token;
}

static void drop(struct core *core, struct api_token *token)
{
    core_delete(core, RECORD_API_TOKEN, token);
    object_free(&api_token_schema, token);
    VEC_REMOVE(&core->api_tokens, (size_t)(token - core->api_tokens.items));
}

void api_tokens_prune(struct core *core)
{
    for (size_t i = core->api_tokens.count; i-- > 0;)
        if (core->api_tokens.items[i].expires < core->now - KEEP_EXPIRED)
            drop(core, &core->api_tokens.items[i]);
}

void api_tokens_free(struct core *core)
{
    VEC_EACH (token, &core->api_tokens)
        object_free(&api_token_schema, token);
    VEC_FREE(&core->api_tokens);
}

/* Not every request that changes nothing: some start steps, or give out scripts and secrets. */
static bool is_open_to_tokens(const struct request *request)
{
    enum request_kind kind = request->kind;
    return kind == REQUEST_LIST_JOBS || kind == REQUEST_WHY || kind == REQUEST_LIST_CLUSTER ||
           kind == REQUEST_LIST_RESERVATIONS || kind == REQUEST_LIST_ACCOUNTS ||
           kind == REQUEST_READ_FEED ||
           (kind == REQUEST_API_TOKEN && request->api_token.verb == API_TOKEN_SHOW);
}

bool api_token_admit(struct call *call, struct error *err)
{
    const char *hash = call->request->bearer;
    if (!hash)
        return true;
    const struct api_token *token = find(call->core, hash);
    call->reply.role = ROLE_NONE;
    if (!token || !text_equal(token->hash, hash))
        return FAIL_ABOUT(err, ERR_DENIED, REFUSED_BEARER,
                          "the token is wrong, or has been revoked: " NEW_TOKEN);
    if (call->core->now >= token->expires)
        return FAIL_ABOUT(err, ERR_DENIED, REFUSED_BEARER, "the token has expired: " NEW_TOKEN);
    if (!is_open_to_tokens(call->request))
        return FAIL(err, ERR_DENIED, "an API token can only list what its user may see");
    call->caller = &token->owner;
    call->reply.role = call->role = access_role(call->core, call->caller);
    return true;
}

/* Root on every agent's host has the same uid. */
static bool is_callers(const struct call *call, const struct api_token *token)
{
    const struct identity *caller = call->caller;
    return token->owner.uid == caller->uid &&
           (caller->uid != UID_NODE_ROOT || text_equal(token->owner.host, caller->host));
}

static bool may_manage(const struct call *call, const struct api_token *token)
{
    return call->role >= ROLE_MANAGER || is_callers(call, token);
}

static void show(struct call *call, const struct api_token *token)
{
    struct api_token shown = *token;
    shown.hash = NULL;
    object_copy(&api_token_schema, VEC_ADD(&call->reply.api_tokens), &shown);
}

static bool list(struct call *call, const struct api_token_request *ask, struct error *err)
{
    VEC_EACH (token, &call->core->api_tokens)
        if (may_manage(call, token))
            show(call, token);
    return true;
}

/* Those that have expired give way first. */
static bool make_room(struct call *call, struct error *err)
{
    struct api_token *expired = NULL;
    size_t count = 0;
    VEC_EACH (token, &call->core->api_tokens) {
        if (!is_callers(call, token))
            continue;
        count++;
        expired = token->expires <= call->core->now ? token : expired;
    }
    if (count >= MOST_API_TOKENS && expired)
        drop(call->core, expired);
    return count < MOST_API_TOKENS || expired ||
           FAIL(err, ERR_OVER_LIMIT,
                "you have %d API tokens, which is the most: see 'berth api-token --list', and "
                "revoke one",
                MOST_API_TOKENS);
}

static bool make(struct call *call, const struct api_token_request *ask, struct error *err)
{
    struct core *core = call->core;
    if (!ask->secret || strlen(ask->secret) <= ID_SIZE || ask->life <= 0)
        return FAIL(err, ERR_BAD_VALUE, "a token needs a secret and a length of life");
    const struct api_token *twin = find(core, ask->secret);
    if (twin && !(text_equal(twin->hash, ask->secret) && is_callers(call, twin)))
        return FAIL(err, ERR_EXISTS, "another token has that id: try again");
    if (!twin && !make_room(call, err))
        return false;
    if (!twin) {
        struct api_token token = {mem_copy(ask->secret, ID_SIZE), text_copy(ask->secret),
                                  text_copy(ask->label), .made = core->now,
                                  .expires = core->now + ask->life};
        object_copy(&identity_schema, &token.owner, call->caller);
        api_tokens_load(core, &token);
        core_save(core, RECORD_API_TOKEN, &token);
        core_log(core, "%s made API token %s", token.owner.user, token.id);
    }
    show(call, find(core, ask->secret));
    return true;
}

static bool revoke(struct call *call, const struct api_token_request *ask, struct error *err)
{
    struct api_token *token = find(call->core, text_or(ask->id, ""));
    if (!token || !text_equal(token->id, ask->id) || !may_manage(call, token))
        return FAIL(err, ERR_BAD_VALUE,
                    "you have no API token with that id: see 'berth api-token --list'");
    core_log(call->core, "%s revoked API token %s", call->caller->user, token->id);
    show(call, token);
    drop(call->core, token);
    return true;
}

static bool show_borne(struct call *call, const struct api_token_request *ask, struct error *err)
{
    if (!call->request->bearer)
        return FAIL(err, ERR_BAD_VALUE, "the request bears no token");
    show(call, find(call->core, call->request->bearer));
    return true;
}

bool on_api_token(struct call *call, struct error *err)
{
    static bool (*const verbs[])(struct call *, const struct api_token_request *,
                                 struct error *) = {
        [API_TOKEN_LIST] = list,
        [API_TOKEN_MAKE] = make,
        [API_TOKEN_REVOKE] = revoke,
        [API_TOKEN_SHOW] = show_borne,
    };
    const struct api_token_request *ask = &call->request->api_token;
    return verbs[ask->verb](call, ask, err);
}
