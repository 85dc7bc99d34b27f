/* scontrol hold, uhold, release, requeue, requeuehold, top, suspend and resume. A hold by an
 * operator or a manager is one that the job's owner cannot lift; uhold turns it into one that they
 * can. */

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/shared/client.h"
#include "cli/shared/interrupts.h"
#include "cli/slurm/arrays.h"
#include "cli/slurm/program.h"
#include "cli/slurm/sacct_sheet.h"
#include "cli/slurm/scontrol.h"
#include "cli/slurm/selection.h"
#include "command/report.h"

enum { ADMIN_HOLDS = HOLD_OPERATOR | HOLD_SYSTEM };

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
static bool add_started_tasks(const struct job_ref *array, bool revives, struct job_refs *targets,
                              struct error *err)
{
    struct reply listed;
    selection_fetch_one(array, 0, &listed);
    *err = listed.error;
    VEC_EACH (job, &listed.jobs)
        if (job->array.id && job->state != JOB_PENDING && (revives || job->state == JOB_RUNNING))
            targets_add_listed(targets, job);
    reply_free(&listed);
    if (err->code == ERR_NONE && targets->count == 0 && revives)
        targets_add(targets, array);
    return err->code == ERR_NONE;
}

static bool send_requeue(unsigned holds, bool revives, const struct job_ref *job,
                         const struct reply *listed, struct error *err)
{
    struct request request;
    bool ok = true;
    request_init(&request, REQUEST_REQUEUE);
    request.holds = holds;
    if (job_is_array(listed->jobs.items))
        ok = add_started_tasks(job, revives, &request.targets, err);
    else
        targets_add(&request.targets, job);
    request.revive = revives;
    ok = ok && (!request.targets.count || call_about_jobs(&request, err));
    request_free(&request);
    return ok;
}

#define REQUEUES(name, holds, revives) \
    static bool name(const struct job_ref *job, const struct reply *listed, struct error *err) \
    { \
        return send_requeue(holds, revives, job, listed, err); \
    }
REQUEUES(requeue, 0, true)
REQUEUES(requeue_running, 0, false)
REQUEUES(requeuehold, own_hold(listed), true)
REQUEUES(requeuehold_running, own_hold(listed), false)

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

int hold_or_release(const struct job_ref *job, bool holds)
{
    return !act_on_job(holds ? hold : release, job, false);
}

/* [JobId=]IDS, or JobName=NAME. */
static int read_jobs(const char *word, struct job_names *names)
{
    const char *equals = strchr(word, '=');
    char *label = mem_copy(word, equals ? (size_t)(equals - word) : 0);
    bool by_name = words_have("JobName Name", label, false);
    const char *ids = words_have("JobId Job", label, false) ? equals + 1 : word;
    struct error err;
    free(label);
    if (by_name)
        return find_named_jobs(equals + 1, NULL, names);
    return job_names_parse(ids, names, &err) ? GO_ON
                                             : complain("Invalid job id specified: %s", err.text);
}

static int act_on_jobs(const struct scontrol *scontrol, job_action *act, bool repeats)
{
    struct job_names names = {0};
    int status = GO_ON;
    for (size_t i = 0; status == GO_ON && i < scontrol->count; i++)
        status = read_jobs(scontrol->words[i], &names);
    if (status == GO_ON && !names.count)
        status = complain("Invalid job id specified: the list is empty");
    bool parsed = status == GO_ON;
    for (size_t i = 0; parsed && i < names.count; i++)
        status = !act_on_job(act, &names.items[i].ref, repeats) || status == 1;
    job_names_free(&names);
    return status;
}

static int requeue_jobs(const struct scontrol *scontrol, bool holds)
{
    static job_action *const actions[2][2] = {{requeue, requeue_running},
                                              {requeuehold, requeuehold_running}};
    struct scontrol rest = *scontrol;
    bool only_running = false;
    for (; rest.count > 1; rest.words++, rest.count--) {
        if (word_starts(rest.words[0], "Incomplete"))
            only_running = true;
        else if (!holds || !words_have("State=SpecialExit State=SE", rest.words[0], false))
            break;
    }
    interrupts_outlive_own_job();
    return act_on_jobs(&rest, actions[holds][only_running], false);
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
    return act_on_jobs(scontrol, put_on_top, false);
}

int scontrol_requeue(const struct scontrol *scontrol)
{
    return requeue_jobs(scontrol, false);
}

int scontrol_requeuehold(const struct scontrol *scontrol)
{
    return requeue_jobs(scontrol, true);
}

int scontrol_suspend(const struct scontrol *scontrol)
{
    return act_on_jobs(scontrol, suspend, false);
}

int scontrol_resume(const struct scontrol *scontrol)
{
    return act_on_jobs(scontrol, resume, false);
}
