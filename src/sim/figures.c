#include "sim/figures.h"

#include <inttypes.h>
#include <math.h>

#include "base/units.h"
#include "cli/shared/json.h"
#include "sim/urgency.h"

/* A shorter run counts as this long, so that trivial jobs do not swamp the slowdown. */
enum { SLOWDOWN_BOUND = 10 };
/* A wide job asks for at least one such part of the machine. */
enum { WIDE_PARTS = 4 };

struct figures {
    int64_t jobs;
    int64_t never_started;
    int64_t wide_jobs;
    int64_t max_wait;
    double mean_wait;
    double wide_mean_wait;
    double slowdown;
    double utilization;
};

static double ratio(double sum, double count)
{
    return count > 0 ? sum / count : 0;
}

static struct figures work_out(const struct workload *workload, const struct schedule *schedule)
{
    struct figures figures = {0};
    double waits = 0, wide_waits = 0, slowdowns = 0, completed = 0, work = 0;
    int64_t first = INT64_MAX, last = 0;
    for (size_t i = 0; i < workload->arrivals.count; i++) {
        const struct arrival *job = &workload->arrivals.items[i];
        const struct stay *stay = &schedule->stays[i];
        if (!stay->procs)
            continue;
        int64_t wait = stay->start - job->submit;
        double run = (double)(stay->end - stay->start - stay->delay);
        bool is_wide = job->procs * WIDE_PARTS >= workload->procs;
        figures.jobs++;
        figures.wide_jobs += is_wide;
        figures.max_wait = MAX_OF(figures.max_wait, wait);
        waits += (double)wait;
        wide_waits += is_wide ? (double)wait : 0;
        if (stay->outcome != OUTCOME_PREEMPTED && stay->outcome != OUTCOME_TIMEOUT) {
            slowdowns += fmax(1, (double)(stay->end - job->submit) / fmax(SLOWDOWN_BOUND, run));
            completed++;
        }
        work += run * (double)stay->procs;
        first = MIN_OF(first, job->submit);
        last = MAX_OF(last, stay->end);
    }
    figures.never_started = (int64_t)workload->arrivals.count - figures.jobs;
    figures.mean_wait = ratio(waits, (double)figures.jobs);
    figures.wide_mean_wait = ratio(wide_waits, (double)figures.wide_jobs);
    figures.slowdown = ratio(slowdowns, completed);
    figures.utilization = ratio(work, (double)(last - first) * (double)schedule->procs);
    return figures;
}

double figures_mean_wait(const struct workload *workload, const struct schedule *schedule)
{
    return work_out(workload, schedule).mean_wait;
}

json_t *figures_json(const struct workload *workload, const struct schedule *schedule)
{
    struct figures figures = work_out(workload, schedule);
    json_t *object = json_pack("{ss}", "policy", schedule->label);
    json_object_set_new(object, "procs", json_integer(schedule->procs));
    json_object_set_new(object, "jobs", json_integer(figures.jobs));
    json_object_set_new(object, "skipped", json_integer(workload->skipped));
    json_object_set_new(object, "never_started", json_integer(figures.never_started));
    json_object_set_new(object, "mean_wait", json_real(figures.mean_wait));
    json_object_set_new(object, "max_wait", json_integer(figures.max_wait));
    json_object_set_new(object, "wide_jobs", json_integer(figures.wide_jobs));
    json_object_set_new(object, "wide_mean_wait", json_real(figures.wide_mean_wait));
    json_object_set_new(object, "mean_bounded_slowdown", json_real(figures.slowdown));
    json_object_set_new(object, "utilization", json_real(figures.utilization));
    urgency_add_json(workload, schedule, object);
    return object;
}

void figures_print_json(const struct workload *workload, const struct schedules *schedules,
                        size_t baselines)
{
    json_t *list = json_array();
    for (size_t i = baselines; i < schedules->count; i++)
        json_array_append_new(list, figures_json(workload, &schedules->items[i]));
    json_t *top = json_array_size(list) == 1 ? json_incref(json_array_get(list, 0))
                                             : json_pack("{sO}", "policies", list);
    for (size_t i = 0; i < baselines; i++)
        json_object_set_new(top, schedules->items[i].label,
                            figures_json(workload, &schedules->items[i]));
    json_decref(list);
    json_print(top);
}

void figures_add_duration(struct table *table, double seconds)
{
    struct buf text = {0};
    duration_format(llround(seconds), &text);
    table_cell(table, "%s", buf_text(&text));
    buf_free(&text);
}

static void add_row(struct table *table, const struct figures *figures)
{
    table_cell(table, "%" PRId64, figures->jobs);
    figures_add_duration(table, figures->mean_wait);
    figures_add_duration(table, (double)figures->max_wait);
    if (figures->wide_jobs)
        figures_add_duration(table, figures->wide_mean_wait);
    else
        table_cell(table, "-");
    table_cell(table, "%.2f", figures->slowdown);
    table_cell(table, "%.1f%%", 100 * figures->utilization);
}

void figures_print_table(const struct workload *workload, const struct schedules *schedules)
{
    struct table table = table_new("POLICY JOBS MEAN_WAIT MAX_WAIT WIDE_WAIT SLOWDOWN UTILIZATION");
    struct buf name = {0};
    struct buf notes = {0};
    VEC_EACH (schedule, schedules) {
        struct figures figures = work_out(workload, schedule);
        if (workload->has_urgent_queue)
            table_cell(&table, "%s, %s", schedule->label, schedule->preempt_order);
        else
            table_cell(&table, "%s", schedule->label);
        add_row(&table, &figures);
        if (figures.never_started)
            buf_printf(&notes, "%s: %" PRId64 " never started under this configuration\n",
                       schedule->label, figures.never_started);
    }
    buf_add_printable(&name, workload->name);
    printf("%s: %zu jobs on %" PRId64 " processors, %" PRId64 " skipped\n\n", buf_text(&name),
           workload->arrivals.count, workload->procs, workload->skipped);
    table_print(&table);
    urgency_print_table(workload, schedules);
    fputs(buf_text(&notes), stdout);
    buf_free(&name);
    buf_free(&notes);
}
