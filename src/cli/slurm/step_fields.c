/* The fields of a step in squeue and scontrol. */

#include <ctype.h>
#include <inttypes.h>

#include "cli/slurm/job_status.h"
#include "cli/slurm/job_values.h"
#include "cli/slurm/step_rows.h"
#include "cli/slurm/tables.h"
#include "cli/slurm/times.h"

static void step_tres(const struct row *row, struct buf *out)
{
    tres_format(job_cpus(row), job_memory(row), job_nodes(row), out);
}

void step_distribution(const struct row *row, struct buf *out)
{
    const char *word = row->step->id == STEP_BATCH
                           ? "unknown"
                           : distribution_words[row->step->demand.distribution];
    buf_printf(out, "%c%s", toupper((unsigned char)*word), word + 1);
}

static void add_gpus(int64_t count, struct buf *out)
{
    if (count)
        buf_printf(out, "gres:gpu:%" PRId64, count);
}

static void gpus_in_all(const struct row *row, struct buf *out)
{
    add_gpus(row->step->demand.gpus, out);
}

static void gpus_per_node(const struct row *row, struct buf *out)
{
    add_gpus(row->step->demand.gpus_per_node, out);
}

static void gpus_per_task(const struct row *row, struct buf *out)
{
    add_gpus(row->step->demand.gpus_per_task, out);
}

#define NONE .absent = "(null)"
#define UNUSED NONE, .help = "a step cannot ask for it"
#define LIMIT(function) .number = job_time_limit, .style = (function), .absent = "UNLIMITED"
#define START .number = job_start_time, .style = date_format

static const struct field listed[] = {
    {0, "arrayjobid", "ARRAY_JOB_ID", .number = job_family_number,
     .help = "its job's array, or else its job"},
    {0, "arraytaskid", "ARRAY_TASK_ID", .text = job_array_tasks, .absent = "N/A",
     .help = "its job's index"},
    {0, "cluster", "CLUSTER", .text = row_cluster, .help = "the cluster's name"},
    {0, "jobid", "JOBID", .number = job_number, .help = "its job's own number"},
    {'N', "nodes", "NODELIST", .text = job_node_list, .help = "its nodes; also nodelist"},
    {0, "nodelist", "NODELIST", .text = job_node_list},
    {'C', "numcpus", "CPUS", .number = job_cpus, .help = "its CPUs"},
    {'D', "numnodes", "NODES", .number = job_nodes, .help = "how many nodes it has"},
    {'A', "numtasks", "TASKS", .number = job_tasks, .help = "its tasks"},
    {'P', "partition", "PARTITION", .text = job_partition, .help = "its job's partition"},
    {'S', "starttime", "START_TIME", START, .help = "when it started"},
    {'i', "stepid", "STEPID", .text = job_id, .number = job_family_number,
     .help = "its id, such as 12.0"},
    {'j', "stepname", "NAME", .text = job_title, .help = "its name; also name"},
    {0, "name", "NAME", .text = job_title},
    {'T', "stepstate", "STATE", .text = job_state, .help = "its state; also state"},
    {0, "state", "STATE", .text = job_state},
    {'l', "timelimit", "TIME_LIMIT", LIMIT(span_format_short), .help = "its time limit"},
    {'M', "timeused", "TIME", .number = job_elapsed, .style = span_format_short,
     .help = "how long it has run"},
    {'U', "userid", "UID", .number = job_uid, .help = "its owner's number"},
    {'u', "username", "USER", JOB_TEXT(owner.user), .help = "its owner"},
    {'b', "tres-per-node", "TRES_PER_NODE", .text = gpus_per_node, NONE,
     .help = "the GPUs that it asked for on each node"},
    {0, "tres-per-step", "TRES_PER_STEP", .text = gpus_in_all, NONE,
     .help = "those in all; also tres-per-job"},
    {0, "tres-per-job", "TRES_PER_JOB", .text = gpus_in_all, NONE},
    {0, "tres-per-task", "TRES_PER_TASK", .text = gpus_per_task, NONE,
     .help = "those for each task"},
    {0, "container", "CONTAINER", UNUSED},
    {0, "cpufreq", "CPU_FREQ", UNUSED},
    {0, "cpus-per-tres", "CPUS_PER_TRES", UNUSED},
    {0, "mem-per-tres", "MEM_PER_TRES", UNUSED},
    {0, "network", "NETWORK", UNUSED},
    {0, "resvports", "RESERVED_PORTS", UNUSED},
    {0, "tres-bind", "TRES_BIND", NONE, .help = "only srun and the nodes know it"},
    {0, "tres-freq", "TRES_FREQ", UNUSED},
    {0, "tres-per-socket", "TRES_PER_SOCKET", UNUSED},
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
