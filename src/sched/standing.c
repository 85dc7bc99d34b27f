#include "sched/standing.h"

#include "sched/accounts.h"

/* A worth, from the top: level, tier, the QoS's height, and its priority. */
enum { LEVEL_SHIFT = 56, TIER_SHIFT = 40, URGENCY_SHIFT = 32, NORMAL_LEVEL = 32, TOP_LEVEL = 100 };

void standing_read_settings(struct cluster *cluster)
{
    const struct sched_settings *sched = &cluster->settings.sched;
    struct error checked_when_set;
    preempt_levels_parse(text_or(sched->preempt_prio, DEFAULT_PREEMPT_PRIO), cluster->levels,
                         &checked_when_set);
    preempt_timeouts_parse(sched->preempt_timeout, cluster->timeouts, &checked_when_set);
}

struct standing standing_of(const struct cluster *cluster, const struct live_queue *queue,
                            const struct grade *grade, unsigned traits)
{
    if (queue->queue.priority >= cluster->settings.sched.preempt_queue_prio)
        traits |= TRAIT_EXPRESS;
    int64_t level =
        NORMAL_LEVEL + MAX_OF(MIN_OF(cluster->levels[traits], NORMAL_LEVEL), -NORMAL_LEVEL);
    int64_t worth = level << LEVEL_SHIFT | queue->queue.preempt_tier << TIER_SHIFT |
                    MIN_OF(grade->height, UINT8_MAX) << URGENCY_SHIFT |
                    MIN_OF(MAX_OF(grade->priority, 0), UINT32_MAX);
    return (struct standing){worth, grade};
}

bool standing_preempts(struct standing urgent, struct standing victim)
{
    int level = compare_ints(urgent.worth >> LEVEL_SHIFT, victim.worth >> LEVEL_SHIFT);
    int tier = compare_ints(urgent.worth >> TIER_SHIFT & UINT16_MAX,
                            victim.worth >> TIER_SHIFT & UINT16_MAX);
    if (level < 0 || tier < 0)
        return false;
    if (urgent.grade == victim.grade)
        return level || tier;
    return level || tier ? !grade_preempts(victim.grade, urgent.grade)
                         : grade_preempts(urgent.grade, victim.grade);
}

int64_t worth_urgency(int64_t worth)
{
    return worth >> URGENCY_SHIFT;
}

static int64_t worth_in(const struct cluster *cluster, const struct live_job *job,
                        const struct live_queue *queue)
{
    if (job->job.intrudes)
        return (int64_t)TOP_LEVEL << LEVEL_SHIFT;
    return queue ? standing_of(cluster, queue, job->grade, 0).worth : 0;
}

int64_t standing_urgency(const struct cluster *cluster, const struct live_job *job)
{
    int64_t worth = worth_in(cluster, job, job->queue);
    VEC_EACH (name, &job->job.queues) {
        int64_t other = worth_in(cluster, job, cluster_queue(cluster, *name));
        worth = MAX_OF(worth, other);
    }
    return worth_urgency(worth);
}

/* ---- A started job's methods ---- */

struct inquiry {
    const struct cluster *cluster;
    const struct live_job *live;
    int64_t now;
    int64_t *until;
};

static bool has_come(const struct inquiry *q, int64_t time)
{
    if (time > q->now)
        *q->until = MIN_OF(*q->until, time);
    return time <= q->now;
}

static bool may_restrain(const struct inquiry *q)
{
    return q->live->job.suspendable || q->live->queue->queue.always_suspendable;
}

static bool may_lower(const struct inquiry *q)
{
    VEC_EACH (part, &q->live->job.run.parts)
        if (!part->released &&
            !(cluster_node(q->cluster, part->node)->node.facts.abilities & ABILITY_LOWER))
            return false;
    return may_restrain(q);
}

/* A job that hears of it can wind up early, and nothing is known of one with no walltime. */
static bool may_end_in_time(const struct inquiry *q)
{
    const struct job *job = &q->live->job;
    int64_t end = q->live->expected_end;
    if (job->predicted)
        end = MIN_OF(end, job->run.started + job->predicted);
    if (q->live->steps_end)
        end = MIN_OF(end, q->live->steps_end);
    return !job_is_suspended(job) &&
           (job->preempt_signal || job->warning.number || !job->walltime ||
            has_come(q, end - q->cluster->timeouts[METHOD_GRACEFUL]));
}

static bool may_checkpoint(const struct inquiry *q)
{
    const struct job *job = &q->live->job;
    return q->cluster->settings.sched.checkpoint_action && job->checkpoint != CHECKPOINT_NEVER &&
           !job_is_suspended(job);
}

static bool may_requeue(const struct inquiry *q)
{
    return q->live->job.rerunnable;
}

static int64_t exempt_time(const struct inquiry *q)
{
    int64_t seconds = q->live->grade->preempt_exempt_time;
    if (seconds == UNSET)
        seconds = q->live->queue->queue.preempt_exempt_time;
    return seconds == UNSET ? q->cluster->settings.sched.preempt_exempt_time : seconds;
}

static bool is_permitted(const struct inquiry *q, enum method method)
{
    static bool (*const tests[METHODS])(const struct inquiry *) = {
        [METHOD_SHARE] = may_restrain,        [METHOD_LOWER] = may_lower,
        [METHOD_SUSPEND] = may_restrain,      [METHOD_GRACEFUL] = may_end_in_time,
        [METHOD_CHECKPOINT] = may_checkpoint, [METHOD_REQUEUE] = may_requeue,
    };
    const struct run *run = &q->live->job.run;
    return !(run->yielding.failed & 1U << method) && (!tests[method] || tests[method](q)) &&
           (method < METHOD_SUSPEND || has_come(q, run->started + exempt_time(q)));
}

static struct methods order_now(const struct inquiry *q)
{
    const struct job *job = &q->live->job;
    const char *order = text_or(q->live->grade->preempt_order, q->live->queue->queue.preempt_order);
    int64_t left = job->walltime - run_elapsed(&job->run, q->now);
    int64_t percent = job->walltime ? (100 * left + job->walltime - 1) / job->walltime : 100;
    struct methods methods = {0};
    struct error checked_when_set;
    int64_t next;
    order =
        text_or(order, text_or(q->cluster->settings.sched.preempt_order, DEFAULT_PREEMPT_ORDER));
    preempt_order_parse(order, percent, &methods, &next, &checked_when_set);
    if (next && job->walltime)
        has_come(q, q->now + left - job->walltime * next / 100);
    return methods;
}

/* A method is of use only if it frees more than those before it. */
static void climb(const struct inquiry *q, struct exposure *exposure)
{
    const struct yielding *yielding = &q->live->job.run.yielding;
    struct methods order = order_now(q);
    enum strength reached = method_strength(yielding->restraint);
    exposure->method[reached] = (unsigned char)yielding->restraint;
    for (const enum method *method = order.list; *method && reached < LEAVES; method++)
        if (method_strength(*method) > reached && is_permitted(q, *method))
            exposure->method[reached = method_strength(*method)] = (unsigned char)*method;
    /* A notice stands, unless the site has since forbidden to preempt the job at all. */
    if (yielding->eviction && *order.list)
        exposure->method[LEAVES] = (unsigned char)yielding->eviction;
}

struct exposure standing_expose(const struct cluster *cluster, const struct live_job *job,
                                int64_t now, int64_t *until)
{
    const struct run *run = &job->job.run;
    struct inquiry q = {cluster, job, now, until};
    struct exposure exposure = {worth_in(cluster, job, job->queue), job->grade,
                                job_amount(&job->job, "ncpus"),
                                run->started + run->yielding.paused};
    exposure.until =
        run->yielding.restraint >= METHOD_LOWER ? run->yielding.restrained_at : FOREVER;
    /* What is reserved stays so. */
    if (job->reservation)
        exposure.worth = (int64_t)TOP_LEVEL << LEVEL_SHIFT;
    exposure.restraint = (unsigned char)run->yielding.restraint;
    exposure.has_notice = run->yielding.eviction != METHOD_NONE;
    exposure.is_ending = job->job.state == JOB_ENDING;
    if (exposure.is_ending) {
        /* One that is slow to go is no longer waited for; one that will try again frees nothing. */
        enum method method = run->requeue ? METHOD_REQUEUE : METHOD_DELETE;
        if (!job->has_claim && !has_come(&q, run->stopped_at + job->queue->queue.kill_delay +
                                                 cluster->timeouts[method]))
            exposure.method[LEAVES] = (unsigned char)method;
        return exposure;
    }
    climb(&q, &exposure);
    if (may_restrain(&q))
        exposure.permitted = (unsigned char)~run->yielding.failed;
    return exposure;
}

int64_t standing_notice(const struct cluster *cluster, const struct live_job *job,
                        enum method method)
{
    if (method < METHOD_REQUEUE)
        return cluster->timeouts[method];
    return job->grade->preempt_grace == UNSET ? job->queue->queue.preempt_grace
                                              : job->grade->preempt_grace;
}

/* ---- The started jobs by worth ---- */

void strata_count(struct cluster *cluster, const struct exposure *exposure, int64_t sign)
{
    struct strata *strata = &cluster->strata;
    size_t at = 0;
    if (exposure->cpus == 0)
        return;
    while (at < strata->count && strata->items[at].worth < exposure->worth)
        at++;
    if (at == strata->count || strata->items[at].worth != exposure->worth)
        VEC_INSERT(strata, at)->worth = exposure->worth;
    strata->items[at].cpus += sign * exposure->cpus;
    if (strata->items[at].cpus == 0)
        VEC_REMOVE(strata, at);
}

bool standing_heeds_soft_limits(const struct cluster *cluster)
{
    for (unsigned traits = 0; cluster->over_soft && traits < TRAIT_SETS; traits++)
        if (cluster->levels[traits] != cluster->levels[traits & TRAIT_EXPRESS])
            return true;
    return false;
}

static bool is_below(const struct cluster *cluster, const struct stratum *stratum, int64_t urgency)
{
    return worth_urgency(stratum->worth) < urgency ||
           urgency == worth_urgency((int64_t)TOP_LEVEL << LEVEL_SHIFT) ||
           standing_heeds_soft_limits(cluster);
}

bool strata_lie_below(const struct cluster *cluster, int64_t urgency)
{
    return cluster->strata.count && is_below(cluster, cluster->strata.items, urgency);
}

int64_t strata_cpus_below(const struct cluster *cluster, int64_t urgency)
{
    int64_t cpus = 0;
    VEC_EACH (stratum, &cluster->strata)
        cpus += is_below(cluster, stratum, urgency) ? stratum->cpus : 0;
    return cpus;
}
