/* The ids among a job's values: its own, its array's, and its tasks'. */

#include <inttypes.h>

#include "base/ranges.h"
#include "cli/slurm/arrays.h"
#include "cli/slurm/job_values.h"

/* A larger set of tasks is written with steps, so that it stays short. */
enum { MOST_TASKS_SPELT_OUT = 32 };

static void add_tasks(const struct spans *tasks, struct buf *out)
{
    struct ints indices = {0};
    if (spans_size(tasks) > MOST_TASKS_SPELT_OUT) {
        spans_format(tasks, out);
        return;
    }
    spans_expand(tasks, &indices);
    ranges_format(&indices, out);
    VEC_FREE(&indices);
}

void job_array_tasks(const struct row *row, struct buf *out)
{
    const struct job *job = row->job;
    if (job->array.id || row->task != UNSET) {
        style_decimal(job->array.id ? job->array.index : row->task, out);
    } else if (job_is_array(job)) {
        add_tasks(&job->array.waiting, out);
        if (job->array_limit)
            buf_printf(out, "%%%" PRId64, job->array_limit);
    }
}

int64_t job_task_index(const struct row *row)
{
    return row->job->array.id ? row->job->array.index : row->task;
}

void job_waiting_tasks(const struct row *row, struct buf *out)
{
    if (job_task_index(row) == UNSET)
        job_array_tasks(row, out);
}

static void add_step(const struct step *step, struct buf *out)
{
    if (step && step->id == STEP_BATCH)
        buf_add_text(out, ".batch");
    else if (step)
        buf_printf(out, ".%" PRId64, step->id);
}

void job_raw_id(const struct row *row, struct buf *out)
{
    style_decimal(row->job->id, out);
    add_step(row->step, out);
}

void job_id(const struct row *row, struct buf *out)
{
    bool several = job_is_array(row->job) && row->task == UNSET;
    style_decimal(array_or_job_id(row->job), out);
    if (job_array_number(row) != UNSET) {
        buf_add_text(out, several ? "_[" : "_");
        job_array_tasks(row, out);
        buf_add_text(out, several ? "]" : NULL);
    }
    add_step(row->step, out);
}

int64_t job_number(const struct row *row)
{
    return row->job->id;
}

int64_t job_array_number(const struct row *row)
{
    return job_is_array(row->job) || row->job->array.id ? array_or_job_id(row->job) : UNSET;
}

int64_t job_family_number(const struct row *row)
{
    return array_or_job_id(row->job);
}

int64_t job_id_order(const struct row *row)
{
    int64_t index = job_task_index(row);
    return job_family_number(row) * (MOST_CHUNKS + 2) + (index == UNSET ? MOST_CHUNKS + 1 : index);
}
