#include "cli/slurm/commands.h"
#include "cli/slurm/srun.h"

static const struct entry streams[] = {
    {"all, none", "every task, or no task, is joined to srun; all is the default"},
    {"a task's number", "only that task is"},
    {"a name with %t, %n or %N", "a file for each task or node, opened on the node"},
    {"any other name", "one file, opened by srun"},
    {0},
};

static const struct entry gpu_bindings[] = {
    {"none", "all the step's GPUs on its node"},
    {"per_task:N", "the next N; the default with --gpus-per-task"},
    {"single:N", "one, shared by N tasks in a row; the default with --ntasks-per-gpu"},
    {"closest", "those that are near its CPUs, or all if none is"},
    {"map_gpu:0,2, mask_gpu:3,c", "one entry for each task of a node, in turn, counting the step's "
                                  "GPUs there from 0; 0*2 is 0,0"},
    {"verbose,", "before any of those: each task prints what it got"},
    {0},
};

static const struct entry input_variables[] = {
    {"SLURM_NPROCS, SLURM_NNODES, SLURM_JOBID, SLURM_REMOTE_CWD",
     "older names, for --ntasks, --nodes, --jobid and --chdir"},
    {"SLURM_STEP_GRES, SRUN_EXPORT_ENV", "they outrank SLURM_GRES and SLURM_EXPORT_ENV"},
    {"SLURM_DEPENDENCY, SLURM_DIST_PLANESIZE", "--dependency, and the size for -m plane"},
    {"SLURM_EXIT_ERROR", "the exit status of srun's own failures"},
    {"SLURM_EXIT_IMMEDIATE", "the exit status when --immediate gives up"},
    {"SLURM_TEST_EXEC", "refuse a program that this host could not run"},
    {"SLURM_UMASK", "the tasks' umask, in place of the shell's"},
    {"PMI_FANOUT, PMI_FANOUT_OFF_HOST, PMI_TIME, SLURM_PMI_KVS_NO_DUP_KEYS",
     "they tune Slurm's own PMI library", HAS_NO_EFFECT},
    {"SLURM_SRUN_REDUCE_TASK_EXIT_MSG", "like failures on a node always share a line",
     HAS_NO_EFFECT},
    {"SLURM_STEP_KILLED_MSG_NODE_ID", "only the first node tells of a stop", HAS_NO_EFFECT},
    {"SLURM_WAIT4SWITCH", "the scheduler knows nothing of the network", HAS_NO_EFFECT},
    {"SLURM_CONF, SLURM_DEBUG_FLAGS", "BERTH_HOME names the cluster", HAS_NO_EFFECT},
    {0},
};

static const struct entry task_variables[] = {
    {"SLURM_PROCID, SLURM_LOCALID", "the task's number in the step, and on its node"},
    {"SLURM_NODEID, SLURM_GTIDS", "its node's place in the step, and the tasks there"},
    {"SLURM_TASK_PID", "its process"},
    {"SLURM_STEP_ID, SLURM_STEPID, SLURM_STEP_NODELIST, SLURM_STEP_NUM_NODES", "the step"},
    {"SLURM_STEP_NUM_TASKS, SLURM_STEP_TASKS_PER_NODE, SLURM_STEP_GPUS", "what it has"},
    {"SLURM_LAUNCH_NODE_IPADDR, SLURM_SRUN_COMM_HOST",
     "the first IPv4 address of srun's host, other than loopback"},
    {"SLURM_SRUN_COMM_PORT, SLURM_STEP_LAUNCHER_PORT, SRUN_DEBUG",
     "not set, since srun listens on no port", HAS_NO_EFFECT},
    {"SLURM_CPU_BIND_*", "not set: --cpu-bind=verbose prints each task's mask", HAS_NO_EFFECT},
    {"SLURM_*_HET_GROUP_*, SLURM_*_PACK_GROUP_*", "not set, since a job has one component",
     HAS_NO_EFFECT},
    {0},
};

static const struct topic topics[] = {
    {"Streams",
     "What --input, --output and --error take. Without --error, errors go with the output.",
     streams},
    {"File names", NULL, file_patterns},
    {"GPU binding", "What each task sees under --gpu-bind.", gpu_bindings},
    {"Other input variables", NULL, input_variables},
    {"Variables of a task",
     "It has the job's too, but with the step's counts of tasks and nodes, unless -E is given.",
     task_variables},
    {0},
};

static const char *const differences[] = {
    "--ntasks-per-node on the command line outranks the job's SLURM_NTASKS. So does a smaller -N, "
    "in a job that has --ntasks-per-node. What is typed should win over what is inherited.",
    "TERM and HUP let the tasks tidy up, where Slurm kills them at once.",
    "The shell of a lone srun --pty holds nothing, so that srun and mpirun work in it without "
    "--overlap.",
    "A step that could never fit its job is refused at once, with the numbers. Slurm may wait for "
    "ever.",
    "A step that waits says so once, and starts as soon as there is room, so there is no line "
    "about trying again. Nor is there one about forced termination when a signal has ended a task.",
    "The lines about ending a step name no plugin, and no fixed 32 seconds: the wait is the "
    "queue's kill_delay.",
    "The tasks of a lone srun have all the variables that a script's tasks have, so that a program "
    "finds the same either way.",
    "Inside a job, an option that can only choose a job gets a warning, where Slurm says nothing.",
    "Heterogeneous jobs are refused: " NO_HETEROGENEOUS ".",
    NULL,
};

const struct manual srun_manual = {
    .usage = "[OPTION...] COMMAND [ARGUMENT...]",
    .about =
        "Runs parallel tasks, as a step of the present job or in a job of their own.\n"
        "Inside a job, the counts that are left out come from the job's variables, but -c does "
        "not. A step holds all the job's CPUs on its nodes unless --exact, -c or --overlap is "
        "given, and waits while other steps hold what it needs.\n"
        "srun exits with the highest status of its tasks, where a signal counts as 128 and its "
        "number, and with 253 if one ran out of memory.",
    .example = "srun -N 2 -n 8 -l ./solver\n"
               "srun --jobid 12 --overlap --pty bash\n"
               "srun -n 4 --gpus-per-task=1 --bcast=/tmp/solver ./solver",
    .options = &srun_options,
    .shared_options = &job_draft_options,
    .variable_prefix = "SLURM_",
    .common = "cpus-per-task exact gpus label mem nodes ntasks partition pty time",
    .topics = topics,
    .differences = differences,
};
