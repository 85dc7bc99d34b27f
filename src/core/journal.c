#include "core/journal.h"

#include <inttypes.h>
#include <string.h>

static void drop_oldest(struct core *core)
{
    struct journal *journal = &core->journal;
    for (size_t i = 0; i < JOURNAL_PAGE; i++) {
        core_delete(core, RECORD_JOURNAL, &journal->items[i]);
        object_free(&journal_entry_schema, &journal->items[i]);
    }
    journal->count -= JOURNAL_PAGE;
    memmove(journal->items, journal->items + JOURNAL_PAGE, journal->count * sizeof *journal->items);
}

static void add_entry(const struct call *call, const struct config_change *change)
{
    struct core *core = call->core;
    struct journal *journal = &core->journal;
    bool is_single = change->kind == CONFIG_SERVER || change->kind == CONFIG_SCHED;
    if ((change->verb == CONFIG_SET && !change->edits.count) ||
        (!is_single && !change->names.count))
        return;
    int64_t number = journal->count ? journal->items[journal->count - 1].number + 1 : 1;
    struct journal_entry *entry = VEC_ADD(journal);
    *entry = (struct journal_entry){text_format("%015" PRId64, number), number, core->now,
                                    text_copy(call->caller->user), text_copy(call->caller->host)};
    object_copy(&config_change_schema, &entry->change, change);
    core_save(core, RECORD_JOURNAL, entry);
    if (journal->count >= JOURNAL_LIMIT + JOURNAL_PAGE)
        drop_oldest(core);
}

/* A file is recorded by its hash. */
static void add_hook_entry(const struct call *call, const struct hook_request *asked)
{
    struct config_change change = {.kind = CONFIG_HOOK};
    if (asked->verb == HOOK_CREATE || asked->verb == HOOK_DELETE)
        change.verb = asked->verb == HOOK_CREATE ? CONFIG_CREATE : CONFIG_DELETE;
    strings_add(&change.names, asked->name);
    VEC_EACH (edit, &asked->edits)
        edits_add(&change.edits, edit->name, edit->op, edit->value);
    if (asked->verb >= HOOK_IMPORT_SCRIPT)
        edits_add(&change.edits, asked->verb == HOOK_IMPORT_SCRIPT ? "script" : "config",
                  asked->file.hash ? EDIT_SET : EDIT_UNSET, asked->file.hash);
    add_entry(call, &change);
    object_free(&config_change_schema, &change);
}

void journal_follow(const struct call *call)
{
    const struct request *request = call->request;
    bool is_batch =
        request->kind == REQUEST_CONFIGURE_ACCOUNTS || request->kind == REQUEST_CONFIGURE_ALL;
    if (request->kind == REQUEST_CONFIGURE)
        add_entry(call, &request->change);
    else if (request->kind == REQUEST_CHANGE_HOOK)
        add_hook_entry(call, &request->hook);
    else if (is_batch && !request->dry_run)
        VEC_EACH (change, &request->changes)
            add_entry(call, change);
    if (request->kind == REQUEST_CONFIGURE_ALL && !request->dry_run)
        VEC_EACH (asked, &request->hook_changes)
            add_hook_entry(call, asked);
}

bool on_list_journal(struct call *call, struct error *err)
{
    struct reply *reply = &call->reply;
    if (call->role < ROLE_OPERATOR)
        return FAIL(err, ERR_DENIED, "only an operator or a manager may see who changed what");
    VEC_EACH (entry, &call->core->journal) {
        if (reply->journal.count == JOURNAL_PAGE) {
            reply->next = entry->number - 1;
            break;
        }
        if (entry->number > call->request->filter.after)
            object_copy(&journal_entry_schema, VEC_ADD(&reply->journal), entry);
    }
    return true;
}
