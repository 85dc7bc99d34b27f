#include "core/yield.h"

#include <inttypes.h>

#include "core/claim.h"
#include "core/jobs.h"
#include "core/run.h"
#include "core/steps.h"
#include "sched/standing.h"
#include "sched/victims.h"

static void tell_nodes(struct core *core, struct live_job *job)
{
    job->job.run.yielding.serial++;
    job_changed(core, job);
    run_steer(core, job);
}

/* A wide job has thousands of victims, and filing it anew for each would cost by their square. */
static void record_for_urgent(struct core *core, int64_t id, struct incident incident)
{
    struct live_job *urgent = id ? job_find(core, id) : NULL;
    if (!urgent || urgent->job.state == JOB_FINISHED)
        return;
    job_record(core, urgent, incident);
    (urgent->has_claim || urgent->job.state != JOB_PENDING ? job_touch : job_changed)(core, urgent);
}

/* In both jobs' histories. */
static void record_yield(struct core *core, struct live_job *job, enum method method)
{
    int64_t urgent_id = job->job.run.yielding.job;
    int64_t lost = victims_loss(&job->job, method, core->now);
    job_record(core, job, (struct incident){0, INCIDENT_YIELDED, urgent_id, method, lost});
    core_log(core,
             "job %" PRId64 " yields to job %" PRId64 " by %s, losing %" PRId64 " core-seconds",
             job->job.id, urgent_id, method_words[method], lost);
    record_for_urgent(core, urgent_id,
                      (struct incident){0, INCIDENT_DISPLACED, job->job.id, method, lost});
}

/* Likewise, for the steps that lose nothing. */
static void record_step(struct core *core, struct live_job *job, enum incident_kind kind,
                        enum method method, const char *why)
{
    static const char *const steps[] = {
        [INCIDENT_NOTICE] = "get notice of",
        [INCIDENT_FAILED] = "fail to yield by",
        [INCIDENT_SPARED] = "spared from",
        [INCIDENT_RESTORED] = "go on after",
    };
    int64_t urgent_id = job->job.run.yielding.job;
    job_record(core, job, (struct incident){0, kind, urgent_id, method, .text = (char *)why});
    record_for_urgent(
        core, urgent_id,
        (struct incident){0, INCIDENT_OF_VICTIM, job->job.id, method, .text = (char *)steps[kind]});
}

static void set_restraint(struct core *core, struct live_job *job, enum method method)
{
    struct yielding *yielding = &job->job.run.yielding;
    int64_t spell = MAX_OF(core->now - yielding->restrained_at, 0);
    yielding->paused += yielding->restraint >= METHOD_LOWER ? spell : 0;
    yielding->suspended += yielding->restraint == METHOD_SUSPEND ? spell : 0;
    yielding->restraint = method;
    yielding->restrained_at = core->now;
    /* An operator may ask again for what has failed, and claims then count on the new attempt. */
    yielding->failed &= ~(1U << method);
    /* Nothing needs to wait for a node to do nothing, or to undo something. */
    if (method <= METHOD_SHARE || method < yielding->obeyed)
        yielding->obeyed = method;
    job->returns = 0;
    strings_free(&yielding->released);
    if (method == METHOD_SUSPEND)
        VEC_EACH (name, &core->cluster.settings.restrict_res_to_release_on_suspend)
            strings_add(&yielding->released, *name);
    tell_nodes(core, job);
}

static void evict(struct core *core, struct live_job *job, enum method method)
{
    struct run *run = &job->job.run;
    struct identity scheduler = {.user = (char *)"Scheduler", .host = core->cluster.settings.name};
    run->yielding.eviction = method;
    run->requeue = method != METHOD_DELETE;
    if (run->yielding.job)
        text_give(&run->note,
                  text_format("preempted to make room for job %" PRId64, run->yielding.job));
    else
        text_set(&run->note, "preempted to make room for maintenance");
    record_yield(core, job, method);
    run_stop(core, job, OUTCOME_PREEMPTED, &scheduler);
}

static void give_notice(struct core *core, struct live_job *job, enum method method)
{
    struct yielding *yielding = &job->job.run.yielding;
    int64_t seconds = standing_notice(&core->cluster, job, method);
    yielding->eviction = method;
    /* The present second may be nearly over. */
    yielding->deadline = core->now + seconds + (seconds > 0);
    if (seconds == 0) {
        yielding->serial++;
        evict(core, job, method);
        return;
    }
    record_step(core, job, INCIDENT_NOTICE, method, NULL);
    tell_nodes(core, job);
}

void yield_to(struct core *core, struct live_job *job, enum method method, struct live_job *urgent)
{
    struct yielding *yielding = &job->job.run.yielding;
    /* An operator's task that asks no more of it does not become its displacer. */
    if (urgent && (urgent->job.id == yielding->job || urgent->job.intrudes) &&
        !method_evicts(method) && method <= yielding->restraint &&
        (yielding->job || yielding->keeper))
        return;
    /* Its room is going to another, so a start that fails cannot be tried there again. */
    claim_drop(core, job);
    if (!yielding->eviction)
        yielding->job = urgent ? urgent->job.id : 0;
    if (method_evicts(method)) {
        give_notice(core, job, method);
        return;
    }
    if (method > yielding->restraint)
        set_restraint(core, job, method);
    record_yield(core, job, yielding->restraint);
    job_changed(core, job);
}

void yield_suspend(struct core *core, struct live_job *job, enum keeper keeper, const char *user)
{
    struct yielding *yielding = &job->job.run.yielding;
    claim_drop(core, job);
    if (!yielding->keeper)
        job_record(core, job,
                   (struct incident){0, INCIDENT_SUSPENDED, .method = METHOD_SUSPEND,
                                     .text = (char *)user});
    yielding->keeper = MAX_OF(yielding->keeper, keeper);
    yielding->job = yielding->eviction ? yielding->job : 0;
    if (yielding->restraint != METHOD_SUSPEND)
        set_restraint(core, job, METHOD_SUSPEND);
    job_changed(core, job);
}

void yield_restore(struct core *core, struct live_job *job)
{
    const struct yielding *yielding = &job->job.run.yielding;
    record_step(core, job, INCIDENT_RESTORED, yielding->restraint, NULL);
    set_restraint(core, job, METHOD_NONE);
}

static void withdraw_notice(struct core *core, struct live_job *job)
{
    job->job.run.yielding.eviction = METHOD_NONE;
    job->job.run.yielding.deadline = 0;
    tell_nodes(core, job);
}

void yield_spare(struct core *core, struct live_job *job)
{
    const struct yielding *yielding = &job->job.run.yielding;
    record_step(core, job, INCIDENT_SPARED, yielding->eviction, NULL);
    withdraw_notice(core, job);
}

/* A claim that awaits the job will find this, and try its next method. */
static void fail(struct core *core, struct live_job *job, enum method method, const char *why)
{
    struct yielding *yielding = &job->job.run.yielding;
    core_log(core, "job %" PRId64 " did not yield by %s: %s", job->job.id, method_words[method],
             why);
    record_step(core, job, INCIDENT_FAILED, method, why);
    yielding->failed |= 1U << method;
    if (method_evicts(method)) {
        withdraw_notice(core, job);
        return;
    }
    yielding->keeper = KEEPER_NONE;
    set_restraint(core, job, yielding->obeyed);
}

static bool press_banished(struct core *core, struct live_job *job)
{
    enum method method = job->exposure.method[LEAVES];
    if (method && !job->job.run.yielding.eviction)
        yield_to(core, job, method, NULL);
    return method;
}

bool yield_banish(struct core *core, struct live_job *job)
{
    job->job.run.yielding.banished = true;
    job_changed(core, job);
    return press_banished(core, job);
}

void yield_pardon(struct core *core, struct live_job *job)
{
    job->job.run.yielding.banished = false;
    job_changed(core, job);
}

/* A node may refuse to resume a run, as when a hook objects. It is then for an operator to. */
static void hear_fault(struct core *core, struct live_job *job, const char *why)
{
    struct yielding *yielding = &job->job.run.yielding;
    const struct incidents *incidents = &job->job.incidents;
    const struct incident *last = incidents->count ? &incidents->items[incidents->count - 1] : NULL;
    while (last && last > incidents->items && last->kind >= INCIDENT_HOOK)
        last--;
    if (yielding->restraint != yielding->obeyed)
        fail(core, job, yielding->restraint, why);
    else if (yielding->eviction == METHOD_CHECKPOINT)
        fail(core, job, METHOD_CHECKPOINT, why);
    else if (last && last->kind == INCIDENT_RESTORED && last->method == METHOD_SUSPEND)
        yield_suspend(core, job, KEEPER_OPERATOR, why);
}

void yield_hear(struct core *core, struct live_job *job, struct part *part,
                const struct part_status *status)
{
    struct run *run = &job->job.run;
    struct yielding *yielding = &run->yielding;
    if (job->job.state != JOB_RUNNING || !yielding->serial || status->yielded != yielding->serial)
        return;
    if (status->yield_fault) {
        hear_fault(core, job, status->yield_fault);
    } else if (status->checkpointed && yielding->eviction == METHOD_CHECKPOINT) {
        run->checkpointed = true;
        evict(core, job, METHOD_CHECKPOINT);
    } else if (part->yielded < yielding->serial && yielding->obeyed != yielding->restraint) {
        part->yielded = yielding->serial;
        if (!run_awaits_part(run, part, yielding->serial))
            yielding->obeyed = yielding->restraint;
        (yielding->obeyed == yielding->restraint ? job_changed : job_touch)(core, job);
    }
}

/* The attempt at a checkpoint has killed it, so it runs again if it may, whatever its order. */
static void evict_unsaved(struct core *core, struct live_job *job, const char *why)
{
    if (job->job.run.yielding.eviction == METHOD_CHECKPOINT)
        fail(core, job, METHOD_CHECKPOINT, why);
    if (job->job.rerunnable)
        evict(core, job, METHOD_REQUEUE);
}

/* A job that ends on hearing of its notice has been preempted all the same, unless it succeeded
 * and no requeue was promised. */
void yield_hear_end(struct core *core, struct live_job *job, const struct part_status *status)
{
    struct run *run = &job->job.run;
    enum method method = run->yielding.eviction;
    bool has_heard = method && status->yielded >= run->yielding.serial;
    bool has_failed = status->outcome == OUTCOME_FAILED;
    bool lost_checkpoint = status->yield_fault && run->yielding.failed & 1U << METHOD_CHECKPOINT;
    if (job->job.state != JOB_RUNNING)
        return;
    if (status->checkpointed && status->outcome == OUTCOME_PREEMPTED) {
        run->checkpointed = true;
        evict(core, job, METHOD_CHECKPOINT);
    } else if (method == METHOD_GRACEFUL) {
        record_yield(core, job, method);
    } else if (has_failed && (method == METHOD_CHECKPOINT ? has_heard : lost_checkpoint)) {
        evict_unsaved(core, job, text_or(status->yield_fault, "it ended without saving its state"));
    } else if (has_heard &&
               (has_failed || (method == METHOD_REQUEUE && status->outcome == OUTCOME_COMPLETED))) {
        evict(core, job, method);
    }
}

static int64_t restraint_deadline(const struct core *core, const struct yielding *yielding)
{
    if (yielding->restraint == yielding->obeyed || yielding->keeper)
        return FOREVER;
    return yielding->restrained_at + core->cluster.timeouts[yielding->restraint] + 1;
}

int64_t yield_next_deadline(const struct core *core, const struct job *job)
{
    const struct yielding *yielding = &job->run.yielding;
    if (job->state != JOB_RUNNING)
        return FOREVER;
    int64_t next = restraint_deadline(core, yielding);
    if (yielding->eviction)
        next = MIN_OF(next, yielding->deadline);
    return MAX_OF(next, core->now + 1);
}

/* As after a restart of the server, when what its nodes have done is still to be heard. */
static bool is_briefly_away(const struct core *core, const struct job *job)
{
    VEC_EACH (part, &job->run.parts) {
        const struct node *node =
            part->released ? NULL : &cluster_node(&core->cluster, part->node)->node;
        if (node && !node->connected && core->now < node->state_changed + ABSENCE_PATIENCE)
            return true;
    }
    return false;
}

static void expire(struct core *core, struct live_job *job)
{
    const struct yielding *yielding = &job->job.run.yielding;
    bool notice_is_up = yielding->eviction && yielding->deadline <= core->now;
    bool is_late = restraint_deadline(core, yielding) <= core->now;
    if ((notice_is_up || is_late) && is_briefly_away(core, &job->job))
        return;
    if (is_late)
        fail(core, job, yielding->restraint, "its nodes did not answer in time");
    if (notice_is_up && yielding->eviction >= METHOD_REQUEUE)
        evict(core, job, yielding->eviction);
    else if (notice_is_up)
        fail(core, job, yielding->eviction,
             yielding->eviction == METHOD_GRACEFUL && steps_are_between(core, job)
                 ? "its steps have ended, and it has more to run"
                 : "its time ran out");
    if (yielding->banished && job->job.state == JOB_RUNNING)
        press_banished(core, job);
}

void yields_expire(struct core *core)
{
    roster_each(core, &core->yielders, expire);
}
