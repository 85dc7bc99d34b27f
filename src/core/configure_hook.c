/* REQUEST_CHANGE_HOOK and REQUEST_READ_HOOKS. The driver checks a script's syntax, and runs tests.
 */

#include <ctype.h>
#include <string.h>

#include "core/configure.h"
#include "core/hook_state.h"
#include "core/jobs.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."
#define SLURM_EVENTS (HOOK_ON(HOOK_EXECJOB_BEGIN) | HOOK_ON(HOOK_EXECJOB_END))

static bool check_admin(const struct call *call, struct error *err)
{
    return core_is_admin(call->core, call->caller) ||
           FAIL(err, ERR_DENIED, "only root or the cluster's owner may see or change hooks");
}

static bool unknown_hook(const char *name, struct error *err)
{
    return FAIL_ABOUT(err, ERR_UNKNOWN_HOOK, name,
                      "there is no hook '%.80s': 'berth hook stats' lists them", name);
}

static bool check_name(const char *name, struct error *err)
{
    size_t size = strlen(name);
    if (text_after(name, "PBS"))
        return FAIL_ABOUT(err, ERR_BAD_NAME, "PBS",
                          "names that start with PBS are reserved: choose another");
    return (isalnum((unsigned char)*name) && size <= HOOK_NAME_LIMIT &&
            strspn(name, NAME_CHARACTERS) == size) ||
           FAIL(err, ERR_BAD_NAME, "name a hook with up to %d letters, digits, '_', '-' and '.'",
                HOOK_NAME_LIMIT);
}

static bool apply_edit(const struct call *call, struct hook *hook, struct edit edit,
                       struct error *err)
{
    const struct attr *attr = schema_find(&hook_schema, text_or(edit.name, ""));
    const char *value = text_or(edit.value, "");
    if (attr && attr->type == ATTR_FLAGS && (!*value || text_equal(value, "none"))) {
        if (edit.op == EDIT_ADD || edit.op == EDIT_REMOVE)
            return true;
        edit.op = EDIT_UNSET;
    }
    if (attr && text_equal(attr->name, "event") && strstr(value, "provision"))
        return FAIL_ABOUT(err, ERR_UNSUPPORTED, "event",
                          "Berth does not provision nodes: leave that event out");
    return edit_apply(&hook_schema, hook, &edit, ROLE_MANAGER, &call->core->cluster.resources, err);
}

static bool sets(const struct edits *edits, const char *name)
{
    VEC_EACH (edit, edits)
        if (edit->op != EDIT_UNSET &&
            schema_find(&hook_schema, edit->name) == schema_find(&hook_schema, name))
            return true;
    return false;
}

static bool needs_event(const struct hook *hook, const char *attribute, unsigned events,
                        struct error *err)
{
    struct buf names = {0};
    if (hook->event & events)
        return true;
    for (unsigned event = 0; event < HOOK_EVENT_COUNT; event++) {
        if (events & HOOK_ON(event)) {
            buf_separate(&names, " or ");
            buf_add_text(&names, hook_event_words[event]);
        }
    }
    error_set(err, ERR_JOB_STATE, attribute, "that %s would have no effect: first add the event %s",
              attribute, buf_text(&names));
    buf_free(&names);
    return false;
}

/* A setting is checked as it is made, so that events can be taken away later. */
static bool check_settings(const struct hook *hook, const struct edits *edits, struct error *err)
{
    const struct {
        const char *attribute;
        bool applies;
        unsigned events;
    } needs[] = {
        {"freq", true, HOOK_TIMED_EVENTS},
        {"user", hook->user == HOOK_AS_OWNER, HOOK_OWNER_EVENTS},
        {"fail_action", hook->fail_action & FAIL_OFFLINE_VNODES,
         START_EVENTS | HOOK_ON(HOOK_EXECHOST_STARTUP)},
        {"fail_action", hook->fail_action & FAIL_CLEAR_VNODES, HOOK_ON(HOOK_EXECHOST_STARTUP)},
        {"fail_action", hook->fail_action & FAIL_RESTART_CYCLE, START_EVENTS},
    };
    for (size_t i = 0; i < COUNT_OF(needs); i++)
        if (needs[i].applies && sets(edits, needs[i].attribute) &&
            !needs_event(hook, needs[i].attribute, needs[i].events, err))
            return false;
    return hook->kind != HOOK_SLURM || !(hook->event & ~SLURM_EVENTS) ||
           FAIL(err, ERR_UNSUPPORTED,
                "a Slurm script runs only at execjob_begin and execjob_end: set event to those");
}

static size_t size_of(const struct hook *hook)
{
    return hook ? hook->script.bytes.size + hook->config.bytes.size : 0;
}

static bool import(struct call *call, struct hook *hook, struct error *err)
{
    const struct hook_request *asked = &call->request->hook;
    bool is_script = asked->verb == HOOK_IMPORT_SCRIPT;
    struct hook_file *file = is_script ? &hook->script : &hook->config;
    size_t total = asked->file.bytes.size;
    VEC_EACH (other, &call->core->hooking->hooks)
        total += size_of(other);
    if (asked->file.bytes.size > HOOK_FILE_LIMIT || total - file->bytes.size > HOOKS_SIZE_LIMIT)
        return FAIL(err, ERR_TOO_LARGE,
                    "a hook's file may have %d MiB, and all hooks %d MiB: keep large data outside",
                    HOOK_FILE_LIMIT >> 20, HOOKS_SIZE_LIMIT >> 20);
    if (asked->file.suffix && !hook_suffix_is_valid(asked->file.suffix))
        return FAIL_ABOUT(err, ERR_BAD_VALUE, "suffix",
                          "a configuration file's name must end in .json, .ini, .py, .txt or .xml");
    call->reply.hook.replaced = file->hash;
    char *suffix = text_copy(text_or(asked->file.suffix, file->suffix));
    object_free(&hook_file_schema, file);
    object_copy(&hook_file_schema, file, &asked->file);
    text_give(&file->suffix, suffix);
    if (is_script)
        hook->kind = asked->kind;
    return true;
}

static bool draft_hook(struct call *call, const struct hook *old, struct hook *hook,
                       struct error *err)
{
    const struct hook_request *asked = &call->request->hook;
    if (old)
        object_copy(&hook_schema, hook, old);
    else
        hook->name = text_copy(asked->name);
    VEC_EACH (edit, &asked->edits)
        if (!apply_edit(call, hook, *edit, err))
            return false;
    return (asked->verb < HOOK_IMPORT_SCRIPT || import(call, hook, err)) &&
           check_settings(hook, &asked->edits, err);
}

static void log_change(const struct call *call)
{
    static const char *const verbs[] = {"created", "set", "deleted", "imported the script of",
                                        "imported the configuration of"};
    const struct hook_request *asked = &call->request->hook;
    config_log_as(call, verbs[asked->verb], "hook", asked->name, &asked->edits);
}

/* The hook that refused them may have been mended. */
static void retry_refused(struct core *core)
{
    EACH_JOB (job, core) {
        if (job->job.hooks.next_try > core->now) {
            job->job.hooks.next_try = 0;
            job_changed(core, job);
        }
    }
}

/* Takes over what `draft` owns; NULL deletes. */
static void commit(struct core *core, struct hook *old, const struct hook *draft)
{
    struct hooks *hooks = &core->hooking->hooks;
    if (draft) {
        core_save(core, RECORD_HOOK, draft);
    } else if (old) {
        core_delete(core, RECORD_HOOK, old);
        hook_forget_stats(core, old->name);
    }
    if (old) {
        object_free(&hook_schema, old);
        VEC_REMOVE(hooks, (size_t)(old - hooks->items));
    }
    if (draft)
        hook_add(core, draft);
    hooks_changed(core);
    retry_refused(core);
}

bool on_change_hook(struct call *call, struct error *err)
{
    const struct hook_request *asked = &call->request->hook;
    const char *name = text_or(asked->name, "");
    struct hook *old = hook_named(&call->core->hooking->hooks, name);
    if (!check_admin(call, err))
        return false;
    if (asked->verb >= HOOK_LIST)
        return FAIL(err, ERR_PROTOCOL, "that is no change to a hook");
    if (old && asked->verb == HOOK_CREATE)
        return FAIL_ABOUT(err, ERR_EXISTS, name, "hook %s exists: use 'set' to change it", name);
    if (!old && asked->verb != HOOK_CREATE && !asked->may_create)
        return unknown_hook(name, err);
    if (!old && !check_name(name, err))
        return false;

    struct hook draft;
    object_init(&hook_schema, &draft);
    if (asked->verb != HOOK_DELETE && !draft_hook(call, old, &draft, err)) {
        object_free(&hook_schema, &draft);
        return false;
    }
    log_change(call);
    commit(call->core, old, asked->verb == HOOK_DELETE ? NULL : &draft);
    return true;
}

static void list_hook(struct call *call, struct hook hook)
{
    struct hook_reply *reply = &call->reply.hook;
    if (!call->request->hook.with_files)
        hook.script.bytes = hook.config.bytes = (struct buf){0};
    object_copy(&hook_schema, VEC_ADD(&reply->hooks), &hook);
    VEC_EACH (stat, &call->core->hooking->stats)
        if (text_equal(stat->hook, hook.name))
            object_copy(&hook_stat_schema, VEC_ADD(&reply->stats), stat);
}

bool on_read_hooks(struct call *call, struct error *err)
{
    const char *name = call->request->hook.name;
    const struct hooks *hooks = &call->core->hooking->hooks;
    if (!check_admin(call, err))
        return false;
    if (name && !hook_named(hooks, name))
        return unknown_hook(name, err);
    VEC_EACH (hook, hooks)
        if (!name || text_equal(name, hook->name))
            list_hook(call, *hook);
    return true;
}
