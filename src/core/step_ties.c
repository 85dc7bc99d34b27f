/* Clients' connections: what each keeps alive, where its stream frames may go, and REQUEST_ATTEND
 * and RELINQUISH. */

#include <inttypes.h>

#include "core/access.h"
#include "core/jobs.h"
#include "core/nodes.h"
#include "core/run.h"
#include "core/step_state.h"

#define TIE_OF(link) CONTAINER_OF(link, struct tie, place)

static int compare_links(const struct tree_link *a, const struct tree_link *b)
{
    return compare_ints(TIE_OF(a)->link, TIE_OF(b)->link);
}

static int compare_deadlines(const struct tree_link *a, const struct tree_link *b)
{
    return compare_ints(TIE_OF(a)->deadline, TIE_OF(b)->deadline);
}

void ties_init(struct stepping *stepping)
{
    stepping->ties.compare = compare_links;
    stepping->loose_ties.compare = compare_deadlines;
}

void tie_undo(struct core *core, struct tie *tie)
{
    tree_remove(tie->link ? &core->stepping->ties : &core->stepping->loose_ties, &tie->place);
    tie->link = 0;
}

void tie_to(struct core *core, struct tie *tie, int64_t link)
{
    tie_undo(core, tie);
    tie->link = link;
    tie->deadline = core->now + RETRY_LIMIT;
    tree_add(link ? &core->stepping->ties : &core->stepping->loose_ties, &tie->place);
}

static struct tie *tie_of_link(const struct core *core, int64_t link)
{
    struct tie probe = {.link = link};
    struct tree_link *found = tree_find(&core->stepping->ties, &probe.place);
    return found ? TIE_OF(found) : NULL;
}

bool tie_is_free(const struct call *call, const struct tie *tie, struct error *err)
{
    const struct tie *present = tie_of_link(call->core, call->event->link);
    return !present || present == tie ||
           FAIL(err, ERR_PROTOCOL, "a connection can serve only one step or job at a time");
}

static bool step_waits(const struct tie *tie)
{
    return tie->step && !tree_is_linked(&tie->step->in_stage);
}

static void desert(struct core *core, struct tie *tie)
{
    tie_undo(core, tie);
    if (step_waits(tie)) {
        step_drop(core, tie->step);
    } else if (tie->step) {
        enum outcome outcome = tie->stage->job->job.run.outcome;
        tie->step->step.deserted = true;
        step_stop(core, tie->step, outcome > OUTCOME_FAILED ? outcome : OUTCOME_CANCELLED);
    } else {
        cancel_job(core, tie->stage->job, NULL);
    }
}

void steps_hang_up(struct core *core, const struct event *event)
{
    struct tie *tie = tie_of_link(core, event->link);
    if (tie && event->was_cut && !step_waits(tie))
        tie_to(core, tie, 0);
    else if (tie)
        desert(core, tie);
}

/* A client that is part of the job cannot come back while it is frozen or its node is away. */
static bool is_excused(const struct core *core, const struct tie *tie)
{
    const struct job *job = &tie->stage->job->job;
    if (!tie->step || job->state != JOB_RUNNING)
        return false;
    const struct live_node *node = cluster_node(&core->cluster, job->run.parts.items[0].node);
    return job_is_suspended(job) || (node && !node->link);
}

int64_t steps_next_wake(const struct core *core)
{
    const struct tree_link *first = tree_first(&core->stepping->loose_ties);
    return first ? TIE_OF(first)->deadline : INT64_MAX;
}

void steps_expire(struct core *core)
{
    while (steps_next_wake(core) <= core->now) {
        struct tie *tie = TIE_OF(tree_first(&core->stepping->loose_ties));
        if (is_excused(core, tie))
            tie_to(core, tie, 0);
        else
            desert(core, tie);
    }
}

void steps_shift(struct core *core, int64_t seconds)
{
    struct stepping *stepping = core->stepping;
    for (struct tree_link *link = tree_first(&stepping->loose_ties); link; link = tree_next(link))
        TIE_OF(link)->deadline += seconds;
    for (struct tree_link *link = tree_first(&stepping->steps); link; link = tree_next(link)) {
        struct live_step *step = STEP_OF(link, place);
        if (!step->step.ended) {
            step->step.started += seconds;
            step_changed(core, step);
        }
    }
}

int64_t steps_route(const struct core *core, int64_t link, const struct stream_address *address)
{
    const struct live_step *step = step_find(core, address->job, address->run, address->step);
    if (!step || !step->tie.link || address->index < 0 ||
        address->index >= (int64_t)step->step.parts.count)
        return 0;
    const struct live_node *node =
        cluster_node(&core->cluster, step->step.parts.items[address->index].node);
    if (!node)
        return 0;
    return link == step->tie.link ? node->link : link == node->link ? step->tie.link : 0;
}

/* Tasks run as the job's owner, so a manager who could start them could become anyone. */
static bool may_work_in(const struct call *call, const struct job *job)
{
    const struct identity *caller = call->caller;
    if (caller->uid == UID_NODE_ROOT)
        return access_runs_as_root_at(job, caller);
    return access_is_admin(call->core, caller) ||
           access_to_job(ROLE_NONE, caller, job) == ROLE_OWNER;
}

const struct job *call_own_job(const struct call *call, int64_t id, struct error *err)
{
    const struct job *job = call_find_job(call, id);
    if (!job || !access_may_see(call, job))
        error_set(err, ERR_UNKNOWN_JOB, "", "there is no job %" PRId64, id);
    else if (!may_work_in(call, job))
        error_set(err, ERR_DENIED, "",
                  "only its owner, or root on the server's host, may work in job %" PRId64, id);
    else
        return job;
    return NULL;
}

static bool has_launched(const struct job *job)
{
    return job->state == JOB_RUNNING && !job->run.hooks.vetting;
}

static bool is_over(const struct job *job)
{
    return job->state == JOB_FINISHED || (job->state == JOB_ENDING && !job->run.requeue);
}

void stage_tell_client(struct core *core, struct stage *stage)
{
    const struct job *job = &stage->job->job;
    bool has_news = is_over(job) || has_launched(job) != stage->told_of_start;
    if (!stage->tie.link || !has_news)
        return;
    reply_with_job(core, stage->tie.link, job, ROLE_OWNER);
    stage->told_of_start = has_launched(job);
    if (is_over(job))
        tie_undo(core, &stage->tie);
}

bool on_attend(struct call *call, struct error *err)
{
    const struct job_refs *targets = &call->request->targets;
    const struct job *job = call_own_job(call, targets->count == 1 ? targets->items[0].id : 0, err);
    if (!job)
        return false;
    if (is_over(job)) {
        call_show(call, job);
        return true;
    }
    if (!job->attended)
        return FAIL(err, ERR_JOB_STATE, "job %" PRId64 " does not depend on a client", job->id);
    struct stage *stage = stage_of(call->core, job_find(call->core, job->id));
    if (!tie_is_free(call, &stage->tie, err))
        return false;
    tie_to(call->core, &stage->tie, call->event->link);
    stage->told_of_start = false;
    stage_tell_client(call->core, stage);
    call->deferred = true;
    return true;
}

bool on_relinquish(struct call *call, struct live_job *job, struct error *err)
{
    const struct step *end = &call->request->step;
    struct run *run = &job->job.run;
    if (!job->job.no_script)
        return FAIL(err, ERR_JOB_STATE, "the job has a script, and ends with that");
    if (job->job.state != JOB_RUNNING) {
        cancel_job(call->core, job, call->caller);
        return true;
    }
    run->has_status = true;
    run->exit_code = end->exit_code;
    run->exit_signal = end->exit_signal;
    enum outcome failure = end->outcome == OUTCOME_OUT_OF_MEMORY ? end->outcome : OUTCOME_FAILED;
    run_stop(call->core, job, end->exit_code || end->exit_signal ? failure : OUTCOME_COMPLETED,
             NULL);
    return true;
}
