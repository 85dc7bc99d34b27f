/* Applying a hook's edits to jobs and nodes. Where a request could do the same, they take its path,
 * and so meet its checks. */

#include <inttypes.h>
#include <stdlib.h>

#include "core/hold.h"
#include "core/hook_state.h"
#include "core/jobs.h"
#include "core/resolve.h"
#include "core/run.h"

/* A call that a hook makes, as a manager. */
struct own_call {
    struct call call;
    struct event event;
    struct history history;
    struct identity caller;
    struct request request; /* shallow */
};

static void own_call_open(struct own_call *own, struct core *core, const char *hook,
                          enum request_kind kind)
{
    *own = (struct own_call){.caller = {core->options.owner}};
    own->caller.user = text_format("hook %s", text_or(hook, ""));
    own->event = (struct event){EVENT_REQUEST, core->now, .caller = &own->caller,
                                .request = &own->request, .history = &own->history};
    own->call = (struct call){core, &own->event, &own->request, &own->caller, ROLE_MANAGER};
    object_init(&request_schema, &own->request);
    object_init(&reply_schema, &own->call.reply);
    own->request.kind = kind;
}

static void own_call_close(struct own_call *own)
{
    object_free(&reply_schema, &own->call.reply);
    free(own->caller.user);
}

void hook_hold(struct core *core, struct live_job *job, const char *by)
{
    job_hold(core, &job->job, HOLD_SYSTEM, by);
    job_changed(core, job);
}

static void set_holds(struct call *call, struct job *job, unsigned holds)
{
    job_lift_holds(job, ~holds);
    holds_add(call, job, holds & ~job->holds);
}

static void set_context(struct core *core, struct job *job, const struct job_edits *edits)
{
    struct job_files files = {.context = edits->context};
    text_set(&job->context_hash, edits->job.context_hash);
    core_emit(core, (struct effect){EFFECT_KEEP_FILES, .object = &files, .files_of = job});
}

/* Its nodes are chosen, so it keeps its chunks, and whatever is counted. */
static bool take_resources(struct core *core, struct job *job, const struct job *edited,
                           struct error *err)
{
    struct demand demand;
    object_copy(&demand_schema, &demand, &edited->demand);
    bool ok = resolve_demand(&core->cluster, &demand, true, NULL, err);
    struct demand rest = demand;
    rest.resources = job->demand.resources;
    ok = ok && (object_compare(&demand_schema, &rest, &job->demand) == 0 ||
                FAIL(err, ERR_JOB_STARTED, "its nodes are chosen, so its chunks are fixed"));
    VEC_EACH (def, &core->cluster.resources)
        if (ok && def->flag & RESOURCE_COUNTED &&
            resources_get(&demand.resources, def->name) !=
                resources_get(&rest.resources, def->name))
            ok = FAIL(err, ERR_JOB_STARTED, "%s is counted, and the job has its share", def->name);
    struct job trial = *job;
    trial.demand = demand;
    ok = ok && resolve_values(&core->cluster, &edited->values, &trial, err);
    job->values = trial.values;
    object_free(&demand_schema, ok ? &job->demand : &demand);
    if (ok)
        job->demand = demand;
    return ok;
}

/* What a job that holds nodes can still be given, though users can no longer alter it. */
static bool is_open_until_launch(const char *name)
{
    static const char *const names[] = {
        "output_path", "error_path", "output_host", "error_host", "input_path",
        "join",        "open_mode",  "workdir",     "wckey",
    };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (text_equal(name, names[i]))
            return true;
    return false;
}

static bool edit_attributes(struct own_call *own, struct live_job *job,
                            const struct job_edits *edits, struct error *err)
{
    struct strings *rest = &own->request.changed;
    bool started = job->job.state != JOB_PENDING;
    bool ok = true;
    own->request.job = edits->job;
    own->request.wait_over_limit = true;
    VEC_EACH (name, &edits->changed) {
        if (text_equal(*name, "holds"))
            set_holds(&own->call, &job->job, edits->job.holds);
        else if (started && text_equal(*name, "demand"))
            ok = take_resources(own->call.core, &job->job, &edits->job, err) && ok;
        else if (started && is_open_until_launch(*name))
            attr_copy(schema_find(&job_schema, *name), &job->job, &edits->job);
        else
            strings_add(rest, *name);
    }
    job_changed(own->call.core, job);
    ok = ok && (!rest->count || on_alter(&own->call, job, err));
    strings_free(rest);
    return ok;
}

void hook_edit_job(struct core *core, const struct hook_result *result, struct live_job *job,
                   const struct job_edits *edits)
{
    struct own_call own;
    struct error err;
    if (job->job.state == JOB_FINISHED)
        return;
    own_call_open(&own, core, result->hook, REQUEST_ALTER);
    if (edits->context.size && edits->job.context_hash) {
        set_context(core, &job->job, edits);
        job_changed(core, job);
    }
    if (edits->changed.count && !edit_attributes(&own, job, edits, &err)) {
        char *text = text_format("%s hook %s made an edit that cannot be applied: %s",
                                 hook_event_words[result->event], result->hook, err.text);
        core_log(core, "job %" PRId64 ": %s", job->job.id, text);
        job_record(core, job, (struct incident){.kind = INCIDENT_HOOK, .text = text});
        job_changed(core, job);
        free(text);
    }
    own_call_close(&own);
}

/* A health check says the same each time, which is worth neither a write nor a line of log. */
static bool changes_node(const struct core *core, const char *name, const struct edits *edits)
{
    const struct live_node *live = cluster_node(&core->cluster, name);
    struct node draft;
    struct error err;
    bool ok = true;
    if (!live)
        return true;
    object_copy(&node_schema, &draft, &live->node);
    VEC_EACH (edit, edits)
        ok = ok &&
             edit_apply(&node_schema, &draft, edit, ROLE_MANAGER, &core->cluster.resources, &err);
    bool changes = !ok || object_compare(&node_schema, &draft, &live->node) != 0;
    object_free(&node_schema, &draft);
    return changes;
}

void hook_edit_node(struct core *core, const char *hook, const char *node,
                    const struct edits *edits)
{
    struct own_call own;
    struct error err;
    char *name = (char *)node;
    if (!changes_node(core, node, edits))
        return;
    own_call_open(&own, core, hook, REQUEST_CONFIGURE);
    own.request.change = (struct config_change){CONFIG_SET, CONFIG_NODE, {&name, 1}, *edits};
    if (!on_configure(&own.call, &err))
        core_log(core, "hook %s made an edit to node %s that cannot be applied: %s", hook, node,
                 err.text);
    own_call_close(&own);
}

void hook_edit_nodes(struct core *core, const struct hook_result *result, const char *only)
{
    VEC_EACH (node, &result->nodes) {
        if (!only || text_equal(only, node->node))
            hook_edit_node(core, result->hook, text_or(node->node, ""), &node->edits);
        else
            core_log(core, "hook %s on %s may edit only that node, and not %s", result->hook, only,
                     text_or(node->node, ""));
    }
}
