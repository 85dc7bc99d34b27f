#include "core/metrics.h"

#include "core/hook_state.h"
#include "core/reservations.h"
#include "sched/reserved.h"

static void note_start(struct metric_counts *counts, const struct job *job, int64_t now)
{
    int64_t since = job->eligible ? job->eligible : now;
    counts->started++;
    histogram_add(&counts->waits, wait_bounds, MAX_OF(now - since, 0));
}

static void note_end(struct metric_counts *counts, const struct run *run, int64_t now)
{
    int64_t cpus = 0;
    VEC_EACH (part, &run->parts)
        cpus += spans_size(&part->slots);
    counts_add(&counts->runs_ended, run->outcome, 1);
    counts->used += cpus * MAX_OF(run_elapsed(run, now), 0);
}

static void note_incident(struct metric_counts *counts, const struct incident *incident)
{
    if (incident->kind != INCIDENT_YIELDED)
        return;
    counts_add(&counts->preemptions, incident->method, 1);
    counts_add(&counts->lost, incident->method, incident->lost);
}

void metrics_note(struct core *core, const struct effect *effect)
{
    struct metric_counts *counts = &core->counters;
    const struct job *job = effect->object;
    if (effect->kind != EFFECT_NEWS)
        return;
    if (effect->news == NEWS_QUEUED)
        counts->submitted++;
    else if (effect->news == NEWS_STARTED)
        note_start(counts, job, core->now);
    else if (effect->news == NEWS_RUN_ENDED)
        note_end(counts, &job->run, core->now);
    else if (effect->news == NEWS_FINISHED && !job_is_array(job))
        counts_add(&counts->finished, job->run.outcome, 1);
    else if (effect->news == NEWS_INCIDENT)
        note_incident(counts, &job->incidents.items[job->incidents.count - 1]);
}

void metrics_note_write(struct core *core, int64_t micros)
{
    histogram_add(&core->counters.syncs, sync_bounds, micros);
}

void metrics_free(struct core *core)
{
    object_free(&metric_counts_schema, &core->counters);
}

/* Reservations come and go, and are their users' own, so they have one figure between them. */
static void show_queues(const struct cluster *cluster, struct queues *queues)
{
    struct tally reserved = {0};
    VEC_EACH (live, &cluster->queues) {
        const struct queue *queue = &(*live)->queue;
        if (queue->reservation) {
            tally_add(&reserved, &queue->tally, 1);
            continue;
        }
        struct queue *shown = objects_add(&queue_schema, queues);
        shown->name = text_copy(queue->name);
        shown->tally = queue->tally;
    }
    ((struct queue *)objects_add(&queue_schema, queues))->tally = reserved;
}

static enum node_condition condition_of(const struct live_node *live)
{
    struct node shown = live->node;
    shown.reservations = (struct strings){0};
    shown.reserved_note = NULL;
    reservations_show_node(live, &shown);
    strings_free(&shown.reservations);
    text_set(&shown.reserved_note, NULL);
    return node_condition(&shown);
}

static void show_node(const struct live_node *live, struct metrics *metrics)
{
    const struct node *node = &live->node;
    enum node_condition condition = condition_of(live);
    counts_add(&metrics->nodes, condition, 1);
    metrics->cpus += node_cpus(node);
    metrics->usable_cpus += condition <= CONDITION_FULL ? node_cpus(node) : 0;
    metrics->used_cpus += node->used_cpus;
    metrics->mem += node_mem(node);
    metrics->used_mem += node->used_mem;
    metrics->gpus += (int64_t)node->devices.count;
    VEC_EACH (tenant, &node->tenants)
        metrics->used_gpus += tenant->run ? spans_size(&tenant->gpus) : 0;
}

bool on_read_metrics(struct call *call, struct error *err)
{
    const struct core *core = call->core;
    const struct cluster *cluster = &core->cluster;
    struct metrics *metrics = &call->reply.metrics;
    metrics->started = cluster->settings.started;
    metrics->scheduling = cluster->settings.scheduling && !cluster->settings.closing;
    metrics->reservations = (int64_t)cluster->reservations->count;
    object_copy(&metric_counts_schema, &metrics->counters, &core->counters);
    show_queues(cluster, &metrics->queues);
    VEC_EACH (node, &cluster->nodes)
        show_node(*node, metrics);
    VEC_EACH (stat, &core->hooking->stats) {
        struct hook_stat shown = *stat;
        shown.failure = NULL;
        object_copy(&hook_stat_schema, VEC_ADD(&metrics->hooks), &shown);
    }
    return true;
}
