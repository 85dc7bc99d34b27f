/* What the manuals of sbatch, salloc and srun have in common. */

#include "cli/slurm/job_draft.h"

const struct entry file_patterns[] = {
    {"%j", "the job's id"},
    {"%J", "in a step JOB.STEP, and else the job's id"},
    {"%s", "the step's id, or batch"},
    {"%A", "the array's id, or else the job's"},
    {"%a, %b", "the index in the array, and its last digit"},
    {"%x, %u", "the job's name, and its owner"},
    {"%N, %n", "the node's name, and its place in the step"},
    {"%t", "the task's number"},
    {"%4j", "a number, padded with zeros to that width"},
    {"%%", "a percent sign"},
    {"\\", "anywhere in the name: the whole name is plain text"},
    {0},
};

const struct entry job_variables[] = {
    {"SLURM_JOB_ID, SLURM_JOBID, SLURM_JOB_NAME", "the job"},
    {"SLURM_JOB_USER, SLURM_JOB_UID, SLURM_JOB_GID", "its owner"},
    {"SLURM_CLUSTER_NAME, SLURM_JOB_PARTITION, SLURM_JOB_RESERVATION", "where it runs"},
    {"SLURM_JOB_ACCOUNT, SLURM_JOB_QOS, SLURM_JOB_DEPENDENCY", "if it has them"},
    {"SLURM_JOB_START_TIME, SLURM_JOB_END_TIME", "in seconds since 1970, as of its start"},
    {"SLURM_SUBMIT_DIR, SLURM_SUBMIT_HOST", "where it was submitted"},
    {"SLURM_RESTART_COUNT", "how often it has been requeued, if ever"},
    {"SLURM_JOB_NODELIST, SLURM_NODELIST", "its nodes"},
    {"SLURM_JOB_NUM_NODES, SLURM_NNODES", "how many those are"},
    {"SLURM_JOB_CPUS_PER_NODE, SLURM_TASKS_PER_NODE", "the count on each node, as in 4(x2),1"},
    {"SLURM_NTASKS, SLURM_NPROCS", "its tasks, if a count was given"},
    {"SLURM_CPUS_PER_TASK, SLURM_NTASKS_PER_*, SLURM_MEM_PER_*, SLURM_THREADS_PER_CORE",
     "the option of that name, if it was given"},
    {"SLURM_GPUS, SLURM_GPUS_PER_*, SLURM_CPUS_PER_GPU, SLURM_GPU_BIND, SLURM_TRES_*", "likewise"},
    {"SLURM_DISTRIBUTION, SLURM_DIST_PLANESIZE, SLURM_OVERCOMMIT, SLURM_EXPORT_ENV, "
     "SLURM_OPEN_MODE",
     "likewise, for srun to read"},
    {"SLURM_ARRAY_JOB_ID, SLURM_ARRAY_TASK_ID", "a task's array and index"},
    {"SLURM_ARRAY_TASK_COUNT, _MIN, _MAX, _STEP", "the array's indices"},
    {"SLURMD_NODENAME, SLURM_CPUS_ON_NODE, SLURM_GPUS_ON_NODE, SLURM_JOB_GPUS",
     "on a node: its name, and what the job has there"},
    {"SLURM_CONF, SLURM_WORKING_CLUSTER, SLURM_GET_USER_ENV",
     "not set, since they are for Slurm's own library", HAS_NO_EFFECT},
    {"SLURM_SRUN_COMM_PORT, SLURM_STEP_LAUNCHER_PORT, SRUN_DEBUG, SLURM_*_PACK_GROUP_0",
     "not set, since srun opens no port and a job has one component", HAS_NO_EFFECT},
    {"SLURM_MEM_BIND*, SLURM_PROFILE, SLURM_CPU_FREQ_REQ, SLURM_GPU_FREQ",
     "not set, since their options have no effect", HAS_NO_EFFECT},
    {0},
};
