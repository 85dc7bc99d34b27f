/* What the files of an usher share. It ends in _exit, and frees nothing that it needs until then.
 */
#pragma once

#include <poll.h>

#include "agent/pmi.h"
#include "agent/usher.h"
#include "model/step_attach.h"
#include "wire/stream.h"

struct task {
    int64_t number;
    pid_t pid; /* 0 once it has been reaped */
    int input; /* these three are the usher's ends, or -1 */
    int output;
    int error;
    size_t fed; /* of the usher's `input` */
    bool has_terminal;
};

struct pollfds {
    VEC_FIELDS(struct pollfd);
};

/* The connection to the agent's switchboard. */
struct usher_line {
    char *folder;
    int fd; /* -1 while the agent is away */
    struct buf unread;
    struct buf unwritten;
    int64_t retry_at;
    int64_t retry_ms;
};

struct watcher {
    int fd;
    bool has_missed;
};

struct watchers {
    VEC_FIELDS(struct watcher);
};

struct usher {
    const struct launch *launch;
    const struct step_order *order;
    struct step_status status;
    int channel;
    int signals;

    struct stream stream;
    struct usher_line line;
    struct step_plan plan;
    bool has_plan;
    struct strings variables; /* the step's own */
    struct pmi pmi;
    struct buf pmi_unwritten;

    struct {
        VEC_FIELDS(struct task);
    } tasks;
    size_t running;
    size_t next_reader; /* where reading goes on, so that no task starves */
    bool has_children;
    struct buf input; /* from before what the slowest task has yet to take */
    bool input_has_ended;

    int watch_door; /* -1 if it could not be opened */
    struct watchers watchers;
    struct buf recent; /* the last packets for them */

    enum outcome stop;
    bool is_stopped_by_client;
    bool is_deserted;
    bool ran_out_of_memory;
    int64_t oom_kills; /* the job's, as last seen */
    int64_t kill_delay;
    int64_t kill_at; /* these four are on the steady clock */
    int64_t give_up_at;
    int64_t measure_at;
    int64_t report_at;
};

/* agent/usher_line.c */
void usher_line_open(struct usher *self);
/* Sends what is due, connecting if need be. Returns when to call it again. */
int64_t usher_line_speak(struct usher *self, int64_t now);
void usher_line_hear(struct usher *self);

/* agent/usher_streams.c */
/* Adds a line from the node itself to the client's error stream. */
void usher_tell(struct usher *self, const char *text);
/* Appends what the streams wait for. usher_streams_read() takes the same range after the poll. */
void usher_streams_watch(struct usher *self, struct pollfds *fds);
void usher_streams_read(struct usher *self, const struct pollfd *fds);
/* Hands on what has come from the client, as far as it is taken. */
void usher_streams_feed(struct usher *self);
/* For a task that has ended: sends what it has written, ahead of the news of that. */
void usher_streams_drain(struct usher *self, struct task *task);
/* Once no process is left: closes the streams that are empty. False while any is open. */
bool usher_streams_close(struct usher *self);
void usher_streams_resize(const struct usher *self, int64_t rows, int64_t columns);

/* agent/usher_watchers.c */
void usher_watchers_open(struct usher *self);
void usher_watchers_close(const struct usher *self);
/* When the door is ready. */
void usher_watchers_admit(struct usher *self);
void usher_watchers_tell(struct usher *self, struct attach_header header, const char *data);

/* agent/usher_start.c */
/* Forks the tasks. After a failure some may be running. */
bool usher_start_tasks(struct usher *self, struct error *err);
