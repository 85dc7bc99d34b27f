#include "core/restore.h"

#include "core/claim.h"
#include "core/jobs.h"
#include "core/roll.h"
#include "core/yield.h"
#include "sched/budget.h"
#include "sched/gpu_room.h"
#include "sched/reserved.h"
#include "sched/standing.h"

/* A run stays beneath any that came to its slots later. One that is suspended also waits for any
 * that has gone back to work there. */
static bool is_in_the_way(const struct tenant *other, const struct job *job)
{
    if (other->run == 0 || (other->keeper && other->restraint == METHOD_SUSPEND))
        return other->run == 0;
    if (other->job == job->id && other->run == job->run.number)
        return false;
    return other->layer > job->run.yielding.layer ||
           (job_is_suspended(job) && other->restraint == METHOD_NONE);
}

/* When the last of those should end; 0 if there is none. A claim's end is unknown. */
static int64_t covered_until(const struct core *core, const struct job *job)
{
    int64_t until = 0;
    VEC_EACH (part, &job->run.parts) {
        const struct live_node *node = cluster_node(&core->cluster, part->node);
        for (size_t i = 0; !part->released && i < node->tangled.count; i++) {
            int64_t index = node->tangled.items[i];
            const struct tenant *other = &node->node.tenants.items[index];
            int64_t end = other->run ? node->lodgers.items[index].use->end : FOREVER;
            if (is_in_the_way(other, job) && spans_overlap(&other->slots, &part->slots))
                until = MAX_OF(until, end);
        }
    }
    return until;
}

static bool has_room_for(struct stock *stock, const struct amounts *amounts)
{
    VEC_EACH (amount, amounts)
        if (amount->quantity > level_room(stock_level(stock, amount->resource), 0))
            return false;
    return true;
}

static bool node_has_room(const struct cluster *cluster, const struct job *job,
                          const struct part *part)
{
    const struct strings *released = &job->run.yielding.released;
    struct live_node *node = cluster_node(cluster, part->node);
    struct amounts amounts = {0};
    *VEC_ADD(&amounts) = (struct amount){RESOURCE_MEM, part->mem};
    cluster_amounts(cluster, &part->resources, RESOURCE_COUNTED, &amounts);
    for (size_t i = amounts.count; i-- > 0;)
        if (!amounts.items[i].quantity ||
            !cluster_releases(cluster, released, amounts.items[i].resource))
            VEC_REMOVE(&amounts, i);
    bool ok = has_room_for(&node->stock, &amounts) && gpus_are_clear(node, job, part);
    VEC_FREE(&amounts);
    return ok;
}

/* A window in which a roll only waits for the node's jobs to end must let them go on. */
static bool shuts_out(const struct core *core, const struct live_reservation *window,
                      const struct live_job *job)
{
    struct period period;
    return window->reservation.maintenance && window != job->reservation &&
           reserved_period(&window->reservation, core->now, &period) && period.start <= core->now &&
           !rolls_drain_by(core, window->reservation.id);
}

static bool is_under_maintenance(const struct core *core, const struct live_job *job)
{
    VEC_EACH (part, &job->job.run.parts) {
        const struct live_node *node =
            part->released ? NULL : cluster_node(&core->cluster, part->node);
        for (size_t i = 0; node && i < node->stock.holdings.count; i++)
            if (shuts_out(core, node->stock.holdings.items[i]->of, job))
                return true;
    }
    return false;
}

/* For all that it has released, but its slots. */
static bool has_room(const struct core *core, const struct live_job *job)
{
    const struct run *run = &job->job.run;
    if (run->yielding.restraint != METHOD_SUSPEND)
        return true;
    VEC_EACH (use, &job->pool_uses)
        if (!has_room_for((*use)->stock, &job->pool_kept))
            return false;
    if (run->yielding.obeyed == METHOD_SUSPEND && run->yielding.released.count)
        VEC_EACH (part, &run->parts)
            if (!part->released && !node_has_room(&core->cluster, &job->job, part))
                return false;
    return !budget_resume_blocker(job) && !is_under_maintenance(core, job);
}

static int64_t expected_return(const struct core *core, const struct live_job *job)
{
    const struct yielding *yielding = &job->job.run.yielding;
    if (yielding->keeper || !yielding->restraint || job->awaited == core->round)
        return yielding->keeper ? UNLIMITED : 0;
    int64_t until = covered_until(core, &job->job);
    const struct live_job *urgent = yielding->job ? job_find(core, yielding->job) : NULL;
    if (urgent && urgent->job.state == JOB_RUNNING && !has_room(core, job))
        until = MAX_OF(until, urgent->expected_end);
    return until < FOREVER ? until : 0;
}

static void foresee(struct core *core, struct live_job *job)
{
    int64_t returns = expected_return(core, job);
    if (returns == job->returns)
        return;
    job->returns = returns;
    job_file(core, job);
}

void restore_foresee(struct core *core)
{
    claims_mark_victims(core);
    roster_each(core, &core->yielders, foresee);
}

/* How a run that was beneath the job before can be put there again; NONE if it cannot. */
static enum method way_beneath(const struct live_job *job, const struct live_job *other)
{
    if (!other || other->job.state != JOB_RUNNING ||
        other->job.run.yielding.layer >= job->job.run.yielding.layer ||
        !standing_preempts((struct standing){job->exposure.worth, job->grade},
                           (struct standing){other->exposure.worth, other->grade}))
        return METHOD_NONE;
    const unsigned char *method = other->exposure.method;
    return method[LENDS] ? method[LENDS] : method[PAUSES];
}

/* While an operator had it suspended, its victims went on. They yield again if all in its way can.
 */
static void take_back_slots(struct core *core, struct live_job *job)
{
    struct live_jobs others = {0};
    bool all_can = true;
    VEC_EACH (part, &job->job.run.parts) {
        const struct live_node *node = cluster_node(&core->cluster, part->node);
        for (size_t i = 0; all_can && !part->released && i < node->tangled.count; i++) {
            const struct tenant *other = &node->node.tenants.items[node->tangled.items[i]];
            if (!is_in_the_way(other, &job->job) || !spans_overlap(&other->slots, &part->slots))
                continue;
            *VEC_ADD(&others) = node->lodgers.items[node->tangled.items[i]].job;
            all_can = way_beneath(job, others.items[others.count - 1]);
        }
    }
    for (size_t i = 0; all_can && i < others.count; i++)
        if (!others.items[i]->job.run.yielding.restraint)
            yield_to(core, others.items[i], way_beneath(job, others.items[i]), job);
    VEC_FREE(&others);
}

/* It lies beneath the job that it yielded to, so nothing bears on it until its nodes change. */
static bool may_rest(const struct core *core, const struct live_job *job, int64_t covered)
{
    const struct yielding *yielding = &job->job.run.yielding;
    const struct live_job *urgent = yielding->job ? job_find(core, yielding->job) : NULL;
    return urgent && urgent->job.state == JOB_RUNNING && urgent->expected_end == covered &&
           job->returns == (covered < FOREVER ? covered : 0) &&
           yielding->restraint == yielding->obeyed && !yielding->eviction && !yielding->banished;
}

static void settle(struct core *core, struct live_job *job)
{
    const struct yielding *yielding = &job->job.run.yielding;
    bool is_awaited = job->awaited == core->round;
    if (yielding->eviction && !yielding->banished && !(is_awaited && job->must_leave))
        yield_spare(core, job);
    if (!yielding->restraint || yielding->keeper || is_awaited)
        return;
    int64_t covered = covered_until(core, &job->job);
    if (!covered && has_room(core, job))
        yield_restore(core, job);
    else if (covered && !yielding->job && has_room(core, job))
        take_back_slots(core, job);
    else if (covered && may_rest(core, job, covered))
        roster_set(&core->yielders, job, false);
}

void restore_rouse(struct core *core, const struct live_job *job)
{
    if (job && job->job.state == JOB_RUNNING && job->job.run.yielding.restraint)
        roster_set(&core->yielders, job, true);
}

void restore_settle(struct core *core)
{
    claims_mark_victims(core);
    roster_each(core, &core->yielders, settle);
}
