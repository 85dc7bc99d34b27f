#include "sched/promise.h"

#include <stdlib.h>

#include "sched/vacancy.h"

#define PROMISE_OF(kept) CONTAINER_OF(kept, struct promise, sheaf)

/* Seconds after which one that nobody has renewed is dropped. */
enum { LONGEST_UNHEEDED = 6 * LONGEST_MEMO };

static void update_node(const struct cluster *cluster, struct stock *stock)
{
    if (stock->gives_cpus)
        vacancy_update(cluster, CONTAINER_OF(stock, struct live_node, stock));
}

struct promise *promise_make(struct cluster *cluster, const struct live_job *job,
                             const struct plan *plan, size_t first_booking, struct memo memo)
{
    struct promise *promise = mem_alloc(1, sizeof *promise);
    *promise = (struct promise){.job = job->job.id,
                                .cpus = job->shape->cpus,
                                .duration = job->shape->duration,
                                .estimate.start = plan->start,
                                .memo = memo};
    plan_list_parts(cluster, plan, &promise->estimate.parts);
    calendar_keep(&cluster->calendar, first_booking, &promise->sheaf);
    return promise;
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
        if (promise->sheaf.is_indexed)
            update_node(cluster, stock);
    object_free(&estimate_schema, &promise->estimate);
    free(promise);
}

bool promise_is_due(const struct promise *promise, int64_t now)
{
    return promise->is_stale && !memo_is_young(&promise->memo, now);
}

void promises_review(struct cluster *cluster, bool has_changed, int64_t now)
{
    for (size_t i = cluster->calendar.sheaves.count; i-- > 0;) {
        struct promise *promise = PROMISE_OF(cluster->calendar.sheaves.items[i]);
        promise->is_stale |= has_changed;
        promise->is_heeded = false;
        if (promise->is_stale && llabs(now - promise->memo.made) > LONGEST_UNHEEDED)
            promise_drop(cluster, promise);
    }
}

int64_t promises_next_due(const struct cluster *cluster, int64_t now)
{
    int64_t next = INT64_MAX;
    VEC_EACH (sheaf, &cluster->calendar.sheaves) {
        const struct promise *promise = PROMISE_OF(*sheaf);
        int64_t due = promise_is_due(promise, now) ? now : promise->memo.made + promise->memo.life;
        next = promise->is_stale && promise->is_heeded ? MIN_OF(next, due) : next;
    }
    return next;
}

void promises_index(struct cluster *cluster, int64_t now)
{
    for (size_t i = cluster->calendar.sheaves.count; i-- > 0;) {
        struct sheaf *sheaf = cluster->calendar.sheaves.items[i];
        if (sheaf->is_shelved && promise_is_due(PROMISE_OF(sheaf), now)) {
            promise_drop(cluster, PROMISE_OF(sheaf));
        } else if (sheaf->is_indexed == sheaf->is_shelved) {
            sheaf->is_indexed = !sheaf->is_shelved;
            VEC_EACH (booking, &sheaf->uses)
                update_node(cluster, (*booking)->stock);
        }
    }
}

void promises_drop_all(struct cluster *cluster)
{
    for (size_t i = cluster->calendar.sheaves.count; i-- > 0;)
        promise_drop(cluster, PROMISE_OF(cluster->calendar.sheaves.items[i]));
}
