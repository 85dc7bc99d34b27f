/* The server's connections. The first message says what each is. */
#include "server/peers.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/log.h"
#include "base/units.h"
#include "link/door.h"
#include "server/copy_pairs.h"
#include "server/hooks.h"
#include "server/http.h"
#include "server/join.h"
#include "server/peers_share.h"
#include "server/stream_switch.h"
#include "server/values.h"

static int compare_ids(const struct tree_link *a, const struct tree_link *b)
{
    return compare_ints(PEER_OF(a)->id, PEER_OF(b)->id);
}

struct peer *peer_find(const struct daemon *daemon, int64_t id)
{
    struct peer probe = {.id = id};
    struct tree_link *found = tree_find(&daemon->peers, &probe.by_id);
    return found ? PEER_OF(found) : NULL;
}

static struct event event_from(const struct peer *peer, enum event_kind kind)
{
    return (struct event){kind, daemon_now(), peer->id, &peer->identity};
}

/* A request whose values are being stored. Its peer may go meanwhile. */
struct arrival {
    struct daemon *daemon;
    int64_t peer;
    size_t size;
};

static void refuse(struct daemon *daemon, int64_t link, const struct error *err)
{
    struct reply reply;
    struct buf frame = {0};
    object_init(&reply_schema, &reply);
    reply.error = *err;
    frame_encode(FRAME_REPLY, &reply, &frame);
    peers_send(daemon, link, &frame);
}

static void on_admitted(void *context, struct request *request, const struct error *err)
{
    struct arrival arrival = *(struct arrival *)context;
    struct daemon *daemon = arrival.daemon;
    struct peer *peer = daemon->engine ? peer_find(daemon, arrival.peer) : NULL;
    free(context);
    if (!peer) {
        values_release(daemon->values, arrival.peer);
    } else if (err) {
        refuse(daemon, peer->id, err);
    } else if (request->kind == REQUEST_TRUST) {
        join_request(peer, request);
    } else {
        struct event event = event_from(peer, EVENT_REQUEST);
        event.store_is_full =
            request_is_change(request->kind) && daemon_disk_is_full(daemon, arrival.size);
        hooks_request(daemon, event, request);
    }
}

static void admit(const struct peer *peer, struct request *request, size_t size)
{
    struct arrival arrival = {peer->daemon, peer->id, size};
    values_admit(peer->daemon->values, peer->id, &peer->identity, request, on_admitted,
                 mem_copy(&arrival, sizeof arrival));
}

static int64_t steady_us(void)
{
    return (int64_t)(uv_hrtime() / 1000);
}

int64_t peers_serve_listing(struct daemon *daemon)
{
    struct lane *lane = &daemon->lane;
    int64_t began = steady_us();
    if (lane_next_time(lane) <= began) {
        struct lane_entry *entry = lane_take(lane);
        const struct peer *peer = peer_find(daemon, entry->peer);
        if (peer)
            admit(peer, &entry->request, 0);
        lane_served(lane, entry, began, steady_us());
    }
    return lane->count ? MAX_OF(lane_next_time(lane) - steady_us() + 999, 0) / 1000 : INT64_MAX;
}

static bool take_request(struct peer *peer, const struct frame *frame, struct error *err)
{
    struct request request;
    bool ok = frame_decode(frame, FRAME_REQUEST, &request, err);
    if (ok && link_backlog(peer->link))
        ok = FAIL(err, ERR_PROTOCOL, "it asks again without reading its last answer");
    if (ok) {
        http_hash_secrets(&request);
        peer->may_be_tied |= stream_switch_may_tie(request.kind);
        link_pause(peer->link);
        if (!lane_offer(&peer->daemon->lane, peer->id, &request, steady_us()))
            admit(peer, &request, frame->size);
    }
    object_free(&request_schema, &request);
    return ok;
}

static bool take_piece(struct peer *peer, const struct frame *frame, struct error *err)
{
    struct piece piece;
    bool ok = frame_decode(frame, FRAME_PIECE, &piece, err);
    if (ok && values_receive(peer->daemon->values, peer->id, &peer->identity, &piece))
        link_pause(peer->link);
    object_free(&piece_schema, &piece);
    return ok;
}

static bool take_fetch(struct peer *peer, const struct frame *frame, struct error *err)
{
    struct fetch fetch;
    bool ok = frame_decode(frame, FRAME_FETCH, &fetch, err);
    int fd = ok ? link_detach(peer->link) : -1;
    if (fd >= 0)
        values_serve(peer->daemon->values, fd, &peer->identity, &fetch);
    object_free(&fetch_schema, &fetch);
    return ok && (fd >= 0 || FAIL_ERRNO(err, "cannot keep it open for a transfer"));
}

static bool take_copy(struct peer *peer, const struct frame *frame, struct error *err)
{
    if (link_backlog(peer->link))
        return FAIL(err, ERR_PROTOCOL, "it sends more of a copy without reading its last answer");
    link_pause(peer->link);
    return copies_take(peer->daemon, peer->id, &peer->identity, frame, err);
}

static bool check_speaker(const struct peer *peer, const struct report *report, struct error *err)
{
    if (peer->identity.remote && !peer->host)
        return FAIL(err, ERR_DENIED, "an agent on another host must join with --server");
    return !peer->host || report->kind != REPORT_HELLO ||
           text_equal(report->node, peer->identity.host) ||
           FAIL(err, ERR_DENIED, "it may speak only for its own node");
}

static bool take_report(struct peer *peer, const struct frame *frame, struct error *err)
{
    struct report report;
    bool ok = frame_decode(frame, FRAME_REPORT, &report, err) && check_speaker(peer, &report, err);
    if (ok) {
        struct event event = event_from(peer, EVENT_REPORT);
        event.report = &report;
        engine_step(peer->daemon->engine, event);
    }
    object_free(&report_schema, &report);
    return ok;
}

static bool take_stream(struct peer *peer, const struct frame *frame, struct error *err)
{
    int64_t id = 0;
    bool ok = stream_switch_route(peer->daemon->engine, peer->id, frame, &id, err);
    const struct peer *to = peer_find(peer->daemon, id);
    if (to)
        stream_switch_pass(to->link, frame);
    return ok;
}

static bool take(struct peer *peer, const struct frame *frame, struct error *err)
{
    if (peer->host && host_wants(peer->host, frame))
        return host_take(peer->host, frame, err);
    if (frame->type == FRAME_STREAM)
        return take_stream(peer, frame, err);
    peer->is_agent = peer->is_agent || frame->type == FRAME_REPORT;
    if (peer->is_agent)
        return take_report(peer, frame, err);
    if (frame->type == FRAME_COPY)
        return take_copy(peer, frame, err);
    if (frame->type == FRAME_PIECE)
        return take_piece(peer, frame, err);
    return frame->type == FRAME_FETCH ? take_fetch(peer, frame, err)
                                      : take_request(peer, frame, err);
}

static void on_frame(struct link *link, const struct frame *frame)
{
    struct peer *peer = link->owner;
    struct error err;
    if (!take(peer, frame, &err)) {
        log_line("closing a connection from %s: %s", peer->identity.user, err.text);
        link_close(link);
    }
}

static struct event hang_up_of(const struct peer *peer)
{
    struct event event = event_from(peer, EVENT_HANGUP);
    const struct peer *relay = peer_find(peer->daemon, peer->relay);
    event.was_cut = peer->relay && (!relay || link_is_closing(relay->link));
    return event;
}

static void on_close(struct link *link)
{
    struct peer *peer = link->owner;
    struct daemon *daemon = peer->daemon;
    tree_remove(&daemon->peers, &peer->by_id);
    values_hang_up(daemon->values, peer->id);
    copies_hang_up(daemon, peer->id);
    if ((peer->is_agent || peer->may_be_tied) && daemon->engine)
        engine_step(daemon->engine, hang_up_of(peer));
    host_free(peer->host);
    share_give_back(link->hoard);
    object_free(&identity_schema, &peer->identity);
    free(peer);
}

const struct link_handler peer_handler = {on_frame, on_close};

void peers_init(struct daemon *daemon)
{
    daemon->peers.compare = compare_ids;
}

struct peer *peer_new(struct daemon *daemon)
{
    struct peer *peer = mem_alloc(1, sizeof *peer);
    *peer = (struct peer){.id = ++daemon->last_peer, .daemon = daemon};
    tree_add(&daemon->peers, &peer->by_id);
    return peer;
}

void peers_adopt(struct daemon *daemon, int fd, const struct identity *caller, int64_t relay)
{
    struct error err;
    /* The agents of a cluster on one machine are its owner's connections. */
    bool is_exempt = !caller->remote && (caller->uid == 0 || caller->uid == geteuid());
    struct hoard *hoard = is_exempt ? NULL : share_take(caller, relay, &err);
    if (!is_exempt && !hoard) {
        door_turn_away(fd, &err);
        return;
    }
    struct peer *peer = peer_new(daemon);
    peer->relay = relay;
    object_copy(&identity_schema, &peer->identity, caller);
    peer->link = link_adopt(&daemon->loop, &peer_handler, peer, fd);
    peer->link->hoard = hoard;
    link_resume(peer->link);
}

void peers_hang_up(struct daemon *daemon, int64_t link)
{
    struct peer *peer = peer_find(daemon, link);
    if (peer)
        link_close(peer->link);
}

void peers_send(void *daemon, int64_t link, struct buf *frame)
{
    struct peer *peer = peer_find(daemon, link);
    if (!peer || !peer->is_agent)
        values_release(((struct daemon *)daemon)->values, link);
    if (!peer) {
        buf_free(frame);
        return;
    }
    if (peer->is_agent) {
        link_queue(peer->link, frame);
    } else {
        link_send(peer->link, frame);
        link_resume(peer->link);
    }
}

void peers_resume(struct daemon *daemon, int64_t link)
{
    struct peer *peer = peer_find(daemon, link);
    if (peer)
        link_resume(peer->link);
}

void peers_close_all(struct daemon *daemon)
{
    lane_free(&daemon->lane);
    for (struct tree_link *link = tree_first(&daemon->peers); link; link = tree_next(link))
        link_close(PEER_OF(link)->link);
}
