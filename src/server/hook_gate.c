/* Putting a request to the hooks that judge it, before the core sees it. */

#include <stdlib.h>

#include "server/hook_runs.h"
#include "server/values.h"

struct gate {
    struct held_request held;
    struct verdicts verdicts;
    struct job asked; /* a submit's, before the edits */
    unsigned events;  /* an alter's that are still to run for its present target */
};

static bool is_submit(const struct request *request)
{
    return request->kind == REQUEST_SUBMIT || request->kind == REQUEST_TRY;
}

static unsigned events_of(const struct request *request)
{
    unsigned events = 0;
    /* An operator's task on every node is a repair, and the core refuses anyone else's. */
    if (is_submit(request))
        return request->job.intrudes ? 0 : HOOK_ON(HOOK_QUEUEJOB);
    if (request->kind != REQUEST_ALTER)
        return 0;
    VEC_EACH (name, &request->changed) {
        const struct attr *attr = schema_find(&job_schema, *name);
        bool moves = attr && (text_equal(attr->name, "queue") || text_equal(attr->name, "queues"));
        events |= HOOK_ON(moves ? HOOK_MOVEJOB : HOOK_MODIFYJOB);
    }
    return events;
}

bool hook_gate_wants(const struct core *core, const struct request *request)
{
    return core_hooks(core)->count && hooks_have(core_hooks(core), events_of(request));
}

static void gate_free(struct gate *gate)
{
    held_request_close(&gate->held);
    hook_results_free(&gate->verdicts.results);
    object_free(&job_schema, &gate->asked);
    free(gate);
}

static void pass(struct gate *gate, struct request *request)
{
    gate->held.event.verdicts = &gate->verdicts;
    held_request_pass(&gate->held, request);
    gate_free(gate);
}

static void give_up(struct gate *gate)
{
    values_release(gate->held.run.daemon->values, gate->held.event.link);
    gate_free(gate);
}

static void on_values_taken(void *context, struct request *request, const struct error *err)
{
    struct gate *gate = context;
    if (!gate->held.run.daemon->engine) {
        give_up(gate);
    } else if (err) {
        held_request_refuse(&gate->held, err);
        gate_free(gate);
    } else {
        pass(gate, request);
    }
}

static void on_submit_judged(struct hook_run *run, struct hook_result *total,
                             struct hook_input *after)
{
    struct gate *gate = CONTAINER_OF(run, struct gate, held.run);
    struct request *request = &gate->held.request;
    if (!total) {
        give_up(gate);
        return;
    }
    object_copy(&hook_result_schema, VEC_ADD(&gate->verdicts.results), total);
    if (total->ending != ENDING_ACCEPTED || job_edits_are_empty(&total->edits)) {
        pass(gate, request);
        return;
    }
    object_copy(&job_schema, &gate->asked, &request->job);
    gate->verdicts.asked = &gate->asked;
    job_edits_apply(&total->edits, &request->job);
    if (total->edits.context.size) {
        buf_clear(&request->files.context);
        buf_add(&request->files.context, total->edits.context.data, total->edits.context.size);
    }
    values_intake(run->daemon->values, gate->held.event.link, &gate->held.caller, request,
                  on_values_taken, gate);
}

static struct hook_input input_for(const struct gate *gate, enum hook_event event)
{
    struct hook_input input;
    object_init(&hook_input_schema, &input);
    input.event = event;
    input.requestor = gate->held.caller;
    return input;
}

struct job job_as_submitted(const struct job *job)
{
    struct job submitted = *job;
    ATTR_EACH (attr, &job_schema)
        if (attr->setter == ROLE_NONE)
            attr_init(attr, &submitted);
    submitted.values = job->values;
    return submitted;
}

static void judge_submit(struct gate *gate)
{
    const struct request *request = &gate->held.request;
    struct hook_input input = input_for(gate, HOOK_QUEUEJOB);
    input.job = job_as_submitted(&request->job);
    input.context = request->files.context;
    gate->held.run.done = on_submit_judged;
    hook_run_event(&gate->held.run, NULL, &input);
}

/* The verdict so far is the last. False if there is no such job or hook. */
static bool judge_target(struct gate *gate, enum hook_event event)
{
    const struct request *request = &gate->held.request;
    size_t index = gate->verdicts.results.count - 1;
    const struct job *job = core_job_of(engine_core(gate->held.run.daemon->engine),
                                        &gate->held.caller, &request->targets.items[index]);
    if (!job)
        return false;
    struct hook_input input = input_for(gate, event);
    struct job altered;
    object_copy(&job_schema, &altered, job);
    VEC_EACH (name, &request->changed) {
        const struct attr *attr = schema_find(&job_schema, *name);
        if (attr && attr->setter != ROLE_NONE)
            attr_copy(attr, &altered, &request->job);
    }
    job_edits_apply(&gate->verdicts.results.items[index].edits, &altered);
    input.old_job = *job;
    input.job = altered;
    if (request->job.values.given)
        input.job.values = request->job.values;
    bool started = hook_run_event(&gate->held.run, NULL, &input);
    object_free(&job_schema, &altered);
    return started;
}

/* Each target in turn meets modifyjob and then movejob, where the request has them. */
static void judge_alter(struct gate *gate)
{
    struct request *request = &gate->held.request;
    while (gate->events || gate->verdicts.results.count < request->targets.count) {
        if (!gate->events) {
            objects_add(&hook_result_schema, &gate->verdicts.results);
            gate->events = events_of(request);
        }
        enum hook_event event =
            gate->events & HOOK_ON(HOOK_MODIFYJOB) ? HOOK_MODIFYJOB : HOOK_MOVEJOB;
        gate->events &= ~HOOK_ON(event);
        if (judge_target(gate, event))
            return;
    }
    pass(gate, request);
}

/* Puts `later` in the place of the verdict, which keeps its own edits too. */
static void merge(struct hook_result *verdict, const struct hook_result *later)
{
    struct job_edits edits = verdict->edits;
    object_init(&job_edits_schema, &verdict->edits);
    object_free(&hook_result_schema, verdict);
    object_copy(&hook_result_schema, verdict, later);
    VEC_EACH (name, &later->edits.changed)
        strings_remove(&edits.changed, *name);
    job_edits_apply(&edits, &verdict->edits.job);
    VEC_EACH (name, &edits.changed)
        strings_add(&verdict->edits.changed, *name);
    if (!verdict->edits.context.size) {
        buf_add(&verdict->edits.context, edits.context.data, edits.context.size);
        text_set(&verdict->edits.job.context_hash, edits.job.context_hash);
    }
    object_free(&job_edits_schema, &edits);
}

static void on_target_judged(struct hook_run *run, struct hook_result *total,
                             struct hook_input *after)
{
    struct gate *gate = CONTAINER_OF(run, struct gate, held.run);
    struct hook_results *results = &gate->verdicts.results;
    if (!total) {
        give_up(gate);
        return;
    }
    merge(&results->items[results->count - 1], total);
    if (total->ending != ENDING_ACCEPTED)
        gate->events = 0;
    judge_alter(gate);
}

void hook_gate(struct daemon *daemon, struct event event, struct request *request)
{
    struct gate *gate = mem_alloc(1, sizeof *gate);
    object_init(&job_schema, &gate->asked);
    held_request_open(&gate->held, daemon, event, request);
    gate->held.run.done = on_target_judged;
    if (is_submit(&gate->held.request))
        judge_submit(gate);
    else
        judge_alter(gate);
}
