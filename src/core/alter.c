/* REQUEST_ALTER. The changes are made to a copy, which takes the job's place if all are allowed. */

#include <stdlib.h>

#include "core/admit.h"
#include "core/jobs.h"
#include "core/run.h"

static bool take(const struct call *call, const char *name, struct job *job, struct error *err)
{
    const struct attr *attr = schema_find(&job_schema, name);
    if (!attr)
        return FAIL_ABOUT(err, ERR_UNKNOWN_ATTRIBUTE, name, "a job has no attribute '%.80s'", name);
    if (!attr_may_set(attr, MAX_OF(call->role, ROLE_OWNER)) || attr->flags & ATTR_SUBMIT_ONLY)
        return FAIL_ABOUT(err, ERR_READ_ONLY, attr->name,
                          "%s cannot be changed: submit a new job instead", attr->name);
    if (attr->flags & ATTR_BEFORE_START && job->state != JOB_PENDING)
        return FAIL_ABOUT(err, ERR_JOB_STARTED, attr->name,
                          "%s is fixed while the job runs: requeue it with a hold first",
                          attr->name);
    attr_copy(attr, job, &call->request->job);
    return true;
}

static void drop_demand_spellings(struct strings *spellings)
{
    for (size_t i = spellings->count; i-- > 0;) {
        if (text_after(spellings->items[i], "demand.")) {
            free(spellings->items[i]);
            VEC_REMOVE(spellings, i);
        }
    }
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
    bool moved = !text_equal(job->queue, old->job.queue);
    if (moved && !admit_to_queue(call, job, err))
        return false;
    if (strings_contain(changed, "demand") && !strings_contain(changed, "spellings"))
        drop_demand_spellings(&job->spellings);
    bool resized = strings_contain(changed, "demand") || job->walltime != old->job.walltime;
    return !(moved || resized) || admit_request(call, job, err);
}

bool on_alter(struct call *call, struct live_job *job, struct error *err)
{
    struct job altered;
    bool ok = true;
    object_copy(&job_schema, &altered, &job->job);
    VEC_EACH (name, &call->request->changed)
        ok = ok && take(call, *name, &altered, err);
    ok = ok && admit_nice(call, altered.nice, job->job.nice, err) &&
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
    job_changed(call->core, job);
    run_steer(call->core, job);
    return true;
}
