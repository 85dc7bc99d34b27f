#include "sched/explain.h"

#include <inttypes.h>

#include "base/units.h"
#include "sched/limits.h"
#include "sched/place.h"

/* What a view of the cluster has to offer. */
struct supply {
    struct room total;
    struct room largest;
    int64_t nodes; /* that hold at least one of the demand's chunks */
};

static struct supply measure(const struct cluster *cluster, const struct demand *demand,
                             enum view view)
{
    struct supply supply = {0};
    VEC_EACH (node, &cluster->nodes) {
        struct room room = room_free(cluster, *node, view);
        bool holds_one = false;
        supply.total.cpus += room.cpus;
        supply.total.mem += room.mem;
        supply.largest.cpus = MAX_OF(supply.largest.cpus, room.cpus);
        supply.largest.mem = MAX_OF(supply.largest.mem, room.mem);
        if (room_on(cluster, *node, view, demand, &room))
            VEC_EACH (chunk, &demand->chunks)
                holds_one = holds_one || room_holds(&room, *node, demand, chunk, 0);
        supply.nodes += holds_one;
    }
    return supply;
}

/* The least that the job's fullest node must give. */
static struct room need_on_one_node(const struct demand *demand)
{
    struct room need = {.cpus = demand->min_node_cpus};
    VEC_EACH (chunk, &demand->chunks) {
        int64_t together = chunk->count ? 1 : demand->per_node;
        int64_t mem;
        if (chunk->count && demand->max_nodes)
            together = (chunk->count + demand->max_nodes - 1) / demand->max_nodes;
        if (__builtin_mul_overflow(together, chunk_mem(chunk, demand), &mem))
            mem = INT64_MAX / 2;
        need.cpus = MAX_OF(need.cpus, together * chunk->cpus);
        need.mem = MAX_OF(need.mem, MIN_OF(mem, INT64_MAX / 2) + demand->mem_per_node);
    }
    return need;
}

static void describe_shortage(const char *resource, const int64_t amounts[3], const char *where,
                              struct buf *text)
{
    buf_printf(text, "Insufficient amount of resource: %s (", resource);
    for (size_t i = 0; i < 3; i++) {
        buf_printf(text, "%s%c: ", i ? " " : "", "RAT"[i]);
        resource_format(&(struct resource){(char *)resource, amounts[i]}, text);
    }
    buf_printf(text, ")%s", where);
}

/* Requested, available and total, for whichever of CPUs and memory is short. */
static bool is_short(struct room need, struct room have, struct room whole, const char *where,
                     struct buf *text)
{
    if (need.cpus > have.cpus)
        describe_shortage("ncpus", (int64_t[]){need.cpus, have.cpus, whole.cpus}, where, text);
    else if (need.mem > have.mem)
        describe_shortage("mem", (int64_t[]){need.mem, have.mem, whole.mem}, where, text);
    return need.cpus > have.cpus || need.mem > have.mem;
}

static bool lacks_host(const struct cluster *cluster, const char *host, enum view view,
                       struct buf *text)
{
    const struct live_node *node = host ? cluster_node(cluster, host) : NULL;
    if (!host || (node && room_free(cluster, node, view).cpus))
        return false;
    const char *state = "is not a node";
    if (node)
        state = node_takes_jobs(&node->node) ? "is busy" : "is down or offline";
    buf_printf(text, "Insufficient amount of resource: host (%s %s)", host, state);
    return true;
}

/* Names the first thing that the demand lacks. True if that is the number of nodes. */
static bool describe_misfit(const struct cluster *cluster, const struct demand *demand,
                            enum view view, struct buf *text)
{
    VEC_EACH (host, &demand->required_hosts)
        if (lacks_host(cluster, *host, view, text))
            return false;
    VEC_EACH (chunk, &demand->chunks)
        if (lacks_host(cluster, chunk->host, view, text))
            return false;
    struct supply have = measure(cluster, demand, view);
    struct supply whole = measure(cluster, demand, VIEW_WHOLE);
    struct room need = {demand_cpus(demand), demand_mem(demand)};
    if (view == VIEW_WHOLE && demand_nodes(demand) > (int64_t)cluster->nodes.count) {
        buf_add_text(text, "Not enough total nodes available");
        return true;
    }
    if (is_short(need, have.total, whole.total, "", text) ||
        is_short(need_on_one_node(demand), have.largest, whole.largest, " on one node", text))
        return false;
    buf_printf(text, "Not enough %s nodes available", view == VIEW_WHOLE ? "total" : "free");
    return have.nodes < demand_nodes(demand);
}

static enum reason say(enum reason reason, const char *words, struct buf *text)
{
    if (text)
        buf_add_text(text, words);
    return reason;
}

enum reason explain_not_ready(const struct cluster *cluster, const struct live_job *job,
                              int64_t now, struct buf *text)
{
    struct error limit;
    if (job->job.holds)
        return say(REASON_HELD, "Job is held", text);
    if (job->job.begin > now)
        return say(REASON_BEGIN_TIME, "Job is waiting for its start time", text);
    if (!job->queue->started)
        return say(REASON_QUEUE_STOPPED, "Queue not started.", text);
    if (!limits_allow(cluster, job->queue, &job->job, &limit))
        return say(text_equal(limit.subject, "walltime") ? REASON_TIME_LIMIT : REASON_SIZE_LIMIT,
                   limit.text, text);
    if (job->job.array_indices)
        return say(REASON_ARRAY, "This version stores job arrays, but does not start them", text);
    return REASON_NONE;
}

enum reason explain(const struct cluster *cluster, const struct live_job *job, int64_t now,
                    struct buf *text)
{
    const struct demand *demand = &job->job.demand;
    enum reason reason = explain_not_ready(cluster, job, now, text);
    if (reason != REASON_NONE)
        return reason;
    if (!place_would_fit(cluster, demand, VIEW_WHOLE))
        return describe_misfit(cluster, demand, VIEW_WHOLE, text) ? REASON_TOO_FEW_NODES
                                                                  : REASON_TOO_LARGE;
    if (!cluster->settings.scheduling || cluster->settings.closing)
        return say(REASON_SCHEDULING_OFF, "Scheduling is turned off", text);
    if (place_would_fit(cluster, demand, VIEW_NOW))
        return say(REASON_PRIORITY, "The nodes that fit are kept for a job ahead of it", text);
    describe_misfit(cluster, demand, VIEW_NOW, text);
    return place_would_fit(cluster, demand, VIEW_EMPTY) ? REASON_RESOURCES
                                                        : REASON_NODES_UNAVAILABLE;
}

bool explain_fits_nodes(const struct cluster *cluster, const struct demand *demand,
                        struct error *err)
{
    struct room largest = {0};
    VEC_EACH (node, &cluster->nodes) {
        largest.cpus = MAX_OF(largest.cpus, (*node)->cpus);
        largest.mem = MAX_OF(largest.mem, (*node)->mem);
    }
    struct room need = need_on_one_node(demand);
    if (largest.cpus == 0 || (need.cpus <= largest.cpus && need.mem <= largest.mem))
        return true;
    if (need.cpus > largest.cpus)
        return FAIL_ABOUT(err, ERR_UNFIT, "ncpus",
                          "the job needs %" PRId64 " CPUs on one node, and the largest has %" PRId64
                          ": ask for fewer, or allow more nodes",
                          need.cpus, largest.cpus);
    return FAIL_ABOUT(err, ERR_UNFIT, "mem",
                      "the job needs %" PRId64 " MiB on one node, and the largest has %" PRId64
                      " MiB: ask for less, or allow more nodes",
                      need.mem / MIB, largest.mem / MIB);
}
