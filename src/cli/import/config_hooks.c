/* The hooks of a configuration. */

#include <strings.h>

#include "cli/import/snapshot.h"
#include "cli/pbs/base64.h"
#include "cli/pbs/qmgr_hook.h"
#include "cli/shared/client.h"

static bool read_file(const struct edit *edit, struct hook_request *asked, struct error *err)
{
    struct buf text = {0};
    bool is_config = text_equal(edit->name, HOOK_CONFIG_TYPE);
    asked->verb = is_config ? HOOK_IMPORT_CONFIG : HOOK_IMPORT_SCRIPT;
    while (asked->kind < HOOK_SLURM && !text_equal(edit->name, hook_script_types[asked->kind]))
        asked->kind++;
    if (!is_config && !text_equal(edit->name, hook_script_types[asked->kind]))
        return FAIL(err, ERR_USAGE, "'%.80s' is not a type of file: try application/x-python",
                    edit->name);
    buf_add_text(&text, edit->value);
    bool ok = base64_decode(&text, &asked->file.bytes, err);
    buf_free(&text);
    return ok;
}

static bool take_file(struct hook *hook, const struct edit *edit, struct error *err)
{
    struct hook_request asked = {0};
    bool ok = read_file(edit, &asked, err);
    struct hook_file *file = asked.verb == HOOK_IMPORT_CONFIG ? &hook->config : &hook->script;
    buf_free(&file->bytes);
    file->bytes = asked.file.bytes;
    if (asked.verb == HOOK_IMPORT_SCRIPT)
        hook->kind = asked.kind;
    return ok;
}

static bool edit_hook(struct hook *hook, struct edit edit, struct error *err)
{
    if (attribute_is_file(edit.name))
        return take_file(hook, &edit, err);
    if (strcasecmp(edit.name, "type") == 0 && text_equal(edit.value, "site"))
        return true;
    if (edit.op == EDIT_SET && (!*edit.value || text_equal(edit.value, "none")))
        edit.op = EDIT_UNSET;
    return edit_apply(&hook_schema, hook, &edit, ROLE_MANAGER, &(struct resource_defs){0}, err);
}

static bool take_move(const struct move *move, struct hooks *hooks, struct error *err)
{
    struct hook *hook = hook_named(hooks, move->names);
    if (move->verb == CONFIG_DELETE)
        return FAIL(err, ERR_USAGE, "to delete a hook, leave it out of the file");
    if (!hook && move->verb == CONFIG_CREATE)
        ((struct hook *)objects_add(&hook_schema, hooks))->name = text_copy(move->names);
    if (move->verb == CONFIG_CREATE)
        return true;
    return hook ? edit_hook(hook, move->edit, err)
                : FAIL(err, ERR_UNKNOWN_HOOK, "there is no hook '%.80s': create it first",
                       move->names);
}

bool hooks_of_plan(const struct plan *plan, struct hooks *hooks, struct error *err)
{
    VEC_EACH (move, plan) {
        if (move->kind == CONFIG_HOOK && !take_move(move, hooks, err)) {
            place_blame(move->place, err);
            return false;
        }
    }
    return true;
}

static bool is_plain_edit(const struct move *move, const struct move *first)
{
    return move->kind == CONFIG_HOOK && text_equal(move->names, first->names) && move->edit.name &&
           !attribute_is_file(move->edit.name);
}

/* Attributes go together, since one may depend on another. Leaves *index at the next move. */
static bool describe(const struct plan *plan, size_t *index, struct hook_request *asked,
                     struct error *err)
{
    static const enum hook_verb verbs[] = {HOOK_SET, HOOK_CREATE, HOOK_DELETE};
    const struct move *first = &plan->items[*index];
    asked->name = text_copy(first->names);
    asked->verb = verbs[first->verb];
    *index += !is_plain_edit(first, first);
    if (attribute_is_file(first->edit.name))
        return read_file(&first->edit, asked, err);
    for (; *index < plan->count && is_plain_edit(&plan->items[*index], first); ++*index) {
        const struct edit *edit = &plan->items[*index].edit;
        edits_add(&asked->edits, edit->name, edit->op, edit->value);
    }
    return true;
}

/* Scripts are compiled outside the core, so that check is a request of its own. */
static bool check_script(const struct hook_request *asked, struct error *err)
{
    struct request request;
    struct reply reply;
    request_init(&request, REQUEST_CHANGE_HOOK);
    object_copy(&hook_request_schema, &request.hook, asked);
    request.dry_run = request.hook.may_create = true;
    bool ok = client_call(&request, &reply);
    *err = reply.error;
    request_free(&request);
    reply_free(&reply);
    return ok;
}

bool hooks_prepare(const struct plan *plan, struct hook_requests *changes, struct error *err)
{
    for (size_t i = 0; i < plan->count;) {
        if (plan->items[i].kind != CONFIG_HOOK) {
            i++;
            continue;
        }
        struct hook_request *asked = objects_add(&hook_request_schema, changes);
        if (!describe(plan, &i, asked, err) ||
            (asked->verb == HOOK_IMPORT_SCRIPT && !check_script(asked, err))) {
            error_prefix(err, "hook %s: ", asked->name);
            return false;
        }
    }
    return true;
}
