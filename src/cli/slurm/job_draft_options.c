/* The options that sbatch, srun and salloc share. */

#include "cli/slurm/depend.h"
#include "cli/slurm/gres.h"
#include "cli/slurm/job_draft.h"
#include "cli/slurm/job_draft_values.h"
#include "cli/slurm/setters.h"

#define OWN(field) offsetof(struct job_draft, field)
#define JOB(field) OWN(request.job.field)

#define BY_THREADS \
    "nodes are not chosen by it, but with -N and no count of tasks there is a task for each " \
    "thread that is asked for"
#define ANY_THREAD "a CPU is a hardware thread: for a core each, use --hint=nomultithread"
#define NO_NETWORK_MAP "the scheduler knows nothing of the network: choose nodes by --constraint"
#define NO_SPARE_CORES "no cores are kept for the system by the job"
#define NO_FREQUENCIES "clock rates and power are left to the node"
#define NO_REBOOTS "nodes are not rebooted for a job"
#define LOCAL_MEMORY "Linux prefers local memory, and the node's bind_memory can enforce that"
#define BY_CPUS "nodes are chosen by their CPUs alone: use --mincpus"
#define SITE_CHECKPOINTS "the site says how and where jobs are checkpointed"
#define NO_BURST_BUFFERS "there are no burst buffers: copy the files in the script, or with sbcast"

/* Each variable's name follows the command's prefix. */
static const struct option_def defs[] = {
    {'A', "account", ROW_VALUE(set_text, JOB(account)), "proj", "the account to charge", "ACCOUNT"},
    {'b', "begin", ROW_VALUE(set_begin, JOB(begin)), "now+1hour", "do not start before this time"},
    {'D', "chdir", ROW_VALUE(set_text, JOB(workdir)), "run1", "the folder to work in"},
    {0, "workdir", ROW_VALUE(set_text, JOB(workdir)), "run1", "the retired name of --chdir",
     WHOLE_NAME},
    {'M', "clusters", ROW_VALUE(option_check_cluster, 0), CLUSTER_NAME,
     "this cluster's own name, or all", "CLUSTERS",
     "the name is the server's cluster_name, and no other cluster can be reached"},
    {0, "cluster", ROW_VALUE(option_check_cluster, 0), CLUSTER_NAME},
    {0, "comment", ROW_VALUE(set_text, JOB(comment)), "note", "any text"},
    {'C', "constraint", ROW_VALUE(set_constraint, JOB(demand.constraint)), "'fast&(ib|opa)'",
     "features that each node must have", "CONSTRAINT",
     "every node is tested alone, so counts are refused, and so is [a|b] for several nodes"},
    {'c', "cpus-per-task", ROW_VALUE(set_cpus_per_task, OWN(shape)), "4", "CPUs for each task"},
    {0, "deadline", ROW_VALUE(set_deadline, JOB(deadline)), "now+2days",
     "drop the job once it could not end by this time"},
    {'d', "dependency", ROW_VALUE(set_dependency, OWN(request.job)), "afterok:12",
     "wait for other jobs"},
    {'m', "distribution", ROW_VALUE(set_distribution, 0), "cyclic",
     "block, cyclic, plane=SIZE or arbitrary: how tasks go to nodes", "DISTRIBUTION",
     "within a node a task always gets neighbouring CPUs, so cyclic has no effect there, nor has "
     "Pack"},
    {'x', "exclude", ROW_VALUE(set_hosts, JOB(demand.excluded_hosts)), "node[1-2]",
     "nodes to avoid"},
    {0, "exclusive", OPTION_OPTIONAL_VALUE, set_exclusive, 0, NULL,
     "share no node with another job", "EXCLUSIVE",
     "with =user, =mcs or =topo the job has its nodes whole as well, since the scheduler does not "
     "plan by who is on a node"},
    {'s', "oversubscribe", OPTION_FLAG, set_oversubscribe, 0, NULL, "undo an earlier --exclusive",
     .note = "it does no more, since jobs share CPUs only to make room for urgent work"},
    {0, "share", OPTION_FLAG, set_oversubscribe, .help = "the retired name of --oversubscribe",
     WHOLE_NAME},
    {'G', "gpus", ROW_VALUE(set_gpu_count, OWN(gpus.total)), "4", "GPUs in all, as [TYPE:]COUNT",
     "GPUS", "it takes one type; --gres takes several"},
    {0, "gpus-per-node", ROW_VALUE(set_gpu_count, OWN(gpus.per_node)), "2", "GPUs on each node",
     "GPUS_PER_NODE"},
    {0, "gpus-per-socket", ROW_VALUE(set_gpu_count, OWN(gpus.per_socket)), "1",
     "GPUs for each of --sockets-per-node", "GPUS_PER_SOCKET",
     "it gives the count on each node, and any free GPUs may be taken, so that topology never "
     "makes a job wait"},
    {0, "gpus-per-task", ROW_VALUE(set_gpu_count, OWN(gpus.per_task)), "1", "GPUs for each task",
     "GPUS_PER_TASK"},
    {0, "ntasks-per-gpu", ROW_VALUE(set_tasks_per_gpu, OWN(gpus.tasks_per_gpu)), "2",
     "tasks that share each GPU; either count then gives the other", "NTASKS_PER_GPU"},
    {0, "ntasks-per-tres", ROW_VALUE(set_tasks_per_gpu, OWN(gpus.tasks_per_gpu)), "2"},
    {0, "cpus-per-gpu", ROW_VALUE(set_cpus_per_gpu, JOB(demand)), "4", "CPUs for each GPU",
     "CPUS_PER_GPU"},
    {0, "mem-per-gpu", ROW_VALUE(set_mem_per_gpu, JOB(demand)), "16G", "memory for each GPU",
     "MEM_PER_GPU"},
    {0, "gpu-bind", ROW_VALUE(check_gpu_bind, 0), "closest",
     "which of their step's GPUs tasks see; see srun", "GPU_BIND"},
    {0, "tres-bind", ROW_VALUE(check_gpu_bind, 0), "gres/gpu:closest",
     "the newer form of --gpu-bind", "TRES_BIND", WHOLE_NAME},
    {0, "tres-per-task", ROW_VALUE(set_tres_per_task, 0), "cpu=4,gres/gpu=1",
     "CPUs, GPUs and other resources of nodes, for each task", "TRES_PER_TASK", WHOLE_NAME},
    {0, "gres", ROW_VALUE(set_gres, JOB(demand.node_resources)), "gpu:2",
     "other resources on each node; help lists them", "GRES"},
    {'H', "hold", OPTION_FLAG, set_hold, JOB(holds), NULL, "submit the job held"},
    {'J', "job-name", ROW_VALUE(set_text, JOB(name)), "solver", "the job's name", "JOB_NAME"},
    {'L', "licenses", ROW_VALUE(set_licenses, JOB(demand.resources)), "matlab:2",
     "licences for the job", .note = "all are the cluster's own, so a name has no @SERVER"},
    {0, "mail-type", ROW_VALUE(set_mail_events, JOB(mail_events)), "END,FAIL",
     "when to send mail: BEGIN, END, FAIL, REQUEUE, INVALID_DEPEND, ALL, TIME_LIMIT, "
     "TIME_LIMIT_90 (or 80 or 50), ARRAY_TASKS or NONE"},
    {0, "mail-user", ROW_VALUE(set_text, JOB(mail_users)), "user@example.org",
     "whom to mail, if not the owner"},
    {0, "mem", ROW_VALUE(set_mem_per_node, JOB(demand)), "4G",
     "memory on each node; 0 is all of it", "MEM_PER_NODE"},
    {0, "mem-per-cpu", ROW_VALUE(set_mem_per_cpu, JOB(demand)), "500M", "memory for each CPU",
     "MEM_PER_CPU"},
    {0, "mincpus", ROW_VALUE(set_min_cpus, JOB(demand)), "4", "the fewest CPUs on each node"},
    {0, "nice", OPTION_OPTIONAL_VALUE, set_nice, JOB(nice), "100", "lower the job's priority"},
    {0, "priority", ROW_VALUE(set_priority, OWN(request.job)), "20000",
     "the job's priority, or TOP; above 10000 it is for operators",
     .note = "it sets the nice value, so points for fair share and QoS are still added"},
    {'k', "no-kill", OPTION_OPTIONAL_VALUE, set_no_kill, JOB(outlives_nodes), "off",
     "run on if any node but the first fails", "NO_KILL"},
    {0, "no-suspend", OPTION_FLAG, clear_flag, JOB(suspendable), NULL,
     "never suspend the job, lower it or share its cores", "NO_SUSPEND", "it is Berth's own",
     WHOLE_NAME},
    {'F', "nodefile", ROW_VALUE(set_host_file, JOB(demand.required_hosts)), "hosts.txt",
     "a file of nodes that the job must have"},
    {'w', "nodelist", ROW_VALUE(set_hosts, JOB(demand.required_hosts)), "node[1-2]",
     "nodes that the job must have"},
    {'N', "nodes", ROW_VALUE(set_node_count, OWN(shape)), "2", "how many nodes, or a range"},
    {0, "spread-job", ROW_FLAG(OWN(spread)), NULL,
     "spread the tasks over as many nodes as are free", "SPREAD_JOB",
     "the shares are even only under -N, since until the job starts its nodes cannot be counted"},
    {0, "use-min-nodes", ROW_FLAG(OWN(fewest_nodes)), NULL, "take the least of a range of nodes",
     "USE_MIN_NODES",
     "with -n it needs --ntasks-per-node too, since the least then depends on the nodes"},
    {'n', "ntasks", ROW_VALUE(set_tasks, OWN(shape)), "8", "how many tasks"},
    {0, "ntasks-per-node", ROW_VALUE(set_tasks_per_node, OWN(shape)), "4", "tasks on each node"},
    {0, "tasks-per-node", ROW_VALUE(set_tasks_per_node, OWN(shape)), "4"},
    {'O', "overcommit", ROW_FLAG(OWN(overcommit)), NULL,
     "let tasks share one task's CPUs on each node", "OVERCOMMIT"},
    {'B', "extra-node-info", ROW_VALUE(set_node_form, OWN(form)), "2:8:1",
     "sockets, cores and threads in one",
     .note =
         "nodes are not chosen by it, but with no count of tasks there is a task for each thread"},
    {0, "sockets-per-node", ROW_VALUE(set_least_count, OWN(form.sockets)), "2",
     "sockets to use on each node", .note = BY_THREADS},
    {0, "cores-per-socket", ROW_VALUE(set_least_count, OWN(form.cores)), "8",
     "cores to use on each socket", .note = BY_THREADS},
    {0, "threads-per-core", ROW_VALUE(set_least_count, OWN(form.threads)), "2",
     "threads to use on each core", "THREADS_PER_CORE",
     "1 is --hint=nomultithread; by a larger number " BY_THREADS},
    {0, "hint", ROW_VALUE(set_hint, 0), "nomultithread",
     "nomultithread or compute_bound: count cores as CPUs, and use one thread of each", "HINT",
     "the job takes a core's worth of threads for each CPU, which on a crowded node may be parts "
     "of several cores; it has no effect if the partition's nodes differ in their threads, nor has "
     "memory_bound"},
    {'p', "partition", ROW_VALUE(set_partitions, OWN(request.job)), "workq",
     "the partition to run in, or a choice of them", "PARTITION"},
    {'q', "qos", ROW_VALUE(set_text, JOB(qos)), "normal", "the quality of service", "QOS"},
    {0, "reservation", ROW_VALUE(set_text, JOB(reservation)), "class", "run in this reservation",
     "RESERVATION", "it takes one name, since a job is planned within one reservation"},
    {0, "signal", ROW_VALUE(set_warning, OWN(request.job)), "B:USR1@60",
     "a signal, so many seconds before the time limit, and before eviction", "SIGNAL"},
    {'t', "time", ROW_VALUE(set_time_limit, JOB(walltime)), "1:30:00", "the time limit",
     "TIMELIMIT"},
    {0, "time-min", ROW_VALUE(set_time_min, JOB(min_walltime)), "30",
     "the time limit may shrink to this, to start sooner"},
    {0, "uid", ROW_VALUE(set_text, OWN(user)), "ada", "for root: submit as this user",
     .note = "that user's rights and group apply, also to the script's directives and the files "
             "that options name"},
    {0, "gid", ROW_VALUE(set_text, OWN(group)), "physics", "for root: submit with this group"},
    {0, "wckey", ROW_VALUE(set_text, JOB(wckey)), "key", "a label for accounting", "WCKEY"},
    {'Q', "quiet", ROW_FLAG(OWN(quiet)), NULL, "print only errors"},
    {'v', "verbose", ROW_FLAG(OWN(verbose)), NULL, "list the options in force, from all sources",
     "DEBUG"},
    {'h', "help", OPTION_FLAG, option_already_so, .help = "print a summary"},
    {0, "usage", OPTION_FLAG, option_already_so},
    {'V', "version", OPTION_FLAG, option_already_so, .help = "print the version"},

    /* A job that ran without one of these would not be the job that was asked for. */
    {0, "bb", OPTION_VALUE, .variable = "BURST_BUFFER", OPTION_REFUSED(NO_BURST_BUFFERS)},
    {0, "bbf", OPTION_VALUE, OPTION_REFUSED(NO_BURST_BUFFERS)},
    {0, "container", OPTION_VALUE, .variable = "CONTAINER", OPTION_REFUSED(NO_CONTAINERS)},
    {0, "container-id", OPTION_VALUE, OPTION_REFUSED(NO_CONTAINERS), WHOLE_NAME},
    {0, "context", OPTION_VALUE,
     OPTION_REFUSED("no SELinux context is set for a job: use runcon in it")},

    /* These only tune how a job runs. */
    {0, "acctg-freq", OPTION_VALUE, .variable = "ACCTG_FREQ",
     OPTION_NO_EFFECT("use is read from the kernel's own counters, at a fixed rate")},
    {0, "cluster-constraint", OPTION_VALUE, OPTION_NO_EFFECT("there is only one cluster")},
    {0, "contiguous", OPTION_FLAG, OPTION_NO_EFFECT(NO_NETWORK_MAP)},
    {'S', "core-spec", OPTION_VALUE, .variable = "CORE_SPEC", OPTION_NO_EFFECT(NO_SPARE_CORES)},
    {0, "cpu-freq", OPTION_VALUE, OPTION_NO_EFFECT(NO_FREQUENCIES)},
    {0, "delay-boot", OPTION_VALUE, .variable = "DELAY_BOOT", OPTION_NO_EFFECT(NO_REBOOTS)},
    {0, "gpu-freq", OPTION_VALUE, .variable = "GPU_FREQ", OPTION_NO_EFFECT(NO_FREQUENCIES)},
    {0, "gres-flags", OPTION_VALUE, .variable = "GRES_FLAGS",
     OPTION_NO_EFFECT("a job gets CPUs near its GPUs if they are free, and never waits for them")},
    {0, "mcs-label", OPTION_VALUE, OPTION_NO_EFFECT("jobs have no security labels")},
    {0, "mem-bind", OPTION_VALUE, .variable = "MEM_BIND", OPTION_NO_EFFECT(LOCAL_MEMORY)},
    {0, "network", OPTION_VALUE, .variable = "NETWORK", OPTION_NO_EFFECT(NO_NETWORK_MAP)},
    {0, "ntasks-per-core", OPTION_VALUE, OPTION_NO_EFFECT(ANY_THREAD)},
    {0, "ntasks-per-socket", OPTION_VALUE,
     OPTION_NO_EFFECT("a job gets the closest CPUs that are free: use --ntasks-per-node")},
    {0, "power", OPTION_VALUE, .variable = "POWER", OPTION_NO_EFFECT(NO_FREQUENCIES)},
    {0, "prefer", OPTION_VALUE,
     OPTION_NO_EFFECT("a feature is either needed or not: use --constraint, or -p with a choice")},
    {0, "profile", OPTION_VALUE, .variable = "PROFILE",
     OPTION_NO_EFFECT("no time series are kept: sstat and seff show what a job uses")},
    {0, "reboot", OPTION_FLAG, OPTION_NO_EFFECT(NO_REBOOTS)},
    {0, "switches", OPTION_VALUE, .variable = "REQ_SWITCH", OPTION_NO_EFFECT(NO_NETWORK_MAP)},
    {0, "thread-spec", OPTION_VALUE, .variable = "THREAD_SPEC", OPTION_NO_EFFECT(NO_SPARE_CORES)},
    {0, "tmp", OPTION_VALUE,
     OPTION_NO_EFFECT("disk space is not counted, unless the site makes it a resource for --gres")},

    /* Older and newer releases have these. */
    {0, "cpu_bind", OPTION_VALUE, OPTION_NO_EFFECT("only srun binds tasks"), WHOLE_NAME},
    {0, "mem_bind", OPTION_VALUE, OPTION_NO_EFFECT(LOCAL_MEMORY), WHOLE_NAME},
    {0, "checkpoint", OPTION_VALUE, OPTION_NO_EFFECT(SITE_CHECKPOINTS), WHOLE_NAME},
    {0, "checkpoint-dir", OPTION_VALUE, OPTION_NO_EFFECT(SITE_CHECKPOINTS), WHOLE_NAME},
    {0, "mincores", OPTION_VALUE, OPTION_NO_EFFECT(BY_CPUS), WHOLE_NAME},
    {0, "minsockets", OPTION_VALUE, OPTION_NO_EFFECT(BY_CPUS), WHOLE_NAME},
    {0, "minthreads", OPTION_VALUE, OPTION_NO_EFFECT(BY_CPUS), WHOLE_NAME},
    {0, "extra", OPTION_VALUE, OPTION_NO_EFFECT("a job has one free text: use --comment"),
     WHOLE_NAME},
    {0, "oom-kill-step", OPTION_OPTIONAL_VALUE,
     OPTION_NO_EFFECT("srun -K ends a step when any task fails, for want of memory too"),
     WHOLE_NAME},
    {0, "resv-ports", OPTION_OPTIONAL_VALUE, OPTION_NO_EFFECT(NO_PORTS), WHOLE_NAME},
    {0, "segment", OPTION_VALUE, OPTION_NO_EFFECT(NO_NETWORK_MAP), WHOLE_NAME},
    {0, "stepmgr", OPTION_FLAG, OPTION_NO_EFFECT("the server places every step"), WHOLE_NAME},
};

/* What people who know another scheduler try first. */
static const char *const other_names[][2] = {
    {"queue", "partition"}, {"walltime", "time"},       {"name", "job-name"},
    {"memory", "mem"},      {"ncpus", "cpus-per-task"}, {"ppn", "ntasks-per-node"},
    {"email", "mail-user"}, {"project", "account"},     {NULL},
};

const struct other_variable site_variables[] = {
    {"SLURM_CLUSTERS", "clusters"},
    {"SLURM_HINT", "hint"},
    {NULL},
};

const struct option_table job_draft_options = {defs, COUNT_OF(defs), other_names};
