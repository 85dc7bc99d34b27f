/* The server's events that judge no request: raising them, and taking their answers. */

#include <stdlib.h>

#include "core/array.h"
#include "core/depend.h"
#include "core/hook_state.h"
#include "core/jobs.h"

bool hooks_raise(struct core *core, const struct occasion *occasion)
{
    bool wanted = hooks_want(core, occasion->event);
    if (wanted)
        core_emit(core, (struct effect){EFFECT_HOOK, .object = occasion});
    return wanted;
}

static void set_screening(struct core *core, struct live_job *job, bool screening)
{
    if (job->job.hooks.screening != screening) {
        job->job.hooks.screening = screening;
        job_changed(core, job);
    }
}

/* The job waits, so that what its postqueuejob hooks set counts for its start. */
static void screen(struct core *core, struct live_job *job)
{
    struct occasion occasion = {HOOK_POSTQUEUEJOB, .requestor = &job->job.owner, .job = &job->job};
    set_screening(core, job, hooks_raise(core, &occasion));
}

static void finish_screening(struct core *core, const struct hook_result *result)
{
    struct live_job *job = job_find(core, result->job_id);
    if (!job)
        return;
    EACH_TASK (task, job)
        set_screening(core, task, false);
    set_screening(core, job, false);
    if (result->ending == ENDING_ACCEPTED)
        hook_edit_job(core, result, job, &result->edits);
}

void hooks_start(struct core *core)
{
    hooks_changed(core);
    EACH_JOB (job, core) {
        hooks_bound_pause(core, job);
        if (job->job.hooks.screening)
            screen(core, job);
    }
}

static void tell_change(const struct call *call, const struct config_change *change)
{
    hooks_raise(call->core,
                &(struct occasion){HOOK_MANAGEMENT, .requestor = call->caller, .change = change});
}

static void tell_hook_change(const struct call *call, const struct hook_request *asked)
{
    static const enum config_verb verbs[HOOK_LIST] = {
        [HOOK_CREATE] = CONFIG_CREATE, [HOOK_DELETE] = CONFIG_DELETE};
    char *name = asked->name;
    struct config_change change = {verbs[asked->verb], CONFIG_HOOK, {&name, 1}, asked->edits};
    tell_change(call, &change);
}

void hooks_follow(const struct call *call)
{
    const struct request *request = call->request;
    if (request->kind == REQUEST_SUBMIT && !request->job.intrudes &&
        hooks_want(call->core, HOOK_POSTQUEUEJOB))
        screen(call->core, job_find(call->core, call->reply.job_id));
    else if (request->kind == REQUEST_CHANGE_HOOK)
        tell_hook_change(call, &request->hook);
    else if (request->kind == REQUEST_CONFIGURE)
        tell_change(call, &request->change);
    else if ((request->kind == REQUEST_CONFIGURE_ACCOUNTS ||
              request->kind == REQUEST_CONFIGURE_ALL) &&
             !request->dry_run)
        VEC_EACH (change, &request->changes)
            tell_change(call, change);
    if (request->kind == REQUEST_CONFIGURE_ALL && !request->dry_run)
        VEC_EACH (asked, &request->hook_changes)
            tell_hook_change(call, asked);
}

void hooks_tell_reservation(struct core *core, const struct reservation *reservation,
                            enum reservation_news news)
{
    struct occasion occasion = {.requestor = &reservation->owner, .reservation = reservation};
    if (news == RESERVATION_CONFIRMED)
        occasion.event = HOOK_RESV_CONFIRM;
    else if (news == RESERVATION_BEGAN)
        occasion.event = HOOK_RESV_BEGIN;
    else if (news == RESERVATION_ENDED || news == RESERVATION_DELETED)
        occasion.event = HOOK_RESV_END;
    else
        return;
    hooks_raise(core, &occasion);
}

static struct beat *beat_of(const struct hooking *hooking, const char *hook)
{
    VEC_EACH (beat, &hooking->beats)
        if (text_equal(beat->hook, hook))
            return beat;
    return NULL;
}

void hooks_reset_beats(struct core *core)
{
    struct hooking *hooking = core->hooking;
    struct hooking old = {.beats = hooking->beats};
    hooking->beats = (__typeof__(old.beats)){0};
    VEC_EACH (hook, &hooking->hooks) {
        const struct beat *before = beat_of(&old, hook->name);
        int64_t due = core->now + hook->freq;
        if (before && (before->due < due || before->due == FOREVER))
            due = before->due;
        if (hook_is_on(hook, HOOK_ON(HOOK_PERIODIC)))
            *VEC_ADD(&hooking->beats) = (struct beat){text_copy(hook->name), due};
    }
    VEC_EACH (beat, &old.beats)
        free(beat->hook);
    VEC_FREE(&old.beats);
}

static void raise_beats(struct core *core)
{
    VEC_EACH (beat, &core->hooking->beats) {
        if (beat->due > core->now)
            continue;
        struct occasion occasion = {HOOK_PERIODIC, beat->hook};
        core_nodes(core, NULL, &occasion.nodes);
        hooks_raise(core, &occasion);
        VEC_FREE(&occasion.nodes);
        beat->due = FOREVER;
    }
}

static void finish_beat(struct core *core, const struct hook_result *result)
{
    struct beat *beat = beat_of(core->hooking, result->hook);
    const struct hook *hook = hook_named(&core->hooking->hooks, result->hook);
    if (beat && hook)
        beat->due = core->now + hook->freq;
    if (result->ending == ENDING_ACCEPTED)
        hook_edit_nodes(core, result, NULL);
}

void hooks_forget_nodes(struct core *core)
{
    VEC_EACH (known, &core->hooking->nodes)
        free(known->name);
    VEC_FREE(&core->hooking->nodes);
}

static struct known_node known_as(char *name, const struct node *node)
{
    return (struct known_node){name,         node->connected, node->offline,
                               node->halted, node->used_cpus, node->state_changed};
}

static void tell_node(struct core *core, struct known_node *known, const struct node *node)
{
    int64_t cpus = node_cpus(node);
    if (known->connected != node->connected || known->offline != node->offline ||
        known->halted != node->halted || (known->used_cpus < cpus) != (node->used_cpus < cpus)) {
        struct node pair[] = {*node, *node};
        pair[1].connected = known->connected;
        pair[1].offline = known->offline;
        pair[1].halted = known->halted;
        pair[1].used_cpus = known->used_cpus;
        pair[1].state_changed = known->state_changed;
        hooks_raise(core, &(struct occasion){HOOK_MODIFYVNODE, .nodes = {pair, COUNT_OF(pair)}});
    }
    *known = known_as(known->name, node);
}

/* Both lists have the same order. A node that is new here is first known as it is. */
static void watch_nodes(struct core *core)
{
    struct hooking *hooking = core->hooking;
    if (!hooks_want(core, HOOK_MODIFYVNODE)) {
        hooks_forget_nodes(core);
        return;
    }
    if (hooking->nodes.count && hooking->nodes_seen == core->cluster.version)
        return;
    hooking->nodes_seen = core->cluster.version;
    for (size_t i = 0; i < core->cluster.nodes.count; i++) {
        const struct node *node = &core->cluster.nodes.items[i]->node;
        while (i < hooking->nodes.count && !text_equal(hooking->nodes.items[i].name, node->name) &&
               !cluster_node(&core->cluster, hooking->nodes.items[i].name)) {
            free(hooking->nodes.items[i].name);
            VEC_REMOVE(&hooking->nodes, i);
        }
        if (i < hooking->nodes.count && text_equal(hooking->nodes.items[i].name, node->name))
            tell_node(core, &hooking->nodes.items[i], node);
        else
            *VEC_INSERT(&hooking->nodes, i) = known_as(text_copy(node->name), node);
    }
}

void hooks_settle(struct core *core)
{
    cancels_settle(core);
    hooks_release_stopped(core);
    depend_settle(core);
}

void hooks_watch(struct core *core)
{
    raise_beats(core);
    watch_nodes(core);
}

int64_t hooks_next_wake(const struct core *core)
{
    int64_t wake = core->hooking->stopped.count ? core->now : cancels_next_wake(core);
    VEC_EACH (beat, &core->hooking->beats)
        if (beat->due != FOREVER)
            wake = MIN_OF(wake, beat->due);
    return wake;
}

void on_hook_ran(struct core *core, const struct event *event)
{
    hook_note_result(core, event, event->hook_result);
}

void on_hooks_done(struct core *core, const struct event *event)
{
    const struct hook_result *result = event->hook_result;
    if (result->event == HOOK_RUNJOB)
        hooks_take_verdict(core, result);
    else if (result->event == HOOK_POSTQUEUEJOB)
        finish_screening(core, result);
    else if (result->event == HOOK_PERIODIC)
        finish_beat(core, result);
}
