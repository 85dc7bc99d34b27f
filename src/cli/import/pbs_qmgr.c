/* What `qmgr -c 'print server'`, `print node` and `print sched` write. */

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cli/import/parse_qmgr.h"
#include "cli/import/pbs.h"
#include "cli/pbs/qmgr_edits.h"
#include "cli/pbs/resource_list.h"

/* In lower case, but for a resource that was defined in another. */
static char *plain_name(const struct import *import, const char *written)
{
    char *name = text_copy(written);
    char *dot = strchr(name, '.');
    text_lower(name);
    const struct resource_def *exact =
        dot ? resource_def_named(&import->defs, written + (dot + 1 - name)) : NULL;
    VEC_EACH (def, &import->defs)
        if (dot && (exact ? def == exact : strcasecmp(def->name, dot + 1) == 0))
            memcpy(dot + 1, def->name, strlen(def->name));
    return name;
}

static void explain(struct import *import, const char *name, const struct error *err)
{
    const char *resource = strchr(name, '.') ? strchr(name, '.') + 1 : "";
    if (err->code == ERR_READ_ONLY)
        import_note(import, NOT_NEEDED, "the server works it out");
    else if (err->code == ERR_UNKNOWN_RESOURCE && resource_is_built_in(resource))
        import_note(import, NEEDS_HOOK, "only a queuejob hook can bound %s, or give it a default",
                    resource);
    else if (err->code == ERR_UNKNOWN_RESOURCE && *resource)
        import_note(import, NOT_SUPPORTED,
                    "no file defines %.80s: put its 'create resource' lines first", resource);
    else if (err->code == ERR_UNKNOWN_ATTRIBUTE || err->code == ERR_MISPLACED_RESOURCE ||
             err->code == ERR_UNSUPPORTED)
        import_note(import, NOT_SUPPORTED, "%s", err->text);
    else
        import_fault(import, "%s", err->text);
}

static void translate_namesake(struct import *import, enum config_kind kind, const char *names,
                               const struct edit *edit)
{
    struct config_change change = {.kind = kind};
    struct strings no_effect = {0};
    struct error err;
    if (pattern_fits("*." GPUS, edit->name))
        import_counted(import, GPUS, true);
    bool ok = edit_translate(edit, &change, &no_effect, &err);
    VEC_EACH (each, &change.edits)
        ok = ok && import_try(import, change.kind, names, each, &err);
    if (!ok)
        explain(import, edit->name, &err);
    else if (no_effect.count)
        import_note(import, NOT_NEEDED, "it tunes PBS's own daemons");
    strings_free(&no_effect);
    object_free(&config_change_schema, &change);
}

static void translate_edit(struct import *import, enum config_kind kind, const char *names,
                           const struct edit *edit)
{
    struct edit plain = {plain_name(import, edit->name), edit->op, edit->value};
    struct given given = {NULL, kind, names, edit->value, edit->op};
    char *prefix = text_format("%s ", kind_noun(kind));
    import_about(import, "%s%s", prefix, plain.name);
    if (edit->op == EDIT_UNSET || !pbs_rules(kind) ||
        !rules_follow(import, pbs_rules(kind), prefix, plain.name, given))
        translate_namesake(import, kind, names, &plain);
    free(prefix);
    free(plain.name);
}

/* A host's virtual nodes are named HOST[0], HOST[1], and a range has a dash or a comma. */
static bool is_vnode(const char *names)
{
    return pattern_fits("*[[]*]", names) && !strpbrk(strchr(names, '['), "-,");
}

static bool is_left_out(struct import *import, const struct statement *statement, const char *names)
{
    enum config_kind kind = statement->kind;
    if (statement->verb > VERB_UNSET)
        import_note(import, NOT_NEEDED, "it changes nothing");
    else if (kind == CONFIG_HOOK)
        import_note(import, NEEDS_HOOK, "PBS's hooks load as they are: give their lines to qmgr");
    else if (kind == CONFIG_SCHED && *names && !text_equal(names, "default"))
        import_note(import, NOT_SUPPORTED, "one scheduler serves every queue and node");
    else if (kind == CONFIG_NODE && is_vnode(names))
        import_note(import, NOT_SUPPORTED, "a host is one node, with no virtual nodes in it");
    else if (kind == CONFIG_RESOURCE &&
             (resource_is_built_in(names) || pattern_fits("features", names)))
        import_note(import, NOT_NEEDED, "%.80s is built in", names);
    else if (!config_is_single(kind) && !*names)
        import_note(import, NOT_SUPPORTED, "name each %s", kind_noun(kind));
    else
        return false;
    return true;
}

static void translate_statement(struct import *import, const struct statement *statement)
{
    const char *written = text_or(statement->names, "");
    bool has_server = statement->kind < CONFIG_ACCOUNT;
    char *names = mem_copy(written, strcspn(written, has_server ? "@" : ""));
    enum config_kind kind = statement->kind;
    import_about(import, "%s", kind_noun(kind));
    if (is_left_out(import, statement, names)) {
        free(names);
        return;
    }
    if (statement->verb == VERB_CREATE && !config_is_single(kind))
        import_create(import, kind, names);
    if (statement->verb == VERB_DELETE && !config_is_single(kind)) {
        plan_add(&import->plan, CONFIG_DELETE, kind, names, import->place);
        import_note(import, TRANSLATED, "delete %s", kind_noun(kind));
    }
    VEC_EACH (edit, &statement->edits)
        translate_edit(import, kind, names, edit);
    free(names);
}

void import_qmgr(struct import *import, const char *text)
{
    struct qmgr_items items = {0};
    qmgr_parse_text(text, true, &items);
    VEC_EACH (item, &items) {
        import->place.line = item->line;
        text_set(&import->setting, item->error.code == ERR_UNSUPPORTED ? "pbshook" : NULL);
        if (item->error.code == ERR_UNSUPPORTED)
            import_note(import, NOT_NEEDED, "Berth has no built-in hooks: it makes cgroups itself");
        else if (item->error.code != ERR_NONE)
            import_fault(import, "%s", item->error.text);
        else
            translate_statement(import, &item->statement);
    }
    qmgr_items_free(&items);
}
