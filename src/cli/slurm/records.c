/* The records of `scontrol show`: jobs, nodes, partitions and the configuration. */

#include <ctype.h>
#include <inttypes.h>

#include "base/version.h"
#include "cli/slurm/billing.h"
#include "cli/slurm/depend.h"
#include "cli/slurm/gres.h"
#include "cli/slurm/job_status.h"
#include "cli/slurm/job_values.h"
#include "cli/slurm/node_values.h"
#include "cli/slurm/preempt_mode.h"
#include "cli/slurm/program.h"
#include "cli/slurm/selection.h"
#include "cli/slurm/tables.h"
#include "cli/slurm/times.h"

#define LINE .flags = FIELD_NEW_LINE
#define LINE_IF_SET .flags = (FIELD_NEW_LINE | FIELD_OPTIONAL)
#define SPACED_LINE_IF_SET .flags = (FIELD_NEW_LINE | FIELD_OPTIONAL | FIELD_SPACED)
#define IF_SET .flags = FIELD_OPTIONAL
#define NONE .absent = "(null)"
#define DATE(function) .number = (function), .style = date_format, .absent = "Unknown"
#define SPAN(function) .number = (function), .style = span_format
#define MEMORY(function) .number = (function), .style = style_memory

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

static void preempt_time_if_displaced(const struct row *row, struct buf *out)
{
    if (job_preempt_time(row) != UNSET)
        date_format(job_preempt_time(row), out);
    else if (row->run->yielding.job)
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
    {0, "BatchFlag", .absent = "1"},
    {0, "Reboot", .absent = "0"},
    {0, "ExitCode", .text = job_exit_code},
    {0, "DerivedExitCode", .absent = "0:0", .flags = FIELD_NEW_LINE | FIELD_DETAIL},
    {0, "RunTime", SPAN(job_elapsed), LINE},
    {0, "TimeLimit", SPAN(job_time_limit), .absent = "UNLIMITED"},
    {0, "TimeMin", SPAN(job_time_min), .absent = "N/A"},
    {0, "SubmitTime", DATE(job_submit_time), LINE},
    {0, "EligibleTime", DATE(job_eligible_time)},
    {0, "AccrueTime", DATE(job_eligible_time), LINE},
    {0, "StartTime", DATE(job_planned_start), LINE},
    {0, "EndTime", DATE(job_planned_end)},
    {0, "Deadline", .absent = "N/A"},
    {0, "PreemptTime", .text = preempt_time_if_displaced, LINE_IF_SET},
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
    {0, "SystemComment", .text = job_explanation, SPACED_LINE_IF_SET},
    {0, "Comment", JOB_TEXT(comment), SPACED_LINE_IF_SET},
    {0, "StdErr", .text = job_stderr, LINE},
    {0, "StdIn", .text = job_stdin, LINE},
    {0, "StdOut", .text = job_stdout, LINE},
    {0, "Power", LINE},
    {0, "TresPerNode", .text = job_gres_per_node, LINE_IF_SET},
    {0, "TresPerTask", .text = job_gres_per_task, LINE_IF_SET},
    {0, "MailUser", .text = job_mail_user, LINE_IF_SET},
    {0, "MailType", .text = job_mail_types, IF_SET},
    {0, "NoEffect", .text = job_no_effect, LINE_IF_SET},
};
const struct field_table job_record = {job_fields, COUNT_OF(job_fields)};

static void add_in_capitals(row_text *value, const struct row *row, struct buf *out)
{
    size_t start = out->size;
    value(row, out);
    for (size_t i = start; i < out->size; i++)
        out->data[i] = (char)toupper((unsigned char)out->data[i]);
}

static void node_state(const struct row *row, struct buf *out)
{
    add_in_capitals(node_state_flags, row, out);
}

static void node_arch(const struct row *row, struct buf *out)
{
    buf_add_text(out, row->node->facts.arch);
}

static void node_os(const struct row *row, struct buf *out)
{
    buf_add_text(out, row->node->facts.os);
}

static int64_t node_used_cpus(const struct row *row)
{
    return row->node->used_cpus;
}

static int64_t node_usable_cpus(const struct row *row)
{
    return node_cpus(row->node);
}

static int64_t node_kept_memory(const struct row *row)
{
    return row->node->reserved_mem ? row->node->reserved_mem : UNSET;
}

static int64_t node_boot_time(const struct row *row)
{
    return row->node->facts.booted ? row->node->facts.booted : UNSET;
}

static int64_t node_agent_start(const struct row *row)
{
    return row->node->facts.agent_started ? row->node->facts.agent_started : UNSET;
}

static void node_partitions(const struct row *row, struct buf *out)
{
    size_t start = out->size;
    VEC_EACH (queue, &row->reply->queues)
        if (!queue->reservation && queue_uses_node(queue, row->node))
            buf_printf(out, "%s%s", out->size > start ? "," : "", queue->name);
}

static void node_offered_tres(const struct row *row, struct buf *out)
{
    tres_format(node_cpus(row->node), node_total_mem(row->node), 0, out);
    buf_printf(out, ",billing=%" PRId64, node_cpus(row->node));
    nodes_tres_tail(&row->nodes, false, out);
}

static void node_used_tres(const struct row *row, struct buf *out)
{
    if (row->node->used_cpus)
        tres_format(row->node->used_cpus, row->node->used_mem, 0, out);
    nodes_tres_tail(&row->nodes, true, out);
}

static void node_signed_reason(const struct row *row, struct buf *out)
{
    node_reason(row, out);
    if (node_reason_time(row) == UNSET)
        return;
    buf_add_text(out, " [");
    node_reason_user(row, out);
    buf_add_char(out, '@');
    date_format(node_reason_time(row), out);
    buf_add_char(out, ']');
}

/* On a node that was taken out of use, the comment is its reason. */
static void node_comment(const struct row *row, struct buf *out)
{
    buf_add_text(out, row->node->offline || row->node->halted ? NULL : row->node->comment);
}

static const struct field node_fields[] = {
    {0, "NodeName", .text = node_name},
    {0, "Arch", .text = node_arch, IF_SET},
    {0, "CoresPerSocket", .text = nodes_cores, .flags = FIELD_SPACED},
    {0, "CPUAlloc", .number = node_used_cpus, LINE},
    {0, "CPUEfctv", .number = node_usable_cpus},
    {0, "CPUTot", .text = nodes_cpus},
    {0, "CPULoad", .text = nodes_load, .absent = "N/A"},
    {0, "AvailableFeatures", .text = node_features, NONE, LINE},
    {0, "ActiveFeatures", .text = node_features, NONE, LINE},
    {0, "Gres", .text = node_gres, NONE, LINE},
    {0, "GresUsed", .text = node_gres_used,
     .flags = FIELD_NEW_LINE | FIELD_OPTIONAL | FIELD_DETAIL},
    {0, "NodeAddr", .text = node_name, LINE},
    {0, "NodeHostName", .text = node_name},
    {0, "Version", .text = node_version, IF_SET},
    {0, "OS", .text = node_os, SPACED_LINE_IF_SET},
    {0, "RealMemory", .text = nodes_memory, LINE},
    {0, "AllocMem", .number = node_used_memory, .style = style_megabytes},
    {0, "FreeMem", .text = nodes_free_memory, .absent = "N/A"},
    {0, "Sockets", .text = nodes_sockets},
    {0, "Boards", .absent = "1"},
    {0, "MemSpecLimit", .number = node_kept_memory, .style = style_megabytes, LINE_IF_SET},
    {0, "State", .text = node_state, LINE},
    {0, "ThreadsPerCore", .text = nodes_threads},
    {0, "TmpDisk", .absent = "0"},
    {0, "Weight", .text = node_weight},
    {0, "Owner", .absent = "N/A"},
    {0, "MCS_label", .absent = "N/A"},
    {0, "Partitions", .text = node_partitions, SPACED_LINE_IF_SET},
    {0, "BootTime", DATE(node_boot_time), LINE},
    {0, "SlurmdStartTime", DATE(node_agent_start)},
    {0, "CfgTRES", .text = node_offered_tres, LINE},
    {0, "AllocTRES", .text = node_used_tres, LINE},
    {0, "Reason", .text = node_signed_reason, LINE_IF_SET},
    {0, "Comment", .text = node_comment, LINE_IF_SET},
};
const struct field_table node_record = {node_fields, COUNT_OF(node_fields)};

static void partition_default(const struct row *row, struct buf *out)
{
    buf_add_text(out, partition_is_default(row) ? "YES" : "NO");
}

static void partition_state_in_full(const struct row *row, struct buf *out)
{
    add_in_capitals(partition_state, row, out);
    buf_add_text(out, row->queue->enabled || row->queue->started ? NULL : "IVE");
}

static int64_t partition_cpus(const struct row *row)
{
    int64_t total = 0;
    VEC_EACH (node, &row->nodes)
        total += node_total_cpus(*node);
    return total;
}

static void partition_tres(const struct row *row, struct buf *out)
{
    int64_t mem = 0;
    VEC_EACH (node, &row->nodes)
        mem += node_total_mem(*node);
    tres_format(partition_cpus(row), mem, nodes_count(row), out);
    buf_printf(out, ",billing=%" PRId64, partition_cpus(row));
    nodes_tres_tail(&row->nodes, false, out);
}

static int64_t partition_mem_per_cpu(const struct row *row)
{
    int64_t mem = row->queue->rules.default_mem_per_cpu;
    return mem ? mem : UNSET;
}

static void partition_mem_per_node(const struct row *row, struct buf *out)
{
    buf_add_text(out, partition_mem_per_cpu(row) == UNSET ? "UNLIMITED" : NULL);
}

static void partition_qos(const struct row *row, struct buf *out)
{
    buf_add_text(out, row->queue->qos);
}

static void partition_billing(const struct row *row, struct buf *out)
{
    billing_weights_format(text_or(row->queue->billing_weights, ""), &row->reply->resources, out);
}

static const struct field partition_fields[] = {
    {0, "PartitionName", .text = partition_name},
    {0, "AllowGroups", .absent = "ALL", LINE},
    {0, "AllowAccounts", .absent = "ALL"},
    {0, "AllowQos", .absent = "ALL"},
    {0, "AllocNodes", .absent = "ALL", LINE},
    {0, "Default", .text = partition_default},
    {0, "QoS", .text = partition_qos, .absent = "N/A"},
    {0, "DefaultTime", SPAN(partition_default_time), .absent = "NONE", LINE},
    {0, "DisableRootJobs", .absent = "NO"},
    {0, "ExclusiveUser", .absent = "NO"},
    {0, "GraceTime", .number = preempt_grace_time},
    {0, "Hidden", .absent = "NO"},
    {0, "MaxNodes", .number = partition_max_nodes, .absent = "UNLIMITED", LINE},
    {0, "MaxTime", SPAN(partition_max_time), .absent = "UNLIMITED"},
    {0, "MinNodes", .number = partition_min_nodes, .absent = "0"},
    {0, "LLN", .absent = "NO"},
    {0, "MaxCPUsPerNode", .absent = "UNLIMITED"},
    {0, "Nodes", .text = nodes_list, NONE, LINE},
    {0, "PriorityJobFactor", .absent = "1", LINE},
    {0, "PriorityTier", .text = partition_priority},
    {0, "RootOnly", .absent = "NO"},
    {0, "ReqResv", .absent = "NO"},
    {0, "OverSubscribe", .absent = "NO"},
    {0, "OverTimeLimit", .absent = "NONE", LINE},
    {0, "PreemptMode", .text = preempt_mode},
    {0, "PreemptExemptTime", SPAN(preempt_exempt_time), IF_SET},
    {0, "State", .text = partition_state_in_full, LINE},
    {0, "TotalCPUs", .number = partition_cpus},
    {0, "TotalNodes", .number = nodes_count},
    {0, "SelectTypeParameters", .absent = "NONE"},
    {0, "JobDefaults", NONE, LINE},
    {0, "DefMemPerCPU", .number = partition_mem_per_cpu, .style = style_megabytes, LINE_IF_SET},
    {0, "DefMemPerNode", .text = partition_mem_per_node, LINE_IF_SET},
    {0, "MaxMemPerNode", .absent = "UNLIMITED"},
    {0, "TRES", .text = partition_tres, LINE},
    {0, "TRESBillingWeights", .text = partition_billing, LINE_IF_SET},
};
const struct field_table partition_record = {partition_fields, COUNT_OF(partition_fields)};

static void style_seconds(int64_t seconds, struct buf *out)
{
    buf_printf(out, "%" PRId64 " sec", seconds);
}

static int64_t server_start(const struct row *row)
{
    return row->reply->settings.started;
}

static void server_host(const struct row *row, struct buf *out)
{
    buf_add_text(out, row->reply->server);
}

static int64_t server_mem_per_cpu(const struct row *row)
{
    return row->reply->settings.rules.default_mem_per_cpu;
}

static int64_t server_array_size(const struct row *row)
{
    return row->reply->settings.rules.max_array_size;
}

/* Each queue has its own, so this is the default queue's. */
static int64_t server_kill_delay(const struct row *row)
{
    VEC_EACH (queue, &row->reply->queues)
        if (text_equal(queue->name, row->reply->settings.default_queue))
            return queue->kill_delay;
    return schema_find(&queue_schema, "kill_delay")->initial;
}

static void server_enforcement(const struct row *row, struct buf *out)
{
    buf_add_text(out, row->reply->settings.require_association ? "associations,limits,qos"
                                                               : "limits,qos");
}

static void server_private_data(const struct row *row, struct buf *out)
{
    buf_add_text(out, row->reply->settings.query_other_jobs ? "none" : "jobs,usage");
}

static int64_t listed_age(const struct row *row)
{
    return MIN_JOB_AGE;
}

/* Toil polls at 1.2 times the larger of AcctGatherNodeFreq and SchedulerTimeSlice, and fails
 * without them. Berth has no time slice, and can answer every second. */
static void health_program(const struct row *row, struct buf *out)
{
    buf_add_text(out, row->reply->settings.nodes.health_check_program);
}

static int64_t health_interval(const struct row *row)
{
    const struct node_policy *policy = &row->reply->settings.nodes;
    return policy->health_check_program ? policy->health_check_interval : 0;
}

static int64_t silence_limit(const struct row *row)
{
    return node_policy_timeout(&row->reply->settings.nodes);
}

static const struct field config_fields[] = {
    {0, "AccountingStorageEnforce", .text = server_enforcement},
    {0, "AcctGatherNodeFreq", .absent = "0 sec"},
    {0, "BERTH_VERSION", .absent = BERTH_VERSION},
    {0, "BOOT_TIME", DATE(server_start)},
    {0, "ClusterName", .absent = CLUSTER_NAME},
    {0, "DefMemPerCPU", .number = server_mem_per_cpu, .style = style_megabytes},
    {0, "EnforcePartLimits", .absent = "NO"},
    {0, "HealthCheckInterval", .number = health_interval, .style = style_seconds},
    {0, "HealthCheckNodeState", .absent = "ANY"},
    {0, "HealthCheckProgram", .text = health_program, .absent = "(null)"},
    {0, "JobRequeue", .absent = "1"},
    {0, "KillWait", .number = server_kill_delay, .style = style_seconds},
    {0, "MaxArraySize", .number = server_array_size},
    {0, "MinJobAge", .number = listed_age, .style = style_seconds},
    {0, "PreemptMode", .text = preempt_mode},
    {0, "PreemptType", .absent = "preempt/partition_prio,preempt/qos"},
    {0, "PreemptExemptTime", SPAN(preempt_exempt_time)},
    {0, "PrivateData", .text = server_private_data},
    {0, "SchedulerTimeSlice", .absent = "1 sec"},
    {0, "SelectType", .absent = "select/cons_tres"},
    {0, "SelectTypeParameters", .absent = "CR_CORE_MEMORY"},
    {0, "SLURM_VERSION", .absent = SLURM_RELEASE},
    {0, "SlurmctldHost[0]", .text = server_host},
    {0, "SlurmdTimeout", .number = silence_limit, .style = style_seconds},
};
const struct field_table config_record = {config_fields, COUNT_OF(config_fields)};
