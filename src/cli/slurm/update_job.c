/* scontrol update JobId=: reads the job, edits it, and sends the attributes that were touched. */

#include <string.h>

#include "base/units.h"
#include "cli/shared/client.h"
#include "cli/slurm/arrays.h"
#include "cli/slurm/depend.h"
#include "cli/slurm/gres.h"
#include "cli/slurm/job_values.h"
#include "cli/slurm/program.h"
#include "cli/slurm/scontrol.h"
#include "cli/slurm/selection.h"
#include "cli/slurm/setters.h"
#include "cli/slurm/shape.h"
#include "cli/slurm/times.h"

struct draft {
    struct job job;
    struct shape shape;
    bool is_whole_array;
};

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
        return FAIL(err, ERR_BAD_VALUE, "give a number from 1 to %d, or use 'scontrol hold'",
                    INT32_MAX);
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

#define JOB(field) offsetof(struct draft, job.field)
#define WHOLE_JOB offsetof(struct draft, job)
#define SHAPE offsetof(struct draft, shape)

/* The first that starts with the user's word is meant. */
static const struct key {
    const char *name;
    const char *attribute;
    bool (*apply)(void *target, const char *value, struct error *err);
    size_t offset;
    const char *also; /* another attribute that it sets */
} keys[] = {
    {"Account", "account", set_text, JOB(account)},
    {"ArrayTaskThrottle", "array_limit", set_number, JOB(array_limit)},
    {"Comment", "comment", set_text, JOB(comment)},
    {"CPUsPerTask", "demand", set_cpus_per_task, SHAPE},
    {"Dependency", "depend", set_dependency, WHOLE_JOB, "spellings"},
    {"EligibleTime", "begin", set_start, JOB(begin)},
    {"ExcNodeList", "demand", set_hosts, JOB(demand.excluded_hosts)},
    {"Features", "demand", set_constraint, JOB(demand.constraint)},
    {"Gres", "demand", set_gres, JOB(demand.node_resources)},
    {"JobName", "name", set_name, JOB(name)},
    {"Licenses", "demand", set_licenses, JOB(demand.resources)},
    {"MailType", "mail_events", replace_mail_events, JOB(mail_events)},
    {"MailUser", "mail_users", set_text, JOB(mail_users)},
    {"MinCPUsNode", "demand", set_min_cpus, JOB(demand)},
    {"MinMemoryNode", "demand", set_mem_per_node, JOB(demand)},
    {"MinMemoryCPU", "demand", set_mem_per_cpu, JOB(demand)},
    {"Name", "name", set_name, JOB(name)},
    {"Nice", "nice", set_nice, JOB(nice)},
    {"NodeList", "demand", set_hosts, JOB(demand.required_hosts)},
    {"NumCPUs", "demand", set_total_cpus, SHAPE},
    {"NumNodes", "demand", set_node_count, SHAPE},
    {"NumTasks", "demand", set_tasks, SHAPE},
    {"Partition", "queue", set_partitions, WHOLE_JOB, "queues"},
    {"Priority", "nice", set_priority, WHOLE_JOB},
    {"ReservationName", "reservation", set_text, JOB(reservation)},
    {"QOS", "qos", set_text, JOB(qos)},
    {"ReqNodeList", "demand", set_hosts, JOB(demand.required_hosts)},
    {"Requeue", "rerunnable", set_switch, JOB(rerunnable)},
    {"StartTime", "begin", set_start, JOB(begin)},
    {"StdErr", "error_path", set_stderr, WHOLE_JOB},
    {"StdIn", "input_path", set_stdin, WHOLE_JOB},
    {"StdOut", "output_path", set_stdout, WHOLE_JOB},
    {"TasksPerNode", "demand", set_tasks_per_node, SHAPE},
    {"TimeLimit", "walltime", change_time_limit, JOB(walltime)},
    {"TimeMin", "min_walltime", set_time_min, JOB(min_walltime)},
    {"WCKey", "wckey", set_text, JOB(wckey)},
    {"WorkDir", "workdir", set_folder, JOB(workdir)},
};

static const struct key *find_key(const char *word)
{
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (word_starts(word, keys[i].name))
            return &keys[i];
    return NULL;
}

static void add_once(struct strings *list, const char *text)
{
    if (!strings_contain(list, text))
        strings_add(list, text);
}

static int edit(struct draft *draft, const struct assignment *change, struct strings *changed)
{
    const struct key *key = find_key(change->name);
    enum join join = draft->job.join;
    struct error err;
    if (!key)
        return complain_of_name(change);
    if (text_equal(key->attribute, "demand") && draft->job.demand.chunks.count != 1)
        return complain_of_value(change, "the job has chunks of several kinds: use qalter");
    if (text_equal(key->attribute, "array_limit") && !draft->is_whole_array)
        return complain_of_value(change, "only an array has a throttle: name it by its own id");
    if (!key->apply((char *)draft + key->offset, change->value, &err)) {
        /* The first of two lines is sbatch's own message. */
        const char *cause = strchr(err.text, '\n');
        return complain_of_value(change, cause ? cause + 1 : err.text);
    }
    add_once(changed, key->attribute);
    if (key->also)
        add_once(changed, key->also);
    if (draft->job.join != join)
        add_once(changed, "join");
    return GO_ON;
}

/* Fills a request that has its target from a job, which it takes over. */
static int make_request(struct job *job, const struct assignments *changes, struct request *request)
{
    struct draft draft = {*job, shape_of(job), job_is_array(job) && !request->targets.items->tasks};
    int status = GO_ON;
    object_init(&job_schema, job);
    for (size_t i = 0; status == GO_ON && i < changes->count; i++)
        status = edit(&draft, &changes->items[i], &request->changed);
    if (status == GO_ON && strings_contain(&request->changed, "demand")) {
        shape_apply(&draft.shape, &draft.job);
        add_once(&request->changed, "spellings");
    }
    request->job = draft.job;
    request->wait_over_limit = true;
    request->refuse_unfit = strings_contain(&request->changed, "demand") &&
                            (draft.job.demand.constraint || draft.job.demand.node_resources.count);
    return status;
}

static int complain_of_update(const struct job_ref *name, const struct job *job,
                              const struct error *err)
{
    const char *words = demand_refusal_words(&job->demand, err);
    if (!words)
        return complain_about_job(name, err);
    report_for_job(name, words);
    return complain("%s", err->text);
}

static int update_listed(const struct job_ref *name, struct job *job,
                         const struct assignments *changes)
{
    struct request request;
    struct error err;
    request_init(&request, REQUEST_ALTER);
    if (name->tasks)
        targets_add_listed(&request.targets, job);
    else
        targets_add(&request.targets, name);
    int status = make_request(job, changes, &request);
    if (status == GO_ON)
        status = call_about_jobs(&request, &err) ? 0 : complain_of_update(name, &request.job, &err);
    request_free(&request);
    return status;
}

/* Each task is edited from its own values, which may differ from its array's. */
static int update_one(const struct job_ref *name, const struct assignments *changes)
{
    struct reply listed;
    struct error none = {.code = ERR_UNKNOWN_JOB};
    bool found =
        name->tasks ? selection_fetch_one(name, 0, &listed) : client_get_job(name->id, &listed);
    int status = found ? GO_ON : complain_about_job(name, &listed.error);
    VEC_EACH (job, &listed.jobs) {
        if (status > 0 || (name->tasks && array_is_spent(job)))
            continue;
        if (name->tasks && job->state == JOB_FINISHED)
            none.code = ERR_JOB_FINISHED;
        else
            status = update_listed(name, job, changes);
    }
    reply_free(&listed);
    return status == GO_ON ? complain_about_job(name, &none) : status;
}

int update_job(const char *target, const struct assignments *changes)
{
    struct job_names names = {0};
    struct error err;
    bool parsed = job_names_parse(target, &names, &err) && names.count;
    int status = 0;
    if (!parsed)
        status = complain("Invalid job id specified: %s", target);
    else if (!changes->count)
        status = complain("No changes specified");
    for (size_t i = 0; parsed && changes->count && i < names.count; i++)
        status |= update_one(&names.items[i].ref, changes);
    job_names_free(&names);
    return status;
}
