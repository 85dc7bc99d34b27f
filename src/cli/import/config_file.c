/* A file that holds a whole configuration: reading it, and bringing the cluster into line. */

#include <stdlib.h>

#include "base/file.h"
#include "cli/import/files.h"
#include "cli/import/parse_qmgr.h"
#include "cli/import/snapshot.h"
#include "cli/pbs/qmgr_edits.h"
#include "cli/pbs/qmgr_hook.h"
#include "cli/shared/client.h"
#include "cli/shared/report.h"

static bool embed(const char *path, struct edit *edit, struct error *err)
{
    struct buf bytes = {0};
    struct buf text = {0};
    char *whole = path_beside(path, edit->value);
    bool ok = file_read(whole, HOOK_FILE_LIMIT, &bytes, err);
    base64_encode(&bytes, &text);
    text_give(&edit->value, buf_take(&text));
    buf_free(&bytes);
    free(whole);
    return ok;
}

static bool add_edit(const struct statement *statement, const struct edit *edit, struct place place,
                     struct plan *plan, struct error *err)
{
    struct config_change change = {.kind = statement->kind};
    struct strings no_effect = {0};
    if (statement->kind == CONFIG_HOOK) {
        plan_set(plan, CONFIG_HOOK, statement->names, edit, place);
        return true;
    }
    bool ok = edit_translate(edit, &change, &no_effect, err);
    VEC_EACH (each, &change.edits)
        plan_set(plan, change.kind, config_is_single(change.kind) ? NULL : statement->names, each,
                 place);
    report_no_effect("berth", &no_effect);
    strings_free(&no_effect);
    object_free(&config_change_schema, &change);
    return ok;
}

static bool add_item(struct qmgr_item *item, struct place place, struct plan *plan)
{
    const struct statement *statement = &item->statement;
    struct error *err = &item->error;
    if (err->code != ERR_NONE || (item->is_path && !embed(place.file, statement->edits.items, err)))
        return false;
    if (statement->verb > VERB_UNSET)
        return FAIL(err, ERR_USAGE, "a configuration has only create, set, unset and delete");
    /* A node needs no `create`, since it may have joined by itself. */
    if (statement->kind == CONFIG_NODE ||
        (statement->verb <= VERB_DELETE && !config_is_single(statement->kind)))
        plan_add(plan, statement->verb == VERB_DELETE ? CONFIG_DELETE : CONFIG_CREATE,
                 statement->kind, statement->names, place);
    VEC_EACH (edit, &statement->edits)
        if (!add_edit(statement, edit, place, plan, err))
            return false;
    return true;
}

bool config_read(const char *path, struct plan *plan, struct error *err)
{
    struct buf text = {0};
    struct qmgr_items items = {0};
    bool ok = text_file_read(path, &text, err);
    if (ok)
        qmgr_parse_text(buf_text(&text), false, &items);
    for (size_t i = 0; ok && i < items.count; i++) {
        struct place place = {path, items.items[i].line};
        ok = add_item(&items.items[i], place, plan);
        if (!ok) {
            *err = items.items[i].error;
            place_blame(place, err);
        }
    }
    qmgr_items_free(&items);
    buf_free(&text);
    /* An export that failed leaves an empty file, which would delete everything. */
    return ok &&
           (plan->count || FAIL(err, ERR_BAD_VALUE,
                                "%s has no statement: start from 'berth config export'", path));
}

static bool send_rest(const struct plan *plan, bool dry_run, struct error *err)
{
    struct request request;
    struct reply reply;
    request_init(&request, REQUEST_CONFIGURE_ALL);
    request.dry_run = dry_run;
    bool ok = plan_send(plan, &(struct windows){0}, &request, &reply);
    *err = reply.error;
    request_free(&request);
    reply_free(&reply);
    return ok;
}

static void put_hooks_back(const struct snapshot *before, struct error *err)
{
    struct snapshot now;
    struct plan back = {0};
    struct error why;
    bool ok = snapshot_of_cluster(&now, &why);
    if (ok)
        snapshot_compare(&now, before, &back);
    if (!ok || !hooks_send(&back, &why)) {
        error_prefix(err, "some hooks may have been changed, and could not be put back: ");
        err->code = ERR_STORE;
    }
    plan_free(&back);
    snapshot_free(&now);
}

/* Only hooks can be put back, so they go first. */
bool config_apply(const struct plan *plan, const struct snapshot *before, struct error *err)
{
    bool has_hooks = false;
    VEC_EACH (move, plan)
        has_hooks = has_hooks || move->kind == CONFIG_HOOK;
    if (!has_hooks)
        return send_rest(plan, false, err);
    if (!send_rest(plan, true, err))
        return false;
    if (hooks_send(plan, err) && send_rest(plan, false, err))
        return true;
    if (err->code != ERR_UNREACHABLE)
        put_hooks_back(before, err);
    return false;
}
