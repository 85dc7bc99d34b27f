/* A file that holds a whole configuration: reading it, and bringing the cluster into line. */

#include <stdlib.h>

#include "base/file.h"
#include "cli/import/files.h"
#include "cli/import/parse_qmgr.h"
#include "cli/import/snapshot.h"
#include "cli/pbs/base64.h"
#include "cli/pbs/qmgr_edits.h"
#include "cli/pbs/qmgr_hook.h"
#include "cli/shared/client.h"
#include "command/report.h"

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

bool config_apply(const struct plan *plan, struct error *err)
{
    struct request request;
    struct reply reply;
    request_init(&request, REQUEST_CONFIGURE_ALL);
    bool ok = hooks_prepare(plan, &request.hook_changes, err);
    if (ok) {
        ok = plan_send(plan, &(struct windows){0}, &request, &reply);
        *err = reply.error;
        reply_free(&reply);
    }
    request_free(&request);
    return ok;
}
