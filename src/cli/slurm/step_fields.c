/* The fields of a step in squeue and scontrol. */

#include <ctype.h>

#include "cli/slurm/job_status.h"
#include "cli/slurm/job_values.h"
#include "cli/slurm/program.h"
#include "cli/slurm/step_rows.h"
#include "cli/slurm/times.h"

static void step_tres(const struct row *row, struct buf *out)
{
    tres_format(job_cpus(row), job_memory(row), job_nodes(row), out);
}

static void step_distribution(const struct row *row, struct buf *out)
{
    const char *word = distribution_words[row->step->demand.distribution];
    buf_printf(out, "%c%s", toupper((unsigned char)*word), word + 1);
}

#define LIMIT(function) .number = job_time_limit, .style = (function), .absent = "UNLIMITED"
#define START .number = job_start_time, .style = date_format

static const struct field listed[] = {
    {0, "arrayjobid", "ARRAY_JOB_ID", .number = job_family_number},
    {0, "arraytaskid", "ARRAY_TASK_ID", .text = job_array_tasks, .absent = "N/A"},
    {0, "cluster", "CLUSTER", .absent = CLUSTER_NAME},
    {0, "jobid", "JOBID", .number = job_number},
    {'N', "nodes", "NODELIST", .text = job_node_list},
    {0, "nodelist", "NODELIST", .text = job_node_list},
    {'C', "numcpus", "CPUS", .number = job_cpus},
    {'D', "numnodes", "NODES", .number = job_nodes},
    {'A', "numtasks", "TASKS", .number = job_tasks},
    {'P', "partition", "PARTITION", .text = job_partition},
    {'S', "starttime", "START_TIME", START},
    {'i', "stepid", "STEPID", .text = job_id, .number = job_family_number},
    {'j', "stepname", "NAME", .text = job_title},
    {0, "name", "NAME", .text = job_title},
    {'T', "stepstate", "STATE", .text = job_state},
    {0, "state", "STATE", .text = job_state},
    {'l', "timelimit", "TIME_LIMIT", LIMIT(span_format_short)},
    {'M', "timeused", "TIME", .number = job_elapsed, .style = span_format_short},
    {'U', "userid", "USER_ID", .number = job_uid},
    {'u', "username", "USER", JOB_TEXT(owner.user)},
    /* For sorting. */
    {'!', NULL, "", .number = job_number},
    {'#', NULL, "", .number = step_order},
};
const struct field_table step_fields = {listed, COUNT_OF(listed)};

static const struct field shown[] = {
    {0, "StepId", .text = job_id},
    {0, "UserId", .number = job_uid},
    {0, "StartTime", START},
    {0, "TimeLimit", LIMIT(span_format)},
    {0, "State", .text = job_state, .flags = FIELD_NEW_LINE},
    {0, "Partition", .text = job_partition},
    {0, "NodeList", .text = job_node_list},
    {0, "Nodes", .number = job_nodes, .flags = FIELD_NEW_LINE},
    {0, "CPUs", .number = job_cpus},
    {0, "Tasks", .number = job_tasks},
    {0, "Name", .text = job_title},
    {0, "Network", .absent = "(null)"},
    {0, "TRES", .text = step_tres, .flags = FIELD_NEW_LINE},
    {0, "ResvPorts", .absent = "(null)", .flags = FIELD_NEW_LINE},
    {0, "CPUFreqReq", .absent = "Default", .flags = FIELD_NEW_LINE},
    {0, "Dist", .text = step_distribution},
};
const struct field_table step_record = {shown, COUNT_OF(shown)};
