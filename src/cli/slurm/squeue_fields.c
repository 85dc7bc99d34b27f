/* The fields of squeue: letters for -o and names for -O. */

#include "cli/slurm/depend.h"
#include "cli/slurm/gres.h"
#include "cli/slurm/job_status.h"
#include "cli/slurm/job_values.h"
#include "cli/slurm/program.h"
#include "cli/slurm/tables.h"
#include "cli/slurm/times.h"

#define NONE .absent = "(null)"
#define DATE(function) .number = (function), .style = date_format, .absent = "N/A"
#define SPAN(function) .number = (function), .style = span_format_short, .absent = "UNLIMITED"

static const struct field fields[] = {
    {'a', "account", "ACCOUNT", JOB_TEXT(account), NONE},
    {0, "accruetime", "ACCRUE_TIME", DATE(job_eligible_time)},
    {0, "allocnodes", "ALLOC_NODES", JOB_TEXT(owner.host)},
    {'F', "arrayjobid", "ARRAY_JOB_ID", .number = job_family_number},
    {'K', "arraytaskid", "ARRAY_TASK_ID", .text = job_array_tasks, .absent = "N/A"},
    {'B', "batchhost", "EXEC_HOST", .text = job_batch_host, .absent = "n/a"},
    {'o', "command", "COMMAND", JOB_TEXT(command), NONE},
    {'k', "comment", "COMMENT", JOB_TEXT(comment), NONE},
    {0, "cpus-per-task", "CPUS_PER_TASK", .number = job_cpus_per_task},
    {'E', "dependency", "DEPENDENCY", .text = job_dependency, NONE},
    {0, "eligibletime", "ELIGIBLE_TIME", DATE(job_eligible_time)},
    {'e', "endtime", "END_TIME", DATE(job_planned_end)},
    {'x', "excnodes", "EXC_NODES", .text = job_excluded_nodes},
    {0, "exit_code", "EXIT_CODE", .number = job_wait_status},
    {'f', "feature", "FEATURES", JOB_TEXT(demand.constraint), NONE},
    {0, "gres", "TRES_PER_NODE", .text = job_gres_per_node, .absent = "N/A"},
    {'G', "groupid", "GROUP", .number = job_gid},
    {'g', "groupname", "GROUP", JOB_TEXT(owner.group)},
    {'A', "jobid", "JOBID", .number = job_number},
    {'i', "jobarrayid", "JOBID", .text = job_id, .number = job_family_number},
    {'W', "licenses", "LICENSES", .text = job_licenses, NONE},
    {0, "maxnodes", "MAX_NODES", .number = job_max_nodes},
    {'c', "mincpus", "MIN_CPUS", .number = job_min_cpus},
    {'m', "minmemory", "MIN_MEMORY", .number = job_min_memory, .style = style_memory},
    {'j', "name", "NAME", .text = job_title},
    {'y', "nice", "NICE", .text = job_nice},
    {'N', "nodelist", "NODELIST", .text = job_node_list},
    {0, "ntpernode", "NTASKS_PER_NODE", .number = job_tasks_per_node},
    {'C', "numcpus", "CPUS", .number = job_cpus},
    {'D', "numnodes", "NODES", .number = job_planned_node_count},
    {0, "numtasks", "TASKS", .number = job_tasks},
    {'h', "oversubscribe", "OVER_SUBSCRIBE", .text = job_sharing},
    {'P', "partition", "PARTITION", .text = job_partition},
    {0, "pendingtime", "PENDING_TIME", .number = job_time_queued},
    {'p', "priority", "PRIORITY", .text = job_priority_fraction, .number = job_priority},
    {'Q', "prioritylong", "PRIORITY", .number = job_priority},
    {'q', "qos", "QOS", JOB_TEXT(qos), NONE},
    {'r', "reason", "REASON", .text = job_reason},
    {'R', "reasonlist", "NODELIST(REASON)", .text = job_nodes_or_reason},
    {'n', "reqnodes", "REQ_NODES", .text = job_required_nodes},
    {0, "requeue", "REQUEUE", .number = job_rerunnable},
    {0, "restartcnt", "RESTART_COUNT", .number = job_restarts},
    {'Y', "schednodes", "SCHEDNODES", .text = job_planned_nodes, NONE},
    {'S', "starttime", "START_TIME", DATE(job_planned_start)},
    {'T', "state", "STATE", .text = job_state},
    {'t', "statecompact", "ST", .text = job_state_short},
    {0, "stderr", "STDERR", .text = job_stderr},
    {0, "stdin", "STDIN", .text = job_stdin},
    {0, "stdout", "STDOUT", .text = job_stdout},
    {'V', "submittime", "SUBMIT_TIME", DATE(job_submit_time)},
    {0, "system_comment", "SYSTEM_COMMENT", .text = job_explanation, NONE},
    {'L', "timeleft", "TIME_LEFT", SPAN(job_time_left)},
    {'l', "timelimit", "TIME_LIMIT", SPAN(job_time_limit)},
    {'M', "timeused", "TIME", SPAN(job_elapsed)},
    {0, "tres-alloc", "TRES_ALLOC", .text = job_tres},
    {'b', "tres-per-node", "TRES_PER_NODE", .text = job_gres_per_node, .absent = "N/A"},
    {0, "tres-per-task", "TRES_PER_TASK", .text = job_gres_per_task, .absent = "N/A"},
    {'u', "username", "USER", JOB_TEXT(owner.user)},
    {'U', "userid", "UID", .number = job_uid},
    {'w', "wckey", "WCKEY", JOB_TEXT(wckey), NONE},
    {'Z', "workdir", "WORK_DIR", JOB_TEXT(workdir), NONE},
    /* For sorting: the order in which jobs of equal priority start. */
    {'#', NULL, "", .number = job_position},

    {0, "admin_comment", "ADMIN_COMMENT", NONE},
    {0, "batchflag", "BATCH_FLAG", .absent = "1"},
    {0, "cluster", "CLUSTER", .absent = CLUSTER_NAME},
    {'O', "contiguous", "CONTIGUOUS", .absent = "0"},
    {'I', "cores", "CORES_PER_SOCKET", .absent = "*"},
    {'X', "corespec", "CORE_SPEC", .absent = "N/A"},
    {0, "deadline", "DEADLINE", .absent = "N/A"},
    {'d', "mintmpdisk", "MIN_TMP_DISK", .absent = "0"},
    {0, "preempttime", "PREEMPT_TIME", .number = job_preempt_time, .style = date_format,
     .absent = "N/A"},
    {'v', "reservation", "RESERVATION", JOB_TEXT(reservation), NONE},
    {'z', "sct", "S:C:T", .absent = "*:*:*"},
    {'s', "selectjobinfo", ""},
    {'H', "sockets", "SOCKETS_PER_NODE", .absent = "*"},
    {'J', "threads", "THREADS_PER_CORE", .absent = "*"},
    {0, "tres-per-job", "TRES_PER_JOB", .absent = "N/A"},
};

const struct field_table squeue_fields = {fields, COUNT_OF(fields)};
