#include "core/store_trouble.h"

/* The rest end work, steer what runs, or let a manager make room. */
static bool adds_to_store(enum request_kind kind)
{
    return kind == REQUEST_SUBMIT || kind == REQUEST_ALTER || kind == REQUEST_RESERVE ||
           kind == REQUEST_RESERVE_ALTER || kind == REQUEST_ROLL ||
           kind == REQUEST_CONFIGURE_ACCOUNTS || kind == REQUEST_CONFIGURE_ALL;
}

/* Some changes need no key. A host's admission is judged by its handler. */
static bool needs_store(const struct request *request)
{
    enum trust_verb trust = request->trust.verb;
    enum api_token_verb token = request->api_token.verb;
    if (request->kind == REQUEST_TRUST)
        return trust == TRUST_MAKE_TOKEN || trust == TRUST_REVOKE_TOKEN || trust == TRUST_REVOKE;
    if (request->kind == REQUEST_API_TOKEN)
        return token == API_TOKEN_MAKE || token == API_TOKEN_REVOKE;
    return request_is_change(request->kind) || request->kind == REQUEST_CLOSE;
}

bool store_takes_changes(const struct core *core, struct error *err)
{
    return !core->options.store_fault ||
           FAIL(err, ERR_STORE, "the server can store no change, so tell its admin: %s",
                core->options.store_fault);
}

bool store_trouble_admits(struct call *call, struct error *err)
{
    const struct request *request = call->request;
    call->deferred = call->core->options.store_fault && request->kind == REQUEST_START_STEP;
    if (call->deferred || (needs_store(request) && !store_takes_changes(call->core, err)))
        return false;
    return !call->event->store_is_full || !adds_to_store(request->kind) ||
           FAIL(
               err, ERR_STORE,
               "the server's disk is full, or nearly so, and it takes no new work: tell its admin");
}
