/* The limits that keep a job waiting, and the jobs that fill them. */

#include "core/access.h"
#include "core/account_privacy.h"
#include "core/accounts.h"
#include "core/jobs.h"
#include "sched/account_tree.h"
#include "sched/budget.h"
#include "sched/plan.h"

enum { SHOWN_HOLDERS = 10 };

static bool holds_more(const struct limit *limit, const struct live_job *a,
                       const struct live_job *b)
{
    int order = compare_ints(limit_held(limit, a), limit_held(limit, b));
    return order ? order > 0 : a->job.id < b->job.id;
}

/* Returns whether the caller may see them all. */
static bool add_holders(const struct call *call, const struct limit *limit, struct binding *binding)
{
    const struct live_job *largest[SHOWN_HOLDERS + 1];
    size_t count = 0;
    struct live_jobs holders = {0};
    bool sees_all = true;
    limit_holders(&call->core->cluster, limit, &holders);
    VEC_EACH (each, &holders) {
        const struct live_job *job = *each;
        size_t at = count;
        if (!access_may_see(call, &job->job)) {
            sees_all = false;
            continue;
        }
        for (; at > 0 && holds_more(limit, job, largest[at - 1]); at--)
            largest[at] = largest[at - 1];
        largest[at] = job;
        count += count < SHOWN_HOLDERS;
    }
    for (size_t i = 0; i < count; i++) {
        const struct live_job *job = largest[i];
        const char *account = job->member ? job->member->parent->entry.name : job->job.account;
        *VEC_ADD(&binding->holders) =
            (struct holder){job->job.id, text_copy(job->job.owner.user), text_copy(account),
                            limit_format(limit, limit_held(limit, job))};
    }
    binding->others = (int64_t)(holders.count - count);
    VEC_FREE(&holders);
    return sees_all;
}

/* Past usage has no holders, so it goes by whose limit it is. */
static bool sees_use(const struct call *call, const struct live_job *waiting,
                     const struct limit *limit, bool sees_holders)
{
    if (privacy_sees_all(call))
        return true;
    if (limit->timing == TIMING_SPENT) {
        const struct member *member = waiting->member;
        while (member && &member->spending != limit->spending)
            member = member->parent;
        return member && (member->person || member_is_coordinated(member, call->caller->user));
    }
    return sees_holders;
}

static void add_bindings(const struct call *call, const struct live_job *job, struct why *why)
{
    const struct cluster *cluster = &call->core->cluster;
    struct amounts totals = {0};
    struct ask ask = budget_ask(cluster, &job->job, job->queue, &totals);
    if (job->shape)
        ask.totals = plan_totals(cluster, job->shape);
    if (job->job.min_walltime)
        ask.duration = job->job.min_walltime;
    ask.end = call->core->now + ask.duration;
    for (size_t i = 0; ask.budget && i < ask.budget->count; i++) {
        const struct limit *limit = ask.budget->items[i];
        if (!limit_blocks(limit, &ask))
            continue;
        struct binding *binding = VEC_ADD(&why->bindings);
        limit_bind(cluster, limit, &ask, binding);
        if (!sees_use(call, job, limit, add_holders(call, limit, binding))) {
            text_set(&binding->used, NULL);
            binding->others = 0;
        }
    }
    VEC_FREE(&totals);
}

void accounts_explain(const struct call *call, const struct live_job *job, struct why *why)
{
    if (!job->has_claim)
        add_bindings(call, job, why);
    for (size_t i = why->first_ahead.count; i-- > 0;)
        if (!access_may_see(call, &job_find(call->core, why->first_ahead.items[i])->job))
            VEC_REMOVE(&why->first_ahead, i);
}
