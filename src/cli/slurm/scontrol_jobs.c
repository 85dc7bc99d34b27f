/* scontrol hold, uhold, release, requeue, requeuehold, top, suspend and resume. A hold by an
 * operator or a manager is one that the job's owner cannot lift; uhold turns it into one that they
 * can. */

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/tree.h"
#include "cli/shared/client.h"
#include "cli/shared/interrupts.h"
#include "cli/shared/report.h"
#include "cli/slurm/arrays.h"
#include "cli/slurm/program.h"
#include "cli/slurm/scontrol.h"
#include "cli/slurm/selection.h"

enum { ADMIN_HOLDS = HOLD_OPERATOR | HOLD_SYSTEM };

/* `listed` has the job, or the whole array, as it was just now, and the caller's role. */
typedef bool job_action(const struct job_ref *job, const struct reply *listed, struct error *err);

bool call_about_jobs(struct request *request, struct error *err)
{
    struct reply reply;
    client_call(request, &reply);
    *err = reply.failures.count ? reply.failures.items[0].error : reply.error;
    reply_free(&reply);
    return err->code == ERR_NONE;
}

void report_for_job(const struct job_ref *job, const char *words)
{
    struct buf name = {0};
    job_name_format(&(struct job_name){*job}, &name);
    report("%s for job %s", words, buf_text(&name));
    buf_free(&name);
}

int complain_about_job(const struct job_ref *job, const struct error *err)
{
    report_for_job(job, refusal_words(err));
    refusal_explain(err);
    return 1;
}

static bool send_holds(enum request_kind kind, unsigned holds, const struct job_ref *job,
                       struct error *err)
{
    struct request request;
    request_init(&request, kind);
    request.holds = holds;
    targets_add(&request.targets, job);
    bool ok = call_about_jobs(&request, err);
    request_free(&request);
    return ok;
}

static unsigned own_hold(const struct reply *listed)
{
    return listed->role >= ROLE_OPERATOR ? HOLD_OPERATOR : HOLD_USER;
}

static bool hold(const struct job_ref *job, const struct reply *listed, struct error *err)
{
    return send_holds(REQUEST_HOLD, own_hold(listed), job, err);
}

static bool uhold(const struct job_ref *job, const struct reply *listed, struct error *err)
{
    return send_holds(REQUEST_HOLD, HOLD_USER, job, err) &&
           send_holds(REQUEST_RELEASE, ADMIN_HOLDS, job, err);
}

static bool release(const struct job_ref *job, const struct reply *listed, struct error *err)
{
    return send_holds(REQUEST_RELEASE, HOLD_USER | ADMIN_HOLDS, job, err);
}

/* Tasks are named by their own ids, so that each keeps its id and its earlier runs. */
static bool add_started_tasks(const struct job_ref *array, struct job_refs *targets,
                              struct error *err)
{
    struct reply listed;
    selection_fetch_one(array, 0, &listed);
    *err = listed.error;
    VEC_EACH (job, &listed.jobs)
        if (job->array.id && job->state != JOB_PENDING)
            targets_add_listed(targets, job);
    reply_free(&listed);
    if (err->code == ERR_NONE && targets->count == 0)
        targets_add(targets, array);
    return err->code == ERR_NONE;
}

static bool send_requeue(unsigned holds, const struct job_ref *job, const struct reply *listed,
                         struct error *err)
{
    struct request request;
    bool ok = true;
    request_init(&request, REQUEST_REQUEUE);
    request.holds = holds;
    if (job_is_array(listed->jobs.items))
        ok = add_started_tasks(job, &request.targets, err);
    else
        targets_add(&request.targets, job);
    request.revive = true;
    ok = ok && call_about_jobs(&request, err);
    request_free(&request);
    return ok;
}

static bool requeue(const struct job_ref *job, const struct reply *listed, struct error *err)
{
    return send_requeue(0, job, listed, err);
}

static bool requeuehold(const struct job_ref *job, const struct reply *listed, struct error *err)
{
    return send_requeue(own_hold(listed), job, listed, err);
}

static bool send_as_keeper(enum request_kind kind, const struct job_ref *job, struct error *err)
{
    struct request request;
    request_init(&request, kind);
    request.keeper = KEEPER_OPERATOR;
    targets_add(&request.targets, job);
    bool ok = call_about_jobs(&request, err);
    request_free(&request);
    return ok;
}

static bool suspend(const struct job_ref *job, const struct reply *listed, struct error *err)
{
    return send_as_keeper(REQUEST_SUSPEND, job, err);
}

static bool resume(const struct job_ref *job, const struct reply *listed, struct error *err)
{
    return send_as_keeper(REQUEST_RESUME, job, err);
}

static int compare_positions(const void *a, const void *b)
{
    return compare_ints(((const struct job *)b)->position, ((const struct job *)a)->position);
}

static bool swap_places(int64_t id, int64_t other, struct error *err)
{
    struct request request;
    request_init(&request, REQUEST_SWAP);
    VEC_ADD(&request.targets)->id = id;
    VEC_ADD(&request.targets)->id = other;
    bool ok = call_about_jobs(&request, err);
    request_free(&request);
    return ok;
}

static bool is_rival(const struct job *job, const struct job *other)
{
    return other->state == JOB_PENDING && !array_is_spent(other) &&
           array_or_job_id(other) != array_or_job_id(job) && text_equal(other->queue, job->queue);
}

/* It passes the nearest first, so the others keep their order. One may have started meanwhile. */
static bool pass_rivals(const struct job *job, struct jobs *others, struct error *err)
{
    VEC_EACH (other, others)
        if (is_rival(job, other) && other->priority - other->nice > job->priority - job->nice)
            return FAIL(err, ERR_BAD_VALUE,
                        "job %" PRId64 " has a higher priority: raise its Nice first", other->id);
    if (others->count)
        qsort(others->items, others->count, sizeof *others->items, compare_positions);
    VEC_EACH (other, others)
        if (is_rival(job, other) && other->position < job->position &&
            !swap_places(job->id, other->id, err) && err->code != ERR_JOB_STATE)
            return false;
    return true;
}

/* The owner's waiting jobs in the partition share out the same places, so nobody else loses. */
static bool top(const struct job_ref *name, const struct reply *listed, struct error *err)
{
    const struct job *job = listed->jobs.items;
    int64_t uid = job->owner.uid;
    struct reply others;
    if (name->tasks)
        return FAIL(err, ERR_IS_ARRAY, "an array has one place in line: name all of it");
    if (job->state != JOB_PENDING)
        return FAIL(err, ERR_JOB_STARTED, "the job is not waiting");
    selection_fetch(&(struct selection){.uids = {&uid, 1}}, UNSET, &others);
    *err = others.error;
    bool ok = err->code == ERR_NONE && pass_rivals(job, &others.jobs, err);
    reply_free(&others);
    return ok;
}

static const char *words_for(job_action *act, const struct reply *listed, const struct error *err,
                             bool about_holds)
{
    const struct job *job = &listed->jobs.items[0];
    if (err->code == ERR_DENIED && about_holds && listed->role < ROLE_OPERATOR &&
        job->owner.uid != getuid())
        return "Invalid user id";
    if (err->code == ERR_TOO_LARGE && job_is_array(job))
        return "Invalid job array specification";
    if (err->code == ERR_JOB_STATE && job->state == JOB_ENDING)
        return "Job/step already completing or completed";
    if (err->code == ERR_JOB_STATE && act == resume && job->state == JOB_RUNNING)
        return job_is_suspended(job) ? "Requested operation is presently disabled"
                                     : "Job is not suspended";
    return refusal_words(err);
}

/* After a failed hold or release, Slurm repeats the error on a line of its own. */
static bool act_on_job(job_action *act, const struct job_ref *job, bool repeats)
{
    struct reply listed;
    bool found = client_get_job(job->id, &listed);
    struct error err = listed.error;
    bool ok = found && act(job, &listed, &err);
    if (!ok) {
        const char *words = found ? words_for(act, &listed, &err, repeats) : refusal_words(&err);
        report_for_job(job, words);
        if (repeats)
            report("slurm_suspend error: %s", words);
        refusal_explain(&err);
    }
    reply_free(&listed);
    return ok;
}

static int act_on_jobs(const struct scontrol *scontrol, job_action *act, bool repeats)
{
    struct job_names names = {0};
    struct error err;
    bool parsed = true;
    for (size_t i = 0; parsed && i < scontrol->count; i++) {
        const char *word = scontrol->words[i];
        bool labelled = strncasecmp(word, "jobid=", 6) == 0 || strncasecmp(word, "job=", 4) == 0;
        parsed = job_names_parse(labelled ? strchr(word, '=') + 1 : word, &names, &err);
    }
    parsed = parsed && (names.count || FAIL(&err, ERR_BAD_VALUE, "the list is empty"));
    int status = parsed ? 0 : complain("Invalid job id specified: %s", err.text);
    for (size_t i = 0; parsed && i < names.count; i++)
        if (!act_on_job(act, &names.items[i].ref, repeats))
            status = 1;
    job_names_free(&names);
    return status;
}

int scontrol_hold(const struct scontrol *scontrol)
{
    return act_on_jobs(scontrol, hold, true);
}

int scontrol_uhold(const struct scontrol *scontrol)
{
    return act_on_jobs(scontrol, uhold, true);
}

int scontrol_release(const struct scontrol *scontrol)
{
    return act_on_jobs(scontrol, release, true);
}

int scontrol_top(const struct scontrol *scontrol)
{
    return act_on_jobs(scontrol, top, false);
}

int scontrol_requeue(const struct scontrol *scontrol)
{
    interrupts_outlive_own_job();
    return act_on_jobs(scontrol, requeue, false);
}

int scontrol_requeuehold(const struct scontrol *scontrol)
{
    interrupts_outlive_own_job();
    return act_on_jobs(scontrol, requeuehold, false);
}

int scontrol_suspend(const struct scontrol *scontrol)
{
    return act_on_jobs(scontrol, suspend, false);
}

int scontrol_resume(const struct scontrol *scontrol)
{
    return act_on_jobs(scontrol, resume, false);
}
