/* REQUEST_SUBMIT. */

#include "core/access.h"
#include "core/admit.h"
#include "core/jobs.h"

static bool check_caller(const struct call *call, struct error *err)
{
    int64_t owner = call->core->options.owner;
    if (owner != 0 && call->caller->uid != owner)
        return FAIL(err, ERR_BAD_USER,
                    "this cluster was not started by root, so it runs only its owner's jobs");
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

static void build(struct call *call, struct job *job)
{
    const struct job *asked = &call->request->job;
    object_init(&job_schema, job);
    ATTR_EACH (attr, &job_schema)
        if (attr_may_set(attr, MAX_OF(call->role, ROLE_OWNER)))
            attr_copy(attr, job, asked);
    object_copy(&identity_schema, &job->owner, call->caller);
    job->script_hash = text_copy(asked->script_hash);
    job->context_hash = text_copy(asked->context_hash);
    job->submitted = call->core->now;
    if (!job->name)
        job->name = text_copy("job");
}

bool on_submit(struct call *call, struct error *err)
{
    struct core *core = call->core;
    struct job job;
    build(call, &job);
    if (!check_caller(call, err) || !check_files(&call->request->files, err) ||
        !holds_permitted(job.holds, call->role, err) || !admit_nice(call, job.nice, 0, err) ||
        !admit_to_queue(call, &job, err) || !admit_request(call, &job, err)) {
        object_free(&job_schema, &job);
        return false;
    }
    job.id = call->reply.job_id = ++core->last_job_id;
    core_emit(core, (struct effect){EFFECT_KEEP_FILES, .object = &call->request->files,
                                    .files_of = &job});
    job_changed(core, job_add(core, &job));
    return true;
}
