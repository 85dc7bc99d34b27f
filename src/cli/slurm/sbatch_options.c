#include "cli/slurm/sbatch_options.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/ranges.h"
#include "base/units.h"
#include "cli/shared/signals.h"
#include "cli/slurm/depend.h"
#include "cli/slurm/gres.h"
#include "cli/slurm/names.h"
#include "cli/slurm/setters.h"
#include "cli/slurm/times.h"

#define REFUSED "Batch job submission failed: "

enum { DEFAULT_WARNING_LEAD = 60 };

static bool clear_flag(void *flag, const char *value, struct error *err)
{
    *(bool *)flag = false;
    return true;
}

static bool set_hold(void *holds, const char *value, struct error *err)
{
    *(unsigned *)holds = HOLD_USER;
    return true;
}

static bool set_exclusive(void *flag, const char *value, struct error *err)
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
                      "sbatch: error: Invalid --begin specification",
                      value);
}

static bool set_open_mode(void *mode, const char *value, struct error *err)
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

/* INDICES[%LIMIT], where the indices may be in brackets. */
static bool set_array(void *target, const char *value, struct error *err)
{
    struct job *job = target;
    struct buf plain = {0};
    struct ints indices = {0};
    for (const char *c = value; *c; c++)
        buf_add(&plain, c, !strchr("[]", *c));
    text_give(&job->array_indices, buf_take(&plain));
    char *limit = strchr(job->array_indices, '%');
    job->array_limit = 0;
    if (limit)
        *limit++ = '\0';
    bool ok = ranges_parse(job->array_indices, MOST_ARRAY_INDICES, &indices, err);
    if (ok && limit && (!number_parse(limit, &job->array_limit) || job->array_limit < 0))
        ok = FAIL(err, ERR_BAD_VALUE, "'%.80s' is not a number of tasks to run at once", limit);
    VEC_FREE(&indices);
    return ok || FAIL(err, ERR_BAD_VALUE, REFUSED "Invalid job array specification\n%s", err->text);
}

/* Berth passes on all of the caller's resource limits, or none. */
static bool set_propagate(void *limits, const char *value, struct error *err)
{
    if (!value || strcasecmp(value, "ALL") == 0)
        return true;
    ((struct process_limits *)limits)->count = 0;
    return strcasecmp(value, "NONE") == 0 || option_refuse(limits, value, err);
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

static bool set_wrap(void *state, const char *value, struct error *err)
{
    struct sbatch *sbatch = state;
    struct buf *script = &sbatch->request.files.script;
    buf_clear(script);
    buf_printf(script, "#!/bin/sh\n# This script was created by sbatch --wrap.\n\n%s\n", value);
    sbatch->wrapped = true;
    return true;
}

#define OWN(field) offsetof(struct sbatch, field)
#define JOB(field) OWN(request.job.field)
#define FLAG(offset) OPTION_FLAG, option_set_flag, offset
#define VALUE(apply, offset) OPTION_VALUE, apply, offset

static const struct option_def defs[] = {
    {'A', "account", VALUE(set_text, JOB(account)), "proj", "the account to charge",
     "SBATCH_ACCOUNT"},
    {'a', "array", VALUE(set_array, OWN(request.job)), "1-10%2",
     "array indices, and how many at once", "SBATCH_ARRAY_INX"},
    {'b', "begin", VALUE(set_begin, JOB(begin)), "now+1hour", "do not start before this time"},
    {'D', "chdir", VALUE(set_text, JOB(workdir)), "run1", "the folder to work in"},
    {0, "workdir", VALUE(set_text, JOB(workdir)), "run1"},
    {0, "comment", VALUE(set_text, JOB(comment)), "note", "any text"},
    {'C', "constraint", VALUE(set_constraint, JOB(demand.constraint)), "'fast&(ib|opa)'",
     "features that each node must have", "SBATCH_CONSTRAINT"},
    {'c', "cpus-per-task", VALUE(set_cpus_per_task, OWN(shape)), "4", "CPUs for each task"},
    {'d', "dependency", VALUE(set_dependency, OWN(request.job)), "afterok:12:13",
     "wait for other jobs"},
    {'e', "error", VALUE(set_text, JOB(error_path)), "%x-%j.err", "the file for standard error",
     "SBATCH_ERROR"},
    {'x', "exclude", VALUE(set_hosts, JOB(demand.excluded_hosts)), "node[1-2]", "nodes to avoid"},
    {0, "exclusive", OPTION_OPTIONAL_VALUE, set_exclusive, JOB(demand.exclusive), NULL,
     "share no node with another job", "SBATCH_EXCLUSIVE"},
    {0, "export", VALUE(set_text, OWN(export)), "ALL,A=1", "variables to pass on, or NONE",
     "SBATCH_EXPORT"},
    {0, "get-user-env", OPTION_OPTIONAL_VALUE, option_set_flag, OWN(context.login), NULL,
     "start from the login environment", "SBATCH_GET_USER_ENV"},
    {'G', "gpus", VALUE(set_gpus, OWN(gpus)), "4", "GPUs in all, shared evenly among the nodes",
     "SBATCH_GPUS"},
    {0, "gpus-per-node", VALUE(set_gpus, OWN(gpus_per_node)), "2", "GPUs on each node",
     "SBATCH_GPUS_PER_NODE"},
    {0, "gpus-per-task", VALUE(set_gpus, OWN(gpus_per_task)), "1", "GPUs for each task",
     "SBATCH_GPUS_PER_TASK"},
    {0, "gres", VALUE(set_gres, JOB(demand.node_resources)), "gpu:2",
     "other resources on each node", "SBATCH_GRES"},
    {'H', "hold", OPTION_FLAG, set_hold, JOB(holds), NULL, "submit the job held"},
    {0, "ignore-pbs", FLAG(OWN(ignore_pbs)), NULL, "say nothing of #PBS lines",
     "SBATCH_IGNORE_PBS"},
    {'i', "input", VALUE(set_text, JOB(input_path)), "data.txt", "the file for standard input",
     "SBATCH_INPUT"},
    {'J', "job-name", VALUE(set_text, JOB(name)), "solver", "the job's name", "SBATCH_JOB_NAME"},
    {0, "kill-on-invalid-dep", VALUE(set_kill_on_invalid, OWN(request.job)), "yes",
     "cancel the job if its dependency fails"},
    {'L', "licenses", VALUE(set_licenses, JOB(demand.resources)), "matlab:2",
     "licences for the job"},
    {0, "mail-type", VALUE(set_mail_events, JOB(mail_events)), "END,FAIL"},
    {0, "mail-user", VALUE(set_text, JOB(mail_users)), "user@example.org"},
    {0, "mem", VALUE(set_mem_per_node, JOB(demand)), "4G", "memory on each node; 0 is all of it",
     "SBATCH_MEM_PER_NODE"},
    {0, "mem-per-cpu", VALUE(set_mem_per_cpu, JOB(demand)), "500M", "memory for each CPU",
     "SBATCH_MEM_PER_CPU"},
    {0, "mincpus", VALUE(set_min_cpus, JOB(demand)), "4", "the fewest CPUs on each node"},
    {0, "nice", OPTION_OPTIONAL_VALUE, set_nice, JOB(nice), "100", "lower the job's priority"},
    {0, "no-requeue", OPTION_FLAG, clear_flag, JOB(rerunnable), NULL, "never run the job again",
     "SBATCH_NO_REQUEUE"},
    {0, "no-suspend", OPTION_FLAG, clear_flag, JOB(suspendable), NULL,
     "never suspend the job, lower it or share its cores", "SBATCH_NO_SUSPEND"},
    {'F', "nodefile", VALUE(set_host_file, JOB(demand.required_hosts)), "hosts.txt",
     "a file of nodes that the job must have"},
    {'w', "nodelist", VALUE(set_hosts, JOB(demand.required_hosts)), "node[1-2]",
     "nodes that the job must have"},
    {'N', "nodes", VALUE(set_node_count, OWN(shape)), "2", "how many nodes, or a range"},
    {'n', "ntasks", VALUE(set_tasks, OWN(shape)), "8", "how many tasks"},
    {0, "ntasks-per-node", VALUE(set_tasks_per_node, OWN(shape)), "4", "tasks on each node"},
    {0, "tasks-per-node", VALUE(set_tasks_per_node, OWN(shape)), "4"},
    {0, "open-mode", VALUE(set_open_mode, JOB(open_mode)), "append",
     "append to or truncate the output", "SBATCH_OPEN_MODE"},
    {'o', "output", VALUE(set_text, JOB(output_path)), "%x-%j.out", "the file for standard output",
     "SBATCH_OUTPUT"},
    {0, "parsable", FLAG(OWN(parsable)), NULL, "print only the job's id"},
    {'p', "partition", VALUE(set_partitions, OWN(request.job)), "workq",
     "the partition to run in, or a choice of them", "SBATCH_PARTITION"},
    {0, "propagate", OPTION_OPTIONAL_VALUE, set_propagate, OWN(context.limits), "NONE",
     "pass on ALL resource limits, or NONE"},
    {'q', "qos", VALUE(set_text, JOB(qos)), "normal", "the quality of service", "SBATCH_QOS"},
    {'Q', "quiet", FLAG(OWN(quiet)), NULL, "print only errors"},
    {0, "requeue", FLAG(JOB(rerunnable)), NULL, "the job may be run again", "SBATCH_REQUEUE"},
    {0, "signal", VALUE(set_warning, OWN(request.job)), "B:USR1@60",
     "a signal, so many seconds before the time limit, and before eviction", "SBATCH_SIGNAL"},
    {0, "test-only", FLAG(OWN(test_only)), NULL, "say when it would start, and submit nothing"},
    {'t', "time", VALUE(set_time_limit, JOB(walltime)), "1:30:00", "the time limit",
     "SBATCH_TIMELIMIT"},
    {0, "time-min", VALUE(set_time_min, JOB(min_walltime)), "30",
     "the time limit may shrink to this, to start sooner"},
    {'W', "wait", FLAG(OWN(wait)), NULL, "wait for the job, and exit with its status",
     "SBATCH_WAIT"},
    {0, "wckey", VALUE(set_text, JOB(wckey)), "key", "a label for accounting", "SBATCH_WCKEY"},
    {0, "wrap", VALUE(set_wrap, 0), "'make all'", "run a command line instead of a script"},
    PROGRAM_ROWS('h'),

    /* A job that ran without one of these would not be the job that was asked for. */
    {0, "reservation", VALUE(set_text, JOB(reservation)), "class", "run in this reservation",
     "SBATCH_RESERVATION"},
    {0, "gpus-per-socket", OPTION_VALUE, refuse_gres},
    {0, "cpus-per-gpu", OPTION_VALUE, refuse_gres},
    {0, "mem-per-gpu", OPTION_VALUE, refuse_gres},
    {0, "ntasks-per-gpu", OPTION_VALUE, refuse_gres},
    {0, "bb", OPTION_VALUE, option_refuse},
    {0, "bbf", OPTION_VALUE, option_refuse},
    {0, "container", OPTION_VALUE, option_refuse},
    {0, "deadline", OPTION_VALUE, option_refuse},
    {0, "export-file", OPTION_VALUE, option_refuse},
    {0, "gid", OPTION_VALUE, option_refuse},
    {0, "priority", OPTION_VALUE, option_refuse},
    {0, "uid", OPTION_VALUE, option_refuse},

    /* These only tune how a job runs. Its record names them as having no effect. */
    {0, "acctg-freq", OPTION_VALUE},
    {0, "contiguous", OPTION_FLAG},
    {'S', "core-spec", OPTION_VALUE},
    {0, "cores-per-socket", OPTION_VALUE},
    {0, "cpu-freq", OPTION_VALUE},
    {0, "delay-boot", OPTION_VALUE},
    {'m', "distribution", OPTION_VALUE, .variable = "SBATCH_DISTRIBUTION"},
    {'B', "extra-node-info", OPTION_VALUE},
    {0, "gpu-bind", OPTION_VALUE},
    {0, "gpu-freq", OPTION_VALUE},
    {0, "gres-flags", OPTION_VALUE},
    {0, "hint", OPTION_VALUE, .variable = "SBATCH_HINT"},
    {0, "mcs-label", OPTION_VALUE},
    {0, "mem-bind", OPTION_VALUE},
    {0, "network", OPTION_VALUE},
    {'k', "no-kill", OPTION_OPTIONAL_VALUE},
    {0, "ntasks-per-core", OPTION_VALUE},
    {0, "ntasks-per-socket", OPTION_VALUE},
    {'O', "overcommit", OPTION_FLAG},
    {'s', "oversubscribe", OPTION_FLAG},
    {0, "power", OPTION_VALUE},
    {0, "prefer", OPTION_VALUE},
    {0, "profile", OPTION_VALUE},
    {0, "reboot", OPTION_FLAG},
    {0, "sockets-per-node", OPTION_VALUE},
    {0, "spread-job", OPTION_FLAG},
    {0, "switches", OPTION_VALUE},
    {0, "thread-spec", OPTION_VALUE},
    {0, "threads-per-core", OPTION_VALUE},
    {0, "tmp", OPTION_VALUE},
    {0, "use-min-nodes", OPTION_FLAG},
    {'v', "verbose", OPTION_FLAG},
    {0, "wait-all-nodes", OPTION_VALUE},
};

/* What people who know another scheduler try first. */
static const char *const other_names[][2] = {
    {"queue", "partition"}, {"walltime", "time"},       {"name", "job-name"},
    {"memory", "mem"},      {"ncpus", "cpus-per-task"}, {"ppn", "ntasks-per-node"},
    {"email", "mail-user"}, {"project", "account"},     {NULL},
};

const struct program sbatch_program = {
    .usage = "[OPTION...] [SCRIPT [ARGUMENT...]]",
    .options = {defs, COUNT_OF(defs), other_names},
    .order = OPTIONS_FIRST,
    .usage_status = 255,
};
