#include "cli/slurm/sacct_values.h"

#include <inttypes.h>

#include "cli/slurm/gres.h"
#include "cli/slurm/job_status.h"
#include "cli/slurm/job_values.h"

int64_t sacct_cpu_seconds_held(const struct row *row)
{
    return job_cpus(row) * job_elapsed(row);
}

/* A requeued job is submitted anew, so that its rows do not overlap. */
int64_t sacct_submit_time(const struct row *row)
{
    int64_t when = job_submit_time(row);
    VEC_EACH (run, &row->job->earlier_runs) {
        if (run == row->run)
            break;
        when = MAX_OF(when, run->ended);
    }
    return when;
}

int64_t sacct_allocated_nodes(const struct row *row)
{
    return row->run->parts.count ? job_nodes(row) : 0;
}

int64_t sacct_asked_cpus(const struct row *row)
{
    return row->step ? job_cpus(row) : demand_cpus(&row->job->demand);
}

int64_t sacct_asked_nodes(const struct row *row)
{
    return row->step ? job_nodes(row) : demand_nodes(&row->job->demand);
}

int64_t sacct_asked_memory(const struct row *row)
{
    return row->job->demand.all_mem ? job_memory(row) : demand_mem(&row->job->demand);
}

void sacct_asked_tres(const struct row *row, struct buf *out)
{
    buf_printf(out, "billing=%" PRId64 ",", sacct_asked_cpus(row));
    tres_format(sacct_asked_cpus(row), sacct_asked_memory(row), sacct_asked_nodes(row), out);
    job_asked_tres_tail(row, out);
}

static int64_t step_gpus(const struct step *step)
{
    int64_t total = 0;
    VEC_EACH (part, &step->parts)
        total += spans_size(&part->gpus);
    return total;
}

void sacct_allocated_tres(const struct row *row, struct buf *out)
{
    if (!row->run->parts.count)
        return;
    if (!row->step)
        buf_printf(out, "billing=%" PRId64 ",", job_billing(row));
    tres_format(job_cpus(row), job_memory(row), job_nodes(row), out);
    if (!row->step || row->step->id == STEP_BATCH)
        job_tres_tail(row, out);
    else if (step_gpus(row->step))
        buf_printf(out, ",gres/gpu=%" PRId64, step_gpus(row->step));
}

void sacct_submit_line(const struct row *row, struct buf *out)
{
    const struct job *job = row->job;
    const char *program = job->dialect == DIALECT_PBS ? "qsub" : job->no_script ? NULL : "sbatch";
    if (job->submit_line)
        buf_printf(out, "%s%s%s", text_or(program, ""), program ? " " : "", job->submit_line);
}

int64_t sacct_cpu_seconds_queued(const struct row *row)
{
    return sacct_asked_cpus(row) * job_time_queued(row);
}

void sacct_reason(const struct row *row, struct buf *out)
{
    if (row->run->started)
        buf_add_text(out, "None");
    else
        job_reason(row, out);
}
