/* Tasks have the address of a listener that was made before they were. libpmix cannot take that
 * over, so each connection to it is carried on to the library's own. */
#include "mpi/broker.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/file.h"
#include "base/units.h"
#include "model/codec.h"
#include "mpi/pmi1.h"
#include "mpi/pmix_host.h"

enum { READ_SIZE = 64 << 10, HIGH_WATER = 1 << 20, EXIT_USAGE = 2 };

/* A socket, with where its bytes go and come from. */
struct end {
    int fd; /* -1 once it is closed */
    struct buf *in;
    struct buf *out;
};

/* A task's connection, and the library's. */
struct relay {
    struct end ends[2];
    struct buf bytes[2];
};

struct broker {
    struct pmi_plan plan;
    struct end hub;
    struct buf from_hub;
    struct buf to_hub;
    struct pmi1 pmi1;
    struct end *lines;          /* one for each of its clients */
    struct sockaddr_in library; /* zeros until that has started */
    struct {
        VEC_FIELDS(struct relay *);
    } relays;
    struct {
        VEC_FIELDS(struct pollfd);
    } polls;
};

static void close_end(struct end *end)
{
    if (end->fd >= 0)
        close(end->fd);
    end->fd = -1;
}

/* What cannot be written is dropped, since reading will tell of the end. */
static void flush(struct end *end)
{
    if (!end->out->size)
        return;
    ssize_t sent = send(end->fd, end->out->data, end->out->size, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent >= 0 || errno != EAGAIN)
        buf_drop_front(end->out, sent >= 0 ? (size_t)sent : end->out->size);
}

static void fill(struct end *end, const struct pollfd *event)
{
    char bytes[READ_SIZE];
    if (!(event->revents & ~POLLOUT))
        return;
    ssize_t size = recv(end->fd, bytes, sizeof bytes, MSG_DONTWAIT);
    if (size > 0)
        buf_add(end->in, bytes, (size_t)size);
    else if (size == 0 || errno != EAGAIN)
        close_end(end);
}

/* The hub then ends the step. */
static void fault(struct broker *self, struct error *err)
{
    error_prefix(err, "%s: ", self->plan.nodes.items[self->plan.node]);
    pmi_encode(&(struct pmi_message){PMI_FAULT, .data = err->text, .size = strlen(err->text)},
               &self->to_hub);
    close((int)self->plan.listener);
    self->plan.listener = UNSET;
}

static bool start_library(struct broker *self, struct error *err)
{
    return self->library.sin_port || host_start(&self->plan, &self->library, err);
}

static bool add_relay(struct broker *self, struct error *err)
{
    int task = accept4((int)self->plan.listener, NULL, NULL, SOCK_CLOEXEC);
    if (task < 0)
        return errno == EAGAIN || errno == ECONNABORTED || FAIL_ERRNO(err, "cannot accept a rank");
    int fds[] = {task, socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
    struct relay *relay = *VEC_ADD(&self->relays) = mem_alloc(1, sizeof *relay);
    for (int side = 0; side < 2; side++) {
        relay->ends[side] = (struct end){fds[side], &relay->bytes[side], &relay->bytes[!side]};
        setsockopt(fds[side], IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    }
    return (fds[1] >= 0 &&
            connect(fds[1], (struct sockaddr *)&self->library, sizeof self->library) == 0) ||
           FAIL_ERRNO(err, "cannot reach libpmix");
}

/* A relay ends once one side has closed and the other has had all that it sent. */
static void prune_relays(struct broker *self)
{
    for (size_t i = self->relays.count; i-- > 0;) {
        struct relay *relay = self->relays.items[i];
        bool is_over = false;
        for (int side = 0; side < 2; side++) {
            flush(&relay->ends[!side]);
            is_over |= relay->ends[side].fd < 0 && !relay->bytes[side].size;
        }
        if (!is_over)
            continue;
        for (int side = 0; side < 2; side++) {
            close_end(&relay->ends[side]);
            buf_free(&relay->bytes[side]);
        }
        free(relay);
        VEC_REMOVE(&self->relays, i);
    }
}

static void hear_hub(struct broker *self)
{
    struct buf *heard = &self->from_hub;
    struct pmi_message message;
    struct error err;
    while (pmi_scan(heard->data, heard->size, &message) == PMI_WHOLE) {
        if (message.subject == PMI1_SUBJECT)
            pmi1_hear_hub(&self->pmi1, &message);
        else if (start_library(self, &err))
            host_hear_hub(&message);
        else
            fault(self, &err);
        buf_drop_front(heard, PMI_HEADER + message.size);
    }
}

static void watch(struct broker *self, int fd, int events)
{
    *VEC_ADD(&self->polls) = (struct pollfd){fd, (short)events};
}

static void watch_end(struct broker *self, struct end *end, bool reads)
{
    flush(end);
    watch(self, end->fd, (reads ? POLLIN : 0) | (end->out->size ? POLLOUT : 0));
}

/* turn() takes the events in this order. */
static void await_events(struct broker *self)
{
    self->polls.count = 0;
    watch_end(self, &self->hub, true);
    for (size_t i = 0; i < self->plan.lines.count; i++)
        watch_end(self, &self->lines[i], true);
    VEC_EACH (relay, &self->relays)
        for (int side = 0; side < 2; side++)
            watch_end(self, &(*relay)->ends[side], (*relay)->bytes[side].size < HIGH_WATER);
    watch(self, host_fd(), POLLIN);
    watch(self, (int)self->plan.listener, POLLIN);
    poll(self->polls.items, self->polls.count, -1);
}

static void turn(struct broker *self)
{
    struct error err;
    await_events(self);
    const struct pollfd *event = self->polls.items;
    fill(&self->hub, event++);
    for (size_t i = 0; i < self->plan.lines.count; i++) {
        fill(&self->lines[i], event++);
        pmi1_serve(&self->pmi1, &self->pmi1.clients.items[i]);
    }
    VEC_EACH (relay, &self->relays)
        for (int side = 0; side < 2; side++)
            fill(&(*relay)->ends[side], event++);
    if (event[0].revents)
        host_take_calls(&self->to_hub);
    if (event[1].revents && !(start_library(self, &err) && add_relay(self, &err)))
        fault(self, &err);
    hear_hub(self);
    prune_relays(self);
}

static bool read_plan(struct pmi_plan *plan)
{
    struct buf bytes = {0};
    struct error ignored;
    object_init(&pmi_plan_schema, plan);
    bool ok = !isatty(STDIN_FILENO) && fd_read_all(STDIN_FILENO, "", GIB, &bytes, &ignored) &&
              codec_decode(&pmi_plan_schema, plan, buf_text(&bytes), bytes.size, &ignored);
    buf_free(&bytes);
    return ok && plan->hub != UNSET;
}

int broker_main(void)
{
    static struct broker self;
    if (!read_plan(&self.plan)) {
        fputs(PMI_BROKER " is started by Berth for a step that uses MPI; use srun\n", stderr);
        return EXIT_USAGE;
    }
    self.hub = (struct end){(int)self.plan.hub, &self.from_hub, &self.to_hub};
    pmi1_init(&self.pmi1, &self.plan, &self.to_hub);
    self.lines = mem_alloc(self.plan.lines.count, sizeof *self.lines);
    for (size_t i = 0; i < self.plan.lines.count; i++) {
        struct pmi1_client *client = &self.pmi1.clients.items[i];
        self.lines[i] = (struct end){(int)self.plan.lines.items[i], &client->in, &client->out};
    }
    while (self.hub.fd >= 0)
        turn(&self);
    return EXIT_SUCCESS;
}
