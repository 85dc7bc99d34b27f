/* The fields of sinfo: letters for -o and names for -O. */

#include "cli/slurm/gres.h"
#include "cli/slurm/node_values.h"
#include "cli/slurm/preempt_mode.h"
#include "cli/slurm/tables.h"
#include "cli/slurm/times.h"

#define SUM(function) .text = (function), .flags = FIELD_SUMS
#define VARIED(function) .text = (function), .flags = FIELD_VARIES
#define STATE(function) .text = (function), .number = node_state_rank, .absent = "n/a"
#define SPAN(function) .number = (function), .style = span_format_short

static const struct field fields[] = {
    {0, "allocmem", "ALLOCMEM", .number = node_used_memory, .style = style_megabytes},
    {'a', "available", "AVAIL", .text = partition_state},
    {'Y', "cores", "CORES", VARIED(nodes_cores)},
    {'c', "cpus", "CPUS", VARIED(nodes_cpus), .number = nodes_least_cpus},
    {'O', "cpusload", "CPU_LOAD", VARIED(nodes_load), .absent = "N/A"},
    {'C', "cpusstate", "CPUS(A/I/O/T)", SUM(nodes_cpus_by_state)},
    {'L', "defaulttime", "DEFAULTTIME", SPAN(partition_default_time), .absent = "n/a"},
    {'f', "features", "AVAIL_FEATURES", .text = node_features, .absent = "(null)"},
    {'b', "features_act", "ACTIVE_FEATURES", .text = node_features, .absent = "(null)"},
    {'e', "freemem", "FREE_MEM", VARIED(nodes_free_memory), .absent = "N/A"},
    {'G', "gres", "GRES", .text = node_gres, .absent = "(null)"},
    {0, "gresused", "GRES_USED", .text = node_gres_used, .absent = "(null)"},
    {'m', "memory", "MEMORY", VARIED(nodes_memory), .number = nodes_least_memory},
    {'o', "nodeaddr", "NODE_ADDR", .text = node_name},
    {'A', "nodeai", "NODES(A/I)", SUM(nodes_in_use)},
    {'F', "nodeaiot", "NODES(A/I/O/T)", SUM(nodes_by_state)},
    {'n', "nodehost", "HOSTNAMES", .text = node_name},
    {'N', "nodelist", "NODELIST", SUM(nodes_list)},
    {'D', "nodes", "NODES", .number = nodes_count, .flags = FIELD_SUMS},
    {'P', "partition", "PARTITION", .text = partition_marked_name},
    {'R', "partitionname", "PARTITION", .text = partition_name},
    {'p', "prioritytier", "PRIO_TIER", .text = partition_priority},
    {'E', "reason", "REASON", .text = node_reason, .absent = "none"},
    {'s', "size", "JOB_SIZE", .text = partition_job_size},
    {'z', "socketcorethread", "S:C:T", VARIED(nodes_geometry)},
    {'t', "statecompact", "STATE", STATE(node_state_short)},
    {0, "statecomplete", "STATECOMPLETE", STATE(node_state_flags)},
    {'T', "statelong", "STATE", STATE(node_state_long)},
    {'l', "time", "TIMELIMIT", SPAN(partition_max_time), .absent = "infinite"},
    {'H', "timestamp", "TIMESTAMP", .number = node_reason_time, .style = date_format,
     .absent = "Unknown"},
    {'u', "user", "USER", .text = node_reason_user, .absent = "Unknown"},
    {'U', "userlong", "USER", .text = node_reason_user_and_uid, .absent = "Unknown"},
    {'v', "version", "VERSION", .text = node_version, .absent = "N/A"},
    {'w', "weight", "WEIGHT", .text = node_weight, .number = node_weight_rank},
    /* For sorting: #P is the order in which the partitions were made. */
    {'#', NULL, "", .number = partition_order},

    {'S', "allocnodes", "ALLOCNODES", .absent = "all"},
    {'V', "cluster", "CLUSTER", .absent = "N/A"},
    {'d', "disk", "TMP_DISK", .absent = "0"},
    {'g', "groups", "GROUPS", .absent = "all"},
    {'B', "maxcpuspernode", "MAX_CPUS_PER_NODE", .absent = "UNLIMITED"},
    {'h', "oversubscribe", "OVERSUBSCRIBE", .absent = "NO"},
    {'M', "preemptmode", "PREEMPT_MODE", .text = preempt_mode},
    {'I', "priorityjobfactor", "PRIO_JOB_FACTOR", .absent = "1"},
    {'r', "root", "ROOT", .absent = "no"},
    {'X', "sockets", "SOCKETS", VARIED(nodes_sockets)},
    {'Z', "threads", "THREADS", VARIED(nodes_threads)},
};

const struct field_table sinfo_fields = {fields, COUNT_OF(fields)};
