#include "link/tunnel.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "link/door.h"
#include "model/value.h"

/* Heartbeats share the link, so little may queue on it. */
enum { WINDOW = 512 << 10, READ_SIZE = 64 << 10, SIP_SIZE = 16, MOST_BACKLOG = 1 << 20 };

struct channel {
    struct tree_link by_id;
    struct tree *among; /* until it is dropped */
    int64_t id;
    struct tunnel *tunnel; /* NULL once the other end has gone */
    uv_pipe_t pipe;
    struct ration *ration;
    struct fair_place turn;
    int64_t room;   /* what it may still send */
    size_t writing; /* received, and not yet passed on */
    int64_t passed; /* and not yet acknowledged */
};

struct delivery {
    uv_write_t request;
    struct buf bytes;
};

#define CHANNEL_OF(pointer, member) CONTAINER_OF(pointer, struct channel, member)

static int compare_ids(const struct tree_link *a, const struct tree_link *b)
{
    return compare_ints(CHANNEL_OF(a, by_id)->id, CHANNEL_OF(b, by_id)->id);
}

static void tell(struct tunnel *tunnel, struct passage passage)
{
    link_send_message(tunnel->link, FRAME_PASSAGE, &passage);
}

static void on_closed(uv_handle_t *pipe)
{
    struct channel *channel = CHANNEL_OF(pipe, pipe);
    if (channel->ration)
        channel->ration->descriptors--;
    ration_release(channel->ration);
    free(channel);
}

static void unhook(struct channel *channel)
{
    fair_leave(&channel->turn);
    channel->tunnel = NULL;
}

static void drop(struct channel *channel)
{
    unhook(channel);
    if (channel->among)
        tree_remove(channel->among, &channel->by_id);
    channel->among = NULL;
    if (!uv_is_closing((uv_handle_t *)&channel->pipe))
        uv_close((uv_handle_t *)&channel->pipe, on_closed);
}

static void hang_up(struct channel *channel)
{
    if (channel->tunnel)
        tell(channel->tunnel, (struct passage){PASSAGE_CLOSE, channel->id});
    drop(channel);
}

static void pass_on(struct channel *channel, const uv_buf_t *area, size_t size)
{
    tell(channel->tunnel, (struct passage){PASSAGE_DATA, channel->id, .bytes = {area->base, size}});
    channel->room -= (int64_t)size;
    if (channel->room < READ_SIZE || area->len == SIP_SIZE)
        uv_read_stop((uv_stream_t *)&channel->pipe);
    if (channel->room >= READ_SIZE && area->len == SIP_SIZE)
        fair_join(&channel->tunnel->senders, &channel->turn,
                  channel->ration ? &channel->ration->channels : NULL);
}

static void on_read(uv_stream_t *pipe, ssize_t size, const uv_buf_t *area)
{
    struct channel *channel = CHANNEL_OF(pipe, pipe);
    if (size > 0 && channel->tunnel)
        pass_on(channel, area, (size_t)size);
    else if (size < 0)
        hang_up(channel);
}

/* While the link is full, a channel sends only a sip and then waits for its turn. To lend no area
 * at all would be an error, after which libuv does not allow a stream to be read again. */
static void lend_area(uv_handle_t *pipe, size_t wanted, uv_buf_t *area)
{
    const struct tunnel *tunnel = CHANNEL_OF(pipe, pipe)->tunnel;
    bool is_full =
        tunnel && (tunnel->senders.places.count || link_backlog(tunnel->link) >= MOST_BACKLOG);
    link_lend_area(pipe, wanted, area);
    area->len = MIN_OF(area->len, is_full ? SIP_SIZE : READ_SIZE);
}

static void read_on(struct channel *channel)
{
    uv_read_start((uv_stream_t *)&channel->pipe, lend_area, on_read);
}

static void read_once(struct channel *channel)
{
    uv_buf_t area;
    int fd = -1;
    uv_fileno((uv_handle_t *)&channel->pipe, &fd);
    link_lend_area((uv_handle_t *)&channel->pipe, READ_SIZE, &area);
    ssize_t size = read(fd, area.base, MIN_OF(area.len, READ_SIZE));
    if (size == 0 || (size < 0 && errno != EAGAIN && errno != EINTR)) {
        hang_up(channel);
        return;
    }
    read_on(channel);
    on_read((uv_stream_t *)&channel->pipe, MAX_OF(size, 0), &area);
}

/* One goes after each large write in any case, since steps' streams may keep the link full. */
static void on_written(void *writer, size_t size)
{
    struct tunnel *tunnel = writer;
    for (bool is_owed = size >= READ_SIZE / 4;
         tunnel->senders.places.count && (is_owed || link_backlog(tunnel->link) < MOST_BACKLOG);
         is_owed = false)
        read_once(CHANNEL_OF(fair_take(&tunnel->senders), turn));
}

static struct ration *ration_for(const struct identity *caller)
{
    return caller && !ration_is_exempt(caller->uid) ? ration_get(caller->uid, 0) : NULL;
}

static void add_channel(struct tunnel *tunnel, int64_t id, int fd, struct ration *ration)
{
    struct channel *channel = mem_alloc(1, sizeof *channel);
    *channel = (struct channel){.id = id, .tunnel = tunnel, .ration = ration, .room = WINDOW};
    if (ration)
        ration->descriptors++;
    channel->among = &tunnel->channels;
    tree_add(channel->among, &channel->by_id);
    uv_pipe_init(tunnel->link->tcp.loop, &channel->pipe, 0);
    if (fd >= 0 && uv_pipe_open(&channel->pipe, fd) == 0) {
        read_on(channel);
        return;
    }
    if (fd >= 0)
        close(fd);
    hang_up(channel);
}

/* A write that fails closes nothing: the reader may have left its last words to be read. */
static void on_delivered(uv_write_t *request, int status)
{
    struct delivery *delivery = CONTAINER_OF(request, struct delivery, request);
    struct channel *channel = request->data;
    ration_hold(channel->ration, &channel->writing, channel->writing - delivery->bytes.size);
    channel->passed += (int64_t)delivery->bytes.size;
    if (!channel->tunnel && !channel->writing) {
        drop(channel);
    } else if (channel->tunnel && channel->passed >= WINDOW / 4) {
        tell(channel->tunnel, (struct passage){PASSAGE_ROOM, channel->id, .room = channel->passed});
        channel->passed = 0;
    }
    buf_free(&delivery->bytes);
    free(delivery);
}

static bool deliver(struct channel *channel, struct buf *bytes, struct error *err)
{
    if (channel->writing + bytes->size > WINDOW || !bytes->size)
        return FAIL(err, ERR_PROTOCOL, "it does not keep to a channel's window");
    bool fits = ration_hold(channel->ration, &channel->writing, channel->writing + bytes->size);
    struct delivery *delivery = mem_alloc(1, sizeof *delivery);
    uv_buf_t area = uv_buf_init(bytes->data, (unsigned)bytes->size);
    *delivery = (struct delivery){.request.data = channel, .bytes = *bytes};
    *bytes = (struct buf){0};
    int status =
        uv_write(&delivery->request, (uv_stream_t *)&channel->pipe, &area, 1, on_delivered);
    if (status != 0)
        on_delivered(&delivery->request, status);
    if (!fits)
        hang_up(channel);
    return true;
}

static bool accept_channel(struct tunnel *tunnel, const struct passage *open, struct error *err)
{
    if (!tunnel->accept || open->channel <= tunnel->last_channel)
        return FAIL(err, ERR_PROTOCOL, "it opens a channel out of turn");
    tunnel->last_channel = open->channel;
    const struct identity *caller = open->caller.user ? &open->caller : NULL;
    add_channel(tunnel, open->channel,
                tunnel->channels.count < MOST_CHANNELS ? tunnel->accept(tunnel, caller) : -1,
                ration_for(caller));
    return true;
}

/* A message for a channel that is unknown has crossed its closing. */
static bool obey(struct tunnel *tunnel, struct passage *passage, struct error *err)
{
    struct channel probe = {.id = passage->channel};
    struct tree_link *found = tree_find(&tunnel->channels, &probe.by_id);
    struct channel *channel =
        found && CHANNEL_OF(found, by_id)->tunnel ? CHANNEL_OF(found, by_id) : NULL;
    if (passage->kind == PASSAGE_OPEN)
        return accept_channel(tunnel, passage, err);
    if (passage->kind == PASSAGE_PING && link_backlog(tunnel->link) == 0)
        tell(tunnel, (struct passage){PASSAGE_PONG});
    if (channel && passage->kind == PASSAGE_DATA)
        return deliver(channel, &passage->bytes, err);
    if (channel && passage->kind == PASSAGE_ROOM) {
        channel->room = MIN_OF(channel->room + passage->room, WINDOW);
        if (channel->room >= READ_SIZE)
            read_on(channel);
    }
    if (channel && passage->kind == PASSAGE_CLOSE)
        (channel->writing ? unhook : drop)(channel);
    return true;
}

bool tunnel_take(struct tunnel *tunnel, const struct frame *frame, struct error *err)
{
    struct passage passage;
    bool ok = frame_decode(frame, FRAME_PASSAGE, &passage, err) &&
              object_check(&passage_schema, &passage, err) && obey(tunnel, &passage, err);
    object_free(&passage_schema, &passage);
    return ok;
}

void tunnel_init(struct tunnel *tunnel, struct link *link)
{
    *tunnel = (struct tunnel){link, .channels.compare = compare_ids};
    link->on_written = on_written;
    link->writer = tunnel;
}

void tunnel_end(struct tunnel *tunnel)
{
    tunnel->link->on_written = NULL;
    for (struct tree_link *first; (first = tree_first(&tunnel->channels));)
        drop(CHANNEL_OF(first, by_id));
}

void tunnel_open(struct tunnel *tunnel, int fd, const struct identity *caller)
{
    struct ration *ration = ration_for(caller);
    struct error err;
    if (ration &&
        !ration_admits(ration, caller->user, descriptors_spare(fd, MOST_CHANNELS), &err)) {
        door_turn_away(fd, &err);
        ration_release(ration);
        return;
    }
    struct passage open = {PASSAGE_OPEN, ++tunnel->last_channel};
    if (caller)
        open.caller = *caller;
    tell(tunnel, open);
    add_channel(tunnel, open.channel, fd, ration);
}

void tunnel_ping(struct tunnel *tunnel)
{
    tell(tunnel, (struct passage){PASSAGE_PING});
}
