#include "sched/reserved.h"

#include <stdlib.h>

#include "sched/vacancy.h"

/* How many of the later occurrences start before `time`. */
static size_t later_before(const struct reservation *reservation, int64_t time)
{
    size_t low = 0;
    for (size_t high = reservation->later.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (reservation->later.items[middle] < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool reserved_period(const struct reservation *reservation, int64_t time, struct period *period)
{
    *period = (struct period){reservation->start, reservation->end};
    if (time < period->end)
        return true;
    size_t next = later_before(reservation, time - reservation->later_duration + 1);
    if (next == reservation->later.count)
        return false;
    period->start = reservation->later.items[next];
    period->end = period->start + reservation->later_duration;
    return true;
}

int64_t reserved_overlap(const struct reservation *a, const struct reservation *b)
{
    struct period one;
    struct period other;
    for (int64_t time = 0; reserved_period(a, time, &one) && reserved_period(b, time, &other);) {
        time = MAX_OF(one.start, other.start);
        if (time < one.end && time < other.end)
            return time;
    }
    return 0;
}

int64_t reserved_start_before(const struct cluster *cluster, int64_t time)
{
    int64_t last = 0;
    VEC_EACH (live, cluster->reservations) {
        const struct reservation *reservation = &(*live)->reservation;
        size_t earlier = later_before(reservation, time);
        int64_t start = earlier ? reservation->later.items[earlier - 1] : reservation->start;
        if ((*live)->holdings.count && start < time && start > cluster->reservations->now)
            last = MAX_OF(last, start);
    }
    return last;
}

size_t reserved_index(const struct cluster *cluster, int64_t id)
{
    size_t low = 0;
    for (size_t high = cluster->reservations->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (cluster->reservations->items[middle]->reservation.id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct live_reservation *reserved_by_id(const struct cluster *cluster, int64_t id)
{
    const struct reservations *all = cluster->reservations;
    size_t at = reserved_index(cluster, id);
    return at < all->count && all->items[at]->reservation.id == id ? all->items[at] : NULL;
}

struct live_reservation *reserved_by_name(const struct cluster *cluster, const char *name)
{
    VEC_EACH (live, cluster->reservations)
        if (reservation_is_called(&(*live)->reservation, name))
            return *live;
    return NULL;
}

struct live_reservation *reserved_for(const struct cluster *cluster, const struct job *job,
                                      const struct queue *queue)
{
    if (queue->reservation)
        return reserved_by_id(cluster, queue->reservation);
    return job->reservation ? reserved_by_name(cluster, job->reservation) : NULL;
}

int64_t reserved_job_limit(const struct live_job *job, int64_t now)
{
    const struct job *record = &job->job;
    int64_t limit =
        record->walltime ? now + record->walltime - run_elapsed(&record->run, now) : FOREVER;
    return job->reservation ? MIN_OF(limit, job->reservation->reservation.end) : limit;
}

int64_t reserved_for_use(const struct use *use)
{
    const struct live_reservation *live = use->job ? use->job->reservation : NULL;
    return live ? live->reservation.id : use->reservation;
}

void reserved_part_amounts(const struct cluster *cluster, const struct reserved_part *part,
                           struct amounts *amounts)
{
    *VEC_ADD(amounts) = (struct amount){RESOURCE_CPUS, part->cpus};
    *VEC_ADD(amounts) = (struct amount){RESOURCE_MEM, part->mem};
    cluster_amounts(cluster, &part->resources, RESOURCE_COUNTED, amounts);
}

void reserved_pool_amounts(const struct cluster *cluster, const struct demand *demand,
                           struct amounts *amounts)
{
    cluster_amounts(cluster, &demand->resources, RESOURCE_COUNTED, amounts);
}

/* Maintenance of every node has them in the cluster's own order, which saves a search. */
struct live_node *reserved_node(const struct cluster *cluster,
                                const struct reservation *reservation,
                                const struct reserved_part *part)
{
    size_t at = (size_t)(part - reservation->parts.items);
    if (at < cluster->nodes.count && text_equal(cluster->nodes.items[at]->node.name, part->node))
        return cluster->nodes.items[at];
    return cluster_node(cluster, part->node);
}

static struct holding *hold(struct live_reservation *live, struct stock *stock)
{
    struct holding *holding = mem_alloc(1, sizeof *holding);
    *holding = (struct holding){live, stock};
    if (stock)
        *VEC_ADD(&stock->holdings) = holding;
    return *VEC_ADD(&live->holdings) = holding;
}

void reserved_hold(struct cluster *cluster, struct live_reservation *live)
{
    const struct reservation *reservation = &live->reservation;
    struct amounts pooled = {0};
    struct period period = {0};
    reserved_let_go(cluster, live);
    VEC_EACH (part, &reservation->parts) {
        struct live_node *node = reserved_node(cluster, reservation, part);
        struct holding *holding = hold(live, node ? &node->stock : NULL);
        holding->node = node;
        holding->part = (size_t)(part - reservation->parts.items);
        holding->whole = reservation->demand.exclusive;
        reserved_part_amounts(cluster, part, &holding->amounts);
        if (node)
            vacancy_update(cluster, node);
    }
    reserved_pool_amounts(cluster, &reservation->demand, &pooled);
    if (pooled.count)
        hold(live, &cluster->pool)->amounts = pooled;
    while (reserved_period(reservation, period.end, &period)) {
        struct use *stop = calendar_use(&cluster->calendar, &cluster->reservations->nothing,
                                        &(struct amounts){0}, period.end);
        stop->reservation = reservation->id;
        *VEC_ADD(&live->stops) = stop;
    }
}

void reserved_let_go(struct cluster *cluster, struct live_reservation *live)
{
    VEC_EACH (holding, &live->holdings) {
        struct stock *stock = (*holding)->stock;
        for (size_t i = stock ? stock->holdings.count : 0; i-- > 0;)
            if (stock->holdings.items[i] == *holding)
                VEC_REMOVE(&stock->holdings, i);
        if ((*holding)->node)
            vacancy_update(cluster, (*holding)->node);
        VEC_FREE(&(*holding)->amounts);
        free(*holding);
    }
    VEC_EACH (stop, &live->stops)
        calendar_drop(&cluster->calendar, *stop);
    VEC_FREE(&live->holdings);
    VEC_FREE(&live->stops);
    cluster->is_stuck = false;
    cluster->version++;
    cluster->layout++;
}

void reserved_forget_stock(struct stock *stock)
{
    VEC_EACH (holding, &stock->holdings) {
        (*holding)->stock = NULL;
        (*holding)->node = NULL;
    }
    VEC_FREE(&stock->holdings);
}

const struct holding *holding_on(const struct stock *stock, int64_t reservation)
{
    VEC_EACH (holding, &stock->holdings)
        if ((*holding)->of->reservation.id == reservation)
            return *holding;
    return NULL;
}

int64_t holding_amount(const struct holding *holding, int64_t resource)
{
    if (holding->whole)
        return stock_capacity(holding->stock, resource);
    return amounts_get(&holding->amounts, resource);
}
