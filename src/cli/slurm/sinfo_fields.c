/* The fields of sinfo: letters for -o and names for -O. */

#include "cli/slurm/gres.h"
#include "cli/slurm/node_values.h"
#include "cli/slurm/partition_values.h"
#include "cli/slurm/preempt_mode.h"
#include "cli/slurm/program.h"
#include "cli/slurm/tables.h"
#include "cli/slurm/times.h"

#define SUM(function) .text = (function), .flags = FIELD_SUMS
#define VARIED(function) .text = (function), .flags = FIELD_VARIES
#define STATE(function) .text = (function), .number = node_state_rank, .absent = "n/a"
#define SPAN(function) .number = (function), .style = span_format_short

static void root_only(const struct row *row, struct buf *out)
{
    buf_add_text(out, partition_is_for_root(row->queue) ? "yes" : "no");
}

static void cluster_if_chosen(const struct row *row, struct buf *out)
{
    buf_add_text(out, chosen_cluster());
}

static const struct field fields[] = {
    {0, "allocmem", "ALLOCMEM", .number = node_used_memory, .style = style_megabytes,
     .help = "megabytes that jobs hold on a node"},
    {'a', "available", "AVAIL", .text = partition_state, .help = "the partition's state"},
    {'Y', "cores", "CORES", VARIED(nodes_cores), .help = "cores in a socket"},
    {'c', "cpus", "CPUS", VARIED(nodes_cpus), .number = nodes_least_cpus, .help = "CPUs on a node"},
    {'O', "cpusload", "CPU_LOAD", VARIED(nodes_load), .absent = "N/A",
     .help = "a node's load average"},
    {'C', "cpusstate", "CPUS(A/I/O/T)", SUM(nodes_cpus_by_state),
     .help = "CPUs: allocated/idle/other/total"},
    {'L', "defaulttime", "DEFAULTTIME", SPAN(partition_default_time), .absent = "n/a",
     .help = "the time limit of a job that gives none"},
    {'f', "features", "AVAIL_FEATURES", .text = node_features, .absent = "(null)",
     .help = "a node's features"},
    {'b', "features_act", "ACTIVE_FEATURES", .text = node_features, .absent = "(null)",
     .help = "the same, since all are active"},
    {'e', "freemem", "FREE_MEM", VARIED(nodes_free_memory), .absent = "N/A",
     .help = "megabytes that a node reports free"},
    {'G', "gres", "GRES", .text = node_gres, .absent = "(null)",
     .help = "a node's GPUs and other resources"},
    {0, "gresused", "GRES_USED", .text = node_gres_used, .absent = "(null)",
     .help = "those of them in use"},
    {'m', "memory", "MEMORY", VARIED(nodes_memory), .number = nodes_least_memory,
     .help = "megabytes on a node"},
    {'o', "nodeaddr", "NODE_ADDR", .text = node_name, .help = "a node's name"},
    {'A', "nodeai", "NODES(A/I)", SUM(nodes_in_use), .help = "nodes: allocated/idle"},
    {'F', "nodeaiot", "NODES(A/I/O/T)", SUM(nodes_by_state),
     .help = "nodes: allocated/idle/other/total"},
    {'n', "nodehost", "HOSTNAMES", .text = node_name, .help = "a node's name"},
    {'N', "nodelist", "NODELIST", SUM(nodes_list), .help = "the line's nodes"},
    {'D', "nodes", "NODES", .number = nodes_count, .flags = FIELD_SUMS,
     .help = "how many they are"},
    {'P', "partition", "PARTITION", .text = partition_marked_name,
     .help = "the partition, with * if it is the default"},
    {'R', "partitionname", "PARTITION", .text = partition_name, .help = "the same without the *"},
    {'p', "prioritytier", "PRIO_TIER", .text = partition_priority, .help = "the partition's tier"},
    {'E', "reason", "REASON", .text = node_reason, .absent = "none",
     .help = "why a node is out of use"},
    {'s', "size", "JOB_SIZE", .text = partition_job_size,
     .help = "the fewest and the most nodes for a job"},
    {'z', "socketcorethread", "S:C:T", VARIED(nodes_geometry), .help = "sockets:cores:threads"},
    {'t', "statecompact", "STATE", STATE(node_state_short), .help = "a node's state, shortened"},
    {0, "statecomplete", "STATECOMPLETE", STATE(node_state_flags),
     .help = "a node's state, with every flag"},
    {'T', "statelong", "STATE", STATE(node_state_long), .help = "a node's state"},
    {'l', "time", "TIMELIMIT", SPAN(partition_max_time), .absent = "infinite",
     .help = "the longest time limit"},
    {'H', "timestamp", "TIMESTAMP", .number = node_reason_time, .style = date_format,
     .absent = "Unknown", .help = "when a node went out of use"},
    {'u', "user", "USER", .text = node_reason_user, .absent = "Unknown", .help = "who took it out"},
    {'U', "userlong", "USER", .text = node_reason_user_and_uid, .absent = "Unknown",
     .help = "the same, with their number"},
    {'v', "version", "VERSION", .text = node_version, .absent = "N/A",
     .help = "the release of Berth on a node"},
    {'w', "weight", "WEIGHT", .text = node_weight, .number = node_weight_rank,
     .help = "nodes of less weight are filled first"},
    /* For sorting: #P is the order in which the partitions were made. */
    {'#', NULL, "", .number = partition_order},

    {'S', "allocnodes", "ALLOCNODES", .text = partition_submit_hosts, .absent = "all",
     .help = "the hosts that may submit"},
    {'V', "cluster", "CLUSTER", .text = cluster_if_chosen, .absent = "N/A",
     .help = "the cluster's name, with -M"},
    {0, "comment", "COMMENT", .text = node_comment, .absent = "(null)",
     .help = "the note on a node that is in use"},
    {0, "extra", "EXTRA", .absent = "(null)", .help = "a node has only its comment"},
    {0, "port", "PORT", .absent = "0",
     .help = "agents connect to the server, and listen on no port"},
    {'d', "disk", "TMP_DISK", .absent = "0", .help = "scratch space is not counted"},
    {'g', "groups", "GROUPS", .text = partition_groups, .absent = "all",
     .help = "the groups that may submit"},
    {'B', "maxcpuspernode", "MAX_CPUS_PER_NODE", .absent = "UNLIMITED",
     .help = "a partition's QoS has that limit, as MaxTRESPerNode"},
    {'h', "oversubscribe", "OVERSUBSCRIBE", .absent = "NO",
     .help = "CPUs are shared only by preemption"},
    {'M', "preemptmode", "PREEMPT_MODE", .text = preempt_mode,
     .help = "how the partition's jobs make room"},
    {'I', "priorityjobfactor", "PRIO_JOB_FACTOR", .absent = "1",
     .help = "partitions are ordered by tier alone"},
    {'r', "root", "ROOT", .text = root_only, .help = "whether only root may submit"},
    {'X', "sockets", "SOCKETS", VARIED(nodes_sockets), .help = "sockets on a node"},
    {'Z', "threads", "THREADS", VARIED(nodes_threads), .help = "threads in a core"},
};

const struct field_table sinfo_fields = {fields, COUNT_OF(fields)};
