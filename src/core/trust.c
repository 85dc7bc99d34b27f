#include "core/trust.h"

#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

#include "base/hostlist.h"
#include "core/access.h"
#include "core/store_trouble.h"

/* An expired token is kept for a while, so that its holder is told that and not "unknown". */
enum { KEEP_EXPIRED = 7 * 86400 };

#define NEW_TOKEN "a manager makes a new one with 'berth token'"

struct trust {
    struct authority authority;
    struct tokens tokens;           /* by id */
    struct credentials credentials; /* in the order of host_compare() */
};

void trust_init(struct core *core)
{
    core->trust = mem_alloc(1, sizeof *core->trust);
}

void trust_free(struct core *core)
{
    struct trust *trust = core->trust;
    struct trust_reply lists = {NULL, trust->tokens, trust->credentials};
    object_free(&trust_reply_schema, &lists);
    object_free(&authority_schema, &trust->authority);
    free(trust);
}

static size_t place_of(const struct credentials *all, const char *name)
{
    size_t low = 0;
    for (size_t high = all->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (host_compare(all->items[middle].name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct credential *find_credential(const struct core *core, const char *name)
{
    const struct credentials *all = &core->trust->credentials;
    size_t place = place_of(all, name);
    return place < all->count && text_equal(all->items[place].name, name) ? &all->items[place]
                                                                          : NULL;
}

static struct token *find_token(const struct core *core, const char *hash)
{
    VEC_EACH (token, &core->trust->tokens)
        if (text_equal(token->hash, hash))
            return token;
    return NULL;
}

static void *slot_for(struct core *core, enum record_kind kind, const void *object)
{
    struct trust *trust = core->trust;
    if (kind == RECORD_CREDENTIAL) {
        const char *name = ((const struct credential *)object)->name;
        struct credential *old = find_credential(core, name);
        return old ? old : VEC_INSERT(&trust->credentials, place_of(&trust->credentials, name));
    }
    if (kind == RECORD_AUTHORITY)
        return &trust->authority;
    int64_t id = ((const struct token *)object)->id;
    size_t place = trust->tokens.count;
    while (place && trust->tokens.items[place - 1].id >= id)
        place--;
    bool exists = place < trust->tokens.count && trust->tokens.items[place].id == id;
    return exists ? &trust->tokens.items[place] : VEC_INSERT(&trust->tokens, place);
}

static void keep(struct core *core, enum record_kind kind, const void *object)
{
    void *slot = slot_for(core, kind, object);
    object_free(record_schemas[kind], slot);
    object_copy(record_schemas[kind], slot, object);
}

void trust_load(struct core *core, enum record_kind kind, void *object)
{
    keep(core, kind, object);
    object_free(record_schemas[kind], object);
}

static void save(struct core *core, enum record_kind kind, const void *object)
{
    keep(core, kind, object);
    core_save(core, kind, object);
}

static void drop_token(struct core *core, size_t index)
{
    struct tokens *tokens = &core->trust->tokens;
    core_delete(core, RECORD_TOKEN, &tokens->items[index]);
    object_free(&token_schema, &tokens->items[index]);
    VEC_REMOVE(tokens, index);
}

void trust_prune(struct core *core)
{
    for (size_t i = core->trust->tokens.count; i-- > 0;)
        if (core->trust->tokens.items[i].expires < core->now - KEEP_EXPIRED)
            drop_token(core, i);
}

const struct authority *trust_authority(const struct core *core)
{
    return core->trust->authority.key ? &core->trust->authority : NULL;
}

const struct credential *trust_credential(const struct core *core, const char *name)
{
    return find_credential(core, name);
}

bool trust_holds(const struct core *core, const char *name, const char *key)
{
    const struct credential *known = find_credential(core, name);
    return known && !known->revoked && text_equal(known->key, key);
}

/* A store that was restored from before a host joined has no record of it. */
static bool needs_no_token(const struct core *core, const struct trust_request *ask)
{
    const struct credential *host = &ask->credential;
    return ask->certified &&
           (!find_credential(core, host->name) || trust_holds(core, host->name, host->key));
}

/* The answer to a join may have been lost, and asking again costs no further use. */
static bool has_used(const struct core *core, const struct credential *host,
                     const struct token *token)
{
    return trust_holds(core, host->name, host->key) &&
           find_credential(core, host->name)->token == token->id;
}

static bool was_revoked_since(const struct core *core, const char *name, const struct token *token)
{
    VEC_EACH (known, &core->trust->credentials)
        if (known->revoked && token->id <= known->revoked_after &&
            strcasecmp(known->name, name) == 0)
            return true;
    return false;
}

static bool check_token(const struct core *core, const struct trust_request *ask, int64_t now,
                        struct error *err)
{
    const struct credential *host = &ask->credential;
    const struct credential *known = find_credential(core, host->name);
    const struct token *token = find_token(core, ask->token.hash);
    if (!ask->token.hash)
        return FAIL(err, ERR_DENIED, "give the agent a token; " NEW_TOKEN);
    if (!token)
        return FAIL(err, ERR_DENIED, "the token is wrong, or has been revoked; " NEW_TOKEN);
    if (now >= token->expires)
        return FAIL(err, ERR_DENIED, "the token has expired; " NEW_TOKEN);
    if (!token_allows_name(token, host->name))
        return FAIL(err, ERR_DENIED, "the token is for the names %.200s, and not for %s",
                    token->names, host->name);
    if (was_revoked_since(core, host->name, token))
        return FAIL(err, ERR_DENIED, "the token is older than the revocation; " NEW_TOKEN);
    if (token->most_uses && token->uses >= token->most_uses && !has_used(core, host, token))
        return FAIL(err, ERR_DENIED, "the token is used up; " NEW_TOKEN);
    if (known && known->revoked && text_equal(known->key, host->key))
        return FAIL_ABOUT(err, ERR_DENIED, REFUSED_KEY, "it needs a new key");
    return true;
}

/* Lists of users and hosts ignore case, so ADMIN1 would have the roles of admin1. */
static bool check_name(const struct core *core, const char *name, struct error *err)
{
    VEC_EACH (other, &core->trust->credentials)
        if (!other->revoked && strcasecmp(other->name, name) == 0 && !text_equal(other->name, name))
            return FAIL(err, ERR_EXISTS,
                        "a host has joined as %s, and names must differ by more than case: use "
                        "that name or another, or revoke its certificate",
                        other->name);
    return true;
}

bool trust_judge(const struct core *core, const struct trust_request *ask, int64_t now,
                 struct error *err)
{
    const struct credential *host = &ask->credential;
    if (!host->name || !host_name_is_valid(host->name))
        return FAIL(err, ERR_BAD_NAME, "name a host with letters, digits, '-', '_' and '.'");
    if (needs_no_token(core, ask))
        return true;
    if (check_token(core, ask, now, err))
        return check_name(core, host->name, err);
    const struct credential *known = find_credential(core, host->name);
    if (known && known->revoked)
        error_prefix(err, "the certificate of %s was revoked: ", host->name);
    else if (known && text_equal(known->key, host->key))
        error_prefix(err, "the certificate of %s has expired: ", host->name);
    else if (ask->certified)
        error_prefix(err, "another host has since joined as %s: ", host->name);
    return false;
}

static bool admit(struct call *call, const struct trust_request *ask, struct error *err)
{
    struct core *core = call->core;
    if (!trust_judge(core, ask, core->now, err))
        return false;
    const struct credential *known = find_credential(core, ask->credential.name);
    struct credential host = ask->credential;
    host.token = known ? known->token : 0;
    bool is_routine =
        known && needs_no_token(core, ask) && object_compare(&credential_schema, known, &host) == 0;
    if (!is_routine && !store_takes_changes(core, err))
        return false;
    if (!needs_no_token(core, ask)) {
        struct token *token = find_token(core, ask->token.hash);
        token->uses += !has_used(core, &host, token);
        host.token = token->id;
        core_save(core, RECORD_TOKEN, token);
        core_log(core, "%s joined by token %" PRId64, host.name, token->id);
    }
    if (!known || object_compare(&credential_schema, known, &host) != 0)
        save(core, RECORD_CREDENTIAL, &host);
    call->reply.trust.text = text_copy(ask->text);
    return true;
}

static bool found(struct call *call, const struct trust_request *ask, struct error *err)
{
    if (trust_authority(call->core))
        return FAIL(err, ERR_EXISTS, "the cluster has an authority already");
    save(call->core, RECORD_AUTHORITY, &ask->authority);
    return true;
}

static void show_token(struct call *call, const struct token *token)
{
    struct token shown = *token;
    shown.hash = NULL;
    object_copy(&token_schema, VEC_ADD(&call->reply.trust.tokens), &shown);
}

static bool list(struct call *call, const struct trust_request *ask, struct error *err)
{
    VEC_EACH (token, &call->core->trust->tokens)
        show_token(call, token);
    VEC_EACH (host, &call->core->trust->credentials)
        object_copy(&credential_schema, VEC_ADD(&call->reply.trust.credentials), host);
    return true;
}

static bool make_token(struct call *call, const struct trust_request *ask, struct error *err)
{
    struct core *core = call->core;
    if (!trust_authority(core) || !ask->token.hash)
        return FAIL(err, ERR_UNSUPPORTED,
                    "no host can join, since the server opens no port: start it with "
                    "'berthd server --listen ADDR:PORT'");
    if (ask->token.names && !token_names_check(ask->token.names, err))
        return false;
    struct token token = ask->token;
    token.id = ++core->trust->authority.last_token;
    token.made_by = text_format("%s@%s", call->caller->user, call->caller->host);
    token.expires = core->now + ask->life;
    token.uses = 0;
    save(core, RECORD_TOKEN, &token);
    core_save(core, RECORD_AUTHORITY, &core->trust->authority);
    core_log(core, "%s made token %" PRId64, token.made_by, token.id);
    show_token(call, &token);
    call->reply.trust.text = text_copy(ask->text);
    free(token.made_by);
    return true;
}

static bool revoke_token(struct call *call, const struct trust_request *ask, struct error *err)
{
    const struct tokens *tokens = &call->core->trust->tokens;
    for (size_t i = 0; i < tokens->count; i++) {
        if (tokens->items[i].id == ask->token.id) {
            core_log(call->core, "%s revoked token %" PRId64, call->caller->user, ask->token.id);
            drop_token(call->core, i);
            return true;
        }
    }
    return FAIL(err, ERR_BAD_VALUE, "there is no token %" PRId64 ": see 'berth token --list'",
                ask->token.id);
}

static bool revoke(struct call *call, const struct trust_request *ask, struct error *err)
{
    struct core *core = call->core;
    VEC_EACH (name, &ask->names)
        if (!find_credential(core, *name))
            return FAIL_ABOUT(err, ERR_UNKNOWN_NODE, *name,
                              "no host has joined as '%.80s': see 'berth cert'", *name);
    VEC_EACH (name, &ask->names) {
        struct credential *host = find_credential(core, *name);
        host->revoked = core->now;
        host->revoked_after = core->trust->authority.last_token;
        core_save(core, RECORD_CREDENTIAL, host);
        core_log(core, "%s revoked the certificate of %s", call->caller->user, *name);
    }
    return true;
}

bool on_trust(struct call *call, struct error *err)
{
    static bool (*const verbs[])(struct call *, const struct trust_request *, struct error *) = {
        [TRUST_LIST] = list,
        [TRUST_MAKE_TOKEN] = make_token,
        [TRUST_REVOKE_TOKEN] = revoke_token,
        [TRUST_REVOKE] = revoke,
        [TRUST_FOUND] = found,
        [TRUST_ADMIT] = admit,
    };
    const struct trust_request *ask = &call->request->trust;
    if (call->role < ROLE_MANAGER ||
        (ask->verb >= TRUST_FOUND && !access_is_admin(call->core, call->caller)))
        return FAIL(err, ERR_DENIED, "only a manager may see or change who can join the cluster");
    return verbs[ask->verb](call, ask, err);
}
