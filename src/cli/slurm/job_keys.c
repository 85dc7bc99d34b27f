#include "cli/slurm/job_keys.h"

#include <string.h>
#include <time.h>

#include "base/units.h"
#include "cli/slurm/depend.h"
#include "cli/slurm/gres.h"
#include "cli/slurm/job_values.h"
#include "cli/slurm/scontrol.h"
#include "cli/slurm/setters.h"
#include "cli/slurm/times.h"

static bool set_name(void *text, const char *value, struct error *err)
{
    return *value ? set_text(text, value, err) : FAIL(err, ERR_BAD_VALUE, "it cannot be empty");
}

static bool set_switch(void *flag, const char *value, struct error *err)
{
    return boolean_parse(value, flag) || FAIL(err, ERR_BAD_VALUE, "give 0 or 1");
}

static bool set_number(void *number, const char *value, struct error *err)
{
    return (number_parse(value, number) && *(int64_t *)number >= 0) ||
           FAIL(err, ERR_BAD_VALUE, "give a whole number");
}

static bool set_start(void *when, const char *value, struct error *err)
{
    return date_parse(value, DATE_NEXT, when) ||
           FAIL(err, ERR_BAD_VALUE, "give a time such as now+1hour or 2030-01-02T03:04");
}

/* +15 and -15 are changes to the present limit. */
static bool change_time_limit(void *seconds, const char *value, struct error *err)
{
    int64_t *limit = seconds;
    int64_t step;
    if (!*value || !strchr("+-", *value))
        return set_time_limit(seconds, value, err);
    if (!set_time_limit(&step, value + 1, err))
        return false;
    if (*limit == 0 || step == 0 || (*value == '-' && step >= *limit))
        return FAIL(err, ERR_BAD_VALUE, "that would leave no limit: give a whole new one");
    *limit += *value == '-' ? -step : step;
    return true;
}

/* The priority that squeue shows counts less the nice value, so that is what changes. */
static bool set_priority(void *target, const char *value, struct error *err)
{
    struct job *job = target;
    int64_t priority;
    if (!number_parse(value, &priority) || priority < 1 || priority > INT32_MAX)
        return FAIL(err, ERR_BAD_VALUE, "give a number from 0 to %d", INT32_MAX);
    job->nice = priority_before_nice(job) - priority;
    return true;
}

static bool set_total_cpus(void *shape, const char *value, struct error *err)
{
    struct shape *counts = shape;
    int64_t each = MAX_OF(counts->cpus_per_task, 1);
    if (!set_tasks(shape, value, err))
        return false;
    counts->tasks = (counts->tasks + each - 1) / each;
    return true;
}

static bool replace_mail_events(void *events, const char *value, struct error *err)
{
    *(unsigned *)events = 0;
    return set_mail_events(events, value, err);
}

static bool set_folder(void *text, const char *value, struct error *err)
{
    return *value == '/' ? set_text(text, value, err)
                         : FAIL(err, ERR_BAD_VALUE, "give a path that begins with /");
}

static bool set_file(const struct job *job, char **path, const char *value, struct error *err)
{
    const char *folder = text_or(job->workdir, text_or(job->submit_dir, "/"));
    text_give(path, file_pattern(folder, value));
    return *value || FAIL(err, ERR_BAD_VALUE, "name a file");
}

static bool set_stdin(void *job, const char *value, struct error *err)
{
    return set_file(job, &((struct job *)job)->input_path, value, err);
}

/* Streams that were joined stay so. */
static bool set_stdout(void *target, const char *value, struct error *err)
{
    struct job *job = target;
    if (job->join == JOIN_TO_ERROR)
        job->join = JOIN_TO_OUTPUT;
    return set_file(job, &job->output_path, value, err);
}

static bool set_stderr(void *target, const char *value, struct error *err)
{
    struct job *job = target;
    bool ok = set_file(job, &job->error_path, value, err);
    job->join = text_equal(job->error_path, job->output_path) ? JOIN_TO_OUTPUT : JOIN_NONE;
    return ok;
}

static bool change_deadline(void *when, const char *value, struct error *err)
{
    *(int64_t *)when = 0;
    return !*value || text_equal(value, "N/A") || set_start(when, value, err);
}

static bool change_nice(void *nice, const char *value, struct error *err)
{
    return set_nice(nice, *value ? value : NULL, err);
}

/* Time that it spent suspended does not count towards its limit. */
static bool set_end(void *target, const char *value, struct error *err)
{
    struct job *job = target;
    int64_t now = time(NULL);
    int64_t end;
    if (job->state != JOB_RUNNING)
        return FAIL(err, ERR_BAD_VALUE, "the job is not running: give TimeLimit");
    if (!set_start(&end, value, err))
        return false;
    job->walltime = run_elapsed(&job->run, now) + end - now;
    return end > now || FAIL(err, ERR_BAD_VALUE, "that time has passed: use scancel");
}

static bool set_sharing(void *exclusive, const char *value, struct error *err)
{
    bool shares = text_equal(value, "OK");
    bool ok = shares || boolean_parse(value, &shares);
    *(bool *)exclusive = !shares;
    return ok || FAIL(err, ERR_BAD_VALUE, "give YES or NO");
}

static bool set_tres_per_node(void *resources, const char *value, struct error *err)
{
    const char *rest = text_or(text_after(value, "gres:"), text_after(value, "gres/"));
    return set_gres(resources, text_or(rest, value), err);
}

#define JOB(field) offsetof(struct job_edit, job.field)
#define WHOLE_JOB offsetof(struct job_edit, job)
#define SHAPE offsetof(struct job_edit, shape)

static const struct job_key keys[] = {
    {"Account", "account", set_text, JOB(account), .help = "the account to charge"},
    {"AdminComment", "admin_comment", set_text, JOB(admin_comment), .help = "an operator's note"},
    {"ArrayTaskThrottle", "array_limit", set_number, JOB(array_limit),
     .help = "the most tasks at once, or 0"},
    {"Comment", "comment", set_text, JOB(comment), .help = "the owner's note"},
    {"CPUsPerTask", "demand", set_cpus_per_task, SHAPE, .help = "as sbatch -c"},
    {"Dependency", "depend", set_dependency, WHOLE_JOB, "spellings",
     .help = "a whole new list, or none"},
    {"Deadline", "deadline", change_deadline, JOB(deadline),
     .help = "as sbatch --deadline; N/A clears it"},
    {"EligibleTime", "begin", set_start, JOB(begin), .help = "as StartTime"},
    {"EndTime", "walltime", set_end, WHOLE_JOB, .help = "a running job's time limit, as a date"},
    {"ExcNodeList", "demand", set_hosts, JOB(demand.excluded_hosts), .help = "nodes to avoid"},
    {"Features", "demand", set_constraint, JOB(demand.constraint), .help = "as sbatch -C"},
    {"Gres", "demand", set_gres, JOB(demand.node_resources), .help = "as sbatch --gres"},
    {"JobName", "name", set_name, JOB(name),
     .help = "its name; with no JobId, it chooses the jobs"},
    {"Licenses", "demand", set_licenses, JOB(demand.resources), .help = "as sbatch -L"},
    {"MailType", "mail_events", replace_mail_events, JOB(mail_events), .help = "when to send mail"},
    {"MailUser", "mail_users", set_text, JOB(mail_users), .help = "to whom"},
    {"MinCPUsNode", "demand", set_min_cpus, JOB(demand), .help = "as sbatch --mincpus"},
    {"MinMemoryNode", "demand", set_mem_per_node, JOB(demand), .help = "as sbatch --mem"},
    {"MinMemoryCPU", "demand", set_mem_per_cpu, JOB(demand), .help = "as sbatch --mem-per-cpu"},
    {"Name", "name", set_name, JOB(name), .help = "as JobName"},
    {"Nice", "nice", change_nice, JOB(nice),
     .help = "what to take off its priority; with no value, 100"},
    {"NodeList", "demand", set_hosts, JOB(demand.required_hosts),
     .help = "the nodes that a running job is to keep; else as ReqNodeList"},
    {"NumCPUs", "demand", set_total_cpus, SHAPE, .help = "CPUs in all"},
    {"NumNodes", "demand", set_node_count, SHAPE,
     .help = "as sbatch -N; a running job keeps that many, and gives up its last"},
    {"NumTasks", "demand", set_tasks, SHAPE, .help = "as sbatch -n"},
    {"OverSubscribe", "demand", set_sharing, JOB(demand.exclusive),
     .help = "NO for whole nodes, or YES"},
    {"Partition", "queue", set_partitions, WHOLE_JOB, "queues", .help = "one, or several"},
    {"Priority", "nice", set_priority, WHOLE_JOB,
     .help = "sets Nice so that it comes to this; 0 holds the job, and any other releases it"},
    {"ReservationName", "reservation", set_text, JOB(reservation),
     .help = "a reservation, or none"},
    {"QOS", "qos", set_text, JOB(qos), .help = "its QoS"},
    {"ReqNodeList", "demand", set_hosts, JOB(demand.required_hosts),
     .help = "nodes that it must have"},
    {"ReqNodes", "demand", set_node_count, SHAPE, .help = "as NumNodes"},
    {"ReqProcs", "demand", set_tasks, SHAPE, .help = "as NumTasks"},
    {"Requeue", "rerunnable", set_switch, JOB(rerunnable), .help = "1 if it may be requeued"},
    {"StartTime", "begin", set_start, JOB(begin), .help = "as sbatch --begin"},
    {"StdErr", "error_path", set_stderr, WHOLE_JOB, .help = "the file for its errors"},
    {"StdIn", "input_path", set_stdin, WHOLE_JOB, .help = "the file for its input"},
    {"StdOut", "output_path", set_stdout, WHOLE_JOB, .help = "the file for its output"},
    {"Shared", "demand", set_sharing, JOB(demand.exclusive), .help = "as OverSubscribe"},
    {"TasksPerNode", "demand", set_tasks_per_node, SHAPE, .help = "as sbatch --ntasks-per-node"},
    {"TimeLimit", "walltime", change_time_limit, JOB(walltime),
     .help = "also with += and -=; only an operator can give a running job more"},
    {"TimeMin", "min_walltime", set_time_min, JOB(min_walltime), .help = "as sbatch --time-min"},
    {"TresPerNode", "demand", set_tres_per_node, JOB(demand.node_resources),
     .help = "as Gres, perhaps after gres:"},
    {"WCKey", "wckey", set_text, JOB(wckey), .help = "its workload key"},
    {"WorkDir", "workdir", set_folder, JOB(workdir), .help = "the folder to start in"},
};

const struct unkept unkept_job_keys[] = {
    {"BurstBuffer", "there are no burst buffers: use stagein and stageout", "(null)"},
    {"Clusters ClusterFeatures", "there is one cluster, so leave it out"},
    {"Contiguous Switches wait-for-switch", "the network is not known: choose nodes by Features",
     "0 NO"},
    {"CoreSpec ThreadSpec ReqCores ReqSockets ReqThreads",
     "a job asks for plain CPUs: use CPUsPerTask"},
    {"DelayBoot Reboot", "no job reboots its nodes: use 'scontrol reboot'", "0 NO 00:00:00"},
    {"MinTmpDiskNode", "scratch space is not counted: make it a resource, and use Gres", "0"},
    {"Prefer", "features are needed or not: use Features"},
    {"ResetAccrueTime", "age brings no points, so there is nothing to reset", ANY_VALUE},
    {"SiteFactor", "use Nice, which an operator may make negative", "0"},
    {0},
};

const struct job_key *job_key_find(const char *word)
{
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (word_starts(word, keys[i].name))
            return &keys[i];
    return NULL;
}

unsigned job_key_names(const struct job_key *key)
{
    if (key->offset == JOB(demand.node_resources))
        return NAMED_GRES;
    if (key->offset == JOB(demand.required_hosts) || key->apply == set_node_count)
        return NAMED_NODES;
    if (key->apply == set_cpus_per_task)
        return NAMED_CPUS;
    return key->offset == SHAPE ? NAMED_TASKS : 0;
}

void describe_job_keys(struct entries *entries)
{
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        entries_add(entries, keys[i].name, keys[i].help, WORKS);
    entries_add(entries, "UserID", "whose jobs JobName chooses", WORKS);
    unkept_describe(unkept_job_keys, entries);
}
