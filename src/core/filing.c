/* Filing a job: putting it in the line, or on the calendar, and in every count that follows from
 * its state. A job is always unfiled and then filed whole, so no count can drift. */

#include <string.h>

#include "core/claim.h"
#include "core/dormant.h"
#include "core/jobs.h"
#include "core/mail.h"
#include "core/reservations.h"
#include "core/tenants.h"
#include "core/yield.h"
#include "model/deadline.h"
#include "model/shrunk.h"
#include "sched/accounts.h"
#include "sched/budget.h"
#include "sched/explain.h"
#include "sched/gpu_room.h"
#include "sched/line.h"
#include "sched/policy.h"
#include "sched/standing.h"

static void count(struct core *core, const struct live_job *job, int64_t sign)
{
    tally_add(&job->queue->queue.tally, &job->counted, sign * (1 + job->followers));
    tally_add(&core->cluster.settings.tally, &job->counted, sign * (1 + job->followers));
}

/* A member of a cohort that waits for a time is filed as the others are, until it leaves that. */
static int64_t time_for(const struct core *core, const struct live_job *job)
{
    return dormant_is_early(job) ? MIN_OF(core->now, job->job.begin - 1) : core->now;
}

static struct tally tally_of(const struct job *job, int64_t now)
{
    if (job_is_array(job) && job->array.waiting.count == 0)
        return (struct tally){.begun = 1};
    if (job->state == JOB_PENDING &&
        (job->holds || dependencies_status(&job->depend) != DEPEND_MET))
        return (struct tally){.held = 1};
    if (job->state == JOB_PENDING)
        return (struct tally){.waiting = job->begin > now, .queued = job->begin <= now};
    return (struct tally){
        .running = job->state == JOB_RUNNING,
        .ending = job->state == JOB_ENDING,
        .suspended = job_is_suspended(job),
        .cpus = job_is_suspended(job) ? 0 : job_amount(job, "ncpus"),
        .mem = job_amount(job, "mem"),
        .nodes = job_amount(job, "nodect"),
    };
}

static void unfile(struct core *core, struct live_job *job)
{
    /* It may have been holding back the jobs behind it. */
    core->needs_pass = core->needs_pass || job->shape || job->pool_uses.count || job->budget;
    line_remove(&core->cluster, job);
    tree_remove(&core->timed, &job->timer);
    core->cluster.is_stuck &= job->pool_uses.count == 0;
    VEC_EACH (use, &job->pool_uses) {
        VEC_EACH (kept, &job->pool_kept)
            level_keep(stock_level((*use)->stock, kept->resource), -kept->quantity, 0);
        calendar_drop(&core->cluster.calendar, *use);
    }
    VEC_FREE(&job->pool_kept);
    VEC_FREE(&job->pool_uses);
    cohort_charge(job, -1);
    budget_refund(&core->cluster, job);
    job->budget = NULL;
    reservations_unfile_job(core, job);
    if (job->queue)
        count(core, job, -1);
    job->queue = NULL;
}

void job_unfile(struct core *core, struct live_job *job)
{
    roster_set(&core->yielders, job, false);
    unfile(core, job);
}

static bool is_yielding(const struct job *job)
{
    const struct yielding *yielding = &job->run.yielding;
    return job->state == JOB_RUNNING &&
           (yielding->restraint || yielding->eviction || yielding->banished);
}

static void use_pool(struct cluster *cluster, struct live_job *job, struct stock *pool,
                     const struct amounts *held, int64_t end)
{
    struct use *use = *VEC_ADD(&job->pool_uses) = calendar_use(&cluster->calendar, pool, held, end);
    use->job = job;
    VEC_EACH (kept, &job->pool_kept)
        level_keep(stock_level(pool, kept->resource), kept->quantity, job->returns);
}

static void use_pools(struct cluster *cluster, struct live_job *job, int64_t end)
{
    const struct yielding *yielding = &job->job.run.yielding;
    bool in_queue = job->queue->queue.rules.resources_available.count;
    bool in_server = cluster->settings.rules.resources_available.count;
    struct amounts held = {0};
    if ((!in_queue && !in_server) || job->job.intrudes)
        return;
    struct demand demand = shrunk_demand(&job->job);
    cluster_pool_amounts(cluster, &demand, &held);
    VEC_FREE(&demand.chunks);
    gpus_count_given(cluster, &job->job, &held);
    VEC_EACH (amount, &held) {
        if (yielding->obeyed == METHOD_SUSPEND && amount->quantity &&
            cluster_releases(cluster, &yielding->released, amount->resource)) {
            *VEC_ADD(&job->pool_kept) = *amount;
            amount->quantity = 0;
        }
    }
    if (in_queue)
        use_pool(cluster, job, &job->queue->pool, &held, end);
    if (in_server)
        use_pool(cluster, job, &cluster->pool, &held, end);
    VEC_FREE(&held);
}

static void file_claimant(struct core *core, struct live_job *job)
{
    use_pools(&core->cluster, job, core->now + policy_duration(&core->cluster, &job->job));
    job->refile_at = claim_next_review(&job->job.claim, core->now);
    core->needs_pass = true;
}

static void file_pending(struct core *core, struct live_job *job)
{
    job->expected_end = 0;
    if (job->has_claim) {
        file_claimant(core, job);
        return;
    }
    int64_t now = time_for(core, job);
    if (job->job.begin > now)
        job->refile_at = job->job.begin;
    else if (job->job.hooks.next_try > core->now)
        job->refile_at = job->job.hooks.next_try;
    if (explain_not_ready(&core->cluster, job, now, NULL) != REASON_NONE)
        return;
    job->rank = policy_rank(&core->cluster, job, core->now, &job->refile_at);
    job->rank.urgency = standing_urgency(&core->cluster, job);
    line_add(&core->cluster, job);
    core->needs_pass = true;
}

/* The policy reckons on the run's own clock, which stands while it is lowered or suspended. */
int64_t job_expected_end(struct core *core, struct live_job *job)
{
    const struct yielding *yielding = &job->job.run.yielding;
    bool is_paused = job->job.state == JOB_RUNNING && yielding->restraint >= METHOD_LOWER;
    int64_t behind = yielding->paused + (is_paused ? core->now - yielding->restrained_at : 0);
    int64_t end =
        policy_end(&core->cluster, &job->job, core->now - behind, &job->refile_at) + behind;
    job->refile_at = is_paused ? FOREVER : MIN_OF(job->refile_at + behind, FOREVER);
    if (is_paused && job->returns)
        end += MAX_OF(job->returns - core->now, 0);
    else if (is_paused && yielding->obeyed == yielding->restraint)
        end = FOREVER;
    if (job->reservation)
        end = MIN_OF(end, job->reservation->reservation.end);
    if (end < FOREVER)
        return end;
    return job->expected_end >= FOREVER ? job->expected_end
                                        : FOREVER + ++core->cluster.endless_runs;
}

/* True if that is a change. */
static bool expose(struct cluster *cluster, struct live_job *job, struct exposure exposure)
{
    if (memcmp(&exposure, &job->exposure, sizeof exposure) == 0)
        return false;
    strata_count(cluster, &job->exposure, -1);
    strata_count(cluster, &exposure, 1);
    job->exposure = exposure;
    return true;
}

static void file_started(struct core *core, struct live_job *job)
{
    struct cluster *cluster = &core->cluster;
    const struct yielding *yielding = &job->job.run.yielding;
    int64_t end = job_expected_end(core, job);
    bool is_new = end != job->expected_end || job->shown_returns != job->returns ||
                  job->shown_restraint != yielding->obeyed || job->shown_keeper != yielding->keeper;
    job->expected_end = end;
    job->shown_returns = job->returns;
    job->shown_restraint = yielding->obeyed;
    job->shown_keeper = yielding->keeper;
    if (expose(cluster, job, standing_expose(cluster, job, core->now, &job->refile_at)) || is_new)
        tenants_update(core, job);
    use_pools(cluster, job, end);
    int64_t warning = mail_next_warning(&job->job);
    job->refile_at = MIN_OF(job->refile_at, warning);
    if (is_yielding(&job->job)) {
        int64_t deadline = yield_next_deadline(core, &job->job);
        job->refile_at = MIN_OF(job->refile_at, deadline);
        core->needs_pass = true;
    }
}

/* Its start time is still to be noted, even if it is filed for another reason as that comes. */
static bool awaits_only_its_time(const struct job *job)
{
    return job->state == JOB_PENDING && job->begin && !job->eligible && !job->holds &&
           dependencies_status(&job->depend) == DEPEND_MET;
}

void job_file(struct core *core, struct live_job *job)
{
    unfile(core, job);
    claim_file(core, job);
    roster_set(&core->yielders, job, is_yielding(&job->job));
    core->cluster.version++;
    if (job->job.state == JOB_PENDING || job->job.state == JOB_FINISHED)
        expose(&core->cluster, job, (struct exposure){0});
    if (job->job.state == JOB_FINISHED)
        return;
    job->queue = cluster_queue(&core->cluster, job->job.queue);
    reservations_file_job(core, job);
    job->grade = accounts_grade(&core->cluster, &job->job);
    budget_assign(&core->cluster, job);
    budget_charge(&core->cluster, job);
    cohort_charge(job, 1);
    job->counted = tally_of(&job->job, time_for(core, job));
    count(core, job, 1);
    job->refile_at = FOREVER;
    if (job->job.state == JOB_PENDING)
        file_pending(core, job);
    else
        file_started(core, job);
    if (awaits_only_its_time(&job->job))
        job->refile_at = MIN_OF(job->refile_at, job->job.begin);
    job->refile_at = MIN_OF(job->refile_at, deadline_expiry(&job->job));
    if (job->refile_at < FOREVER)
        tree_add(&core->timed, &job->timer);
    dormant_check_order(core, job);
}

/* Its rank is newer than that of the job that covers it, but must not come before that one's. */
static void rank_behind(struct core *core, struct live_job *job, const struct live_job *before)
{
    job->rank = policy_rank(&core->cluster, job, core->now, &job->refile_at);
    job->rank.urgency = standing_urgency(&core->cluster, job);
    job->rank.reservation = before->rank.reservation;
    if (before->shape && scale_is_within(&before->entry->scale, &job->entry->scale) &&
        rank_compare(&job->rank, &before->rank) < 0) {
        job->rank = before->rank;
        job->rank.position = job->job.position;
        job->rank.id = job->job.id;
    }
}

static void line_up_behind(struct core *core, struct live_job *job, const struct live_job *before)
{
    if (scale_equal(&before->entry->scale, &job->entry->scale)) {
        if (!before->shape)
            return;
        rank_behind(core, job, before);
        job->shape = before->shape;
        line_enter(&core->cluster, job);
    } else if (explain_not_ready(&core->cluster, job, time_for(core, job), NULL) == REASON_NONE) {
        rank_behind(core, job, before);
        line_slip_in(&core->cluster, job);
    }
}

void job_file_like(struct core *core, struct live_job *job, const struct live_job *before)
{
    if (!before->queue)
        return;
    job->queue = before->queue;
    job->grade = before->grade;
    job->member = before->member;
    job->budget = before->budget;
    job->counted = before->counted;
    VEC_EACH (charge, &before->charges)
        *VEC_ADD(&job->charges) = *charge;
    if (before->reservation)
        reservations_file_job(core, job);
    job->refile_at = dormant_is_early(job) ? job->job.begin : FOREVER;
    line_up_behind(core, job, before);
    job->refile_at = MIN_OF(job->refile_at, deadline_expiry(&job->job));
    if (job->refile_at < FOREVER)
        tree_add(&core->timed, &job->timer);
}

void job_unfile_quietly(struct core *core, struct live_job *job)
{
    if (job->shape)
        line_leave(&core->cluster, job);
    tree_remove(&core->timed, &job->timer);
    reservations_unfile_job(core, job);
}

void jobs_file_all(struct core *core)
{
    /* First, so that no shape outlives the settings that it was made under. */
    EACH_JOB (job, core)
        job_unfile(core, job);
    dormant_check_mixing(core);
    EACH_JOB (job, core)
        job_file(core, job);
    /* Running jobs too: a start that fails must not be tried again past a limit that is new. */
    EACH_JOB (job, core)
        claim_mark_stale(core, job);
    core->needs_pass = true;
}
