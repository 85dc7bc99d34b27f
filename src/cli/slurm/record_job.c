/* A job in `scontrol show`. */

#include <inttypes.h>

#include "cli/slurm/depend.h"
#include "cli/slurm/gres.h"
#include "cli/slurm/job_status.h"
#include "cli/slurm/job_values.h"
#include "cli/slurm/record_rows.h"

static void node_count_or_range(const struct row *row, struct buf *out)
{
    style_decimal(job_nodes(row), out);
    if (!row->run->parts.count && job_max_nodes(row))
        buf_printf(out, "-%" PRId64, job_max_nodes(row));
}

static void task_geometry(const struct row *row, struct buf *out)
{
    buf_printf(out, "%" PRId64 ":0:*:*", job_tasks_per_node(row));
}

static void submit_host(const struct row *row, struct buf *out)
{
    buf_printf(out, "%s:0", text_or(row->job->owner.host, ""));
}

/* The row's queue has the exempt time that holds for this job. */
static int64_t preemptible_from(const struct row *row)
{
    int64_t exempt = row->queue ? row->queue->preempt_exempt_time : 0;
    bool matters = exempt > 0 || row->run->yielding.job || job_preempt_time(row) != UNSET;
    return row->run->started && matters ? row->run->started + exempt : UNSET;
}

static void preempt_time(const struct row *row, struct buf *out)
{
    if (job_preempt_time(row) != UNSET)
        date_format(job_preempt_time(row), out);
    else if (preemptible_from(row) != UNSET)
        buf_add_text(out, "None");
}

static const struct field job_fields[] = {
    {0, "JobId", .number = job_number},
    {0, "ArrayJobId", .number = job_array_number, IF_SET},
    {0, "ArrayTaskId", .text = job_array_tasks, IF_SET},
    {0, "ArrayTaskThrottle", .number = job_array_limit, IF_SET},
    {0, "JobName", .text = job_title},
    {0, "UserId", .text = job_user_and_uid, LINE},
    {0, "GroupId", .text = job_group_and_gid},
    {0, "MCS_label", .absent = "N/A"},
    {0, "Priority", .number = job_priority, LINE},
    {0, "Nice", .text = job_nice},
    {0, "Account", JOB_TEXT(account), NONE},
    {0, "QOS", JOB_TEXT(qos), NONE},
    {0, "WCKey", JOB_TEXT(wckey), IF_SET},
    {0, "JobState", .text = job_state, LINE},
    {0, "Reason", .text = job_reason_in_full},
    {0, "Dependency", .text = job_dependency, NONE},
    {0, "Requeue", .number = job_rerunnable, LINE},
    {0, "Restarts", .number = job_restarts},
    {0, "BatchFlag", .number = job_has_script},
    {0, "Reboot", .absent = "0"},
    {0, "ExitCode", .text = job_exit_code},
    {0, "DerivedExitCode", .text = job_derived_exit_code, .flags = FIELD_NEW_LINE | FIELD_DETAIL},
    {0, "RunTime", SPAN(job_elapsed), LINE},
    {0, "TimeLimit", SPAN(job_time_limit), .absent = "UNLIMITED"},
    {0, "TimeMin", SPAN(job_time_min), .absent = "N/A"},
    {0, "SubmitTime", DATE(job_submit_time), LINE},
    {0, "EligibleTime", DATE(job_eligible_time)},
    {0, "AccrueTime", DATE(job_eligible_time), LINE},
    {0, "StartTime", DATE(job_planned_start), LINE},
    {0, "EndTime", DATE(job_planned_end)},
    {0, "Deadline", .number = job_deadline, .style = date_format, .absent = "N/A"},
    {0, "PreemptEligibleTime", .number = preemptible_from, .style = date_format, LINE_IF_SET},
    {0, "PreemptTime", .text = preempt_time, IF_SET},
    {0, "SuspendTime", .number = job_suspend_time, .style = date_format, .absent = "None", LINE},
    {0, "SecsPreSuspend", .number = job_time_before_suspend},
    {0, "Reservation", JOB_TEXT(reservation), .flags = FIELD_NEW_LINE | FIELD_OPTIONAL},
    {0, "Partition", .text = job_partition, LINE},
    {0, "AllocNode:Sid", .text = submit_host},
    {0, "ReqNodeList", .text = job_required_nodes, NONE, LINE},
    {0, "ExcNodeList", .text = job_excluded_nodes, NONE},
    {0, "NodeList", .text = job_node_list, LINE},
    {0, "SchedNodeList", .text = job_planned_nodes, IF_SET},
    {0, "BatchHost", .text = job_batch_host, LINE_IF_SET},
    {0, "NumNodes", .text = node_count_or_range, LINE},
    {0, "NumCPUs", .number = job_cpus},
    {0, "NumTasks", .number = job_tasks},
    {0, "CPUs/Task", .number = job_cpus_per_task},
    {0, "ReqB:S:C:T", .absent = "0:0:*:*"},
    {0, "TRES", .text = job_tres, LINE},
    {0, "Socks/Node", .absent = "*", LINE},
    {0, "NtasksPerN:B:S:C", .text = task_geometry},
    {0, "CoreSpec", .absent = "*"},
    {0, "MinCPUsNode", .number = job_min_cpus, LINE},
    {0, "MinMemoryNode", MEMORY(job_mem_per_node), IF_SET},
    {0, "MinMemoryCPU", MEMORY(job_mem_per_cpu), IF_SET},
    {0, "MinTmpDiskNode", .absent = "0"},
    {0, "Features", JOB_TEXT(demand.constraint), NONE, LINE},
    {0, "DelayBoot", .absent = "00:00:00"},
    {0, "OverSubscribe", .text = job_sharing, LINE},
    {0, "Contiguous", .absent = "0"},
    {0, "Licenses", .text = job_licenses, NONE},
    {0, "Network", NONE},
    {0, "Command", JOB_TEXT(command), NONE, LINE},
    {0, "WorkDir", JOB_TEXT(workdir), NONE, LINE},
    {0, "AdminComment", JOB_TEXT(admin_comment), SPACED_LINE_IF_SET},
    {0, "SystemComment", .text = job_explanation, SPACED_LINE_IF_SET},
    {0, "Comment", JOB_TEXT(comment), SPACED_LINE_IF_SET},
    {0, "StdErr", .text = job_stderr, LINE},
    {0, "StdIn", .text = job_stdin, LINE},
    {0, "StdOut", .text = job_stdout, LINE},
    {0, "Power", LINE},
    {0, "CpusPerTres", .text = job_cpus_per_gpu, LINE_IF_SET},
    {0, "MemPerTres", .text = job_mem_per_gpu, LINE_IF_SET},
    {0, "TresPerNode", .text = job_gres_per_node, LINE_IF_SET},
    {0, "TresPerTask", .text = job_gres_per_task, LINE_IF_SET},
    {0, "MailUser", .text = job_mail_user, LINE_IF_SET},
    {0, "MailType", .text = job_mail_types, IF_SET},
    {0, "NoEffect", .text = job_no_effect, LINE_IF_SET},
};
const struct field_table scontrol_job_record = {job_fields, COUNT_OF(job_fields)};
