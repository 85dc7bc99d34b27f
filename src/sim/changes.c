#include "sim/changes.h"

#include <stdlib.h>

#include "base/hostlist.h"
#include "cli/pbs/qmgr_edits.h"
#include "cli/pbs/qmgr_parse.h"

static bool translate(const struct statement *statement, struct config_change *change,
                      struct error *err)
{
    static const enum config_verb verbs[VERB_UNSET + 1] = {
        [VERB_CREATE] = CONFIG_CREATE, [VERB_DELETE] = CONFIG_DELETE};
    struct strings no_effect = {0};
    if (statement->verb > VERB_UNSET)
        return FAIL(err, ERR_USAGE, "that changes nothing: use set, unset, create or delete");
    if (statement->kind == CONFIG_HOOK)
        return FAIL(err, ERR_USAGE, "a simulation runs no hooks: leave that out");
    change->verb = verbs[statement->verb];
    change->kind = statement->kind;
    bool is_named = !config_is_single(change->kind);
    if (is_named && !statement->names)
        return FAIL(err, ERR_USAGE, "name what to change, as in 'queue workq priority=5'");
    bool ok = !is_named || hostlist_expand(statement->names, &change->names, err);
    VEC_EACH (edit, &statement->edits)
        ok = ok && edit_translate(edit, change, &no_effect, err);
    if (ok && no_effect.count)
        ok = FAIL(err, ERR_USAGE, "%s has no effect in Berth: leave it out", no_effect.items[0]);
    strings_free(&no_effect);
    return ok;
}

/* Moves *text past the statement. */
static enum fault add_statement(struct changes *changes, const char **text, struct error *err)
{
    struct statement statement;
    enum fault fault = statement_parse(text, &statement, err);
    if (fault == FAULT_NONE) {
        struct request *request = objects_add(&request_schema, changes);
        request->kind = REQUEST_CONFIGURE;
        fault = translate(&statement, &request->change, err) ? FAULT_NONE : FAULT_ATTRIBUTE;
    }
    statement_free(&statement);
    return fault;
}

static bool has_verb(const char *text)
{
    struct statement statement;
    struct error ignored;
    enum fault fault = statement_parse(&text, &statement, &ignored);
    statement_free(&statement);
    return fault != FAULT_VERB;
}

bool changes_parse(struct changes *changes, const char *text, struct error *err)
{
    char *whole = text_format("%s%s", has_verb(text) ? "" : "set ", text);
    const char *rest = whole;
    enum fault fault = FAULT_NONE;
    while (fault == FAULT_NONE && statement_follows(&rest))
        fault = add_statement(changes, &rest, err);
    if (fault != FAULT_NONE)
        error_prefix(err, "--set '%.80s': ", text);
    free(whole);
    return fault == FAULT_NONE;
}

void changes_free(struct changes *changes)
{
    VEC_EACH (request, changes)
        object_free(&request_schema, request);
    VEC_FREE(changes);
}
