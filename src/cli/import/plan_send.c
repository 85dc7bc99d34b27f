/* A plan as a request, and a refusal as the line that caused it. */

#include <stdlib.h>
#include <strings.h>

#include "base/hostlist.h"
#include "cli/import/plan.h"
#include "cli/pbs/qmgr_accounts.h"
#include "cli/shared/client.h"

static bool continues(const struct move *move, const struct move *first)
{
    return move->verb == CONFIG_SET && first->verb != CONFIG_DELETE && move->kind == first->kind &&
           text_equal(move->names, first->names);
}

static bool open_change(const struct move *move, struct config_changes *changes, struct error *err)
{
    struct config_change *change = objects_add(&config_change_schema, changes);
    change->verb = move->verb;
    change->kind = move->kind;
    if (config_is_of_accounts(move->kind))
        words_split(move->names, ", \t", &change->names);
    else if (move->names && !hostlist_expand(move->names, &change->names, err))
        return false;
    return true;
}

/* Neighbouring moves of one object become one change. `starts` has each one's first. */
static bool gather(const struct plan *plan, struct config_changes *changes, struct ints *starts,
                   struct error *err)
{
    const struct move *first = NULL;
    VEC_EACH (move, plan) {
        if (move->kind == CONFIG_HOOK)
            continue;
        if (!first || !continues(move, first)) {
            first = move;
            *VEC_ADD(starts) = move - plan->items;
            if (!open_change(move, changes, err)) {
                place_blame(move->place, err);
                return false;
            }
        }
        if (move->edit.name)
            edits_add(&changes->items[changes->count - 1].edits, move->edit.name, move->edit.op,
                      move->edit.value);
    }
    return true;
}

static void blame(const struct plan *plan, const struct move *first, struct reply *reply)
{
    const struct move *guilty = first;
    const char *subject = reply->error.subject;
    for (const struct move *move = first;
         move < plan->items + plan->count && (move == first || continues(move, first)); move++)
        if (move->edit.name &&
            (strcasecmp(move->edit.name, subject) == 0 || text_equal(move->edit.value, subject)))
            guilty = move;
    error_prefix(&reply->error, "%s%s%s: ", kind_noun(first->kind), *reply->object ? " " : "",
                 reply->object);
    place_blame(guilty->place, &reply->error);
}

static void add_windows(const struct windows *windows, struct reservations_list *list)
{
    VEC_EACH (window, windows) {
        struct reservation *reservation = objects_add(&reservation_schema, list);
        reservation->name = text_copy("dedicated");
        reservation->dialect = DIALECT_PBS;
        reservation->start = window->start;
        reservation->end = window->end;
        reservation->maintenance = reservation->all_hosts = true;
    }
}

bool plan_send(const struct plan *plan, const struct windows *windows, struct request *request,
               struct reply *reply)
{
    struct ints starts = {0};
    object_init(&reply_schema, reply);
    add_windows(windows, &request->windows);
    bool ok =
        gather(plan, &request->changes, &starts, &reply->error) && client_call(request, reply);
    size_t failed = (size_t)reply->failed_change;
    size_t of_hooks = failed - starts.count - windows->count;
    if (!ok && reply->object && failed < starts.count)
        blame(plan, &plan->items[starts.items[failed]], reply);
    else if (!ok && reply->object && failed - starts.count < windows->count)
        place_blame(windows->items[failed - starts.count].place, &reply->error);
    else if (!ok && reply->object && of_hooks < request->hook_changes.count)
        error_prefix(&reply->error, "hook %s: ", request->hook_changes.items[of_hooks].name);
    VEC_FREE(&starts);
    return ok;
}
