/* The options that sbatch, srun and salloc share. */

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/units.h"
#include "cli/shared/signals.h"
#include "cli/slurm/depend.h"
#include "cli/slurm/gres.h"
#include "cli/slurm/job_draft.h"
#include "cli/slurm/setters.h"
#include "cli/slurm/times.h"

enum { DEFAULT_WARNING_LEAD = 60 };

bool clear_flag(void *flag, const char *value, struct error *err)
{
    *(bool *)flag = false;
    return true;
}

static bool set_no_kill(void *flag, const char *value, struct error *err)
{
    *(bool *)flag = !text_equal(value, "off") && !text_equal(value, "no");
    return true;
}

static bool set_hold(void *holds, const char *value, struct error *err)
{
    *(unsigned *)holds = HOLD_USER;
    return true;
}

bool set_exclusive(void *flag, const char *value, struct error *err)
{
    return value ? option_refuse(flag, value, err) : option_set_flag(flag, value, err);
}

static bool set_host_file(void *hosts, const char *value, struct error *err)
{
    char *path = text_format("%s%s", strchr(value, '/') ? "" : "./", value);
    bool ok = set_hosts(hosts, path, err);
    free(path);
    return ok;
}

static bool set_begin(void *when, const char *value, struct error *err)
{
    return date_parse(value, DATE_NEXT, when) ||
           FAIL_ABOUT(err, ERR_USAGE, AS_BARE,
                      "Invalid time specification (pos=0): %.80s\n"
                      "%s: error: Invalid --begin specification",
                      value, program_invocation_short_name);
}

bool set_open_mode(void *mode, const char *value, struct error *err)
{
    *(enum open_mode *)mode = *value && strchr("aA", *value) ? OPEN_APPEND : OPEN_TRUNCATE;
    return (*value && strchr("aAtT", *value)) ||
           FAIL(err, ERR_USAGE, "Invalid --open-mode specification\ngive append or truncate");
}

/* [R][B]:SIGNAL[@SECONDS]. R is about reservations, and changes nothing for a job outside one. */
static bool set_warning(void *target, const char *value, struct error *err)
{
    struct job *job = target;
    size_t flags = strspn(value, "BRbr");
    flags = value[flags] == ':' ? flags + 1 : 0;
    const char *at = strchrnul(value + flags, '@');
    char *name = mem_copy(value + flags, (size_t)(at - value) - flags);
    job->warning.scope = strcspn(value, "Bb") < flags ? SIGNAL_SCRIPT : SIGNAL_STEPS;
    job->warning_lead = DEFAULT_WARNING_LEAD;
    bool ok = signal_parse(name, &job->warning.number) && job->warning.number > 0 &&
              (!*at || (number_parse(at + 1, &job->warning_lead) && job->warning_lead >= 0));
    free(name);
    return ok || FAIL(err, ERR_USAGE,
                      "Invalid --signal specification\n'%.80s' is not [B:]SIGNAL[@SECONDS]", value);
}

/* Berth passes on all of the caller's resource limits, or none. */
bool set_propagate(void *limits, const char *value, struct error *err)
{
    if (!value || strcasecmp(value, "ALL") == 0)
        return true;
    ((struct process_limits *)limits)->count = 0;
    return strcasecmp(value, "NONE") == 0 || option_refuse(limits, value, err);
}

bool set_immediate(void *seconds, const char *value, struct error *err)
{
    int64_t *wait = seconds;
    return (number_parse(text_or(value, "1"), wait) && *wait >= 0 && *wait <= INT32_MAX) ||
           FAIL(err, ERR_BAD_VALUE, "Invalid numeric value \"%.80s\" for immediate.", value);
}

static bool spread_over_nodes(struct job_draft *draft, const char *method)
{
    const char *size = text_equal(method, "plane") ? text_or(getenv("SLURM_DIST_PLANESIZE"), "")
                                                   : text_after(method, "plane=");
    draft->plane = 0;
    draft->distribution = size ? DISTRIBUTE_PLANE : DISTRIBUTE_BLOCK;
    if (size)
        return number_parse(size, &draft->plane) && draft->plane > 0 && draft->plane <= INT32_MAX;
    for (int i = 0; distribution_words[i]; i++)
        if (strcasecmp(method, distribution_words[i]) == 0)
            draft->distribution = (enum distribution)i;
    return text_equal(method, "*") ||
           strcasecmp(method, distribution_words[draft->distribution]) == 0;
}

/* Within a node a task always gets neighbouring CPUs, and tasks always spread over the nodes. */
static bool note_finer_method(struct job_draft *draft, const char *method)
{
    static const char *const usual[] = {"*", "block", "nopack"};
    static const char *const others[] = {"cyclic", "fcyclic", "pack"};
    struct strings *no_effect = &draft->request.job.no_effect;
    for (size_t i = 0; i < COUNT_OF(usual); i++) {
        if (strcasecmp(method, usual[i]) == 0)
            return true;
        if (strcasecmp(method, others[i]) == 0) {
            strings_give(no_effect, text_format("--distribution's %s", others[i]));
            return true;
        }
    }
    return false;
}

/* NODES[:SOCKETS[:CORES]][,Pack|NoPack]. */
static bool set_distribution(void *draft, const char *value, struct error *err)
{
    struct strings methods = {0};
    strings_split(&methods, value, ":,");
    bool ok = methods.count && methods.count <= 4;
    VEC_EACH (method, &methods)
        ok = ok && ((method == methods.items && spread_over_nodes(draft, *method)) ||
                    note_finer_method(draft, *method));
    strings_free(&methods);
    return ok || FAIL(err, ERR_USAGE,
                      "Invalid --distribution specification\n"
                      "'%.80s' is not block, cyclic, plane=SIZE or arbitrary",
                      value);
}

/* Asking for none of a thing is no reason to refuse. `words` are Slurm's on a cluster without it.
 */
static bool refuse_any(const char *value, const char *words, struct error *err)
{
    return !*value || strcasecmp(value, "none") == 0 || FAIL(err, ERR_UNSUPPORTED, "%s", words);
}

static bool refuse_gres(void *state, const char *value, struct error *err)
{
    return refuse_any(value, INVALID_GRES, err);
}

#define OWN(field) offsetof(struct job_draft, field)
#define JOB(field) OWN(request.job.field)

/* Each variable's name follows the command's prefix. */
static const struct option_def defs[] = {
    {'A', "account", ROW_VALUE(set_text, JOB(account)), "proj", "the account to charge", "ACCOUNT"},
    {'b', "begin", ROW_VALUE(set_begin, JOB(begin)), "now+1hour", "do not start before this time"},
    {'D', "chdir", ROW_VALUE(set_text, JOB(workdir)), "run1", "the folder to work in"},
    {0, "comment", ROW_VALUE(set_text, JOB(comment)), "note", "any text"},
    {'C', "constraint", ROW_VALUE(set_constraint, JOB(demand.constraint)), "'fast&(ib|opa)'",
     "features that each node must have", "CONSTRAINT"},
    {'c', "cpus-per-task", ROW_VALUE(set_cpus_per_task, OWN(shape)), "4", "CPUs for each task"},
    {'d', "dependency", ROW_VALUE(set_dependency, OWN(request.job)), "afterok:12:13",
     "wait for other jobs"},
    {'m', "distribution", ROW_VALUE(set_distribution, 0), "cyclic",
     "block, cyclic, plane=SIZE or arbitrary: how tasks go to nodes", "DISTRIBUTION"},
    {'x', "exclude", ROW_VALUE(set_hosts, JOB(demand.excluded_hosts)), "node[1-2]",
     "nodes to avoid"},
    {0, "exclusive", OPTION_OPTIONAL_VALUE, set_exclusive, JOB(demand.exclusive), NULL,
     "share no node with another job", "EXCLUSIVE"},
    {'G', "gpus", ROW_VALUE(set_gpu_count, OWN(gpus.total)), "4", "GPUs in all, as [TYPE:]COUNT",
     "GPUS"},
    {0, "gpus-per-node", ROW_VALUE(set_gpu_count, OWN(gpus.per_node)), "2", "GPUs on each node",
     "GPUS_PER_NODE"},
    {0, "gpus-per-task", ROW_VALUE(set_gpu_count, OWN(gpus.per_task)), "1", "GPUs for each task",
     "GPUS_PER_TASK"},
    {0, "cpus-per-gpu", ROW_VALUE(set_cpus_per_gpu, JOB(demand)), "4", "CPUs for each GPU",
     "CPUS_PER_GPU"},
    {0, "mem-per-gpu", ROW_VALUE(set_mem_per_gpu, JOB(demand)), "16G", "memory for each GPU",
     "MEM_PER_GPU"},
    {0, "gres", ROW_VALUE(set_gres, JOB(demand.node_resources)), "gpu:2",
     "other resources on each node", "GRES"},
    {'H', "hold", OPTION_FLAG, set_hold, JOB(holds), NULL, "submit the job held"},
    {'J', "job-name", ROW_VALUE(set_text, JOB(name)), "solver", "the job's name", "JOB_NAME"},
    {'L', "licenses", ROW_VALUE(set_licenses, JOB(demand.resources)), "matlab:2",
     "licences for the job"},
    {0, "mail-type", ROW_VALUE(set_mail_events, JOB(mail_events)), "END,FAIL"},
    {0, "mail-user", ROW_VALUE(set_text, JOB(mail_users)), "user@example.org"},
    {0, "mem", ROW_VALUE(set_mem_per_node, JOB(demand)), "4G",
     "memory on each node; 0 is all of it", "MEM_PER_NODE"},
    {0, "mem-per-cpu", ROW_VALUE(set_mem_per_cpu, JOB(demand)), "500M", "memory for each CPU",
     "MEM_PER_CPU"},
    {0, "mincpus", ROW_VALUE(set_min_cpus, JOB(demand)), "4", "the fewest CPUs on each node"},
    {0, "nice", OPTION_OPTIONAL_VALUE, set_nice, JOB(nice), "100", "lower the job's priority"},
    {'k', "no-kill", OPTION_OPTIONAL_VALUE, set_no_kill, JOB(outlives_nodes), "off",
     "run on if any node but the first fails", "NO_KILL"},
    {0, "no-suspend", OPTION_FLAG, clear_flag, JOB(suspendable), NULL,
     "never suspend the job, lower it or share its cores", "NO_SUSPEND"},
    {'F', "nodefile", ROW_VALUE(set_host_file, JOB(demand.required_hosts)), "hosts.txt",
     "a file of nodes that the job must have"},
    {'w', "nodelist", ROW_VALUE(set_hosts, JOB(demand.required_hosts)), "node[1-2]",
     "nodes that the job must have"},
    {'N', "nodes", ROW_VALUE(set_node_count, OWN(shape)), "2", "how many nodes, or a range"},
    {'n', "ntasks", ROW_VALUE(set_tasks, OWN(shape)), "8", "how many tasks"},
    {0, "ntasks-per-node", ROW_VALUE(set_tasks_per_node, OWN(shape)), "4", "tasks on each node"},
    {0, "tasks-per-node", ROW_VALUE(set_tasks_per_node, OWN(shape)), "4"},
    {'p', "partition", ROW_VALUE(set_partitions, OWN(request.job)), "workq",
     "the partition to run in, or a choice of them", "PARTITION"},
    {'q', "qos", ROW_VALUE(set_text, JOB(qos)), "normal", "the quality of service", "QOS"},
    {'Q', "quiet", ROW_FLAG(OWN(quiet)), NULL, "print only errors"},
    {0, "signal", ROW_VALUE(set_warning, OWN(request.job)), "B:USR1@60",
     "a signal, so many seconds before the time limit, and before eviction", "SIGNAL"},
    {'t', "time", ROW_VALUE(set_time_limit, JOB(walltime)), "1:30:00", "the time limit",
     "TIMELIMIT"},
    {0, "time-min", ROW_VALUE(set_time_min, JOB(min_walltime)), "30",
     "the time limit may shrink to this, to start sooner"},
    {0, "wckey", ROW_VALUE(set_text, JOB(wckey)), "key", "a label for accounting", "WCKEY"},
    PROGRAM_ROWS('h'),

    /* A job that ran without one of these would not be the job that was asked for. */
    {0, "reservation", ROW_VALUE(set_text, JOB(reservation)), "class", "run in this reservation",
     "RESERVATION"},
    {0, "gpus-per-socket", OPTION_VALUE, refuse_gres},
    {0, "ntasks-per-gpu", OPTION_VALUE, refuse_gres},
    {0, "bb", OPTION_VALUE, option_refuse, .variable = "BURST_BUFFER"},
    {0, "bbf", OPTION_VALUE, option_refuse},
    {0, "container", OPTION_VALUE, option_refuse, .variable = "CONTAINER"},
    {0, "deadline", OPTION_VALUE, option_refuse},
    {0, "gid", OPTION_VALUE, option_refuse},
    {0, "priority", OPTION_VALUE, option_refuse},
    {0, "uid", OPTION_VALUE, option_refuse},

    /* These only tune how a job runs. Its record names them as having no effect. */
    {0, "acctg-freq", OPTION_VALUE, .variable = "ACCTG_FREQ"},
    {0, "cluster-constraint", OPTION_VALUE},
    {0, "contiguous", OPTION_FLAG},
    {'S', "core-spec", OPTION_VALUE, .variable = "CORE_SPEC"},
    {0, "cores-per-socket", OPTION_VALUE},
    {0, "cpu-freq", OPTION_VALUE},
    {0, "delay-boot", OPTION_VALUE, .variable = "DELAY_BOOT"},
    {'B', "extra-node-info", OPTION_VALUE},
    {0, "gpu-bind", OPTION_VALUE, .variable = "GPU_BIND"},
    {0, "gpu-freq", OPTION_VALUE, .variable = "GPU_FREQ"},
    {0, "gres-flags", OPTION_VALUE, .variable = "GRES_FLAGS"},
    {0, "hint", OPTION_VALUE, .variable = "HINT"},
    {0, "mcs-label", OPTION_VALUE},
    {0, "mem-bind", OPTION_VALUE, .variable = "MEM_BIND"},
    {0, "network", OPTION_VALUE, .variable = "NETWORK"},
    {0, "ntasks-per-core", OPTION_VALUE},
    {0, "ntasks-per-socket", OPTION_VALUE},
    {'O', "overcommit", OPTION_FLAG, .variable = "OVERCOMMIT"},
    {'s', "oversubscribe", OPTION_FLAG},
    {0, "power", OPTION_VALUE, .variable = "POWER"},
    {0, "prefer", OPTION_VALUE},
    {0, "profile", OPTION_VALUE, .variable = "PROFILE"},
    {0, "reboot", OPTION_FLAG},
    {0, "sockets-per-node", OPTION_VALUE},
    {0, "spread-job", OPTION_FLAG, .variable = "SPREAD_JOB"},
    {0, "switches", OPTION_VALUE, .variable = "REQ_SWITCH"},
    {0, "thread-spec", OPTION_VALUE, .variable = "THREAD_SPEC"},
    {0, "threads-per-core", OPTION_VALUE, .variable = "THREADS_PER_CORE"},
    {0, "tmp", OPTION_VALUE},
    {0, "use-min-nodes", OPTION_FLAG, .variable = "USE_MIN_NODES"},
    {'v', "verbose", OPTION_FLAG, .variable = "DEBUG"},
};

/* What people who know another scheduler try first. */
static const char *const other_names[][2] = {
    {"queue", "partition"}, {"walltime", "time"},       {"name", "job-name"},
    {"memory", "mem"},      {"ncpus", "cpus-per-task"}, {"ppn", "ntasks-per-node"},
    {"email", "mail-user"}, {"project", "account"},     {NULL},
};

const struct option_table job_draft_options = {defs, COUNT_OF(defs), other_names};
