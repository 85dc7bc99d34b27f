/* Hooks at the start and the end of a run.
 *
 * While runjob hooks think, the job is RUNNING and holds its nodes, but has no launch. If they
 * refuse it, the run ends as any other does, and then its traces are taken back. */

#include <stdlib.h>

#include "core/hook_state.h"
#include "core/jobs.h"
#include "core/run.h"

enum { LONGEST_PAUSE = 32 };

static void ask(struct core *core, struct live_job *job)
{
    job->job.run.hooks.asked = true;
    hooks_raise(core, &(struct occasion){HOOK_RUNJOB, .job = &job->job});
}

static void launch(struct core *core, struct live_job *job)
{
    struct run *run = &job->job.run;
    run->hooks.vetting = run->hooks.unsent = false;
    run->hooks.gated = run->parts.count > 1 && hooks_have(&core->hooking->hooks, START_EVENTS);
    if (run->hooks.gated || job->job.hooks.refusals) {
        object_free(&job_hooks_schema, &job->job.hooks);
        job_changed(core, job);
    }
    run_launch(core, job);
}

void hooks_start_run(struct core *core, struct live_job *job)
{
    struct run_hooks *hooks = &job->job.run.hooks;
    hooks->vetting = hooks->unsent = hooks_want(core, HOOK_RUNJOB) && !job->job.intrudes;
    if (hooks->vetting)
        ask(core, job);
    else
        launch(core, job);
}

bool hooks_allow_launch(struct core *core, struct live_job *job)
{
    const struct run_hooks *hooks = &job->job.run.hooks;
    if (!hooks->vetting)
        return true;
    if (!hooks->asked && hooks_want(core, HOOK_RUNJOB))
        ask(core, job);
    else if (!hooks->asked)
        launch(core, job);
    return false;
}

/* Parts that waited for a second verdict get their launch, and the others ignore it. */
void hooks_confirm_run(struct core *core, struct live_job *job)
{
    struct run *run = &job->job.run;
    run->hooks.vetting = false;
    job_changed(core, job);
    VEC_EACH (part, &run->parts)
        if (run->hooks.asked && !part->released && job->job.state == JOB_RUNNING)
            run_order_launch(core, job, part);
}

void hooks_run_stopped(struct core *core, const struct live_job *job)
{
    if (job->job.run.hooks.vetting)
        *VEC_ADD(&core->hooking->stopped) = job->job.id;
}

/* No agent will report these parts, except perhaps one that has not said HELLO since a restart. */
static void release_unlaunched(struct core *core, struct live_job *job)
{
    const struct run *run = &job->job.run;
    for (size_t i = 0; job->job.state == JOB_ENDING && run->hooks.vetting && i < run->parts.count;
         i++) {
        struct part *part = &run->parts.items[i];
        if (!part->released &&
            (run->hooks.unsent || cluster_node(&core->cluster, part->node)->link))
            run_release(core, job, part);
    }
}

void hooks_release_stopped(struct core *core)
{
    struct ints *stopped = &core->hooking->stopped;
    for (size_t i = 0; i < stopped->count; i++) {
        struct live_job *job = job_find(core, stopped->items[i]);
        if (job)
            release_unlaunched(core, job);
    }
    VEC_FREE(stopped);
}

/* A reject means "not now", and the pauses double. A failure is soon tried again, and so soon
 * leads to a hold. */
static void pause_job(struct core *core, struct live_job *job, const struct hook_result *result)
{
    struct job_hooks *hooks = &job->job.hooks;
    bool deliberate = result->ending == ENDING_REJECTED;
    int64_t doubled = INT64_C(1) << MIN_OF(hooks->refusals, LONGEST_PAUSE);
    hooks->refusals++;
    hooks->next_try = core->now + (deliberate ? MIN_OF(doubled, LONGEST_PAUSE) : 1);
    if (deliberate && result->message && *result->message)
        text_give(&hooks->refusal, text_format("%.1024s", result->message));
    else
        text_give(&hooks->refusal, hook_describe(result));
    job_changed(core, job);
}

void hooks_bound_pause(struct core *core, struct live_job *job)
{
    if (job->job.hooks.next_try <= core->now + LONGEST_PAUSE)
        return;
    job->job.hooks.next_try = core->now + LONGEST_PAUSE;
    job_changed(core, job);
}

static void forget_run(struct job *job)
{
    struct runs *earlier = &job->earlier_runs;
    object_free(&run_schema, &earlier->items[earlier->count - 1]);
    VEC_REMOVE(earlier, earlier->count - 1);
    job->run.number--;
}

static void take_back(struct core *core, struct live_job *job, const struct hook_result *result)
{
    bool unsent = job->job.run.hooks.unsent;
    int64_t eligible = job->job.eligible;
    int64_t failures = job->job.start_failures;
    /* An urgent job's rejects count, since its victims wait meanwhile. */
    bool counts = result->ending != ENDING_REJECTED || job->job.claim.parts.count;
    pause_job(core, job, result);
    /* Or else each pass would make jobs of more of its tasks. */
    if (job->array && job->array->job.hooks.next_try <= core->now)
        pause_job(core, job->array, result);
    text_give(&job->job.run.note, hook_describe(result));
    job->job.start_failures = counts ? failures : 0;
    run_stop(core, job, OUTCOME_START_FAILED, NULL);
    release_unlaunched(core, job);
    if (!counts)
        job->job.start_failures = failures;
    if (job->job.state != JOB_PENDING)
        return;
    if (unsent)
        forget_run(&job->job);
    job->job.eligible = eligible;
    hook_edit_job(core, result, job, &result->edits);
    job_changed(core, job);
}

void hooks_take_verdict(struct core *core, const struct hook_result *result)
{
    struct live_job *job = job_find(core, result->job_id);
    bool awaited = job && job->job.state == JOB_RUNNING && job->job.run.number == result->run &&
                   job->job.run.hooks.vetting;
    if (awaited && result->ending == ENDING_ACCEPTED) {
        hook_edit_job(core, result, job, &result->edits);
        if (job->array && job->array->job.hooks.refusals) {
            job->array->job.hooks.refusals = 0;
            job_changed(core, job->array);
        }
        launch(core, job);
    } else if (awaited) {
        take_back(core, job, result);
    }
    hook_edit_nodes(core, result, NULL);
}

static bool others_are_prepared(const struct run *run)
{
    for (size_t i = 1; i < run->parts.count; i++)
        if (!run->parts.items[i].hooks.prepared)
            return false;
    return true;
}

void hooks_steer(const struct core *core, const struct live_job *job, const struct part *part,
                 struct steering *steering)
{
    steering->gated = job->job.run.hooks.gated;
    if (part == job->job.run.parts.items)
        cancels_steer(core, job->job.id, steering);
}

void hooks_take_status(struct core *core, struct live_job *job, struct part *part,
                       const struct part_status *status)
{
    struct run *run = &job->job.run;
    bool first = part == run->parts.items;
    part->hooks.prepared = part->hooks.prepared || status->prepared;
    if (run->hooks.gated && job->job.state == JOB_RUNNING && others_are_prepared(run)) {
        run->hooks.gated = false;
        job_changed(core, job);
        run_steer(core, job);
    }
    /* Time in start hooks is not the job's. */
    if (first && MIN_OF(status->started, core->now) > run->started) {
        run->started = MIN_OF(status->started, core->now);
        job_changed(core, job);
    }
    if (first && status->listed_nodes)
        run->listed_nodes = status->listed_nodes;
    if (first && status->stop_asked)
        cancels_take_answer(core, job->job.id, status->stop_asked);
}

static void grant_wish(struct core *core, struct live_job *job)
{
    struct run *run = &job->job.run;
    /* An epilogue's result comes before the news that its run was lost or checkpointed. */
    if (run->hooks.wish == WISH_FAIL)
        run->hooks.wish = run->requeue ? WISH_NONE : WISH_REMOVE;
    if (run->outcome == OUTCOME_CANCELLED && run->stopped_by.user)
        return;
    if (run->hooks.wish == WISH_REMOVE) {
        run->outcome = OUTCOME_FAILED;
        run->requeue = false;
    } else if (run->hooks.wish == WISH_RERUN && !run->requeue) {
        run->outcome = OUTCOME_REQUEUED;
        run->requeue = true;
    }
    if (run->hooks.wish == WISH_RERUN && run->number >= MOST_HOOK_TRIES && !job->job.holds)
        hook_hold(core, job, "the server, since hooks keep asking to rerun it");
}

bool hooks_end_run(struct core *core, struct live_job *job)
{
    if (job->job.run.hooks.vetting)
        return false;
    grant_wish(core, job);
    hooks_raise(core, &(struct occasion){HOOK_JOBOBIT, .job = &job->job});
    return true;
}
