#include "sim/urgency.h"

#include <inttypes.h>

#include "cli/berth/table.h"
#include "sim/figures.h"

enum { HOUR = 3600, SHORT_RUN = HOUR };

void urgency_mark(struct workload *workload, double fraction, int64_t seed)
{
    workload->has_urgent_queue = true;
    for (size_t i = 0; i < workload->arrivals.count; i++) {
        struct arrival *job = &workload->arrivals.items[i];
        job->urgent = job->run <= SHORT_RUN && workload_draw(seed, i) < fraction;
    }
}

struct costs {
    int64_t urgent_jobs;
    int64_t urgent_at_once;
    int64_t urgent_max_wait;
    double urgent_mean_wait;
    double urgent_mean_response;
    int64_t preemptions;
    int64_t deleted;
    int64_t timed_out;
    double core_hours_lost;
};

static struct costs work_out(const struct workload *workload, const struct schedule *schedule)
{
    struct costs costs = {0};
    double waits = 0, responses = 0;
    for (size_t i = 0; i < workload->arrivals.count; i++) {
        const struct arrival *job = &workload->arrivals.items[i];
        const struct stay *stay = &schedule->stays[i];
        costs.preemptions += stay->yields;
        costs.deleted += stay->outcome == OUTCOME_PREEMPTED;
        costs.timed_out += stay->outcome == OUTCOME_TIMEOUT;
        costs.core_hours_lost += (double)stay->lost / HOUR;
        if (!job->urgent || !stay->procs)
            continue;
        int64_t wait = stay->start - job->submit;
        costs.urgent_jobs++;
        costs.urgent_at_once += wait == 0;
        costs.urgent_max_wait = MAX_OF(costs.urgent_max_wait, wait);
        waits += (double)wait;
        responses += (double)(stay->end - job->submit);
    }
    costs.urgent_mean_wait = waits / (double)MAX_OF(costs.urgent_jobs, 1);
    costs.urgent_mean_response = responses / (double)MAX_OF(costs.urgent_jobs, 1);
    return costs;
}

void urgency_add_json(const struct workload *workload, const struct schedule *schedule,
                      json_t *figures)
{
    struct costs costs = work_out(workload, schedule);
    if (!workload->has_urgent_queue && !costs.preemptions)
        return;
    if (schedule->preempt_order)
        json_object_set_new(figures, "preempt_order", json_string(schedule->preempt_order));
    json_object_set_new(figures, "urgent_jobs", json_integer(costs.urgent_jobs));
    json_object_set_new(figures, "urgent_at_once", json_integer(costs.urgent_at_once));
    json_object_set_new(figures, "urgent_mean_wait", json_real(costs.urgent_mean_wait));
    json_object_set_new(figures, "urgent_max_wait", json_integer(costs.urgent_max_wait));
    json_object_set_new(figures, "urgent_mean_response", json_real(costs.urgent_mean_response));
    json_object_set_new(figures, "preemptions", json_integer(costs.preemptions));
    json_object_set_new(figures, "deleted", json_integer(costs.deleted));
    json_object_set_new(figures, "timed_out", json_integer(costs.timed_out));
    json_object_set_new(figures, "core_hours_lost", json_real(costs.core_hours_lost));
}

static void add_row(struct table *table, const struct schedule *schedule, const struct costs *costs)
{
    table_cell(table, "%s", schedule->label);
    table_cell(table, "%s", text_or(schedule->preempt_order, "-"));
    table_cell(table, "%" PRId64, costs->urgent_jobs);
    table_cell(table, "%" PRId64, costs->urgent_at_once);
    figures_add_duration(table, costs->urgent_mean_wait);
    figures_add_duration(table, (double)costs->urgent_max_wait);
    table_cell(table, "%" PRId64, costs->preemptions);
    table_cell(table, "%" PRId64, costs->deleted);
    table_cell(table, "%" PRId64, costs->timed_out);
    table_cell(table, "%.1f", costs->core_hours_lost);
}

void urgency_print_table(const struct workload *workload, const struct schedules *schedules)
{
    bool wanted = workload->has_urgent_queue;
    VEC_EACH (schedule, schedules)
        wanted = wanted || work_out(workload, schedule).preemptions;
    if (!wanted)
        return;
    struct table table = table_new("POLICY ORDER URGENT AT_ONCE URGENT_WAIT LONGEST PREEMPTIONS "
                                   "DELETED TIMED_OUT CORE_HOURS_LOST");
    VEC_EACH (schedule, schedules) {
        struct costs costs = work_out(workload, schedule);
        add_row(&table, schedule, &costs);
    }
    putchar('\n');
    table_print(&table);
}
