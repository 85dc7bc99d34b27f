/* scontrol update JobId=: reads the job, edits it, and sends the attributes that were touched. */

#include <string.h>
#include <unistd.h>

#include "cli/shared/client.h"
#include "cli/slurm/arrays.h"
#include "cli/slurm/gres.h"
#include "cli/slurm/job_keys.h"
#include "cli/slurm/program.h"
#include "cli/slurm/scontrol.h"
#include "cli/slurm/selection.h"

static bool is_key(const struct assignment *change, const char *name)
{
    const struct job_key *key = job_key_find(change->name);
    return key && text_equal(key->name, name);
}

static bool is_holding(const struct assignment *change)
{
    return is_key(change, "Priority") && text_equal(change->value, "0");
}

static bool is_shrinking(const struct job *job, const struct assignment *change)
{
    return job->state == JOB_RUNNING &&
           (is_key(change, "NumNodes") || is_key(change, "ReqNodes") || is_key(change, "NodeList"));
}

static void add_once(struct strings *list, const char *text)
{
    if (!strings_contain(list, text))
        strings_add(list, text);
}

static int edit(struct job_edit *draft, const struct assignment *change, struct strings *changed)
{
    const struct job_key *key = job_key_find(change->name);
    enum join join = draft->job.join;
    struct error err;
    if (!key)
        return answer_other_key(unkept_job_keys, change);
    if (is_holding(change) || is_shrinking(&draft->job, change))
        return GO_ON;
    if (text_equal(key->attribute, "demand") && draft->job.demand.chunks.count != 1)
        return complain_of_value(change, "the job has chunks of several kinds: use qalter");
    if (text_equal(key->attribute, "array_limit") && !draft->is_whole_array)
        return complain_of_value(change, "only an array has a throttle: name it by its own id");
    if (!key->apply((char *)draft + key->offset, change->value, &err)) {
        /* The first of two lines is sbatch's own message. */
        const char *cause = strchr(err.text, '\n');
        return complain_of_value(change, cause ? cause + 1 : err.text);
    }
    draft->named |= job_key_names(key);
    /* PBS's select names everything. */
    if (text_equal(key->attribute, "demand"))
        draft->is_reshaped |= draft->named || draft->job.dialect != DIALECT_SLURM;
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
    struct job_edit draft = {*job, shape_as_asked(job),
                             job_is_array(job) && !request->targets.items->tasks};
    int64_t gpus_before = gres_gpus(&job->demand.node_resources);
    struct error err;
    int status = GO_ON;
    object_init(&job_schema, job);
    for (size_t i = 0; status == GO_ON && i < changes->count; i++)
        status = edit(&draft, &changes->items[i], &request->changed);
    if (status == GO_ON && draft.is_reshaped &&
        !reshape(&draft.job, draft.shape, draft.named, gpus_before, &err))
        status = complain("the change does not agree with the job's GPUs\n%s", err.text);
    if (strings_contain(&request->changed, "demand"))
        add_once(&request->changed, "spellings");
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

/* Some keys are requests of their own, which follow the change of attributes. */
static int follow_up(const struct job_ref *name, const struct job *job,
                     const struct assignments *changes)
{
    int status = 0;
    VEC_EACH (change, changes) {
        if (status == 0 && is_shrinking(job, change))
            status = shrink_job(name, job, change);
        else if (status == 0 && is_key(change, "Priority") && (is_holding(change) || job->holds))
            status = hold_or_release(name, is_holding(change));
    }
    return status;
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
    if (status == GO_ON && request.changed.count && !call_about_jobs(&request, &err))
        status = complain_of_update(name, &request.job, &err);
    if (status == GO_ON)
        status = follow_up(request.targets.items, &request.job, changes);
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

static int update_all(const struct job_names *names, const struct assignments *changes)
{
    int status = changes->count ? 0 : complain("No changes specified");
    for (size_t i = 0; changes->count && i < names->count; i++)
        status |= update_one(&names->items[i].ref, changes);
    return status;
}

int update_job(const char *target, const struct assignments *changes)
{
    struct job_names names = {0};
    struct error err;
    int status = job_names_parse(target, &names, &err) && names.count
                     ? update_all(&names, changes)
                     : complain("Invalid job id specified: %s", target);
    job_names_free(&names);
    return status;
}

/* An array that has the name stands for its tasks. */
static void add_named(const struct reply *reply, const char *name, bool only_own,
                      struct job_names *names)
{
    struct ints arrays = {0};
    VEC_EACH (job, &reply->jobs)
        if (job_is_array(job) && text_equal(job->name, name))
            *VEC_ADD(&arrays) = job->id;
    VEC_EACH (job, &reply->jobs)
        if (text_equal(job->name, name) && !uids_contain(&arrays, job->array.id) &&
            (!only_own || job->owner.uid == getuid()))
            VEC_ADD(names)->ref.id = job->id;
    VEC_FREE(&arrays);
}

int find_named_jobs(const char *name, const char *user, struct job_names *names)
{
    struct selection selection = {0};
    struct reply reply;
    size_t before = names->count;
    if (user && !users_parse(user, &selection.uids, &reply.error)) {
        selection_free(&selection);
        return complain("Invalid UserID: %s", user);
    }
    int status = GO_ON;
    strings_add(&selection.names, name);
    if (!selection_fetch(&selection, UNSET, &reply))
        status = complain_of_refusal("slurm_load_jobs error: ", &reply.error);
    add_named(&reply, name, !user && reply.role < ROLE_OPERATOR, names);
    if (status == GO_ON && names->count == before)
        status = complain("No jobs with name '%.80s'", name);
    reply_free(&reply);
    selection_free(&selection);
    return status;
}

int update_named_jobs(const char *target, const struct assignments *changes)
{
    struct assignments others = {0};
    struct job_names names = {0};
    const char *user = NULL;
    VEC_EACH (change, changes) {
        if (word_starts(change->name, "UserID"))
            user = change->value;
        else
            *VEC_ADD(&others) = *change;
    }
    int status = find_named_jobs(target, user, &names);
    if (status == GO_ON)
        status = update_all(&names, &others);
    VEC_FREE(&others);
    job_names_free(&names);
    return status;
}
