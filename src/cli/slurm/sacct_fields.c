/* The fields of sacct and sstat. A job's row has totals, and each step's row has what that used.
 * Use is measured by the node, so what Slurm gives for a task is here a node's, or its share of
 * that. */

#include <inttypes.h>
#include <string.h>

#include "base/units.h"
#include "cli/slurm/gres.h"
#include "cli/slurm/job_status.h"
#include "cli/slurm/job_values.h"
#include "cli/slurm/program.h"
#include "cli/slurm/tables.h"
#include "cli/slurm/times.h"

static const char units[] = "KMGTP";
static char chosen_unit = UNIT_FITTING;

void sacct_set_unit(char unit)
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

static void style_asked(int64_t bytes, struct buf *out)
{
    if (chosen_unit == UNIT_FITTING || bytes == 0)
        style_memory(bytes, out);
    else if (chosen_unit == UNIT_STORED)
        style_in_unit(bytes, 'M', out);
    else
        style_in_unit(bytes, chosen_unit, out);
}

static void style_used(int64_t bytes, struct buf *out)
{
    if (chosen_unit == UNIT_STORED || bytes == 0)
        style_decimal(bytes, out);
    else if (chosen_unit == UNIT_FITTING)
        style_in_unit(bytes / KIB * KIB, 'K', out);
    else
        style_in_unit(bytes, chosen_unit, out);
}

/* Milliseconds show until the first hour. */
static void style_cpu_time(int64_t ms, struct buf *out)
{
    int64_t seconds = ms / 1000;
    if (ms == 0 || seconds >= 3600)
        span_format(seconds, out);
    else
        buf_printf(out, "%02" PRId64 ":%02" PRId64 ".%03" PRId64, seconds / 60, seconds % 60,
                   ms % 1000);
}

static void style_minutes(int64_t seconds, struct buf *out)
{
    style_decimal((seconds + 59) / 60, out);
}

static int64_t user_ms(const struct row *row)
{
    return run_usage(row->run).user_ms;
}

static int64_t system_ms(const struct row *row)
{
    return run_usage(row->run).system_ms;
}

static int64_t total_ms(const struct row *row)
{
    return user_ms(row) + system_ms(row);
}

static int64_t mean_seconds(const struct row *row)
{
    return total_ms(row) / 1000 / MAX_OF(job_tasks(row), 1);
}

static int64_t task_ms(const struct step_part *part)
{
    return (part->usage.user_ms + part->usage.system_ms) / MAX_OF(spans_size(&part->tasks), 1);
}

static const struct step_part *idlest(const struct row *row)
{
    const struct step_part *found = row->step->parts.items;
    VEC_EACH (part, &row->step->parts)
        found = task_ms(part) < task_ms(found) ? part : found;
    return found;
}

static const struct step_part *largest(const struct row *row)
{
    const struct step_part *found = row->step->parts.items;
    VEC_EACH (part, &row->step->parts)
        found = part->usage.peak_mem > found->usage.peak_mem ? part : found;
    return found;
}

static int64_t first_task(const struct step_part *part)
{
    return part->tasks.count ? part->tasks.items[0].first : UNSET;
}

static int64_t least_seconds(const struct row *row)
{
    return task_ms(idlest(row)) / 1000;
}

static void idlest_node(const struct row *row, struct buf *out)
{
    buf_add_text(out, idlest(row)->node);
}

static int64_t idlest_task(const struct row *row)
{
    return first_task(idlest(row));
}

static int64_t peak_memory(const struct row *row)
{
    return largest(row)->usage.peak_mem ? largest(row)->usage.peak_mem : UNSET;
}

static int64_t mean_memory(const struct row *row)
{
    int64_t total = run_usage(row->run).peak_mem;
    return total ? total / MAX_OF(job_tasks(row), 1) : UNSET;
}

static void largest_node(const struct row *row, struct buf *out)
{
    buf_add_text(out, largest(row)->node);
}

static int64_t largest_task(const struct row *row)
{
    return first_task(largest(row));
}

static void add_usage(int64_t seconds, int64_t mem, struct buf *out)
{
    buf_add_text(out, "cpu=");
    span_format(seconds, out);
    buf_add_text(out, ",mem=");
    style_used(MAX_OF(mem, 0), out);
}

static void mean_usage(const struct row *row, struct buf *out)
{
    add_usage(mean_seconds(row), mean_memory(row), out);
}

static void most_usage(const struct row *row, struct buf *out)
{
    int64_t ms = 0;
    VEC_EACH (part, &row->step->parts)
        ms = MAX_OF(ms, task_ms(part));
    add_usage(ms / 1000, peak_memory(row), out);
}

static void total_usage(const struct row *row, struct buf *out)
{
    add_usage(total_ms(row) / 1000, run_usage(row->run).peak_mem, out);
}

/* The worst of the steps that the job started. */
static void derived_exit_code(const struct row *row, struct buf *out)
{
    int64_t code = 0;
    int64_t signal = 0;
    VEC_EACH (step, &row->steps) {
        if (step->id != STEP_BATCH &&
            step_exit_status(step->exit_code, step->exit_signal) > step_exit_status(code, signal)) {
            code = step->exit_code;
            signal = step->exit_signal;
        }
    }
    buf_printf(out, "%" PRId64 ":%" PRId64, code, signal);
}

static int64_t cpu_seconds_held(const struct row *row)
{
    return job_cpus(row) * job_elapsed(row);
}

/* A requeued job is submitted anew, so that its rows do not overlap. */
static int64_t time_queued(const struct row *row)
{
    int64_t when = job_submit_time(row);
    VEC_EACH (run, &row->job->earlier_runs) {
        if (run == row->run)
            break;
        when = MAX_OF(when, run->ended);
    }
    return when;
}

static int64_t allocated_nodes(const struct row *row)
{
    return row->run->parts.count ? job_nodes(row) : 0;
}

static int64_t asked_cpus(const struct row *row)
{
    return row->step ? job_cpus(row) : demand_cpus(&row->job->demand);
}

static int64_t asked_nodes(const struct row *row)
{
    return row->step ? job_nodes(row) : demand_nodes(&row->job->demand);
}

static int64_t asked_memory(const struct row *row)
{
    return row->job->demand.all_mem ? job_memory(row) : demand_mem(&row->job->demand);
}

static void asked_tres(const struct row *row, struct buf *out)
{
    buf_printf(out, "billing=%" PRId64 ",", asked_cpus(row));
    tres_format(asked_cpus(row), asked_memory(row), asked_nodes(row), out);
    job_asked_tres_tail(row, out);
}

static int64_t step_gpus(const struct step *step)
{
    int64_t total = 0;
    VEC_EACH (part, &step->parts)
        total += spans_size(&part->gpus);
    return total;
}

static void allocated_tres(const struct row *row, struct buf *out)
{
    int64_t price = row->run->billing;
    int64_t billing = price == UNSET ? job_cpus(row) : price / FLOAT_UNIT;
    if (!row->run->parts.count)
        return;
    if (!row->step)
        buf_printf(out, "billing=%" PRId64 ",", billing);
    tres_format(job_cpus(row), job_memory(row), job_nodes(row), out);
    if (!row->step || row->step->id == STEP_BATCH)
        job_tres_tail(row, out);
    else if (step_gpus(row->step))
        buf_printf(out, ",gres/gpu=%" PRId64, step_gpus(row->step));
}

static void submit_line(const struct row *row, struct buf *out)
{
    const struct job *job = row->job;
    if (job->submit_line)
        buf_printf(out, "%s %s", job->dialect == DIALECT_SLURM ? "sbatch" : "qsub",
                   job->submit_line);
}

#define OF_JOB .flags = FIELD_JOB_ONLY
#define OF_STEP .flags = FIELD_STEP_ONLY
#define DATE(function) 19, .number = (function), .style = date_format, .absent = "Unknown"
#define SPAN(function) 10, .number = (function), .style = span_format
#define CPU(function) 10, .number = (function), .style = style_cpu_time
#define MEMORY(function) 10, .number = (function), .style = style_used, OF_STEP

/* In the order of --helpformat. Those with no value are things that Berth does not measure. */
static const struct field fields[] = {
    {0, "Account", NULL, 10, JOB_TEXT(account)},
    {0, "AdminComment", NULL, 15},
    {0, "AllocCPUS", NULL, 10, .number = job_cpus},
    {0, "AllocNodes", NULL, 10, .number = allocated_nodes},
    {0, "AllocTRES", NULL, 10, .text = allocated_tres},
    {0, "AveCPU", NULL, SPAN(mean_seconds), OF_STEP},
    {0, "AveCPUFreq", NULL, 10},
    {0, "AveDiskRead", NULL, 14},
    {0, "AveDiskWrite", NULL, 14},
    {0, "AvePages", NULL, 10},
    {0, "AveRSS", NULL, MEMORY(mean_memory)},
    {0, "AveVMSize", NULL, 10},
    {0, "Cluster", NULL, 10, .absent = CLUSTER_NAME},
    {0, "Comment", NULL, 14, JOB_TEXT(comment), OF_JOB},
    {0, "Constraints", NULL, 19, JOB_TEXT(demand.constraint), OF_JOB},
    {0, "ConsumedEnergy", NULL, 14},
    {0, "ConsumedEnergyRaw", NULL, 17},
    {0, "CPUTime", NULL, SPAN(cpu_seconds_held)},
    {0, "CPUTimeRAW", NULL, 10, .number = cpu_seconds_held},
    {0, "DerivedExitCode", NULL, 15, .text = derived_exit_code, OF_JOB},
    {0, "Elapsed", NULL, SPAN(job_elapsed)},
    {0, "ElapsedRaw", NULL, 10, .number = job_elapsed},
    {0, "Eligible", NULL, DATE(job_eligible_time)},
    {0, "End", NULL, DATE(job_end_time)},
    {0, "ExitCode", NULL, 8, .text = job_exit_code},
    {0, "Flags", NULL, 19},
    {0, "GID", NULL, 6, .number = job_gid, OF_JOB},
    {0, "Group", NULL, 9, JOB_TEXT(owner.group), OF_JOB},
    {0, "JobID", NULL, -12, .text = job_id},
    {0, "JobIDRaw", NULL, -12, .text = job_raw_id},
    {0, "JobName", NULL, 10, .text = job_title},
    {0, "MaxDiskRead", NULL, 12},
    {0, "MaxDiskWrite", NULL, 12},
    {0, "MaxPages", NULL, 8},
    {0, "MaxRSS", NULL, MEMORY(peak_memory)},
    {0, "MaxRSSNode", NULL, 10, .text = largest_node, OF_STEP},
    {0, "MaxRSSTask", NULL, 10, .number = largest_task, OF_STEP},
    {0, "MaxVMSize", NULL, 10},
    {0, "MaxVMSizeNode", NULL, 14},
    {0, "MinCPU", NULL, SPAN(least_seconds), OF_STEP},
    {0, "MinCPUNode", NULL, 10, .text = idlest_node, OF_STEP},
    {0, "MinCPUTask", NULL, 10, .number = idlest_task, OF_STEP},
    {0, "NCPUS", NULL, 10, .number = job_cpus},
    {0, "NNodes", NULL, 8, .number = job_nodes},
    {0, "NodeList", NULL, 15, .text = job_node_list, .absent = "None assigned"},
    {0, "NTasks", NULL, 8, .number = job_tasks, OF_STEP},
    {0, "Partition", NULL, 10, .text = job_partition, OF_JOB},
    {0, "Priority", NULL, 10, .number = job_priority, OF_JOB},
    {0, "QOS", NULL, 10, JOB_TEXT(qos), OF_JOB},
    {0, "Reason", NULL, 22, .text = job_reason, OF_JOB},
    {0, "ReqCPUS", NULL, 8, .number = asked_cpus},
    {0, "ReqMem", NULL, 10, .number = asked_memory, .style = style_asked, OF_JOB},
    {0, "ReqNodes", NULL, 8, .number = asked_nodes},
    {0, "ReqTRES", NULL, 10, .text = asked_tres, OF_JOB},
    {0, "Reservation", NULL, 20, JOB_TEXT(reservation), OF_JOB},
    {0, "Reserved", NULL, SPAN(job_time_queued), OF_JOB},
    {0, "Start", NULL, DATE(job_start_time)},
    {0, "State", NULL, 10, .text = job_state_in_full},
    {0, "Submit", NULL, DATE(time_queued)},
    {0, "SubmitLine", NULL, 20, .text = submit_line, OF_JOB},
    {0, "Suspended", NULL, SPAN(job_time_suspended)},
    {0, "SystemComment", NULL, 15, .text = job_explanation, OF_JOB},
    {0, "SystemCPU", NULL, CPU(system_ms)},
    {0, "Timelimit", NULL, SPAN(job_time_limit), .absent = "UNLIMITED", OF_JOB},
    {0, "TimelimitRaw", NULL, 12, .number = job_time_limit, .style = style_minutes,
     .absent = "UNLIMITED", OF_JOB},
    {0, "TotalCPU", NULL, CPU(total_ms)},
    {0, "TRESUsageInAve", NULL, 14, .text = mean_usage, OF_STEP},
    {0, "TRESUsageInMax", NULL, 14, .text = most_usage, OF_STEP},
    {0, "TRESUsageInTot", NULL, 14, .text = total_usage, OF_STEP},
    {0, "TRESUsageOutTot", NULL, 15},
    {0, "UID", NULL, 6, .number = job_uid, OF_JOB},
    {0, "User", NULL, 9, JOB_TEXT(owner.user), OF_JOB},
    {0, "UserCPU", NULL, CPU(user_ms)},
    {0, "WCKey", NULL, 10, JOB_TEXT(wckey), OF_JOB},
    {0, "WorkDir", NULL, 20, JOB_TEXT(workdir), OF_JOB},
};

const struct field_table sacct_fields = {fields, COUNT_OF(fields)};
