#include "sched/promise.h"

#include <stdlib.h>

#include "sched/vacancy.h"

#define PROMISE_OF(kept) CONTAINER_OF(kept, struct promise, sheaf)

static void update_node(const struct cluster *cluster, struct stock *stock)
{
    if (stock->gives_cpus)
        vacancy_update(cluster, CONTAINER_OF(stock, struct live_node, stock));
}

void promise_make(struct cluster *cluster, const struct live_job *job, const struct plan *plan,
                  size_t first_booking, struct memo memo)
{
    struct promise *promise = mem_alloc(1, sizeof *promise);
    *promise = (struct promise){.job = job->job.id,
                                .cpus = job->shape->cpus,
                                .duration = job->shape->duration,
                                .estimate.start = plan->start,
                                .memo = memo};
    plan_list_parts(cluster, plan, &promise->estimate.parts);
    calendar_keep(&cluster->calendar, first_booking, &promise->sheaf);
    VEC_EACH (booking, &promise->sheaf.uses)
        update_node(cluster, (*booking)->stock);
}

struct promise *promise_find(const struct cluster *cluster, const struct live_job *job)
{
    VEC_EACH (sheaf, &cluster->calendar.sheaves) {
        struct promise *promise = PROMISE_OF(*sheaf);
        if (promise->job == job->job.id && promise->cpus == job->shape->cpus &&
            promise->duration == job->shape->duration)
            return promise;
    }
    return NULL;
}

void promise_drop(struct cluster *cluster, struct promise *promise)
{
    if (!promise)
        return;
    for (struct stock *stock; (stock = calendar_drop_from(&promise->sheaf));)
        update_node(cluster, stock);
    object_free(&estimate_schema, &promise->estimate);
    free(promise);
}

bool promise_is_due(const struct promise *promise, int64_t now)
{
    return promise->is_stale && !memo_is_young(&promise->memo, now);
}

void promises_grow_stale(struct cluster *cluster)
{
    VEC_EACH (sheaf, &cluster->calendar.sheaves)
        PROMISE_OF(*sheaf)->is_stale = true;
}

int64_t promises_next_due(const struct cluster *cluster, int64_t now)
{
    int64_t next = INT64_MAX;
    VEC_EACH (sheaf, &cluster->calendar.sheaves) {
        const struct promise *promise = PROMISE_OF(*sheaf);
        int64_t due = promise_is_due(promise, now) ? now : promise->memo.made + promise->memo.life;
        next = promise->is_stale ? MIN_OF(next, due) : next;
    }
    return next;
}

void promises_drop_shelved(struct cluster *cluster, bool only_due, int64_t now)
{
    for (size_t i = cluster->calendar.sheaves.count; i-- > 0;) {
        struct promise *promise = PROMISE_OF(cluster->calendar.sheaves.items[i]);
        if (promise->sheaf.is_shelved && (!only_due || promise_is_due(promise, now)))
            promise_drop(cluster, promise);
    }
}
