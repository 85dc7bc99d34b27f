/* Carries bytes between the stream and the tasks' pipes, terminal and MPI broker. Nothing is read
 * while the stream has no room, so a task that outruns its client waits in its own write. */

#include <errno.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "agent/notice.h"
#include "agent/usher_state.h"

enum { DRAIN_PIECES = 4, FDS_PER_TASK = 3, INPUT_BACKLOG = 4 << 20 };

static void close_end(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

void usher_tell(struct usher *self, const char *text)
{
    struct buf line = {0};
    notice_problem(&self->launch->order->job, self->launch->site->name, text, &line);
    stream_put_data(&self->stream, MESSAGE_ERROR, UNSET, line.data, line.size);
    buf_free(&line);
}

static bool has_room(const struct usher *self, enum lane lane)
{
    return self->is_deserted || stream_has_room(&self->stream, lane);
}

/* False if there was nothing. A terminal ends in EIO. */
static bool read_piece(struct usher *self, int *fd, enum message_kind kind, int64_t task)
{
    char bytes[STREAM_PIECE];
    ssize_t size = *fd >= 0 ? read(*fd, bytes, sizeof bytes) : 0;
    if (size > 0 && kind != MESSAGE_PMI)
        usher_watchers_tell(self, (struct attach_header){kind, 0, task, (int32_t)size}, bytes);
    if (size > 0 && !self->is_deserted)
        stream_put_data(&self->stream, kind, task, bytes, (size_t)size);
    else if (size == 0 || (size < 0 && errno != EAGAIN))
        close_end(fd);
    return size > 0;
}

static bool is_hungry(const struct usher *self, const struct task *task)
{
    return task->input >= 0 && task->fed < self->input.size;
}

void usher_streams_watch(struct usher *self, struct pollfds *fds)
{
    bool reads = has_room(self, LANE_DATA);
    int pmi = (has_room(self, LANE_PMI) ? POLLIN : 0) | (self->pmi_unwritten.size ? POLLOUT : 0);
    *VEC_ADD(fds) = (struct pollfd){pmi ? self->pmi.channel : -1, (short)pmi};
    VEC_EACH (task, &self->tasks) {
        *VEC_ADD(fds) = (struct pollfd){reads ? task->output : -1, POLLIN};
        *VEC_ADD(fds) = (struct pollfd){reads ? task->error : -1, POLLIN};
        *VEC_ADD(fds) = (struct pollfd){is_hungry(self, task) ? task->input : -1, POLLOUT};
    }
}

void usher_streams_read(struct usher *self, const struct pollfd *fds)
{
    if (fds->revents & ~POLLOUT)
        read_piece(self, &self->pmi.channel, MESSAGE_PMI, UNSET);
    for (size_t turn = 0; turn < self->tasks.count && has_room(self, LANE_DATA); turn++) {
        size_t index = self->next_reader++ % self->tasks.count;
        struct task *task = &self->tasks.items[index];
        const struct pollfd *own = &fds[1 + FDS_PER_TASK * index];
        if (own[0].revents)
            read_piece(self, &task->output, MESSAGE_OUTPUT, task->number);
        if (own[1].revents)
            read_piece(self, &task->error, MESSAGE_ERROR, task->number);
    }
}

void usher_streams_drain(struct usher *self, struct task *task)
{
    close_end(&task->input);
    read_piece(self, &self->pmi.channel, MESSAGE_PMI, UNSET);
    for (int i = 0;
         i < DRAIN_PIECES && read_piece(self, &task->output, MESSAGE_OUTPUT, task->number);)
        i++;
    for (int i = 0;
         i < DRAIN_PIECES && read_piece(self, &task->error, MESSAGE_ERROR, task->number);)
        i++;
}

/* A process outside the step may have been handed the other end, so no end of file is awaited. */
static bool close_if_empty(struct usher *self, int *fd, enum message_kind kind, int64_t task)
{
    while (*fd >= 0 && has_room(self, LANE_DATA))
        if (!read_piece(self, fd, kind, task))
            close_end(fd);
    return *fd < 0;
}

bool usher_streams_close(struct usher *self)
{
    VEC_EACH (task, &self->tasks)
        if (!close_if_empty(self, &task->output, MESSAGE_OUTPUT, task->number) ||
            !close_if_empty(self, &task->error, MESSAGE_ERROR, task->number))
            return false;
    return true;
}

static void feed_task(struct usher *self, struct task *task)
{
    ssize_t size = is_hungry(self, task) ? write(task->input, self->input.data + task->fed,
                                                 self->input.size - task->fed)
                                         : 0;
    task->fed += (size_t)MAX_OF(size, 0);
    if ((size < 0 && errno != EAGAIN) || (self->input_has_ended && !is_hungry(self, task)))
        close_end(&task->input);
}

/* Returns how much the slowest task has yet to take. */
static size_t feed_tasks(struct usher *self)
{
    size_t taken = self->input.size;
    VEC_EACH (task, &self->tasks) {
        feed_task(self, task);
        taken = task->input >= 0 ? MIN_OF(taken, task->fed) : taken;
    }
    size_t left = self->input.size - taken;
    if (taken && taken >= left) {
        buf_drop_front(&self->input, taken);
        VEC_EACH (task, &self->tasks)
            task->fed -= MIN_OF(task->fed, taken);
    }
    return left;
}

/* Often only rank 0 reads, while the others wait for it. */
static bool wants_input(const struct usher *self, size_t left)
{
    bool is_shared = self->order->tasks > 1 && self->plan.input.task == UNSET && !self->plan.pty;
    return !left || (is_shared && left < INPUT_BACKLOG);
}

/* A terminal has no end, but its user can type one. */
static void take_input(struct usher *self, const struct message *message)
{
    struct termios modes;
    buf_add(&self->input, buf_text(&message->data), message->data.size);
    if (message->data.size)
        return;
    self->input_has_ended = !self->plan.pty;
    VEC_EACH (task, &self->tasks)
        if (task->has_terminal && tcgetattr(task->input, &modes) == 0)
            buf_add_char(&self->input, (char)modes.c_cc[VEOF]);
}

/* False while the broker has yet to take some. */
static bool feed_broker(struct usher *self)
{
    struct buf *bytes = &self->pmi_unwritten;
    ssize_t size = bytes->size ? write(self->pmi.channel, bytes->data, bytes->size) : 0;
    if (size >= 0 || errno != EAGAIN)
        buf_drop_front(bytes, size >= 0 ? (size_t)size : bytes->size);
    return !bytes->size;
}

void usher_streams_feed(struct usher *self)
{
    struct message message;
    while (self->has_plan && wants_input(self, feed_tasks(self)) &&
           stream_take(&self->stream, LANE_DATA, &message)) {
        take_input(self, &message);
        object_free(&message_schema, &message);
    }
    while (self->has_plan && feed_broker(self) && stream_take(&self->stream, LANE_PMI, &message)) {
        buf_add(&self->pmi_unwritten, buf_text(&message.data), message.data.size);
        object_free(&message_schema, &message);
    }
}

void usher_streams_resize(const struct usher *self, int64_t rows, int64_t columns)
{
    struct winsize size = {(unsigned short)rows, (unsigned short)columns};
    VEC_EACH (task, &self->tasks)
        if (task->has_terminal && task->output >= 0)
            ioctl(task->output, TIOCSWINSZ, &size);
}
