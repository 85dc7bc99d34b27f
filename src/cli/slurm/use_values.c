#include "cli/slurm/use_values.h"

#include <inttypes.h>
#include <string.h>

#include "base/units.h"
#include "cli/slurm/job_values.h"
#include "cli/slurm/times.h"

static const char units[] = "KMGTP";
static char chosen_unit = UNIT_FITTING;

void use_set_unit(char unit)
{
    chosen_unit = unit;
}

static void style_in_unit(int64_t bytes, char unit, struct buf *out)
{
    int64_t size = KIB << 10 * (strchr(units, unit) - units);
    if (bytes % size == 0)
        buf_printf(out, "%" PRId64 "%c", bytes / size, unit);
    else
        buf_printf(out, "%.2f%c", (double)bytes / (double)size, unit);
}

void style_asked(int64_t bytes, struct buf *out)
{
    if (chosen_unit == UNIT_FITTING || bytes == 0)
        style_memory(bytes, out);
    else if (chosen_unit == UNIT_STORED)
        style_in_unit(bytes, 'M', out);
    else
        style_in_unit(bytes, chosen_unit, out);
}

void style_used(int64_t bytes, struct buf *out)
{
    if (chosen_unit == UNIT_STORED || bytes == 0)
        style_decimal(bytes, out);
    else if (chosen_unit == UNIT_FITTING)
        style_in_unit(bytes / KIB * KIB, 'K', out);
    else
        style_in_unit(bytes, chosen_unit, out);
}

/* Milliseconds show until the first hour. */
void style_cpu_time(int64_t ms, struct buf *out)
{
    int64_t seconds = ms / 1000;
    if (ms == 0 || seconds >= 3600)
        span_format(seconds, out);
    else
        buf_printf(out, "%02" PRId64 ":%02" PRId64 ".%03" PRId64, seconds / 60, seconds % 60,
                   ms % 1000);
}

void style_minutes(int64_t seconds, struct buf *out)
{
    style_decimal((seconds + 59) / 60, out);
}

int64_t use_user_ms(const struct row *row)
{
    return run_usage(row->run).user_ms;
}

int64_t use_system_ms(const struct row *row)
{
    return run_usage(row->run).system_ms;
}

int64_t use_total_ms(const struct row *row)
{
    return use_user_ms(row) + use_system_ms(row);
}

int64_t use_mean_seconds(const struct row *row)
{
    return use_total_ms(row) / 1000 / MAX_OF(job_tasks(row), 1);
}

typedef int64_t part_measure(const struct step_part *part);

static int64_t task_ms(const struct step_part *part)
{
    return (part->usage.user_ms + part->usage.system_ms) / MAX_OF(spans_size(&part->tasks), 1);
}

static int64_t part_memory(const struct step_part *part)
{
    return part->usage.peak_mem;
}

enum extreme { LEAST = -1, MOST = 1 };

static const struct step_part *find_part(const struct row *row, enum extreme which,
                                         part_measure *measure)
{
    const struct step_part *found = row->step->parts.items;
    VEC_EACH (part, &row->step->parts)
        found = which * measure(part) > which * measure(found) ? part : found;
    return found;
}

static int64_t first_task(const struct step_part *part)
{
    return part->tasks.count ? part->tasks.items[0].first : UNSET;
}

int64_t use_least_seconds(const struct row *row)
{
    return task_ms(find_part(row, LEAST, task_ms)) / 1000;
}

int64_t use_most_ms(const struct row *row)
{
    return task_ms(find_part(row, MOST, task_ms));
}

void use_idlest_node(const struct row *row, struct buf *out)
{
    buf_add_text(out, find_part(row, LEAST, task_ms)->node);
}

int64_t use_idlest_task(const struct row *row)
{
    return first_task(find_part(row, LEAST, task_ms));
}

int64_t use_peak_memory(const struct row *row)
{
    int64_t peak = part_memory(find_part(row, MOST, part_memory));
    return peak ? peak : UNSET;
}

int64_t use_mean_memory(const struct row *row)
{
    int64_t total = run_usage(row->run).peak_mem;
    return total ? total / MAX_OF(job_tasks(row), 1) : UNSET;
}

void use_largest_node(const struct row *row, struct buf *out)
{
    buf_add_text(out, find_part(row, MOST, part_memory)->node);
}

int64_t use_largest_task(const struct row *row)
{
    return first_task(find_part(row, MOST, part_memory));
}

static void add_usage(int64_t seconds, int64_t mem, struct buf *out)
{
    buf_add_text(out, "cpu=");
    span_format(seconds, out);
    buf_add_text(out, ",mem=");
    style_used(MAX_OF(mem, 0), out);
}

void use_mean(const struct row *row, struct buf *out)
{
    add_usage(use_mean_seconds(row), use_mean_memory(row), out);
}

void use_total(const struct row *row, struct buf *out)
{
    add_usage(use_total_ms(row) / 1000, run_usage(row->run).peak_mem, out);
}

#define EXTREMES(name, which) \
    void name(const struct row *row, struct buf *out) \
    { \
        add_usage(task_ms(find_part(row, which, task_ms)) / 1000, \
                  part_memory(find_part(row, which, part_memory)), out); \
    } \
    void name##_nodes(const struct row *row, struct buf *out) \
    { \
        buf_printf(out, "cpu=%s,mem=%s", find_part(row, which, task_ms)->node, \
                   find_part(row, which, part_memory)->node); \
    } \
    void name##_tasks(const struct row *row, struct buf *out) \
    { \
        buf_printf(out, "cpu=%" PRId64 ",mem=%" PRId64, \
                   first_task(find_part(row, which, task_ms)), \
                   first_task(find_part(row, which, part_memory))); \
    }
EXTREMES(use_most, MOST)
EXTREMES(use_least, LEAST)
