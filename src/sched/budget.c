/* Counting jobs against their limits. A job's `charges` has a number for each intake limit, and
 * once it has started, for each of the others; one that is kept is negative. */

#include "sched/budget.h"

#include "base/units.h"
#include "sched/account_tree.h"
#include "sched/budget_store.h"
#include "sched/fair_share.h"
#include "sched/gpu_room.h"
#include "sched/line.h"
#include "sched/policy.h"

/* Above any limit, and low enough to be added up. */
#define MOST_CHARGE (INT64_C(1) << 56)

static void add_to(struct amounts *totals, int64_t resource, int64_t quantity)
{
    VEC_EACH (total, totals)
        if (total->resource == resource)
            total->quantity += quantity;
}

void budget_totals(const struct cluster *cluster, const struct job *job, struct amounts *totals)
{
    const struct parts *parts = job->state == JOB_PENDING ? &job->claim.parts : &job->run.parts;
    totals->count = 0;
    cluster_pool_amounts(cluster, &job->demand, totals);
    if (parts->count == 0)
        return;
    VEC_EACH (total, totals)
        if (cluster_resource_at(cluster, total->resource)->flag &
            (RESOURCE_EACH_NODE | RESOURCE_FIRST_NODE))
            total->quantity = 0;
    totals->items[RESOURCE_NODES].quantity = (int64_t)parts->count;
    VEC_EACH (part, parts) {
        add_to(totals, RESOURCE_CPUS, spans_size(&part->slots));
        add_to(totals, RESOURCE_MEM, part->mem);
        VEC_EACH (held, &part->resources) {
            const struct resource_def *def = resource_def_named(&cluster->resources, held->name);
            if (def)
                add_to(totals, def->index, held->amount);
        }
    }
    gpus_count_given(cluster, job, totals);
}

double budget_billing(const struct prices *prices, const struct amounts *totals)
{
    double billing = prices->count ? 0 : (double)amounts_get(totals, RESOURCE_CPUS);
    VEC_EACH (price, prices)
        billing += price->weight * (double)amounts_get(totals, price->resource);
    return billing;
}

int64_t budget_unit(enum resource_type type)
{
    if (type == RESOURCE_SIZE)
        return MIB;
    return type == RESOURCE_FLOAT ? FLOAT_UNIT : 1;
}

static int64_t charge_of(double amount)
{
    return (int64_t)MIN_OF(amount + 0.5, (double)MOST_CHARGE);
}

static int64_t amount_of(const struct limit *limit, const struct ask *ask)
{
    if (limit->resource == COUNTED_BILLING)
        return charge_of(budget_billing(ask->budget->prices, ask->totals) * FLOAT_UNIT);
    if (limit->resource == COUNTED_JOBS || limit->resource == RESOURCE_WALLTIME)
        return 1;
    return amounts_get(ask->totals, limit->resource);
}

int64_t limit_need(const struct limit *limit, const struct ask *ask)
{
    int64_t amount = amount_of(limit, ask);
    if (ask->tasks)
        return charge_of((double)amount * (double)spans_size(ask->tasks));
    if (limit->timing == TIMING_NONE)
        return amount;
    double factor = limit->resource == RESOURCE_WALLTIME ? 1 : ask->budget->usage_factor;
    return charge_of((double)amount / (double)budget_unit(limit->type) * (double)ask->duration *
                     factor);
}

/* A job that needs none of a thing is not held up by those who are over its limit. */
bool limit_blocks(const struct limit *limit, const struct ask *ask)
{
    int64_t need = limit->soft ? 0 : limit_need(limit, ask);
    return need > 0 && need > level_room(&limit->level, ask->end);
}

struct limit *budget_blocker(const struct budget *budget, const struct ask *ask)
{
    if (!budget)
        return NULL;
    struct ask priced = *ask;
    priced.budget = budget;
    VEC_EACH (limit, budget)
        if (limit_blocks(*limit, &priced))
            return *limit;
    return NULL;
}

bool limit_is_released(const struct cluster *cluster, const struct limit *limit,
                       const struct strings *released)
{
    if (limit->timing != TIMING_NONE || limit->resource == COUNTED_BILLING)
        return false;
    return limit->resource == COUNTED_JOBS || cluster_releases(cluster, released, limit->resource);
}

static void use(struct cluster *cluster, struct limit *limit, int64_t quantity)
{
    struct level *level = &limit->level;
    if (limit->soft)
        cluster->over_soft +=
            (level->used + quantity > level->capacity) - (level->used > level->capacity);
    level->used += quantity;
}

bool limit_remeasure(struct cluster *cluster, struct limit *limit)
{
    int64_t before = limit->spent;
    limit->spent = charge_of(spending_get(cluster->accounts, limit->spending, limit->resource));
    use(cluster, limit, limit->spent - before);
    if (limit->spent >= before || limit->parked.count == 0)
        return false;
    line_unpark(cluster, &limit->parked);
    return true;
}

static void charge_intake(struct cluster *cluster, struct live_job *live, struct ask ask)
{
    const struct job *job = &live->job;
    ask.tasks = job_is_array(job) ? &job->array.waiting : NULL;
    VEC_EACH (limit, &live->budget->intake) {
        bool counts = (*limit)->counting == COUNTING_UNFINISHED || job->state == JOB_PENDING;
        int64_t charge = counts ? limit_need(*limit, &ask) : 0;
        use(cluster, *limit, *VEC_ADD(&live->charges) = charge);
    }
}

static void charge_run(struct cluster *cluster, struct live_job *live, const struct ask *ask)
{
    const struct yielding *yielding = &live->job.run.yielding;
    struct live_job **list = &((struct budget *)live->budget)->started;
    if ((live->next_charged = *list))
        live->next_charged->charged_from = &live->next_charged;
    *(live->charged_from = list) = live;
    VEC_RESERVE(&live->charges, live->charges.count + live->budget->count);
    VEC_EACH (limit, live->budget) {
        int64_t charge = (*limit)->per_job ? 0 : limit_need(*limit, ask);
        if (yielding->obeyed == METHOD_SUSPEND &&
            limit_is_released(cluster, *limit, &yielding->released))
            charge = job_is_suspended(&live->job) ? -charge : 0;
        live->charges.items[live->charges.count++] = charge;
        if (charge < 0)
            level_keep(&(*limit)->level, -charge, live->returns);
        else
            use(cluster, *limit, charge);
    }
}

/* A run with no walltime began before the limit was set, and counts only as it goes. */
static int64_t time_left(const struct cluster *cluster, const struct job *job)
{
    int64_t duration = policy_duration(cluster, job);
    return duration > MOST_SECONDS ? 0 : MAX_OF(duration - MAX_OF(job->run.charged, 0), 0);
}

struct ask budget_ask(const struct cluster *cluster, const struct job *job,
                      const struct live_queue *queue, struct amounts *totals)
{
    struct ask ask = {totals, policy_duration(cluster, job), 0, budget_for(cluster, job, queue)};
    if (ask.budget)
        cluster_pool_amounts(cluster, &job->demand, totals);
    return ask;
}

static void note_price(const struct cluster *cluster, struct live_job *live)
{
    struct job *job = &live->job;
    if (job->state != JOB_RUNNING || job->run.billing != UNSET ||
        !live->queue->queue.billing_weights)
        return;
    struct amounts *totals = &budgets_of(cluster->accounts)->totals;
    budget_totals(cluster, job, totals);
    job->run.billing =
        charge_of(budget_billing(budget_prices(cluster, live->queue), totals) * FLOAT_UNIT);
}

void budget_charge(struct cluster *cluster, struct live_job *job)
{
    struct accounts *accounts = cluster->accounts;
    bool has_started = job->job.state != JOB_PENDING || job->has_claim;
    note_price(cluster, job);
    if (!job->budget || (!has_started && job->budget->intake.count == 0))
        return;
    struct ask ask = {&accounts->budgets->totals, time_left(cluster, &job->job), 0, job->budget};
    budget_totals(cluster, &job->job, &accounts->budgets->totals);
    if (job->budget->intake.count)
        charge_intake(cluster, job, ask);
    if (has_started)
        charge_run(cluster, job, &ask);
}

static struct limit *charged_limit(const struct budget *budget, size_t at)
{
    const struct limits *intake = &budget->intake;
    return at < intake->count ? intake->items[at] : budget->items[at - intake->count];
}

void budget_refund(struct cluster *cluster, struct live_job *job)
{
    /* A run that goes on is about to be charged the same again, so nothing need be woken. */
    bool goes_on = (job->job.state == JOB_RUNNING || job->job.state == JOB_ENDING) &&
                   job->job.run.yielding.obeyed != METHOD_SUSPEND;
    for (size_t i = 0; i < job->charges.count; i++) {
        struct limit *limit = charged_limit(job->budget, i);
        int64_t charge = job->charges.items[i];
        if (charge < 0)
            level_keep(&limit->level, charge, 0);
        else
            use(cluster, limit, -charge);
        bool is_same = goes_on && charge > 0 && limit->timing == TIMING_NONE;
        if (charge && limit->parked.count && !is_same)
            line_unpark(cluster, &limit->parked);
        cluster->accounts->has_intake_room |= charge && limit->counting != COUNTING_STARTED;
    }
    job->charges.count = 0;
    if (job->charged_from && (*job->charged_from = job->next_charged))
        job->next_charged->charged_from = job->charged_from;
    job->charged_from = NULL;
}

int64_t limit_held(const struct limit *limit, const struct live_job *job)
{
    for (size_t i = 0; i < job->charges.count; i++)
        if (charged_limit(job->budget, i) == limit)
            return MAX_OF(job->charges.items[i], -job->charges.items[i]);
    return 0;
}

void limit_holders(const struct cluster *cluster, const struct limit *limit,
                   struct live_jobs *holders)
{
    for (const struct tree_link *link = tree_first(&budgets_of(cluster->accounts)->by_limits); link;
         link = tree_next(link)) {
        const struct budget *budget = CONTAINER_OF(link, struct budget, by_limits);
        VEC_EACH (own, budget)
            for (struct live_job *job = *own == limit ? budget->started : NULL; job;
                 job = job->next_charged)
                if (limit_held(limit, job))
                    *VEC_ADD(holders) = job;
    }
}

struct limit *budget_resume_blocker(const struct live_job *job)
{
    for (size_t i = 0; i < job->charges.count; i++) {
        struct limit *limit = charged_limit(job->budget, i);
        int64_t kept = -job->charges.items[i];
        if (kept > 0 && !limit->soft && kept > level_room(&limit->level, 0))
            return limit;
    }
    return NULL;
}
