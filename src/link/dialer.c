#include "link/dialer.h"

#include <stdlib.h>

#include "base/log.h"
#include "link/address.h"

enum {
    FIRST_PAUSE_MS = 20,
    SHORT_PAUSE_MS = 400, /* the longest while a failover may be under way, */
    EAGER_MS = 15000,     /* which is for this long */
    LONG_PAUSE_MS = 3000,
    HURRIED_MS = 200,
    CONNECT_MS = 2500,
    WELCOME_MS = 20000,
    WELCOME_LIMIT = 64 << 10,
};

static void begin(uv_timer_t *timer);

/* From half of it to the whole, so that hosts which lost a server together come back apart. */
static uint64_t jitter(uint64_t ms)
{
    return ms / 2 + arc4random_uniform((uint32_t)(ms / 2 + 1));
}

static void hang_up(struct dialer *dialer)
{
    if (dialer->link)
        link_abandon(dialer->link);
    dialer->link = NULL;
}

static void pause_then_begin(struct dialer *dialer)
{
    const struct uplink *uplink = dialer->uplink;
    bool eager = uv_now(uplink->loop) < uplink->changed_at + EAGER_MS;
    dialer->pause_ms = MAX_OF(2 * dialer->pause_ms, FIRST_PAUSE_MS);
    dialer->pause_ms = MIN_OF(dialer->pause_ms, eager ? SHORT_PAUSE_MS : LONG_PAUSE_MS);
    uv_timer_start(&dialer->timer, begin, jitter(dialer->pause_ms), 0);
}

static void fail(struct dialer *dialer, const char *fault)
{
    hang_up(dialer);
    if (!text_equal(dialer->fault, fault))
        log_line("cannot reach the server at %s: %s", dialer->address, fault);
    text_set(&dialer->fault, fault);
    pause_then_begin(dialer);
}

static void refuse(struct dialer *dialer, const struct error *why)
{
    struct uplink *uplink = dialer->uplink;
    fail(dialer, why->text);
    if (uplink->handler->on_refused)
        uplink->handler->on_refused(uplink, why);
}

/* Any other trouble is the server's own, and may pass. */
static bool is_final(enum error_code code)
{
    return code == ERR_DENIED || code == ERR_EXISTS || code == ERR_BAD_NAME;
}

static void on_late(uv_timer_t *timer)
{
    fail(timer->data, "it does not answer");
}

static void on_frame(struct link *link, const struct frame *frame)
{
    struct dialer *dialer = link->owner;
    struct reply reply;
    struct error err;
    if (!frame_decode(frame, FRAME_REPLY, &reply, &err)) {
        fail(dialer, err.text);
    } else if (is_final(reply.error.code)) {
        refuse(dialer, &reply.error);
    } else if (reply.error.code != ERR_NONE) {
        fail(dialer, reply.error.text);
    } else {
        dialer->link = NULL;
        link->allowance = 0;
        text_set(&dialer->fault, NULL);
        uplink_welcome(dialer->uplink, link, dialer->address, &reply);
    }
    object_free(&reply_schema, &reply);
}

static void on_close(struct link *link)
{
    static const struct error stranger = {
        ERR_PROTOCOL, .text = "it is not the server that the token was made for; check the "
                              "address, and that the token is whole and is this cluster's"};
    struct dialer *dialer = link->owner;
    dialer->link = NULL;
    if (tls_met_stranger(link->tls))
        refuse(dialer, &stranger);
    else
        fail(dialer, "it does not lead: it stands by, or its database is away");
}

static void on_connected(uv_connect_t *request, int status)
{
    struct link *link = request->handle->data;
    struct dialer *dialer = link->owner;
    free(request);
    if (link_is_closing(link))
        return;
    if (status != 0) {
        fail(dialer, uv_strerror(status));
        return;
    }
    uv_timer_start(&dialer->timer, on_late, WELCOME_MS, 0);
    link_send_message(link, FRAME_GREETING, &dialer->uplink->greeting);
    link_resume(link);
}

static void connect_to(struct dialer *dialer, const struct sockaddr_storage *address)
{
    static const struct link_handler handler = {on_frame, on_close};
    const struct uplink *uplink = dialer->uplink;
    uv_connect_t *request = mem_alloc(1, sizeof *request);
    dialer->link =
        link_new_tls(uplink->loop, &handler, dialer, tls_new(uplink->context, uplink->pin));
    dialer->link->allowance = WELCOME_LIMIT;
    uv_timer_start(&dialer->timer, on_late, CONNECT_MS, 0);
    int status =
        uv_tcp_connect(request, &dialer->link->tcp, (const struct sockaddr *)address, on_connected);
    if (status != 0) {
        free(request);
        fail(dialer, uv_strerror(status));
    }
}

static void begin(uv_timer_t *timer)
{
    struct dialer *dialer = timer->data;
    struct sockaddr_storage address;
    if (address_make(dialer->host, dialer->port, &address))
        connect_to(dialer, &address);
    else
        aside_start(&dialer->lookup, timer->loop);
}

static void look_up(const struct aside *lookup, struct buf *answer)
{
    address_resolve(CONTAINER_OF(lookup, struct dialer, lookup)->host, answer);
}

/* It goes once both its timer and its lookup have let go of it. */
static void release(struct dialer *dialer)
{
    if (dialer->timer.data || dialer->lookup.busy)
        return;
    free(dialer->address);
    free(dialer->host);
    free(dialer->fault);
    free(dialer);
}

/* A name's addresses take turns. */
static void on_looked_up(struct aside *lookup, const char *answer)
{
    struct dialer *dialer = CONTAINER_OF(lookup, struct dialer, lookup);
    struct strings numbers = {0};
    struct sockaddr_storage address;
    if (!dialer->wanted || uv_is_closing((uv_handle_t *)&dialer->timer)) {
        release(dialer);
        return;
    }
    strings_split(&numbers, answer, " ");
    if (numbers.count &&
        address_make(numbers.items[dialer->tries++ % numbers.count], dialer->port, &address))
        connect_to(dialer, &address);
    else
        fail(dialer, "its name cannot be resolved");
    strings_free(&numbers);
}

struct dialer *dialer_new(struct uplink *uplink, const char *address)
{
    struct dialer *dialer = mem_alloc(1, sizeof *dialer);
    struct error ignored;
    *dialer = (struct dialer){uplink, text_copy(address), text_copy(""),
                              .lookup = {uplink->forks, look_up, on_looked_up}};
    address_split(address, &dialer->host, &dialer->port, &ignored);
    uv_timer_init(uplink->loop, &dialer->timer);
    dialer->timer.data = dialer;
    return dialer;
}

static void on_closed(uv_handle_t *timer)
{
    struct dialer *dialer = timer->data;
    timer->data = NULL;
    release(dialer);
}

void dialer_close(struct dialer *dialer)
{
    dialer_want(dialer, false);
    dialer->uplink = NULL;
    if (!uv_is_closing((uv_handle_t *)&dialer->timer))
        uv_close((uv_handle_t *)&dialer->timer, on_closed);
}

void dialer_want(struct dialer *dialer, bool wanted)
{
    if (wanted == dialer->wanted)
        return;
    dialer->wanted = wanted;
    hang_up(dialer);
    uv_timer_stop(&dialer->timer);
    if (wanted && !dialer->lookup.busy)
        pause_then_begin(dialer);
}

void dialer_hurry(struct dialer *dialer)
{
    if (dialer->wanted && !dialer->link && uv_is_active((uv_handle_t *)&dialer->timer) &&
        uv_timer_get_due_in(&dialer->timer) > HURRIED_MS)
        uv_timer_start(&dialer->timer, begin, jitter(HURRIED_MS), 0);
}
