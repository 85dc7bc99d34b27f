/* Hooks that accept, reject, fail and hang, and the server's way of waiting for them. */

#include "core/state.h"
#include "world.h"

void hooking_draw_change(struct world *world, struct hook_request *request)
{
    static const char *const hooks[][2] = {
        {"vet", "runjob"},
        {"screen", "postqueuejob,jobobit,modifyvnode"},
        {"judge", "queuejob,modifyjob"},
        {"begin", "execjob_begin,execjob_prologue"},
        {"end", "execjob_epilogue,execjob_end,execjob_abort"},
        {"term", "execjob_preterm,execjob_launch,execjob_resize"},
        {"freeze", "execjob_postsuspend,execjob_preresume"},
    };
    const char *const *hook = PICK(world, hooks);
    *request = (struct hook_request){HOOK_DELETE, text_copy(hook[0])};
    if (world_pick(world, 4) == 0)
        return;
    request->verb = HOOK_IMPORT_SCRIPT;
    request->may_create = true;
    request->file.hash = text_copy(hook[0]);
    edits_add(&request->edits, "event", EDIT_SET, hook[1]);
    edits_add(&request->edits, "alarm", EDIT_SET, "2");
    if (text_equal(hook[0], "begin") && world_pick(world, 2))
        edits_add(&request->edits, "fail_action", EDIT_SET, "offline_vnodes");
}

int64_t hooking_draw_result(struct world *world, const struct hook *hook, enum hook_event event,
                            const struct job *job, struct hook_result *result)
{
    object_init(&hook_result_schema, result);
    result->hook = text_copy(hook->name);
    result->event = event;
    result->job_id = job ? job->id : 0;
    result->run = job ? job->run.number : 0;
    world->met[MET_HOOK]++;
    if (!world_mishap(world, 5))
        return world_mishap(world, 8);
    world_excuse(world, result->job_id, DISTURBED);
    result->ending = (enum hook_ending)world_pick(world, ENDING_TIMED_OUT + 1);
    if (result->ending <= ENDING_REJECTED && event >= HOOK_EXECJOB_BEGIN) {
        result->edits.rerun = world_pick(world, 3) == 0;
        result->edits.remove = world_pick(world, 5) == 0;
    }
    world_say(world, "%s hook of job %d ends %s%s%s", hook_event_words[event], (int)result->job_id,
              hook_ending_words[result->ending], result->edits.rerun ? ", rerun" : "",
              result->edits.remove ? ", remove" : "");
    return result->ending == ENDING_TIMED_OUT ? hook->alarm : 0;
}

/* NULL if no hook has the event. */
static struct hook_wait *begin(struct server *server, enum hook_event event, const struct job *job)
{
    struct world *world = server->world;
    VEC_EACH (hook, core_hooks(engine_core(server->engine))) {
        if (!hook_is_on(hook, HOOK_ON(event)))
            continue;
        struct hook_wait *wait = VEC_ADD(&server->hooks);
        object_init(&request_schema, &wait->request);
        wait->ends_at = world->steady + hooking_draw_result(world, hook, event, job, &wait->result);
        return wait;
    }
    return NULL;
}

bool hooking_raise(void *server, const struct occasion *occasion)
{
    struct hook_wait *wait = begin(server, occasion->event, occasion->job);
    return wait && (wait->is_unstored = occasion->event != HOOK_RUNJOB);
}

void hooking_raise_stored(void *server)
{
    VEC_EACH (wait, &((struct server *)server)->hooks) {
        if (wait->is_unstored) {
            wait->is_unstored = false;
            return;
        }
    }
}

bool hooking_hold(struct server *server, const struct event *event, struct request *request)
{
    bool is_submit = request->kind == REQUEST_SUBMIT && !request->job.intrudes;
    if ((!is_submit && request->kind != REQUEST_ALTER) ||
        core_has_receipt(engine_core(server->engine), event->caller, request))
        return false;
    struct hook_wait *wait = begin(server, is_submit ? HOOK_QUEUEJOB : HOOK_MODIFYJOB, NULL);
    if (!wait)
        return false;
    wait->link = event->link;
    wait->caller = event->caller;
    wait->request = *request;
    object_init(&request_schema, request);
    return true;
}

bool hooking_has_lapsed(const struct server *server)
{
    VEC_EACH (wait, &server->hooks)
        if (wait->result.event == HOOK_POSTQUEUEJOB)
            return !hooks_have(core_hooks(engine_core(server->engine)), HOOK_ON(HOOK_POSTQUEUEJOB));
    return false;
}

static void wait_free(struct hook_wait *wait)
{
    object_free(&hook_result_schema, &wait->result);
    object_free(&request_schema, &wait->request);
}

void hooking_drop(struct server *server)
{
    VEC_EACH (wait, &server->hooks)
        wait_free(wait);
    VEC_FREE(&server->hooks);
}

static void finish(struct server *server, struct hook_wait *wait)
{
    struct event event = {EVENT_HOOK_RAN, server->world->now, .hook_result = &wait->result};
    struct verdicts verdicts = {{&wait->result, 1}};
    server_step(server, event);
    event.kind = EVENT_HOOKS_DONE;
    if (wait->link)
        server_request(server,
                       (struct event){EVENT_REQUEST, event.now, wait->link, wait->caller,
                                      .verdicts = &verdicts},
                       &wait->request);
    else
        server_step(server, event);
}

void step_server_hook(struct world *world)
{
    struct server *server = world_pick(world, 4) ? world->leader : server_deposed(world);
    size_t index = (size_t)world_pick(world, (int64_t)server->hooks.count);
    if (!server->hooks.count || server->hooks.items[index].is_unstored ||
        server->hooks.items[index].ends_at > world->steady)
        return;
    struct hook_wait wait = server->hooks.items[index];
    VEC_REMOVE(&server->hooks, index);
    world_say(world, "%s hooks of job %d answer", hook_event_words[wait.result.event],
              (int)wait.result.job_id);
    finish(server, &wait);
    wait_free(&wait);
}
