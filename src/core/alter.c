/* REQUEST_ALTER. The changes are made to a copy, which takes the job's place if all are allowed. */

#include "core/access.h"
#include "core/admit.h"
#include "core/claim.h"
#include "core/depend.h"
#include "core/jobs.h"
#include "core/run.h"

/* These choose files that the job opens as its owner, or who hears of it. */
static bool is_personal(const char *name)
{
    static const char *const names[] = {
        "output_path", "error_path", "output_host", "error_host", "input_path", "stagein",
        "stageout",    "workdir",    "open_mode",   "join",       "name",       "mail_users",
    };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (text_equal(name, names[i]))
            return true;
    return false;
}

static bool take(const struct call *call, const char *name, struct job *job, struct error *err)
{
    const struct attr *attr = schema_find(&job_schema, name);
    /* The checks that follow go by `changed`, and would miss a label, or a name in other case. */
    if (!attr || !text_equal(attr->name, name))
        return FAIL_ABOUT(err, ERR_UNKNOWN_ATTRIBUTE, name, "a job has no attribute '%.80s'", name);
    if (is_personal(attr->name) && access_to_job(call->role, call->caller, job) == ROLE_NONE)
        return FAIL_ABOUT(err, ERR_DENIED, attr->name,
                          "a coordinator cannot change a job's %s: ask its owner", attr->name);
    if (attr->setter > call_setter(call))
        return FAIL_ABOUT(err, ERR_READ_ONLY, attr->name,
                          "only an operator or a manager may set %s", attr->name);
    if (!attr_may_set(attr, call_setter(call)) || attr->flags & ATTR_SUBMIT_ONLY)
        return FAIL_ABOUT(err, ERR_READ_ONLY, attr->name,
                          "%s cannot be changed: submit a new job instead", attr->name);
    if (attr->flags & ATTR_BEFORE_START && job->state != JOB_PENDING)
        return FAIL_ABOUT(err, ERR_JOB_STARTED, attr->name,
                          "%s is fixed while the job runs: requeue it with a hold first",
                          attr->name);
    attr_copy(attr, job, &call->request->job);
    return true;
}

static bool check_started(const struct call *call, const struct live_job *old,
                          const struct job *job, struct error *err)
{
    int64_t before = old->job.walltime;
    bool longer = before && (job->walltime == 0 || job->walltime > before);
    if (longer && call->role < ROLE_OPERATOR)
        return FAIL_ABOUT(err, ERR_DENIED, "walltime",
                          "only an operator or a manager may give a running job more time");
    return true;
}

static bool check_pending(const struct call *call, const struct live_job *old, struct job *job,
                          struct error *err)
{
    const struct strings *changed = &call->request->changed;
    if (strings_contain(changed, "queue") && !strings_contain(changed, "queues"))
        strings_free(&job->queues);
    if (strings_contain(changed, "demand") && !strings_contain(changed, "spellings"))
        job_drop_demand_spellings(job);
    bool moved = !text_equal(job->queue, old->job.queue) || strings_contain(changed, "queues");
    bool resized = strings_contain(changed, "demand") || job->walltime != old->job.walltime ||
                   job->min_walltime != old->job.min_walltime;
    bool relabelled = !text_equal(job->account, old->job.account) ||
                      !text_equal(job->reservation, old->job.reservation) ||
                      !text_equal(job->qos, old->job.qos) ||
                      !text_equal(job->project, old->job.project);
    if ((moved || resized || relabelled) && !admit_altered(call, job, &old->job, moved, err))
        return false;
    return !strings_contain(changed, "depend") || depend_check(call, job, err);
}

bool on_alter(struct call *call, struct live_job *job, struct error *err)
{
    struct job altered;
    bool ok = true;
    object_copy(&job_schema, &altered, &job->job);
    VEC_EACH (name, &call->request->changed)
        ok = ok && take(call, *name, &altered, err);
    ok = ok && admit_nice(call, altered.nice, job->job.nice, err) &&
         preempt_targets_check(&altered.preempt_targets, err) &&
         (altered.state == JOB_PENDING ? check_pending(call, job, &altered, err)
                                       : check_started(call, job, &altered, err));
    if (!ok) {
        object_free(&job_schema, &altered);
        return false;
    }
    if (!altered.name)
        altered.name = text_copy(job->job.name);
    object_free(&job_schema, &job->job);
    job->job = altered;
    claim_mark_stale(call->core, job);
    job_changed(call->core, job);
    job_announce_by(call->core, job, NEWS_ALTERED, call->caller, &call->request->changed);
    run_steer(call->core, job);
    if (strings_contain(&call->request->changed, "depend"))
        depend_start(call, job);
    if (strings_contain(&call->request->changed, "name"))
        depend_renamed(call->core, job);

    return true;
}
