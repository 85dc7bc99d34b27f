#include "model/metrics.h"

const int64_t wait_bounds[] = {1, 10, 60, 300, 900, 3600, 14400, 43200, 86400, 259200, 604800, 0};
const int64_t sync_bounds[] = {
    250, 500, 1000, 2500, 5000, 10000, 25000, 50000, 100000, 250000, 1000000, 5000000, 0,
};

static const struct attr histogram_attrs[] = {
    {ATTR(struct histogram, 1, counts, INTS)},
    {ATTR(struct histogram, 2, sum, INT)},
};
static const struct schema histogram_schema =
    SCHEMA("histogram", struct histogram, histogram_attrs);

static const struct attr counters_attrs[] = {
    {ATTR(struct metric_counts, 1, submitted, INT)},
    {ATTR(struct metric_counts, 2, started, INT)},
    {ATTR(struct metric_counts, 3, runs_ended, INTS)},
    {ATTR(struct metric_counts, 4, finished, INTS)},
    {ATTR(struct metric_counts, 5, used, INT)},
    {ATTR(struct metric_counts, 6, preemptions, INTS)},
    {ATTR(struct metric_counts, 7, lost, INTS)},
    {ATTR(struct metric_counts, 8, waits, OBJECT), .schema = &histogram_schema},
    {ATTR(struct metric_counts, 9, syncs, OBJECT), .schema = &histogram_schema},
};
const struct schema metric_counts_schema = SCHEMA("counters", struct metric_counts, counters_attrs);

static const struct attr metrics_attrs[] = {
    {ATTR(struct metrics, 1, started, TIME)},
    {ATTR(struct metrics, 2, scheduling, BOOL)},
    {ATTR(struct metrics, 3, counters, OBJECT), .schema = &metric_counts_schema},
    {ATTR(struct metrics, 4, queues, OBJECTS), .schema = &queue_schema},
    {ATTR(struct metrics, 5, nodes, INTS)},
    {ATTR(struct metrics, 6, cpus, INT)},
    {ATTR(struct metrics, 7, usable_cpus, INT)},
    {ATTR(struct metrics, 8, used_cpus, INT)},
    {ATTR(struct metrics, 9, mem, SIZE)},
    {ATTR(struct metrics, 10, used_mem, SIZE)},
    {ATTR(struct metrics, 11, gpus, INT)},
    {ATTR(struct metrics, 12, used_gpus, INT)},
    {ATTR(struct metrics, 13, reservations, INT)},
    {ATTR(struct metrics, 14, hooks, OBJECTS), .schema = &hook_stat_schema},
};
const struct schema metrics_schema = SCHEMA("metrics", struct metrics, metrics_attrs);

void counts_add(struct ints *counts, size_t index, int64_t amount)
{
    while (counts->count <= index)
        VEC_ADD(counts);
    counts->items[index] += amount;
}

int64_t counts_get(const struct ints *counts, size_t index)
{
    return index < counts->count ? counts->items[index] : 0;
}

void histogram_add(struct histogram *histogram, const int64_t *bounds, int64_t value)
{
    size_t bucket = 0;
    while (bounds[bucket] && value > bounds[bucket])
        bucket++;
    counts_add(&histogram->counts, bucket, 1);
    histogram->sum += value;
}
