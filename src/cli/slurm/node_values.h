/* The values of nodes as Slurm shows them. A node that is offline is drained; one that is halted or
 * out of reach is down. */
#pragma once

#include "cli/slurm/field.h"

/* A state is one base and any flags. sinfo lists the higher numbers first. */
enum node_state {
    NODE_DOWN = 1,
    NODE_IDLE,
    NODE_ALLOCATED,
    NODE_MIXED,
    NODE_BASE = 7,
    NODE_RESERVED = 8,
    NODE_DRAIN = 16,
    NODE_SILENT = 32,
    NODE_MAINTENANCE = 64,
};

unsigned node_state_of(const struct node *node);

/* Of row->node. */
row_number node_state_rank;
row_text node_state_short, node_state_long, node_state_flags;
row_text node_name, node_version, node_reason, node_reason_user, node_reason_user_and_uid;
row_number node_reason_time, node_used_memory;
row_text node_features, node_comment, node_arch, node_os, node_partitions;
row_text node_offered_tres, node_used_tres;
row_number node_used_cpus, node_usable_cpus, node_kept_memory, node_boot_time, node_agent_start;
/* Slurm fills the nodes of least weight first. A priority of 0 is its usual weight, of 1. */
row_text node_weight;
row_number node_weight_rank;
enum { USUAL_WEIGHT = 1 };

/* Of row->nodes. Sizes that differ show as the least and a +, or as a range. */
row_number nodes_count, nodes_least_cpus, nodes_least_memory;
row_text nodes_list, nodes_cpus, nodes_memory, nodes_geometry, nodes_free_memory, nodes_load;
/* Cores are of a socket, and threads of a core. */
row_text nodes_sockets, nodes_cores, nodes_threads;
/* Allocated/idle, or allocated/idle/other/total. */
row_text nodes_in_use, nodes_by_state, nodes_cpus_by_state;
