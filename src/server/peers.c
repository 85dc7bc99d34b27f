/* The server's connections. The first message says what each is. */
#include "server/peers.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/log.h"
#include "base/units.h"
#include "link/door.h"
#include "model/codec.h"
#include "server/copy_pairs.h"
#include "server/hooks.h"
#include "server/http.h"
#include "server/join.h"
#include "server/peers_share.h"
#include "server/stream_switch.h"
#include "server/values.h"

enum { COMPLAINTS_A_SECOND = 5 };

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
        holding_end(arrival.peer);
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
        else
            holding_end(entry->peer);
        lane_served(lane, entry, began, steady_us());
    }
    int64_t next = lane_next_time(lane);
    return next == INT64_MAX ? next : MAX_OF(next - steady_us() + 999, 0) / 1000;
}

/* The command tries again by itself. */
static void put_off(const struct peer *peer, const struct error *why)
{
    struct buf frame = {0};
    frame_encode(FRAME_AWAY, why, &frame);
    peers_send(peer->daemon, peer->id, &frame);
}

/* These changes may wait for a hook, and are always answered. */
static enum holding_kind holding_of(const struct request *request)
{
    enum request_kind kind = request->kind;
    if (kind == REQUEST_SUBMIT || kind == REQUEST_TRY || kind == REQUEST_ALTER ||
        kind == REQUEST_RESERVE || kind == REQUEST_RESERVE_ALTER)
        return HOLDING_CHANGE;
    return lane_wants(request) ? HOLDING_LISTING : HOLDING_BRIEF;
}

static void begin_request(struct peer *peer, struct request *request, size_t size, size_t weight)
{
    struct ration *ration = peer->link->ration;
    struct error why;
    http_hash_secrets(request);
    peer->may_be_tied |= stream_switch_may_tie(request->kind);
    if (request->kind == REQUEST_WAIT && request->targets.count == 1)
        peer->awaited = request->targets.items[0].id;
    link_pause(peer->link);
    if (!ration_count_request(ration, daemon_now(), &why) ||
        !holding_add(peer->id, ration, holding_of(request), weight, &why))
        put_off(peer, &why);
    else if (!lane_offer(&peer->daemon->lane, peer->id, ration ? &ration->listings : NULL, request,
                         steady_us()))
        admit(peer, request, size);
}

static bool take_request(struct peer *peer, const struct frame *frame, struct error *err)
{
    if (frame->type != FRAME_REQUEST)
        return FAIL(err, ERR_PROTOCOL, "the message is not a request");
    if (link_backlog(peer->link))
        return FAIL(err, ERR_PROTOCOL, "it asks again without reading its last answer");
    struct request request;
    size_t weight;
    object_init(&request_schema, &request);
    bool ok =
        codec_decode_weighed(&request_schema, &request, frame->body, frame->size, &weight, err);
    if (ok)
        begin_request(peer, &request, frame->size, weight);
    object_free(&request_schema, &request);
    return ok;
}

static bool take_piece(struct peer *peer, const struct frame *frame, struct error *err)
{
    struct piece piece;
    bool ok = frame_decode(frame, FRAME_PIECE, &piece, err) &&
              holding_add(peer->id, peer->link->ration, HOLDING_BRIEF, piece.bytes.size, err);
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

/* Only a few are logged in a second, or any user could fill the disk. */
static void complain(const struct peer *peer, const struct error *err)
{
    static int64_t second;
    static int count;
    count = second == daemon_now() ? count + 1 : 1;
    second = daemon_now();
    if (count <= COMPLAINTS_A_SECOND)
        log_line("closing a connection from %s: %s", peer->identity.user, err->text);
}

static void on_frame(struct link *link, const struct frame *frame)
{
    struct peer *peer = link->owner;
    struct error err;
    if (!take(peer, frame, &err)) {
        complain(peer, &err);
        link_close(link);
    }
}

static struct event hang_up_of(const struct peer *peer)
{
    struct event event = event_from(peer, EVENT_HANGUP);
    const struct peer *relay = peer_find(peer->daemon, peer->relay);
    event.was_cut = peer->relay && (!relay || link_is_closing(relay->link));
    event.awaited = peer->awaited;
    return event;
}

static void on_close(struct link *link)
{
    struct peer *peer = link->owner;
    struct daemon *daemon = peer->daemon;
    tree_remove(&daemon->peers, &peer->by_id);
    values_hang_up(daemon->values, peer->id);
    copies_hang_up(daemon, peer->id);
    if ((peer->is_agent || peer->may_be_tied || peer->awaited) && daemon->engine)
        engine_step(daemon->engine, hang_up_of(peer));
    host_free(peer->host);
    holding_hang_up(peer->id);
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
    struct ration *ration = !caller->remote && ration_is_exempt(caller->uid)
                                ? NULL
                                : ration_get(caller->uid, caller->uid == UID_NODE_ROOT ? relay : 0);
    if (ration && !ration_admits(ration, caller->user, descriptors_spare(fd, INT32_MAX), &err)) {
        door_turn_away(fd, &err);
        ration_release(ration);
        return;
    }
    struct peer *peer = peer_new(daemon);
    peer->relay = relay;
    object_copy(&identity_schema, &peer->identity, caller);
    peer->link = link_adopt(&daemon->loop, &peer_handler, peer, fd);
    link_set_ration(peer->link, ration);
    link_resume(peer->link);
}

void peers_send(void *daemon, int64_t link, struct buf *frame)
{
    struct peer *peer = peer_find(daemon, link);
    if (!peer || !peer->is_agent) {
        values_release(((struct daemon *)daemon)->values, link);
        holding_end(link);
    }
    if (!peer) {
        buf_free(frame);
        return;
    }
    if (peer->is_agent) {
        link_queue(peer->link, frame);
        return;
    }
    link_send(peer->link, frame);
    /* News of a job or a copy may come at any time, and not only as an answer. */
    if (!values_are_storing(peer->daemon->values, link))
        link_resume(peer->link);
}

void peers_resume(struct daemon *daemon, int64_t link)
{
    struct peer *peer = peer_find(daemon, link);
    holding_end(link);
    if (peer)
        link_resume(peer->link);
}

void peers_close_all(struct daemon *daemon)
{
    lane_free(&daemon->lane);
    holdings_end_all();
    for (struct tree_link *link = tree_first(&daemon->peers); link; link = tree_next(link)) {
        host_close_channels(PEER_OF(link)->host); /* before the loop's end closes them unfreed */
        link_close(PEER_OF(link)->link);
    }
}
