/* One request being answered. Each kind has a handler, in a file of its name. A handler that fails
 * has changed nothing. */
#pragma once

#include "core/state.h"

struct call {
    struct core *core;
    const struct event *event;
    const struct request *request;
    const struct identity *caller;
    enum role role; /* to the cluster */
    /* A listing's items are shallow copies: call.c frees the vectors, and not what is in them. */
    struct reply reply;
    const struct job *files_of;
    bool deferred; /* the reply comes later */
};

void on_request(struct core *core, const struct event *event);

/* The job in memory or in the call's history; NULL if there is none. */
const struct job *call_find_job(const struct call *call, int64_t id);

/* Handlers for a whole request. */
bool on_submit(struct call *call, struct error *err);
bool on_wait(struct call *call, struct error *err);
bool on_read_files(struct call *call, struct error *err);
bool on_list_jobs(struct call *call, struct error *err);
bool on_list_cluster(struct call *call, struct error *err);
bool on_configure(struct call *call, struct error *err);
bool on_close(struct call *call, struct error *err);

/* Handlers for each unfinished target, which the caller owns or may manage. */
bool on_cancel(struct call *call, struct live_job *job, struct error *err);
bool on_hold(struct call *call, struct live_job *job, struct error *err);
bool on_release(struct call *call, struct live_job *job, struct error *err);
bool on_alter(struct call *call, struct live_job *job, struct error *err);
bool on_signal(struct call *call, struct live_job *job, struct error *err);
bool on_requeue(struct call *call, struct live_job *job, struct error *err);

/* And for finished ones. */
bool on_cancel_finished(struct call *call, const struct job *job, struct error *err);
bool on_requeue_finished(struct call *call, const struct job *job, struct error *err);
bool refuse_finished(struct call *call, const struct job *job, struct error *err);

/* What the handlers share with the rest of the core. */
bool holds_permitted(unsigned holds, enum role role, struct error *err);
void holds_add(struct call *call, struct job *job, unsigned holds);
void waiters_answer(struct core *core, struct live_job *job);
/* `by` may be NULL. */
void cluster_close(struct core *core, const struct identity *by);
