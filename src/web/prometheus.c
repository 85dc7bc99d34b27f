#include "web/prometheus.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/version.h"

/* Anyone may ask, so an answer is reused for ten times as long as it took, up to a limit. */
enum { REUSE_FACTOR = 10, LONGEST_REUSE_MS = 1000 };

#define MICROS 1e6

struct sheet {
    struct buf *text;
    const char *family;
};

static void family(struct sheet *sheet, const char *name, const char *type, const char *help)
{
    sheet->family = name;
    buf_printf(sheet->text, "# HELP berth_%s %s\n# TYPE berth_%s %s\n", name, help, name, type);
}

static void add_label(struct buf *text, const char *name, const char *value)
{
    buf_printf(text, "%s=\"", name);
    while (*value) {
        size_t size = text_utf8_size(value);
        if (*value == '"' || *value == '\\' || *value == '\n')
            buf_add_char(text, '\\');
        buf_add(text, !size ? "?" : *value == '\n' ? "n" : value, MAX_OF(size, 1));
        value += MAX_OF(size, 1);
    }
    buf_add_char(text, '"');
}

/* `labels` has names and values in turn, and ends in NULL. */
static void add_sample(struct sheet *sheet, const char *suffix, double value,
                       const char *const *labels)
{
    buf_printf(sheet->text, "berth_%s%s", sheet->family, suffix);
    for (size_t i = 0; labels[i]; i += 2) {
        buf_add_char(sheet->text, i ? ',' : '{');
        add_label(sheet->text, labels[i], text_or(labels[i + 1], ""));
    }
    buf_printf(sheet->text, "%s %.15g\n", labels[0] ? "}" : "", value);
}

#define PART(sheet, suffix, value, ...) \
    add_sample(sheet, suffix, (double)(value), (const char *const[]){__VA_ARGS__, NULL})
#define SAMPLE(sheet, value, ...) PART(sheet, "", value, __VA_ARGS__)

static void single(struct sheet *sheet, const char *name, const char *type, const char *help,
                   int64_t value)
{
    family(sheet, name, type, help);
    SAMPLE(sheet, value, NULL);
}

static void by_word(struct sheet *sheet, const char *label, const char *const *words,
                    const struct ints *counts)
{
    for (size_t i = 0; words[i]; i++)
        if (!text_equal(words[i], "none"))
            SAMPLE(sheet, counts_get(counts, i), label, words[i]);
}

static void buckets(struct sheet *sheet, const struct histogram *histogram, const int64_t *bounds,
                    double per_second)
{
    int64_t count = 0;
    size_t i = 0;
    do {
        char *bound = bounds[i] ? text_format("%g", (double)bounds[i] / per_second) : NULL;
        count += counts_get(&histogram->counts, i);
        PART(sheet, "_bucket", count, "le", text_or(bound, "+Inf"));
        free(bound);
    } while (bounds[i++]);
    PART(sheet, "_sum", (double)histogram->sum / per_second, NULL);
    PART(sheet, "_count", count, NULL);
}

static void write_queues(struct sheet *sheet, const struct queues *queues)
{
    family(sheet, "jobs", "gauge", "Unfinished jobs. An array's waiting tasks count as one.");
    VEC_EACH (queue, queues) {
        const struct tally *tally = &queue->tally;
        const char *name = text_or(queue->name, "(reservations)");
        SAMPLE(sheet, tally->queued, "queue", name, "state", "queued");
        SAMPLE(sheet, tally->held, "queue", name, "state", "held");
        SAMPLE(sheet, tally->waiting, "queue", name, "state", "waiting");
        SAMPLE(sheet, tally->running - tally->suspended, "queue", name, "state", "running");
        SAMPLE(sheet, tally->suspended, "queue", name, "state", "suspended");
        SAMPLE(sheet, tally->ending, "queue", name, "state", "ending");
    }
    family(sheet, "queue_cpus_allocated", "gauge", "CPUs that a queue's started jobs hold.");
    VEC_EACH (queue, queues)
        SAMPLE(sheet, queue->tally.cpus, "queue", text_or(queue->name, "(reservations)"));
}

static void write_nodes(struct sheet *sheet, const struct metrics *metrics)
{
    family(sheet, "nodes", "gauge", "Nodes, by state.");
    by_word(sheet, "state", node_condition_words, &metrics->nodes);
    single(sheet, "cpus", "gauge", "CPUs of all nodes.", metrics->cpus);
    single(sheet, "cpus_usable", "gauge", "CPUs of the nodes in service.", metrics->usable_cpus);
    single(sheet, "cpus_allocated", "gauge", "CPUs that jobs hold.", metrics->used_cpus);
    single(sheet, "memory_bytes", "gauge", "Memory of all nodes.", metrics->mem);
    single(sheet, "memory_allocated_bytes", "gauge", "Memory that jobs hold.", metrics->used_mem);
    single(sheet, "gpus", "gauge", "GPUs of all nodes.", metrics->gpus);
    single(sheet, "gpus_allocated", "gauge", "GPUs that jobs hold.", metrics->used_gpus);
    single(sheet, "reservations", "gauge", "Reservations, with maintenance.",
           metrics->reservations);
}

static void write_counts(struct sheet *sheet, const struct metric_counts *counts)
{
    single(sheet, "jobs_submitted_total", "counter", "Jobs and arrays accepted.",
           counts->submitted);
    single(sheet, "runs_started_total", "counter", "Starts of jobs and tasks.", counts->started);
    family(sheet, "runs_ended_total", "counter", "Runs that ended, whether or not requeued.");
    by_word(sheet, "outcome", outcome_words, &counts->runs_ended);
    family(sheet, "jobs_finished_total", "counter", "Jobs and tasks that ended for good.");
    by_word(sheet, "outcome", outcome_words, &counts->finished);
    single(sheet, "used_core_seconds_total", "counter", "CPUs times time, of the runs that ended.",
           counts->used);
    family(sheet, "job_wait_seconds", "histogram", "From being free to start, until starting.");
    buckets(sheet, &counts->waits, wait_bounds, 1);
    family(sheet, "preemptions_total", "counter", "Times that a job yielded.");
    by_word(sheet, "method", method_words, &counts->preemptions);
    family(sheet, "preemption_lost_core_seconds_total", "counter", "Work lost by yielding.");
    by_word(sheet, "method", method_words, &counts->lost);
    family(sheet, "store_sync_seconds", "histogram", "Writing and syncing one batch of changes.");
    buckets(sheet, &counts->syncs, sync_bounds, MICROS);
}

#define OF_HOOK(stat) "hook", (stat)->hook, "event", hook_event_words[(stat)->event]

static void write_hooks(struct sheet *sheet, const struct hook_stats *hooks)
{
    family(sheet, "hook_duration_seconds", "summary", "Runs of a hook at an event.");
    VEC_EACH (stat, hooks) {
        PART(sheet, "_sum", (double)stat->total_micros / MICROS, OF_HOOK(stat));
        PART(sheet, "_count", stat->calls, OF_HOOK(stat));
    }
    family(sheet, "hook_longest_seconds", "gauge", "The longest of those.");
    VEC_EACH (stat, hooks)
        SAMPLE(sheet, (double)stat->most_micros / MICROS, OF_HOOK(stat));
    family(sheet, "hook_refusals_total", "counter", "Those that did not accept.");
    VEC_EACH (stat, hooks) {
        SAMPLE(sheet, stat->rejects, OF_HOOK(stat), "cause", "rejected");
        SAMPLE(sheet, stat->failures, OF_HOOK(stat), "cause", "failed");
        SAMPLE(sheet, stat->timeouts, OF_HOOK(stat), "cause", "timed_out");
    }
}

static void write_all(const struct metrics *metrics, struct buf *text)
{
    struct sheet sheet = {text};
    family(&sheet, "build_info", "gauge", "Always 1.");
    SAMPLE(&sheet, 1, "version", BERTH_VERSION);
    single(&sheet, "start_time_seconds", "gauge", "When the server began to lead, and to count.",
           metrics->started);
    single(&sheet, "scheduling", "gauge", "1 while jobs are being started.", metrics->scheduling);
    write_queues(&sheet, &metrics->queues);
    write_nodes(&sheet, metrics);
    write_counts(&sheet, &metrics->counters);
    write_hooks(&sheet, &metrics->hooks);
}

bool answer_metrics(struct exchange *exchange, struct error *err)
{
    static struct buf latest;
    static int64_t good_until;
    int64_t began = clock_steady_ms();
    if (began >= good_until) {
        if (!exchange_ask(exchange, REQUEST_READ_METRICS, err))
            return false;
        int64_t now = clock_steady_ms();
        good_until = now + MIN_OF(REUSE_FACTOR * (now - began), LONGEST_REUSE_MS);
        buf_clear(&latest);
        write_all(&exchange->reply.metrics, &latest);
    }
    buf_add(&exchange->body, latest.data, latest.size);
    return true;
}
