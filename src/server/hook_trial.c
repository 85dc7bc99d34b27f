/* Runs of a hook that change nothing: the check of its syntax at import, and `berth hook test`. */

#include <inttypes.h>
#include <stdlib.h>

#include "server/hook_runs.h"

static bool is_test(const struct request *request)
{
    return request->kind == REQUEST_READ_HOOKS && request->hook.verb == HOOK_TEST;
}

/* The core refuses anyone else. */
bool hook_trial_wants(const struct core *core, const struct event *event,
                      const struct request *request)
{
    return (request->kind == REQUEST_CHANGE_HOOK || request->hook_changes.count ||
            is_test(request)) &&
           core_is_admin(core, event->caller);
}

static void finish(struct held_request *held)
{
    held_request_close(held);
    free(held);
}

static void change(struct held_request *held)
{
    struct reply reply;
    object_init(&reply_schema, &reply);
    if (held->request.kind == REQUEST_CHANGE_HOOK && held->request.dry_run)
        engine_reply(held->run.daemon->engine, held->event.link, &reply);
    else
        held_request_pass(held, &held->request);
    server_hooks_warm(held->run.daemon);
    finish(held);
}

static void on_checked(struct hook_run *run, struct hook_result *total, struct hook_input *after)
{
    struct held_request *held = CONTAINER_OF(run, struct held_request, run);
    struct error err;
    if (total && total->ending == ENDING_ACCEPTED) {
        change(held);
        return;
    }
    if (total) {
        error_set(&err, ERR_BAD_VALUE, "script", "the script cannot run: %s",
                  text_or(total->message, ""));
        held_request_refuse(held, &err);
    }
    finish(held);
}

static void on_tested(struct hook_run *run, struct hook_result *total, struct hook_input *after)
{
    struct held_request *held = CONTAINER_OF(run, struct held_request, run);
    struct reply reply;
    if (total) {
        object_init(&reply_schema, &reply);
        reply.hook.results = (struct hook_results){total, 1};
        engine_reply(run->daemon->engine, held->event.link, &reply);
    }
    finish(held);
}

/* Shallow: the stored hook if there is one, with the request's file as its script if it has one. */
static struct hook hook_to_try(const struct held_request *held, const struct hook *stored)
{
    const struct hook_request *asked = &held->request.hook;
    struct hook hook;
    object_init(&hook_schema, &hook);
    hook.name = (char *)"test";
    if (stored)
        hook = *stored;
    if (asked->file.hash) {
        hook.script = asked->file;
        hook.kind = asked->kind;
    }
    return hook;
}

/* A job that has not started gets all of its chunks on the one node. */
static void stage_run(struct job *job, const char *node)
{
    if (job->run.parts.count)
        return;
    struct part *part = objects_add(&part_schema, &job->run.parts);
    part->node = text_copy(node);
    VEC_EACH (chunk, &job->demand.chunks)
        *VEC_ADD(&part->chunks) = chunk->count;
    job->state = JOB_RUNNING;
    job->run.number++;
    job->run.started = daemon_now();
}

/* As much of a node's event as can be known here. */
static void stage_on_node(const struct core *core, const struct job *job, struct hook_input *input)
{
    const char *first = job->run.parts.count ? job->run.parts.items[0].node : NULL;
    struct nodes nodes = {0};
    core_nodes(core, first, &nodes);
    input->node = text_copy(nodes.count ? nodes.items[0].name : core_settings(core)->name);
    if (nodes.count)
        object_copy(&node_schema, VEC_ADD(&input->nodes), &nodes.items[0]);
    VEC_FREE(&nodes);
    input->progname = text_copy("/bin/sh");
    strings_add(&input->argv, input->progname);
    strings_give(&input->variables, text_format("SLURM_JOB_ID=%" PRId64, job->id));
    strings_give(&input->variables, text_format("SLURM_JOB_UID=%" PRId64, job->owner.uid));
    pairs_set(&input->variables, "SLURM_JOB_USER", job->owner.user);
    pairs_set(&input->variables, "SLURM_JOB_PARTITION", job->queue);
    pairs_set(&input->variables, "SLURMD_NODENAME", input->node);
    struct job shown;
    object_copy(&job_schema, &shown, job);
    stage_run(&shown, input->node);
    if (input->event == HOOK_EXECHOST_PERIODIC)
        *VEC_ADD(&input->jobs) = shown;
    else if (input->event == HOOK_EXECHOST_STARTUP)
        object_free(&job_schema, &shown);
    else
        input->job = shown;
}

static void stage_on_server(const struct core *core, const struct request *request,
                            struct hook_input *input)
{
    enum hook_event event = input->event;
    struct nodes nodes = {0};
    core_nodes(core, NULL, &nodes);
    for (size_t i = 0; event == HOOK_PERIODIC && i < nodes.count; i++)
        object_copy(&node_schema, VEC_ADD(&input->nodes), &nodes.items[i]);
    if (event == HOOK_MODIFYVNODE && nodes.count) {
        object_copy(&node_schema, VEC_ADD(&input->nodes), &nodes.items[0]);
        object_copy(&node_schema, VEC_ADD(&input->nodes), &nodes.items[0]);
        input->nodes.items[0].offline = !nodes.items[0].offline;
    }
    if (event == HOOK_MANAGEMENT)
        edits_add(&input->change.edits, "comment", EDIT_SET, "a test");
    struct job job = event == HOOK_QUEUEJOB ? job_as_submitted(&request->job) : request->job;
    if (HOOK_ON(event) & HOOK_JOB_EVENTS)
        object_copy(&job_schema, &input->job, &job);
    if ((event == HOOK_RUNJOB || event == HOOK_JOBOBIT) && nodes.count)
        stage_run(&input->job, nodes.items[0].name);
    VEC_FREE(&nodes);
    if (event == HOOK_MODIFYJOB || event == HOOK_MOVEJOB)
        object_copy(&job_schema, &input->old_job, &request->job);
    if (HOOK_ON(event) & HOOK_RESERVATION_EVENTS) {
        struct reservation *sample = &input->reservation;
        object_copy(&identity_schema, &sample->owner, &input->requestor);
        object_copy(&demand_schema, &sample->demand, &request->job.demand);
        sample->duration = 3600;
        sample->start = daemon_now() + sample->duration;
        sample->end = sample->start + sample->duration;
        object_copy(&reservation_schema, &input->old_reservation, sample);
    }
}

static void test(struct held_request *held, const struct hook *stored)
{
    const struct core *core = engine_core(held->run.daemon->engine);
    const struct request *request = &held->request;
    struct hook hook = hook_to_try(held, stored);
    struct hook_input input;
    struct error err;
    if (!hook.script.hash) {
        error_set(&err, ERR_UNKNOWN_HOOK, "", "hook %.80s has no script: import one, or give one",
                  text_or(request->hook.name, ""));
        held_request_refuse(held, &err);
        finish(held);
        return;
    }
    object_init(&hook_input_schema, &input);
    input.event = request->hook.event;
    object_copy(&identity_schema, &input.requestor, &request->job.owner);
    buf_add(&input.context, request->files.context.data, request->files.context.size);
    if (HOOK_ON(input.event) & HOOK_NODE_EVENTS)
        stage_on_node(core, &request->job, &input);
    else
        stage_on_server(core, request, &input);
    held->run.done = on_tested;
    hook_run_one(&held->run, &hook, &input);
    object_free(&hook_input_schema, &input);
}

void hook_trial(struct daemon *daemon, struct event event, struct request *request)
{
    struct held_request *held = mem_alloc(1, sizeof *held);
    held_request_open(held, daemon, event, request);
    held->run.is_trial = true;
    struct hook_request *asked = &held->request.hook;
    const struct hook *stored = hook_named(core_hooks(engine_core(daemon->engine)), asked->name);
    text_give(&asked->file.hash, blob_hash(&asked->file.bytes));
    VEC_EACH (each, &held->request.hook_changes)
        text_give(&each->file.hash, blob_hash(&each->file.bytes));
    if (is_test(&held->request)) {
        test(held, stored);
    } else if (asked->verb == HOOK_IMPORT_SCRIPT && asked->file.hash &&
               (stored || asked->may_create)) {
        struct hook hook = hook_to_try(held, stored);
        held->run.done = on_checked;
        hook_run_one(&held->run, &hook, NULL);
    } else {
        change(held);
    }
}
