#include "link/uplink.h"

#include "base/log.h"
#include "link/dialer.h"
#include "link/door.h"

/* Silence is counted in ticks, so the time for which this host itself stood still is not. */
enum {
    TICK_MS = 500,
    IDLE_PING_TICKS = 6,
    BUSY_PING_TICKS = 2, /* while some command is connected */
    SUSPECT_TICKS = 2,   /* these two are counted from the ping */
    LOST_TICKS = 24,
    STEADY_MS = 1000,
};

static void want_dialers(struct uplink *uplink, bool wanted)
{
    VEC_EACH (dialer, &uplink->dialers)
        dialer_want(*dialer, wanted);
}

static void drop_link(struct uplink *uplink)
{
    struct link *link = uplink->link;
    if (!link)
        return;
    tunnel_end(&uplink->tunnel);
    link_abandon(link);
    uplink->link = NULL;
    uv_timer_stop(&uplink->watch);
    if (uplink->handler->on_down)
        uplink->handler->on_down(uplink, link);
}

/* A server that hangs up at once is not tried any faster for that. */
static void search(struct uplink *uplink)
{
    if (uv_now(uplink->loop) > uplink->changed_at + STEADY_MS)
        VEC_EACH (dialer, &uplink->dialers)
            (*dialer)->pause_ms = 0;
    uplink->changed_at = uv_now(uplink->loop);
    want_dialers(uplink, true);
}

static void on_close(struct link *link)
{
    struct uplink *uplink = link->owner;
    drop_link(uplink);
    search(uplink);
}

static void on_tick(uv_timer_t *watch)
{
    struct uplink *uplink = CONTAINER_OF(watch, struct uplink, watch);
    if (uplink->received != uplink->link->received) {
        uplink->received = uplink->link->received;
        uplink->quiet_ticks = uplink->pinged_at = 0;
        want_dialers(uplink, false);
        return;
    }
    int quiet = ++uplink->quiet_ticks;
    if (!uplink->pinged_at) {
        if (quiet < (uplink->tunnel.channels.count ? BUSY_PING_TICKS : IDLE_PING_TICKS))
            return;
        uplink->pinged_at = quiet;
        tunnel_ping(&uplink->tunnel);
    } else if (quiet == uplink->pinged_at + SUSPECT_TICKS) {
        log_line("the server is silent");
        search(uplink);
    } else if (quiet == uplink->pinged_at + LOST_TICKS) {
        link_close(uplink->link);
    }
}

static void take_certificate(struct uplink *uplink, const struct reply *reply)
{
    if (reply->trust.text && uplink->handler->on_certificate)
        uplink->handler->on_certificate(uplink, reply->trust.text,
                                        tls_authority(uplink->link->tls));
}

static bool take_renewal(struct uplink *uplink, const struct frame *frame, struct error *err)
{
    struct reply reply;
    bool ok = frame_decode(frame, FRAME_REPLY, &reply, err);
    if (ok)
        take_certificate(uplink, &reply);
    object_free(&reply_schema, &reply);
    return ok;
}

static void on_frame(struct link *link, const struct frame *frame)
{
    struct uplink *uplink = link->owner;
    struct error err;
    bool ok = true;
    if (frame->type == FRAME_PASSAGE)
        ok = tunnel_take(&uplink->tunnel, frame, &err);
    else if (frame->type == FRAME_REPLY)
        ok = take_renewal(uplink, frame, &err);
    else if (uplink->handler->on_frame)
        uplink->handler->on_frame(link, frame);
    if (!ok) {
        log_line("cannot understand the server: %s", err.text);
        link_close(link);
    }
}

void uplink_welcome(struct uplink *uplink, struct link *link, const char *address,
                    const struct reply *welcome)
{
    static const struct link_handler handler = {on_frame, on_close};
    drop_link(uplink);
    want_dialers(uplink, false);
    log_line("connected to the server at %s", address);
    link->handler = &handler;
    link->owner = uplink;
    uplink->link = link;
    uplink->received = 0;
    uplink->changed_at = uv_now(uplink->loop);
    tunnel_init(&uplink->tunnel, link);
    uv_timer_start(&uplink->watch, on_tick, TICK_MS, TICK_MS);
    take_certificate(uplink, welcome);
    if (uplink->handler->on_up)
        uplink->handler->on_up(uplink, link);
}

void uplink_start(struct uplink *uplink, const struct strings *servers)
{
    if (!uplink->watch.loop)
        uv_timer_init(uplink->loop, &uplink->watch);
    VEC_EACH (server, servers)
        *VEC_ADD(&uplink->dialers) = dialer_new(uplink, *server);
    search(uplink);
}

void uplink_stop(struct uplink *uplink)
{
    drop_link(uplink);
    VEC_EACH (dialer, &uplink->dialers)
        dialer_close(*dialer);
    VEC_FREE(&uplink->dialers);
}

void uplink_relay(struct uplink *uplink, int fd, const struct identity *caller)
{
    struct buf faults = {0};
    struct error why;
    if (uplink->link && !link_is_closing(uplink->link)) {
        tunnel_open(&uplink->tunnel, fd, caller);
        return;
    }
    VEC_EACH (each, &uplink->dialers) {
        buf_separate(&faults, "; ");
        buf_printf(&faults, "%s: %s", (*each)->address, text_or((*each)->fault, "no answer yet"));
        dialer_hurry(*each);
    }
    error_set(&why, ERR_UNREACHABLE, "", "this host cannot reach a server (%.300s)",
              faults.size ? faults.data : "its agent is starting");
    door_turn_away(fd, &why);
    buf_free(&faults);
}
