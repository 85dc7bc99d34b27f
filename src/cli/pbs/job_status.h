/* How a job stands, in PBS's terms: its state letter, substate, exit status and comment. */
#pragma once

#include "model/job.h"

#define DEFAULT_PROJECT "_pbs_project_default"

/* With the system hold that stands for a dependency. */
unsigned job_holds(const struct job *job);
char job_letter(const struct job *job, int64_t now);
int job_substate(const struct job *job, int64_t now);
/* False unless the job ran and has finished: clients take an exit status to mean the end. */
bool job_exit_status(const struct job *job, int64_t *status);
/* May add nothing. */
void job_comment(const struct job *job, struct buf *out);

/* Both add nothing for a job that has not started. node1/0*4+node2/0*4 */
void job_exec_host(const struct job *job, struct buf *out);
/* (node1:ncpus=4:mem=2097152kb)+(node2:ncpus=4:mem=2097152kb) */
void job_exec_vnode(const struct job *job, struct buf *out);
void job_estimated_vnode(const struct job *job, struct buf *out);

/* The memory that it asked for, in all. */
int64_t job_asked_mem(const struct job *job);
/* What PBS counts as its nodes: chunks for a job from qsub, and nodes for one from sbatch. */
int64_t job_node_count(const struct job *job);
int64_t job_cpu_seconds(const struct job *job);
/* How many of an array's tasks have ended. */
int64_t array_ended(const struct job *job);
