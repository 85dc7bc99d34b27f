#include "core/accounts.h"

#include "core/admit.h"
#include "core/configure.h"
#include "core/jobs.h"
#include "core/usage.h"
#include "sched/fair_share.h"
#include "sched/line.h"
#include "sched/planning.h"
#include "sched/policy.h"

/* Work that looks at every job waits a second for each this many. */
enum { JOBS_PER_SECOND = 1000 };
/* See sched/planning.h. */
enum { STEP_WORK = 2, RANK_WORK = 10, MOVE_WORK = 50, SWEEP_SLICES = 2, CATCH_UP_SLICES = 8 };

void accounts_open(struct core *core)
{
    core->cluster.accounts = accounts_new();
    usage_open(core);
}

void accounts_load(struct core *core, enum record_kind kind, void *object)
{
    struct accounts *accounts = core->cluster.accounts;
    const char *name = *(char **)object;
    if (kind == RECORD_ACCOUNT) {
        struct member *member = member_at(accounts, name);
        config_replace(&account_schema, &member->def, object);
        member->entry.exists = true;
        member->parent = member->def.parent ? member_at(accounts, member->def.parent) : NULL;
    } else if (kind == RECORD_USER) {
        struct person *person = person_at(accounts, name);
        config_replace(&user_schema, &person->def, object);
        person->entry.exists = true;
    } else if (kind == RECORD_QOS) {
        struct live_qos *qos = qos_at(accounts, name);
        config_replace(&qos_schema, &qos->def, object);
        qos->entry.exists = true;
        qos->spending.lasts = qos->def.flags & QOS_NO_DECAY;
    } else {
        balance_load(core, object);
        object_free(&balance_schema, object);
    }
}

void accounts_start(struct core *core)
{
    balances_advance(core);
    fair_share_recount(core->cluster.accounts);
    accounts_review(core->cluster.accounts);
}

void accounts_close(struct core *core)
{
    usage_close(core);
    accounts_free(core->cluster.accounts);
}

/* Returns the work that it took. */
static int64_t rank_anew(struct core *core, struct live_job *job)
{
    struct cluster *cluster = &core->cluster;
    int64_t until;
    if (!job->shape)
        return STEP_WORK;
    struct rank rank = policy_rank(cluster, job, core->now, &until);
    rank.urgency = job->rank.urgency;
    rank.reservation = job->rank.reservation;
    if (rank_compare(&rank, &job->rank) == 0)
        return RANK_WORK;
    line_rerank(cluster, job, &rank);
    cluster->accounts->ranks_moved = true;
    cluster->version++;
    return MOVE_WORK;
}

/* A server ranks a slice of the jobs each turn. */
static void turn_fair_share(struct core *core)
{
    struct cluster *cluster = &core->cluster;
    struct accounts *accounts = cluster->accounts;
    int64_t work = cluster->planning->slice ? cluster->planning->slice : UNLIMITED;
    if (!accounts->ranked_to && !(fair_share_turn(cluster, core->now) && cluster->ready))
        return;
    struct live_job *job = job_after(core, accounts->ranked_to);
    for (; job && work > 0; job = job_next(job)) {
        work -= rank_anew(core, job);
        accounts->ranked_to = job->job.id;
    }
    if (job)
        return;
    cluster->is_stuck &= !accounts->ranks_moved;
    core->needs_pass |= accounts->ranks_moved;
    accounts->ranks_moved = false;
    accounts->ranked_to = 0;
}

bool accounts_are_busy(const struct core *core)
{
    return core->cluster.accounts->ranked_to;
}

/* A job stays in its routing queue while its destinations are full. */
static void reroute(struct core *core)
{
    struct accounts *accounts = core->cluster.accounts;
    int64_t unrouted = 0;
    if (!accounts->has_intake_room ||
        (core->now >= accounts->rerouted &&
         core->now < accounts->rerouted + (int64_t)core->jobs.count / JOBS_PER_SECOND))
        return;
    VEC_EACH (live, &core->cluster.queues)
        if ((*live)->queue.queue_type == QUEUE_ROUTE)
            unrouted += tally_jobs(&(*live)->queue.tally);
    if (unrouted)
        admit_waiting_routes(core);
    accounts->has_intake_room = false;
    accounts->rerouted = core->now;
}

void accounts_turn(struct core *core)
{
    reroute(core);
    usage_sweep(core, METER_PERIOD, SWEEP_SLICES);
    turn_fair_share(core);
}

void accounts_catch_up(struct core *core)
{
    usage_sweep(core, 1 + core->cluster.settings.tally.running / JOBS_PER_SECOND, CATCH_UP_SLICES);
    turn_fair_share(core);
}

struct factors accounts_factors(const struct core *core, const struct live_job *job)
{
    return fair_share_factors(&core->cluster, job);
}

bool accounts_check_queue(const struct core *core, const struct queue *queue, struct error *err)
{
    struct prices prices = {0};
    bool ok = prices_parse(queue->billing_weights, &core->cluster.resources, &prices, err);
    VEC_FREE(&prices);
    return ok && (!queue->qos || entry_find(&core->cluster.accounts->qos, queue->qos) ||
                  FAIL_ABOUT(err, ERR_UNKNOWN_QOS, queue->qos,
                             "there is no QoS '%.80s': create it first", queue->qos));
}

static bool has_cap_on(const struct schema *schema, const void *def, const char *resource)
{
    ATTR_EACH (attr, schema)
        if (attr->type == ATTR_RESOURCES && resources_find(attr_field(attr, def), resource))
            return true;
    return false;
}

static bool has_quota_on(const struct job_rules *rules, const char *resource)
{
    VEC_EACH (quota, &rules->quotas)
        if (text_equal(quota->resource, resource))
            return true;
    return false;
}

static bool has_price_on(const struct cluster *cluster, const struct queue *queue,
                         const char *resource)
{
    struct prices prices = {0};
    struct error checked_when_set;
    bool found = false;
    prices_parse(queue->billing_weights, &cluster->resources, &prices, &checked_when_set);
    VEC_EACH (price, &prices)
        found = found || text_equal(cluster_resource_at(cluster, price->resource)->name, resource);
    VEC_FREE(&prices);
    return found;
}

static bool refuse_busy(const char *noun, const char *name, const char *resource, struct error *err)
{
    return FAIL(err, ERR_BUSY, "%s %s has a limit or a price on %s: unset that first", noun, name,
                resource);
}

bool accounts_check_resource(const struct core *core, const char *name, struct error *err)
{
    const struct cluster *cluster = &core->cluster;
    if (has_quota_on(&cluster->settings.rules, name))
        return refuse_busy("server", cluster->settings.name, name, err);
    VEC_EACH (live, &cluster->queues) {
        const struct queue *queue = &(*live)->queue;
        if (has_quota_on(&queue->rules, name) || has_price_on(cluster, queue, name))
            return refuse_busy("queue", queue->name, name, err);
    }
    ENTRY_EACH (live_qos, qos, &cluster->accounts->qos)
        if (has_cap_on(&qos_schema, &qos->def, name))
            return refuse_busy("QoS", qos->entry.name, name, err);
    ENTRY_EACH (member, member, &cluster->accounts->members)
        if (has_cap_on(&account_schema, &member->def, name))
            return refuse_busy("account", member->entry.name, name, err);
    return true;
}
