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
    /* Hooks have edited a request that set nothing beyond its caller's role. */
    bool vouched;
    /* Its jobs are shallow copies, but for their reason_text and reason_limit; it owns all the
     * rest. */
    struct reply reply;
    struct jobs copies; /* whatever else those jobs point to */
    const struct job *files_of;
    bool deferred; /* the reply comes later */
};

void on_request(struct core *core, const struct event *event);

/* The job in memory or in the call's history; NULL if there is none. */
const struct job *call_find_job(const struct call *call, int64_t id);

/* The role by which the request may set a job's attributes and resources. */
static inline enum role call_setter(const struct call *call)
{
    return call->vouched ? ROLE_MANAGER : MAX_OF(call->role, ROLE_OWNER);
}

/* `job` may be NULL. */
bool call_may_change(const struct call *call, const struct job *job, struct error *err);

/* Handlers for a whole request. */
bool on_submit(struct call *call, struct error *err);
bool on_wait(struct call *call, struct error *err);
bool on_read_files(struct call *call, struct error *err);
bool on_list_jobs(struct call *call, struct error *err);
bool on_list_cluster(struct call *call, struct error *err);
bool on_configure(struct call *call, struct error *err);
bool on_close(struct call *call, struct error *err);
bool on_try(struct call *call, struct error *err);
bool on_why(struct call *call, struct error *err);
bool on_swap(struct call *call, struct error *err);

/* Handlers for each unfinished target, which the caller owns or may manage. */
bool on_cancel(struct call *call, struct live_job *job, struct error *err);
bool on_hold(struct call *call, struct live_job *job, struct error *err);
bool on_release(struct call *call, struct live_job *job, struct error *err);
bool on_alter(struct call *call, struct live_job *job, struct error *err);
bool on_signal(struct call *call, struct live_job *job, struct error *err);
bool on_requeue(struct call *call, struct live_job *job, struct error *err);

bool on_shrink(struct call *call, struct live_job *job, struct error *err);
bool on_suspend(struct call *call, struct live_job *job, struct error *err);
bool on_resume(struct call *call, struct live_job *job, struct error *err);
bool on_run(struct call *call, struct live_job *job, struct error *err);

/* For the tasks of an array that are not jobs: the given ones, or with NULL, all. They run before
 * the handler above has its other tasks, and say whether there was anything to do. */
bool on_cancel_tasks(struct call *call, struct live_job *array, const struct ints *indices);
bool on_requeue_tasks(struct call *call, struct live_job *array, const struct ints *indices);

/* And for finished jobs. */
bool on_cancel_finished(struct call *call, const struct job *job, struct error *err);
bool on_requeue_finished(struct call *call, const struct job *job, struct error *err);
bool refuse_finished(struct call *call, const struct job *job, struct error *err);

/* What the handlers share with the rest of the core. */
bool holds_permitted(unsigned holds, enum role role, struct error *err);
void holds_add(struct call *call, struct job *job, unsigned holds);
/* Cancels a PENDING job, or the waiting tasks of an array. `by` may be NULL. */
void cancel_waiting(struct core *core, struct live_job *job, const struct identity *by);
/* Adds the job to the reply, as the caller may see it. */
void call_show(struct call *call, const struct job *job);
/* Gives the job that was just shown the claim that it would make. */
void call_show_claim(struct call *call, const struct live_job *job);
/* Answers a request that was deferred with the job, as its owner's listing would show it, and with
 * only what `role` may read. */
void reply_with_job(struct core *core, int64_t link, const struct job *job, enum role role);
void waiters_answer(struct core *core, struct live_job *job);
/* `by` may be NULL. */
void cluster_close(struct core *core, const struct identity *by);
