/* The values of a partition, which is row->queue with the server's settings behind it. */
#pragma once

#include "cli/slurm/field.h"

row_text partition_name, partition_marked_name, partition_state, partition_job_size;
row_text partition_priority, partition_qos;
row_number partition_order, partition_max_time, partition_default_time;
row_number partition_max_nodes, partition_min_nodes;
bool partition_is_default(const struct row *row);

/* Each is empty where all may use it. */
row_text partition_groups, partition_submit_hosts;
row_text partition_accounts, partition_denied_accounts, partition_qos_list, partition_denied_qos;
bool partition_is_for_root(const struct queue *queue);

/* These two need row->nodes. */
row_number partition_cpus;
row_text partition_tres;
