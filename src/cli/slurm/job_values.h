/* A job's values as Slurm shows them, whichever dialect submitted it. Amounts are what its run was
 * given or, until it starts, what it asks for. Times are UNSET until they are known. */
#pragma once

#include "cli/slurm/field.h"

/* What a job of priority 0 and nice 0 shows. Slurm's priorities are positive, and 0 means held. */
enum { USUAL_PRIORITY = 10000 };
int64_t priority_before_nice(const struct job *job);

/* 12, 12_3 or 12_[1-5%2]; the raw id has no array part. Both have .0 or .batch on a step's row. */
row_text job_id, job_raw_id;
row_text job_array_tasks;
/* The same, but the first only of one task, and the second only of several. */
row_number job_task_index;
row_text job_waiting_tasks;
row_number job_number, job_array_number, job_array_limit;
/* Its array's id, or else its own. */
row_number job_family_number;
/* For sorting by that and then by index, with the tasks that wait last. */
row_number job_id_order;
row_text job_title;
/* Of any row that has a reply. */
row_text row_cluster;
row_number job_has_script;
/* Until it starts, all that it may run in. */
row_text job_partition;
row_number job_uid, job_gid;
row_text job_user_and_uid, job_group_and_gid;
row_text job_nice, job_priority_fraction;
row_number job_priority, job_position, job_rerunnable, job_restarts;

row_number job_deadline, job_submit_time, job_eligible_time, job_start_time, job_end_time;
/* These two also give a waiting job's estimated or earliest start, and the end of its limit. */
row_number job_planned_start, job_planned_end;
row_number job_elapsed, job_time_limit, job_time_min, job_time_left, job_time_queued;
/* When it got notice of its eviction, or was evicted with none. */
row_number job_preempt_time;
/* When it last gave up nodes. */
row_number job_shrink_time;
/* When its present suspension began, how long it had run by then, and all its time suspended. */
row_number job_suspend_time, job_time_before_suspend, job_time_suspended;

row_text job_node_list, job_planned_nodes, job_batch_host, job_required_nodes, job_excluded_nodes;
row_number job_planned_node_count;
row_number job_nodes, job_cpus, job_tasks, job_cpus_per_task, job_tasks_per_node, job_min_cpus;
row_number job_max_nodes;
/* As it was asked for: each is UNSET where the other applies. */
row_number job_mem_per_node, job_mem_per_cpu;
row_number job_min_memory;
/* gres:gpu:4, with memory in megabytes. */
row_text job_cpus_per_gpu, job_mem_per_gpu;
/* What its run is charged for each second, in whole units; until then, its CPUs. */
row_number job_billing;
/* cpu=8,mem=4G,node=2,billing=8. */
row_text job_tres;
row_text job_sharing;
/* 0 if none was asked for. */
row_number job_memory;

row_text job_stdin, job_stdout, job_stderr;
row_text job_mail_types, job_mail_user, job_no_effect;

void tres_format(int64_t cpus, int64_t mem, int64_t nodes, struct buf *out);
