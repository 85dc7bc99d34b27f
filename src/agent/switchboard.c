#include "agent/switchboard.h"

#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/file.h"
#include "base/home.h"
#include "link/listener.h"
#include "model/stream.h"
#include "wire/socket.h"

/* Reports share the server's link, so little may queue ahead of them. */
enum { SERVER_BACKLOG = 512 << 10, USHER_BACKLOG = 1 << 20, RETRY_MS = 2 };

/* The connection from one usher, which is known by its first frame. */
struct line {
    struct tree_link place;
    struct switchboard *board;
    struct link *link;
    struct stream_address address;
};

#define LINE_OF(link) CONTAINER_OF(link, struct line, place)

static int compare_lines(const struct tree_link *left, const struct tree_link *right)
{
    const struct stream_address *a = &LINE_OF(left)->address;
    const struct stream_address *b = &LINE_OF(right)->address;
    return step_compare(&(struct step){a->job, a->run, a->step},
                        &(struct step){b->job, b->run, b->step});
}

static bool read_address(const struct frame *frame, struct stream_address *address)
{
    struct stream_frame piece;
    struct error ignored;
    bool ok = frame_decode(frame, FRAME_STREAM, &piece, &ignored);
    *address = piece.address;
    object_free(&stream_frame_schema, &piece);
    return ok;
}

static void pass(struct link *to, const struct frame *frame)
{
    struct buf whole = {0};
    buf_add(&whole, frame->body - FRAME_HEADER, FRAME_HEADER + frame->size);
    link_send(to, &whole);
}

static bool is_congested(const struct switchboard *board)
{
    return board->server && link_backlog(board->server) >= SERVER_BACKLOG;
}

/* Each that waits gets a frame through, so that none starves. */
static void on_retry(uv_timer_t *timer)
{
    struct switchboard *board = timer->data;
    if (is_congested(board))
        return;
    uv_timer_stop(timer);
    for (struct tree_link *link = tree_first(&board->lines); link; link = tree_next(link))
        if (LINE_OF(link)->link->paused)
            link_resume(LINE_OF(link)->link);
}

static void on_frame(struct link *link, const struct frame *frame)
{
    struct line *line = link->owner;
    struct switchboard *board = line->board;
    if (!line->address.job) {
        tree_remove(&board->lines, &line->place);
        read_address(frame, &line->address);
        tree_add(&board->lines, &line->place);
    }
    if (board->server)
        pass(board->server, frame);
    if (is_congested(board)) {
        link_pause(link);
        if (!uv_is_active((uv_handle_t *)&board->retry))
            uv_timer_start(&board->retry, on_retry, RETRY_MS, RETRY_MS);
    }
}

static void on_close(struct link *link)
{
    struct line *line = link->owner;
    tree_remove(&line->board->lines, &line->place);
    free(line);
}

static void on_connection(void *context, int fd)
{
    static const struct link_handler handler = {on_frame, on_close};
    struct line *line = mem_alloc(1, sizeof *line);
    line->board = context;
    line->link = link_adopt(line->board->retry.loop, &handler, line, fd);
    tree_add(&line->board->lines, &line->place);
    link_resume(line->link);
}

bool switchboard_open(struct switchboard *board, uv_loop_t *loop, const struct site *site,
                      struct error *err)
{
    board->lines.compare = compare_lines;
    board->folder = text_format("%s/" SWITCHBOARD_FOLDER, site->folder);
    if (!folder_make(board->folder, 0700, err))
        return false;
    int fd = socket_listen(board->folder);
    if (fd < 0)
        return FAIL_ERRNO(err, "cannot make a socket in %s", board->folder);
    uv_timer_init(loop, &board->retry);
    board->retry.data = board;
    board->listener = listener_open(loop, fd, on_connection, board);
    return board->listener || FAIL_ERRNO(err, "cannot listen in %s", board->folder);
}

static void hang_up_all(struct switchboard *board)
{
    for (struct tree_link *link = tree_first(&board->lines); link; link = tree_next(link))
        link_close(LINE_OF(link)->link);
}

void switchboard_close(struct switchboard *board)
{
    if (!board->folder)
        return;
    char *path = text_format("%s/" HOME_SOCKET, board->folder);
    board->server = NULL;
    listener_close(board->listener);
    hang_up_all(board);
    unlink(path);
    rmdir(board->folder);
    free(path);
    text_set(&board->folder, NULL);
}

/* An usher that has to connect again asks at once for what was lost. */
void switchboard_connect(struct switchboard *board, struct link *server)
{
    board->server = server;
    if (server)
        hang_up_all(board);
}

void switchboard_deliver(struct switchboard *board, const struct frame *frame)
{
    struct line probe = {0};
    struct tree_link *found =
        read_address(frame, &probe.address) ? tree_find(&board->lines, &probe.place) : NULL;
    if (found && link_backlog(LINE_OF(found)->link) < USHER_BACKLOG)
        pass(LINE_OF(found)->link, frame);
}
