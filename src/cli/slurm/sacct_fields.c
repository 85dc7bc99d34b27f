/* The fields of sacct. A job's row has totals, and its .batch row has what its script used. */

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

static struct usage usage_of(const struct row *row)
{
    return row->batch ? row->run->parts.items[0].usage : run_usage(row->run);
}

static int64_t user_ms(const struct row *row)
{
    return usage_of(row).user_ms;
}

static int64_t system_ms(const struct row *row)
{
    return usage_of(row).system_ms;
}

static int64_t total_ms(const struct row *row)
{
    return user_ms(row) + system_ms(row);
}

static int64_t total_seconds(const struct row *row)
{
    return total_ms(row) / 1000;
}

static int64_t peak_memory(const struct row *row)
{
    return usage_of(row).peak_mem ? usage_of(row).peak_mem : UNSET;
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
    return row->batch ? job_cpus(row) : demand_cpus(&row->job->demand);
}

static int64_t asked_nodes(const struct row *row)
{
    return row->batch ? 1 : demand_nodes(&row->job->demand);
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

static void allocated_tres(const struct row *row, struct buf *out)
{
    int64_t price = row->run->billing;
    int64_t billing = price == UNSET ? job_cpus(row) : price / FLOAT_UNIT;
    if (!row->run->parts.count)
        return;
    if (!row->batch)
        buf_printf(out, "billing=%" PRId64 ",", billing);
    tres_format(job_cpus(row), job_memory(row), job_nodes(row), out);
    job_tres_tail(row, out);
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
#define PEAK 10, .number = peak_memory, .style = style_used, OF_STEP

/* In the order of --helpformat. Those with no value are things that Berth does not measure. */
static const struct field fields[] = {
    {0, "Account", NULL, 10, JOB_TEXT(account)},
    {0, "AdminComment", NULL, 15},
    {0, "AllocCPUS", NULL, 10, .number = job_cpus},
    {0, "AllocNodes", NULL, 10, .number = allocated_nodes},
    {0, "AllocTRES", NULL, 10, .text = allocated_tres},
    {0, "AveCPU", NULL, SPAN(total_seconds), OF_STEP},
    {0, "AveCPUFreq", NULL, 10},
    {0, "AveDiskRead", NULL, 14},
    {0, "AveDiskWrite", NULL, 14},
    {0, "AvePages", NULL, 10},
    {0, "AveRSS", NULL, PEAK},
    {0, "AveVMSize", NULL, 10},
    {0, "Cluster", NULL, 10, .absent = CLUSTER_NAME},
    {0, "Comment", NULL, 14, JOB_TEXT(comment), OF_JOB},
    {0, "Constraints", NULL, 19, JOB_TEXT(demand.constraint), OF_JOB},
    {0, "ConsumedEnergy", NULL, 14},
    {0, "ConsumedEnergyRaw", NULL, 17},
    {0, "CPUTime", NULL, SPAN(cpu_seconds_held)},
    {0, "CPUTimeRAW", NULL, 10, .number = cpu_seconds_held},
    {0, "DerivedExitCode", NULL, 15, .absent = "0:0", OF_JOB},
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
    {0, "MaxRSS", NULL, PEAK},
    {0, "MaxRSSNode", NULL, 10, .text = job_batch_host, OF_STEP},
    {0, "MaxRSSTask", NULL, 10, .absent = "0", OF_STEP},
    {0, "MaxVMSize", NULL, 10},
    {0, "MaxVMSizeNode", NULL, 14},
    {0, "MinCPU", NULL, SPAN(total_seconds), OF_STEP},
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
    {0, "TRESUsageInAve", NULL, 14},
    {0, "TRESUsageInMax", NULL, 14},
    {0, "TRESUsageInTot", NULL, 14},
    {0, "TRESUsageOutTot", NULL, 15},
    {0, "UID", NULL, 6, .number = job_uid, OF_JOB},
    {0, "User", NULL, 9, JOB_TEXT(owner.user), OF_JOB},
    {0, "UserCPU", NULL, CPU(user_ms)},
    {0, "WCKey", NULL, 10, JOB_TEXT(wckey), OF_JOB},
    {0, "WorkDir", NULL, 20, JOB_TEXT(workdir), OF_JOB},
};

const struct field_table sacct_fields = {fields, COUNT_OF(fields)};
