/* REQUEST_SUBMIT, and REQUEST_TRY, which asks what a submit would lead to. */

#include "core/access.h"
#include "core/admit.h"
#include "core/depend.h"
#include "core/jobs.h"
#include "sched/pass.h"
#include "sched/policy.h"

static bool check_caller(const struct call *call, struct error *err)
{
    if (!access_may_submit(call->core, call->caller, err))
        return false;
    if (call->event->store_is_full)
        return FAIL(err, ERR_STORE,
                    "the server's disk is nearly full, so it takes no new job: tell its admin");
    return true;
}

static bool check_files(const struct job_files *files, struct error *err)
{
    if (files->script.size > SCRIPT_LIMIT)
        return FAIL(err, ERR_TOO_LARGE, "a script may have %d MiB: move its data to a file",
                    SCRIPT_LIMIT >> 20);
    if (files->context.size > CONTEXT_LIMIT)
        return FAIL(err, ERR_TOO_LARGE, "variables and arguments may have %d MiB: export fewer",
                    CONTEXT_LIMIT >> 20);
    return true;
}

/* What only the server sets is not read; what the caller may not set is refused. */
static bool take_attributes(const struct call *call, struct job *job, struct error *err)
{
    const struct job *asked = &call->request->job;
    ATTR_EACH (attr, &job_schema) {
        if (attr->setter == ROLE_NONE || attr_is_initial(attr, asked))
            continue;
        if (!attr_may_set(attr, call_setter(call)))
            return FAIL_ABOUT(err, ERR_READ_ONLY, attr->name,
                              "only an operator or a manager may set %s", attr->name);
        attr_copy(attr, job, asked);
    }
    return true;
}

/* The job is initialised, and after a failure owns nothing. */
static bool build(const struct call *call, struct job *job, struct error *err)
{
    const struct job *asked = &call->request->job;
    struct core *core = call->core;
    object_init(&job_schema, job);
    object_copy(&identity_schema, &job->owner, call->caller);
    job->script_hash = text_copy(asked->script_hash);
    job->context_hash = text_copy(asked->context_hash);
    job->submitted = job->aged_from = core->now;
    job->name = text_copy("job");
    if (!check_caller(call, err) || !check_files(&call->request->files, err) ||

        !take_attributes(call, job, err) || !holds_permitted(job->holds, call_setter(call), err) ||
        !admit_nice(call, job->nice, 0, err) ||
        !preempt_targets_check(&job->preempt_targets, err) || !admit_new(call, job, err) ||
        !depend_check(call, job, err)) {
        object_free(&job_schema, job);
        return false;
    }
    job->id = job->position = core->last_job_id + 1;
    job->predicted = policy_predict(&core->cluster, job);
    return true;
}

bool on_submit(struct call *call, struct error *err)
{
    struct core *core = call->core;
    struct job job;
    if (!build(call, &job, err))
        return false;
    core->last_job_id = call->reply.job_id = job.id;
    core_emit(core, (struct effect){EFFECT_KEEP_FILES, .object = &call->request->files,
                                    .files_of = &job});
    struct live_job *live = job_add(core, &job);
    job_announce(core, live, NEWS_QUEUED);
    depend_start(call, live);
    return true;
}

/* The job stands in line only for as long as it takes to plan it, as if nothing held it. */
bool on_try(struct call *call, struct error *err)
{
    struct core *core = call->core;
    struct job job;
    if (!build(call, &job, err))
        return false;
    int64_t begin = job.begin;
    object_free(&dependencies_schema, &job.depend);
    job.holds = 0;
    job.begin = 0;
    job.eligible = core->now;
    struct live_job *live = job_add(core, &job);
    job_file(core, live);
    pass_estimate_newcomer(&core->cluster, live, core->now);
    call_show(call, &live->job);
    struct job *shown = call->reply.jobs.items;
    struct job *copy = VEC_ADD(&call->copies);
    char *reason_text = shown->reason_text;
    char *reason_limit = shown->reason_limit;
    object_copy(&job_schema, copy, shown);
    *shown = *copy;
    shown->reason_text = reason_text;
    shown->reason_limit = reason_limit;
    call_show_claim(call, live);
    if (shown->claim.parts.count)
        shown->estimate = (struct estimate){core->now, shown->claim.parts};
    if (shown->estimate.start)
        shown->estimate.start = MAX_OF(shown->estimate.start, begin);
    job_drop(core, live);
    return true;
}
