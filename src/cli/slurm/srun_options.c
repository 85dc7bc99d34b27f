/* The options of srun alone. */

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/limits.h"
#include "base/units.h"
#include "cli/slurm/commands.h"
#include "cli/slurm/job_draft_values.h"
#include "cli/slurm/sbcast_copy.h"
#include "cli/slurm/setters.h"
#include "cli/slurm/srun.h"
#include "cli/slurm/srun_binding.h"

bool srun_was_given(const struct srun *srun, const char *name)
{
    return find_use(&srun->draft.line, name) != NULL;
}

static bool set_number(int64_t *number, int64_t most, const char *option, const char *value,
                       struct error *err)
{
    return (number_parse(value, number) && *number >= 0 && *number <= most) ||
           FAIL(err, ERR_BAD_VALUE, "Invalid numeric value \"%.80s\" for %s.", value, option);
}

static bool set_job_id(void *id, const char *value, struct error *err)
{
    return set_number(id, INT64_MAX, "--jobid", value, err);
}

static bool set_relative(void *nodes, const char *value, struct error *err)
{
    return set_number(nodes, INT32_MAX, "--relative", value, err);
}

static bool set_wait(void *seconds, const char *value, struct error *err)
{
    return set_number(seconds, INT32_MAX, "--wait", value, err);
}

static bool set_kill_on_bad_exit(void *flag, const char *value, struct error *err)
{
    int64_t number;
    bool ok = set_number(&number, INT64_MAX, "--kill-on-bad-exit", text_or(value, "1"), err);
    *(bool *)flag = ok && number;
    return ok;
}

static bool set_script(void *path, const char *value, struct error *err)
{
    return set_text(path, strcasecmp(value, "none") == 0 ? "" : value, err);
}

static bool set_mpi(void *plan, const char *value, struct error *err)
{
    return text_equal(value, "list") ||
           pmi_kind_parse(value, &((struct step_plan *)plan)->mpi, err);
}

static bool set_node_file(void *hosts, const char *value, struct error *err)
{
    char *path = text_format("%s%s", strchr(value, '/') ? "" : "./", value);
    bool ok = set_hosts_in_order(hosts, path, err);
    free(path);
    return ok;
}

static bool set_bcast(void *path, const char *value, struct error *err)
{
    text_set(path, text_or(value, ""));
    return true;
}

#define OWN(field) offsetof(struct srun, field)
#define JOB(field) OWN(draft.request.job.field)

static const struct option_def defs[] = {
    {0, "bcast", OPTION_OPTIONAL_VALUE, set_bcast, OWN(bcast), "/tmp/solver",
     "copy the program to each node, to this file or folder/, and run the copy", "SLURM_BCAST",
     "the copy is made by a step of its own, and by default is slurm_bcast_JOB.STEP in the working "
     "folder"},
    {'D', "chdir", ROW_VALUE(set_text, JOB(workdir)), "run1", "the folder to work in",
     "SLURM_WORKING_DIR"},
    {0, "cpu-bind", ROW_VALUE(set_cpu_bind, OWN(plan)), "cores",
     "bind each task to CPUs; 'help' lists the ways", "SLURM_CPU_BIND",
     "map_ldom and mask_ldom are refused, since a task is bound only within its step's CPUs"},
    {0, "cpu_bind", ROW_VALUE(set_cpu_bind, OWN(plan)), "cores"},
    {'c', "cpus-per-task", ROW_VALUE(set_cpus_per_task, OWN(draft.shape)), "4",
     "CPUs for each task; implies --exact", "SRUN_CPUS_PER_TASK"},
    {'X', "disable-status", ROW_FLAG(OWN(disable_status)), NULL, "pass Ctrl-C on to the tasks",
     "SLURM_DISABLE_STATUS"},
    {0, "epilog", ROW_VALUE(set_script, OWN(epilog)), "tidy.sh", "run this here after the step",
     "SLURM_EPILOG"},
    {'e', "error", ROW_VALUE(set_text, OWN(streams[2])), "%j-%t.err",
     "where standard error goes, as --output", "SLURM_STDERRMODE"},
    {0, "exact", ROW_FLAG(OWN(exact)), NULL, "take only the tasks' own CPUs", "SLURM_EXACT"},
    {0, "exclusive", OPTION_OPTIONAL_VALUE, set_exclusive, 0, NULL,
     "share no node with another job; in a job, --exact", "SLURM_EXCLUSIVE",
     "with =user or =mcs the job has its nodes whole as well"},
    {0, "export", ROW_VALUE(set_text, OWN(export)), "ALL,A=1", "variables to pass on, or NONE",
     "SLURM_EXPORT_ENV"},
    {0, "gpu-bind", ROW_VALUE(set_gpu_bind, OWN(plan.gpu_binding)), "closest",
     "which of the step's GPUs each task sees", "SLURM_GPU_BIND",
     "it sets the tasks' variables, and only the job is denied other GPUs"},
    {0, "tres-bind", ROW_VALUE(set_gpu_bind, OWN(plan.gpu_binding)), "gres/gpu:closest",
     "the newer form of --gpu-bind", "SLURM_TRES_BIND", WHOLE_NAME},
    {'I', "immediate", OPTION_OPTIONAL_VALUE, set_immediate, OWN(draft.immediate), "60",
     "give up unless it starts within so many seconds", "SLURM_IMMEDIATE"},
    {'i', "input", ROW_VALUE(set_text, OWN(streams[0])), "none",
     "all, none, a task's number or a file", "SLURM_STDINMODE"},
    {0, "jobid", ROW_VALUE(set_job_id, OWN(job_id)), "12", "run in this job", "SLURM_JOB_ID"},
    {'K', "kill-on-bad-exit", OPTION_OPTIONAL_VALUE, set_kill_on_bad_exit, OWN(kill_on_bad_exit),
     "1", "end the step when a task fails", "SLURM_KILL_BAD_EXIT"},
    {'l', "label", ROW_FLAG(OWN(label)), NULL, "start each line with its task's number",
     "SLURM_LABELIO"},
    {0, "mpi", ROW_VALUE(set_mpi, OWN(plan)), "pmix", "how MPI starts; 'list' lists the ways",
     "SLURM_MPI_TYPE"},
    {0, "multi-prog", ROW_FLAG(OWN(multi_prog)), NULL, "the command is a file of tasks' programs"},
    {'F', "nodefile", ROW_VALUE(set_node_file, OWN(hosts)), "hosts.txt",
     "a file of nodes that it must use", "SLURM_HOSTFILE"},
    {'w', "nodelist", ROW_VALUE(set_hosts_in_order, OWN(hosts)), "node[1-2]",
     "nodes that it must use"},
    {'N', "nodes", ROW_VALUE(set_node_count, OWN(draft.shape)), "2", "how many nodes, or a range",
     "SLURM_JOB_NUM_NODES"},
    {'n', "ntasks", ROW_VALUE(set_tasks, OWN(draft.shape)), "8", "how many tasks", "SLURM_NTASKS"},
    {0, "ntasks-per-node", ROW_VALUE(set_tasks_per_node, OWN(draft.shape)), "4",
     "tasks on each node", "SLURM_NTASKS_PER_NODE"},
    {0, "open-mode", ROW_VALUE(set_open_mode, JOB(open_mode)), "append",
     "append to or truncate the output", "SLURM_OPEN_MODE"},
    {'o', "output", ROW_VALUE(set_text, OWN(streams[1])), "%j-%t.out",
     "all, none, a task's number or a file", "SLURM_STDOUTMODE"},
    {'O', "overcommit", ROW_FLAG(OWN(draft.overcommit)), NULL, "let tasks outnumber CPUs",
     "SLURM_OVERCOMMIT"},
    {0, "overlap", ROW_FLAG(OWN(overlap)), NULL, "share CPUs and memory with other steps",
     "SLURM_OVERLAP"},
    {0, "interactive", ROW_FLAG(OWN(overlap))},
    {0, "external-launcher", ROW_FLAG(OWN(overlap)), .variable = "SLURM_EXTERNAL_LAUNCHER",
     WHOLE_NAME},
    {'E', "preserve-env", ROW_FLAG(OWN(plan.preserve_env)), NULL,
     "leave the variables that count nodes and tasks as they are"},
    {0, "prolog", ROW_VALUE(set_script, OWN(prolog)), "check.sh", "run this here before the step",
     "SLURM_PROLOG"},
    {0, "propagate", OPTION_OPTIONAL_VALUE, set_propagate, OWN(draft.context.limits),
     "STACK,NOFILE", PROPAGATE_HELP, .note = PROPAGATE_NOTE},
    {0, "pty", ROW_FLAG(OWN(pty)), NULL, "give task 0 a terminal"},
    {0, "quit-on-interrupt", ROW_FLAG(OWN(quit_on_interrupt)), NULL, "end the step at one Ctrl-C"},
    {'r', "relative", ROW_VALUE(set_relative, OWN(relative)), "1",
     "leave out so many of the job's first nodes"},
    {0, "task-epilog", ROW_VALUE(set_script, OWN(plan.task_epilog)), "tidy.sh",
     "run this after each task", "SLURM_TASK_EPILOG"},
    {0, "task-prolog", ROW_VALUE(set_script, OWN(plan.task_prolog)), "set-up.sh",
     "run this before each task", "SLURM_TASK_PROLOG"},
    {0, "test-only", ROW_FLAG(OWN(test_only)), NULL, "say when a job would start, and run nothing"},
    {0, "tres-per-task", ROW_VALUE(set_tres_per_task, 0), "cpu=4,gres/gpu=1",
     "CPUs and GPUs for each task",
     .note = "as with -c, a step does not take the CPUs from its job, so that mpirun's helpers may "
             "use them all",
     WHOLE_NAME},
    {'u', "unbuffered", ROW_FLAG(OWN(unbuffered)), NULL, "print output as it comes",
     "SLURM_UNBUFFEREDIO"},
    {'W', "wait", ROW_VALUE(set_wait, OWN(wait)), "60",
     "end the step so many seconds after its first task", "SLURM_WAIT"},
    {0, "whole", ROW_FLAG(OWN(whole)), NULL, "take all the job's CPUs on each node, even with -c",
     "SLURM_WHOLE"},

    {0, "container", OPTION_VALUE, .variable = "SRUN_CONTAINER", OPTION_REFUSED(NO_CONTAINERS)},
    {0, "debugger-test", OPTION_FLAG, OPTION_REFUSED(NO_DEBUGGERS)},
    {0, "het-group", OPTION_VALUE, OPTION_REFUSED(NO_HETEROGENEOUS)},
    {0, "pack-group", OPTION_VALUE, OPTION_REFUSED(NO_HETEROGENEOUS)},
    {'Z', "no-allocate", OPTION_FLAG,
     OPTION_REFUSED(
         "every task belongs to a job: use 'berth each' to run a command on busy nodes")},
    {0, "x11", OPTION_OPTIONAL_VALUE, OPTION_REFUSED(NO_X11)},

    {0, "accel-bind", OPTION_VALUE,
     OPTION_NO_EFFECT("only GPUs are bound: use --gpu-bind=closest")},
    {0, "bcast-exclude", OPTION_VALUE, .variable = "SLURM_BCAST_EXCLUDE",
     OPTION_NO_EFFECT(NO_LIBRARIES)},
    {0, "compress", OPTION_OPTIONAL_VALUE, .variable = "SLURM_COMPRESS",
     OPTION_NO_EFFECT(NO_COMPRESSION)},
    {0, "msg-timeout", OPTION_VALUE,
     OPTION_NO_EFFECT("BERTH_RETRY_SECONDS says how long to wait for the server")},
    {0, "resv-ports", OPTION_OPTIONAL_VALUE, .variable = "SLURM_RESV_PORTS",
     OPTION_NO_EFFECT(NO_PORTS)},
    {0, "send-libs", OPTION_OPTIONAL_VALUE, .variable = "SLURM_SEND_LIBS",
     OPTION_NO_EFFECT(NO_LIBRARIES)},
    {0, "slurmd-debug", OPTION_VALUE, .variable = "SLURMD_DEBUG",
     OPTION_NO_EFFECT("a node's errors always reach srun")},
    {'T', "threads", OPTION_VALUE, .variable = "SLURM_THREADS",
     OPTION_NO_EFFECT("srun reaches all nodes at once, through the server")},
    {0, "wait-for-children", OPTION_FLAG,
     OPTION_NO_EFFECT("a step ends with its tasks: have each wait for its children"), WHOLE_NAME},
};

const struct option_table srun_options = OPTION_TABLE(defs);

/* Older names, and those that outrank their options' usual variables. */
static const struct other_variable other_variables[] = {
    {"SLURM_NPROCS", "ntasks"},
    {"SLURM_NNODES", "nodes"},
    {"SLURM_JOBID", "jobid"},
    {"SLURM_REMOTE_CWD", "chdir"},
    {"SLURM_STEP_GRES", "gres", true},
    {"SLURM_DEPENDENCY", "dependency", true},
    {"SLURM_CPU_FREQ_REQ", "cpu-freq", true},
    {"SRUN_EXPORT_ENV", "export", true},
    {NULL},
};

const struct draft_command srun_command = {
    .manual = &srun_manual,
    .other_variables = other_variables,
    .refused = "Unable to allocate resources: ",
};
