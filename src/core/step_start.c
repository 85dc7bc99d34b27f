/* REQUEST_START_STEP, REJOIN_STEP and SIGNAL_STEP, and the steps that wait. */

#include <inttypes.h>
#include <signal.h>

#include "core/access.h"
#include "core/jobs.h"
#include "core/step_state.h"
#include "sched/standing.h"

static bool check_running(const struct job *job, struct error *err)
{
    if (job->state == JOB_PENDING)
        return FAIL(err, ERR_JOB_STATE, "job %" PRId64 " has not started", job->id);
    return job->state == JOB_RUNNING ||
           FAIL(err, ERR_JOB_FINISHED, "job %" PRId64 " has ended or is ending", job->id);
}

/* Why no step may start for now, or NULL. */
static const char *obstacle(const struct job *job)
{
    if (job->run.hooks.vetting)
        return "the job is still starting";
    if (job->run.yielding.eviction == METHOD_GRACEFUL)
        return "the job is making room for another";
    return job_is_suspended(job) ? "the job is suspended" : NULL;
}

static bool could_ever_fit(const struct core *core, const struct step *step, const struct job *job,
                           struct error *err)
{
    struct step trial = {.demand = step->demand};
    bool fits = step_place(&trial, &core->cluster, job, NULL, err);
    trial.demand = (struct step_demand){0};
    object_free(&step_schema, &trial);
    return fits;
}

/* ERR_NO_ROOM if it need only wait. One that overlaps still prefers CPUs that are free. */
static bool place(const struct core *core, struct stage *stage, struct step *step,
                  struct error *err)
{
    const struct job *job = &stage->job->job;
    if (!check_running(job, err))
        return false;
    const struct step_demand *demand = &step->demand;
    bool heeds_others = !demand->overlap || (demand->exact && demand->max_nodes == 1);
    if (!obstacle(job) &&
        ((heeds_others && step_place(step, &core->cluster, job, stage->uses, err)) ||
         (demand->overlap && step_place(step, &core->cluster, job, NULL, err))))
        return true;
    return could_ever_fit(core, step, job, err) &&
           FAIL_ABOUT(err, ERR_NO_ROOM, obstacle(job) ? "job" : "", "%s",
                      text_or(obstacle(job), "other steps have what it needs"));
}

static void refuse(struct core *core, struct live_step *step, const struct error *err)
{
    struct reply reply;
    object_init(&reply_schema, &reply);
    reply.error = *err;
    core_reply(core, step->tie.link, &reply, NULL);
    step->tie.stage->felt_stop |= err->code == ERR_JOB_FINISHED;
    step_drop(core, step);
}

static bool has_method_after_grace(const struct core *core, const struct live_job *job)
{
    struct live_job supposed = *job;
    int64_t until = INT64_MAX;
    supposed.job.run.yielding.eviction = METHOD_NONE;
    supposed.job.run.yielding.failed |= 1U << METHOD_GRACEFUL;
    return standing_expose(&core->cluster, &supposed, core->now, &until).method[LEAVES];
}

bool steps_are_between(const struct core *core, const struct live_job *job)
{
    const struct stage *stage = stage_find(core, job->job.id);
    return stage && !stage->running.root && stage->waiting.root;
}

/* Between two steps a job has nothing more to finish, so its next method need not wait. */
static void end_grace(struct core *core, struct stage *stage)
{
    struct yielding *yielding = &stage->job->job.run.yielding;
    if (yielding->eviction != METHOD_GRACEFUL || yielding->deadline <= core->now ||
        !steps_are_between(core, stage->job) || !has_method_after_grace(core, stage->job))
        return;
    yielding->deadline = core->now;
    job_changed(core, stage->job);
}

static bool asks_alike(const struct live_step *a, const struct live_step *b)
{
    return a && attr_compare(schema_find(&step_schema, "demand"), &a->step, &b->step) == 0;
}

/* A refusal would send the script on to its next command. The stop will end the client instead. */
static bool is_being_requeued(const struct job *job)
{
    return job->state == JOB_ENDING && job->run.requeue && !job->run.parts.items[0].released;
}

void stage_admit(struct core *core, struct stage *stage)
{
    const struct live_step *left_waiting = NULL;
    if (is_being_requeued(&stage->job->job))
        return;
    for (struct tree_link *link = tree_first(&stage->waiting), *next; link; link = next) {
        struct live_step *step = STEP_OF(link, place);
        struct error err;
        next = tree_next(link);
        if (asks_alike(left_waiting, step))
            continue;
        if (place(core, stage, &step->step, &err))
            step_begin(core, stage, step);
        else if (err.code == ERR_NO_ROOM)
            left_waiting = step;
        else
            refuse(core, step, &err);
    }
    end_grace(core, stage);
}

static bool is_callers(const struct call *call, const struct step *step)
{
    return step->client == call->caller->uid && text_equal(step->key, call->request->step.key);
}

/* It is made again only if the reply that named it was lost, and so was the connection. */
static struct live_step *find_loose(const struct call *call, const struct stage *stage)
{
    for (struct tree_link *link = tree_first(&stage->running); link; link = tree_next(link))
        if (is_callers(call, &STEP_OF(link, in_stage)->step))
            return STEP_OF(link, in_stage);
    return NULL;
}

static bool rejoin(struct call *call, struct live_step *step, struct error *err)
{
    if (!tie_is_free(call, &step->tie, err))
        return false;
    if (!step->step.ended)
        tie_to(call->core, &step->tie, call->event->link);
    object_copy(&step_schema, VEC_ADD(&call->reply.steps), &step->step);
    return true;
}

static struct step step_asked_for(const struct call *call, const struct job *job)
{
    const struct step *asked = &call->request->step;
    struct step lent = {job->id,       job->run.number, 0,
                        asked->name,   asked->key,      call->caller->uid,
                        asked->demand, asked->walltime};
    struct step step;
    object_copy(&step_schema, &step, &lent);
    return step;
}

bool on_start_step(struct call *call, struct error *err)
{
    struct core *core = call->core;
    const struct job *job = call_own_job(call, call->request->step.job, err);
    if (job && job->state == JOB_ENDING)
        stage_of(core, job_find(core, job->id))->felt_stop = true;
    if (!job || !check_running(job, err))
        return false;
    if (!call->request->step.key)
        return FAIL(err, ERR_PROTOCOL, "a step needs a key");
    struct stage *stage = stage_of(core, job_find(core, job->id));
    struct live_step *step = find_loose(call, stage);
    if (step)
        return rejoin(call, step, err);
    if (!tie_is_free(call, NULL, err))
        return false;
    stage_prepare(stage);
    /* Those that wait have first pick of what has just come free. */
    if (tree_is_linked(&stage->in_due))
        stage_admit(core, stage);
    struct step asked = step_asked_for(call, job);
    bool is_placed = place(core, stage, &asked, err);
    if (!is_placed && (err->code != ERR_NO_ROOM || call->request->immediate)) {
        object_free(&step_schema, &asked);
        return false;
    }
    step = step_new(core, &asked);
    step->tie.stage = stage;
    tree_add(&stage->waiting, &step->place);
    tie_to(core, &step->tie, call->event->link);
    if (is_placed)
        step_begin(core, stage, step);
    end_grace(core, stage);
    call->deferred = true;
    return true;
}

static bool refuse_unknown(const struct step *asked, struct error *err)
{
    return FAIL(err, ERR_UNKNOWN_STEP, "job %" PRId64 " has no running step %" PRId64, asked->job,
                asked->id);
}

bool on_rejoin_step(struct call *call, struct error *err)
{
    const struct step *asked = &call->request->step;
    struct live_step *live = step_find(call->core, asked->job, asked->run, asked->id);
    if (live && is_callers(call, &live->step))
        return rejoin(call, live, err);
    VEC_EACH (step, &call->event->history->steps)
        if (step_compare(step, asked) == 0 && is_callers(call, step))
            object_copy(&step_schema, VEC_ADD(&call->reply.steps), step);
    return call->reply.steps.count || refuse_unknown(asked, err);
}

bool on_signal_step(struct call *call, struct error *err)
{
    const struct step *asked = &call->request->step;
    const struct job *job = call_find_job(call, asked->job);
    int64_t number = call->request->signal.number;
    if (!call_may_change(call, job, err))
        return false;
    struct live_step *step = step_find(call->core, job->id, job->run.number, asked->id);
    if (!step || step->step.ended)
        return refuse_unknown(asked, err);
    if (number) {
        step->step.signal = number;
        step->step.signal_serial++;
    }
    step_stop(call->core, step, !number || number == SIGKILL ? OUTCOME_CANCELLED : OUTCOME_NONE);
    return true;
}
