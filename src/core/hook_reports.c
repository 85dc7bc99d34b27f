/* What follows from the results of hooks on nodes. */

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/hook_state.h"
#include "core/jobs.h"
#include "core/run.h"

#define OFFLINED_BY "offlined by hook '%s' due to hook error"
#define OFFLINING_EVENTS (START_EVENTS | HOOK_ON(HOOK_EXECHOST_STARTUP))

/* A node that is offline keeps its first reason, or a recovery could undo an admin's choice. */
static void set_offline(struct core *core, const struct live_node *node, const char *hook,
                        const char *reason)
{
    if (reason && node->node.offline)
        return;
    struct edit edits[] = {
        {(char *)"offline", EDIT_SET, (char *)(reason ? "true" : "false")},
        {(char *)"comment", reason ? EDIT_SET : EDIT_UNSET, (char *)reason},
    };
    char *name = text_copy(node->node.name);
    hook_edit_node(core, hook, name, &(struct edits){edits, COUNT_OF(edits)});
    free(name);
}

static void act_on_node(struct core *core, const struct live_node *node, const struct hook *hook,
                        const struct hook_result *result)
{
    char *reason = text_format(OFFLINED_BY, hook->name);
    if (hook->kind == HOOK_SLURM && result->ending != ENDING_ACCEPTED)
        set_offline(core, node, hook->name,
                    result->event == HOOK_EXECJOB_BEGIN ? "Prolog error" : "Epilog error");
    else if (result->ending >= ENDING_FAILED && hook->fail_action & FAIL_OFFLINE_VNODES &&
             HOOK_ON(result->event) & OFFLINING_EVENTS)
        set_offline(core, node, hook->name, reason);
    else if (result->ending == ENDING_ACCEPTED && hook->fail_action & FAIL_CLEAR_VNODES &&
             result->event == HOOK_EXECHOST_STARTUP &&
             text_after(text_or(node->node.comment, ""), "offlined by hook '"))
        set_offline(core, node, hook->name, NULL);
    if (result->ending >= ENDING_FAILED && hook->fail_action & FAIL_RESTART_CYCLE)
        core->needs_pass = true;
    free(reason);
}

static void log_result(struct core *core, const struct live_node *node,
                       const struct hook_result *result)
{
    struct strings lines = {0};
    char *text = hook_describe(result);
    if (result->job_id)
        core_log(core, "job %" PRId64 " on %s: %s", result->job_id, node->node.name, text);
    else
        core_log(core, "node %s: %s", node->node.name, text);
    if (result->ending != ENDING_REJECTED)
        strings_split(&lines, text_or(result->detail, ""), "\n");
    VEC_EACH (line, &lines)
        if (**line)
            core_log(core, "hook %s: %s", result->hook, *line);
    strings_free(&lines);
    free(text);
}

static void log_missing_flags(struct core *core, const struct hook_result *result)
{
    VEC_EACH (name, &result->missing) {
        if (strings_contain(&core->hooking->unflagged, *name))
            continue;
        strings_add(&core->hooking->unflagged, *name);
        core_log(core, "hook %s: " MISSING_FLAG_ADVICE, result->hook, *name, *name);
    }
}

static void set_used(struct core *core, const char *hook, struct part *part, const char *pair)
{
    const char *equals = strchrnul(pair, '=');
    char *name = mem_copy(pair, (size_t)(equals - pair));
    /* Such as cput and vmem, which no job asks for. */
    const struct resource_def as_text = {name, RESOURCE_STRING};
    const struct resource_def *def = resource_def_named(&core->cluster.resources, name);
    struct resource value = {0};
    struct error err;
    if (!*equals || !equals[1])
        resources_remove(&part->hooks.used, name);
    else if (resource_parse(def ? def : &as_text, equals + 1, &value, &err))
        resources_put(&part->hooks.used, value);
    else
        core_log(core, "hook %s cannot set resources_used.%s: %s", hook, name, err.text);
    free(name);
}

static void make_wish(struct core *core, struct live_job *job, const struct hook_result *result,
                      enum hook_wish wish)
{
    struct run *run = &job->job.run;
    if (wish == WISH_REMOVE || (run->hooks.wish != WISH_REMOVE && run->hooks.wish != WISH_FAIL))
        run->hooks.wish = wish;
    if (!run->note && result->ending == ENDING_ACCEPTED)
        run->note = text_format("hook %s asked for that", result->hook);
    else if (!run->note)
        run->note = hook_describe(result);
    job_changed(core, job);
}

/* At a start or an end, a hook that removes or reruns its job has already ended the part. */
static bool run_goes_on(const struct hook_result *result)
{
    unsigned ends =
        HOOK_ON(HOOK_EXECJOB_EPILOGUE) | HOOK_ON(HOOK_EXECJOB_END) | HOOK_ON(HOOK_EXECJOB_ABORT);
    return !(HOOK_ON(result->event) & (ends | START_EVENTS));
}

static void edit_job(struct core *core, struct live_job *job, struct part *part,
                     const struct hook_result *result, const struct job_edits *edits)
{
    VEC_EACH (pair, &edits->used)
        set_used(core, result->hook, part, *pair);
    if (edits->used.count)
        job_changed(core, job);
    /* A node sees only some of a job's resources, so it cannot say what they should be. */
    struct job_edits allowed = {edits->job};
    VEC_EACH (name, &edits->changed)
        if (!text_equal(*name, "demand") && !text_equal(*name, "spellings"))
            strings_add(&allowed.changed, *name);
    hook_edit_job(core, result, job, &allowed);
    strings_free(&allowed.changed);
    if (!edits->remove && !edits->rerun)
        return;
    make_wish(core, job, result, edits->remove ? WISH_REMOVE : WISH_RERUN);
    if (job->job.state == JOB_RUNNING && run_goes_on(result)) {
        job->job.run.requeue = !edits->remove;
        run_stop(core, job, edits->remove ? OUTCOME_CANCELLED : OUTCOME_REQUEUED, NULL);
    }
}

static void act_on_job(struct core *core, struct live_job *job, const struct hook *hook,
                       const struct hook_result *result)
{
    bool refused = result->ending != ENDING_ACCEPTED;
    if (result->event == HOOK_EXECJOB_PRETERM)
        cancels_take_result(core, result);
    else if (refused && result->event == HOOK_EXECJOB_LAUNCH)
        make_wish(core, job, result, WISH_NO_LAUNCH);
    else if (refused && result->event == HOOK_EXECJOB_EPILOGUE && !result->edits.rerun &&
             !job->job.run.requeue)
        make_wish(core, job, result, WISH_FAIL);
    else if (refused && result->event == HOOK_EXECJOB_BEGIN && hook && hook->kind == HOOK_SLURM)
        hook_hold(core, job, "the server, since its Prolog failed");
}

static void edit_listed_jobs(struct core *core, const struct live_node *node,
                             const struct hook_result *result)
{
    VEC_EACH (edits, &result->jobs) {
        struct live_job *job = job_find(core, edits->job.id);
        struct part *part = job ? run_part(job, job->job.run.number, node) : NULL;
        if (part)
            edit_job(core, job, part, result, edits);
    }
}

static void take_result(struct core *core, const struct event *event, struct live_node *node,
                        const struct hook_result *result)
{
    const struct hook *hook = hook_named(&core->hooking->hooks, result->hook);
    struct live_job *job = result->job_id ? job_find(core, result->job_id) : NULL;
    struct part *part = run_part(job, result->run, node);
    if (job && part && result->serial) {
        if (result->serial <= part->hooks.serial)
            return;
        part->hooks.serial = result->serial;
        job_changed(core, job);
    }
    hook_note_result(core, event, result);
    log_missing_flags(core, result);
    if (result->ending != ENDING_ACCEPTED)
        log_result(core, node, result);
    if (job && part) {
        edit_job(core, job, part, result, &result->edits);
        act_on_job(core, job, hook, result);
    }
    edit_listed_jobs(core, node, result);
    if (hook)
        act_on_node(core, node, hook, result);
    char *name = text_copy(node->node.name);
    hook_edit_nodes(core, result, name);
    free(name);
}

void hooks_take_report(struct core *core, struct live_node *node, const struct event *event)
{
    const struct report *report = event->report;
    /* A run that an agent has was accepted by its runjob hooks, though that was not yet stored. */
    VEC_EACH (status, &report->parts) {
        struct live_job *job = job_find(core, status->job_id);
        if (job && job->job.run.hooks.vetting && run_part(job, status->run, node))
            hooks_confirm_run(core, job);
    }
    VEC_EACH (result, &report->hook_results)
        if (result->hook)
            take_result(core, event, node, result);
}
