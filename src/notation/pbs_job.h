/* How PBS writes a job's id, request, placement and use. The commands, the accounting log and hooks
 * all take it from here, so a job reads the same in each. */
#pragma once

#include "model/job.h"
#include "model/limit.h"

/* The release of OpenPBS that Berth follows. */
#define PBS_VERSION "23.06.06"

/* Where a job's spellings keep resources as written. The first kind goes with the demand. */
#define SPELT_DEMAND "demand."
#define SPELT_RESOURCE "Resource_List."

/* 12.server, 12[].server for an array, or 12[3].server for a task. The caller frees it. */
char *pbs_job_id(const struct job *job, const char *server);
/* The queue that it was submitted to, before any route or move. */
const char *pbs_first_queue(const struct job *job);
/* Of a run that has ended. It is negative for the ends that the workload manager causes. */
int64_t pbs_run_status(const struct run *run);
/* Whether the limit that ended it was cput, and not the walltime. */
bool pbs_ran_out_of_cput(const struct job *job, const struct run *run);
/* pbs_run_status(), with that told apart. */
int64_t pbs_exit_of(const struct job *job, const struct run *run);

/* These describe any demand, Slurm's too, as nearly as the notation allows. */
void pbs_select(const struct demand *demand, struct buf *out);
void pbs_place(const struct demand *demand, struct buf *out);

/* node1/0*4+node2/0*4, or nothing for a job that has not started. */
void pbs_exec_host(const struct job *job, struct buf *out);
/* (node1:ncpus=4:mem=2097152kb)+(node2:ncpus=4:mem=2097152kb), for a run's parts or a plan's. */
void pbs_exec_vnode(const struct job *job, const struct parts *parts, struct buf *out);

/* A resource that shapes the demand, as it was written; NULL if it was not. */
const char *pbs_spelling(const struct job *job, const char *name);
/* The memory that it asked for, in all. */
int64_t pbs_asked_mem(const struct job *job);
/* What PBS counts as its nodes: chunks for a job from qsub, and nodes for one from sbatch. */
int64_t pbs_node_count(const struct job *job);

/* These fill an empty list, which pbs_list_free() frees. `defs` tells which of a site's resources
 * add up over chunks; it may be NULL unless pbs_list_needs_defs(). */
void pbs_resource_list(const struct job *job, const struct resource_defs *defs,
                       struct resources *list);
bool pbs_list_needs_defs(const struct job *job);
/* Nothing for a job that has not started. */
void pbs_resources_used(const struct job *job, int64_t now, struct resources *list);
void pbs_list_free(struct resources *list);
