#include "server/hook_runs.h"

#include <stdlib.h>

#include "base/log.h"
#include "model/value.h"
#include "server/values.h"

#define RUN_OF(link) CONTAINER_OF(link, struct hook_run, in_all)

static int all_equal(const struct tree_link *a, const struct tree_link *b)
{
    return 0;
}

void server_hooks_open(struct daemon *daemon)
{
    daemon->hooks = mem_alloc(1, sizeof *daemon->hooks);
    daemon->hooks->pool = hook_pool_new(daemon->home);
    daemon->hooks->runs.compare = all_equal;
}

void server_hooks_warm(struct daemon *daemon)
{
    VEC_EACH (hook, core_hooks(engine_core(daemon->engine)))
        if (hook->kind == HOOK_PYTHON && hook_is_on(hook, HOOK_SERVER_EVENTS))
            hook_pool_warm(daemon->hooks->pool);
}

void server_hooks_cancel(struct daemon *daemon)
{
    for (struct tree_link *link; (link = tree_first(&daemon->hooks->runs));) {
        struct hook_run *run = RUN_OF(link);
        tree_remove(&daemon->hooks->runs, link);
        run->is_cancelled = true;
        if (run->chain) {
            hook_chain_cancel(run->chain);
            run->done(run, NULL, NULL);
        }
    }
    hook_raised_drop(daemon->hooks);
}

void server_hooks_close(struct daemon *daemon)
{
    hook_pool_free(daemon->hooks->pool);
    free(daemon->hooks);
    daemon->hooks = NULL;
}

static void on_ran(void *data, const struct hook *hook, const struct hook_result *result)
{
    const struct hook_run *run = data;
    if (!run->is_trial)
        engine_step(run->daemon->engine,
                    (struct event){EVENT_HOOK_RAN, daemon_now(), .hook_result = result});
}

static void finish(struct hook_run *run, struct hook_result *total, struct hook_input *after)
{
    tree_remove(&run->daemon->hooks->runs, &run->in_all);
    run->done(run, total, after);
}

/* The total, kept while the long strings among its edits are stored. */
struct storing {
    struct hook_run *run;
    struct hook_result total;
};

static void on_stored(void *context, const struct error *err)
{
    struct storing *storing = context;
    if (err) {
        log_line("hook %s: its values cannot be stored: %s", storing->total.hook, err->text);
        storing->total.ending = ENDING_FAILED;
        text_set(&storing->total.message, err->text);
        object_free(&job_edits_schema, &storing->total.edits);
    }
    if (storing->run->is_cancelled)
        storing->run->done(storing->run, NULL, NULL);
    else
        finish(storing->run, &storing->total, NULL);
    object_free(&hook_result_schema, &storing->total);
    free(storing);
}

static void on_done(void *data, const struct hook *last, struct hook_result *total,
                    struct hook_input *after)
{
    struct hook_run *run = data;
    run->chain = NULL;
    if (total->edits.context.size)
        text_give(&total->edits.job.context_hash, blob_hash(&total->edits.context));
    if (run->is_trial || !after->job.id || !strings_contain(&total->edits.changed, "demand")) {
        finish(run, total, after);
        return;
    }
    struct storing *storing = mem_copy(&(struct storing){run, *total}, sizeof *storing);
    object_init(&hook_result_schema, total);
    values_intake_edits(run->daemon->values, &after->job.values, &storing->total.edits, on_stored,
                        storing);
}

static void start(struct hook_run *run, const struct hook *hooks, size_t count,
                  const struct hook_input *given)
{
    struct daemon *daemon = run->daemon;
    const struct core *core = engine_core(daemon->engine);
    struct hook_input input = given ? *given : (struct hook_input){0};
    input.server = core_settings(core)->name;
    input.resources = *core_resources(core);
    input.values_path = values_path(daemon->values, &input.job);
    tree_add(&daemon->hooks->runs, &run->in_all);
    run->chain =
        hook_chain_start(&daemon->loop, daemon->hooks->pool, hooks, count, given ? &input : NULL,
                         (struct hook_chain_owner){on_ran, on_done, run});
    free(input.values_path);
}

void hook_run_one(struct hook_run *run, const struct hook *hook, const struct hook_input *input)
{
    start(run, hook, 1, input);
}

bool hook_run_event(struct hook_run *run, const char *only, const struct hook_input *input)
{
    struct hooks chosen = {0};
    VEC_EACH (hook, core_hooks(engine_core(run->daemon->engine)))
        if (hook_is_on(hook, HOOK_ON(input->event)) && (!only || text_equal(only, hook->name)))
            *VEC_ADD(&chosen) = *hook;
    bool any = chosen.count;
    if (any)
        start(run, chosen.items, chosen.count, input);
    VEC_FREE(&chosen);
    return any;
}

void held_request_open(struct held_request *held, struct daemon *daemon, struct event event,
                       struct request *request)
{
    held->run.daemon = daemon;
    object_copy(&identity_schema, &held->caller, event.caller);
    held->event = event;
    held->event.caller = &held->caller;
    held->request = *request;
    object_init(&request_schema, request);
}

void held_request_pass(struct held_request *held, struct request *request)
{
    held->event.now = daemon_now();
    engine_request(held->run.daemon->engine, held->event, request);
}

void held_request_refuse(struct held_request *held, const struct error *err)
{
    engine_refuse(held->run.daemon->engine, held->event.link, err);
}

void held_request_close(struct held_request *held)
{
    object_free(&identity_schema, &held->caller);
    object_free(&request_schema, &held->request);
}

/* The core answers a request that is malformed, or that it has carried out before. */
void hooks_request(struct daemon *daemon, struct event event, struct request *request)
{
    const struct core *core = engine_core(daemon->engine);
    struct error err;
    void (*hold)(struct daemon *, struct event, struct request *) =
        hook_gate_wants(core, request)               ? hook_gate
        : hook_gate_wants_reservation(core, request) ? hook_gate_reservation
        : hook_trial_wants(core, &event, request)    ? hook_trial
                                                     : NULL;
    if (hold && !core_has_receipt(core, event.caller, request) &&
        object_check(&request_schema, request, &err))
        hold(daemon, event, request);
    else
        engine_request(daemon->engine, event, request);
}
