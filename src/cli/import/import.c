#include "cli/import/import.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "base/hostlist.h"
#include "base/units.h"
#include "cli/pbs/qmgr_accounts.h"
#include "cli/pbs/qmgr_edits.h"
#include "model/value.h"

#define FORMAT_INTO(buffer, format) \
    do { \
        va_list args; \
        va_start(args, format); \
        buf_vprintf(buffer, format, args); \
        va_end(args); \
    } while (0)

static void add_def(struct import *import, const char *name, enum resource_type type, unsigned flag)
{
    struct resource_def def = {text_copy(name), type, flag, (int64_t)import->defs.count};
    resource_defs_add(&import->defs, &def);
}

void import_init(struct import *import, int64_t now)
{
    *import = (struct import){.seen = json_object(), .now = now};
    resource_defs_add_built_in(&import->defs);
    add_def(import, BILLING, RESOURCE_FLOAT, RESOURCE_POOLED);
    const char *const built_in[] = {"qos " NORMAL_QOS, "account " ROOT_ACCOUNT,
                                    "account " ROOT_ACCOUNT "/" ROOT_USER, "user " ROOT_USER};
    for (size_t i = 0; i < COUNT_OF(built_in); i++)
        json_object_set_new_nocheck(import->seen, built_in[i], json_true());
}

void import_free(struct import *import)
{
    plan_free(&import->plan);
    VEC_FREE(&import->windows);
    VEC_EACH (note, &import->notes) {
        VEC_FREE(&note->lines);
        free(note->setting);
        strings_free(&note->reasons);
    }
    VEC_FREE(&import->notes);
    strings_free(&import->faults);
    strings_free(&import->files);
    VEC_EACH (def, &import->defs)
        object_free(&resource_def_schema, def);
    VEC_FREE(&import->defs);
    json_decref(import->seen);
    free(import->setting);
}

void import_about(struct import *import, const char *format, ...)
{
    struct buf text = {0};
    FORMAT_INTO(&text, format);
    text_give(&import->setting, text.size ? text_copy(text.data) : NULL);
    buf_free(&text);
}

static struct note *note_for(struct import *import, enum verdict verdict, const char *reason)
{
    const char *setting = text_or(import->setting, "");
    char *key = text_format("%d\n%s\n%s\n%s", verdict, import->place.file, setting,
                            verdict == TRANSLATED ? "" : reason);
    json_t *index = json_object_get(import->seen, key);
    if (!index) {
        index = json_integer((json_int_t)import->notes.count);
        json_object_set_new_nocheck(import->seen, key, index);
        *VEC_ADD(&import->notes) =
            (struct note){verdict, import->place.file, .setting = text_copy(setting)};
    }
    free(key);
    return &import->notes.items[json_integer_value(index)];
}

void import_note(struct import *import, enum verdict verdict, const char *format, ...)
{
    struct buf reason = {0};
    FORMAT_INTO(&reason, format);
    struct note *note = note_for(import, verdict, buf_text(&reason));
    if (!note->lines.count || note->lines.items[note->lines.count - 1] != import->place.line)
        *VEC_ADD(&note->lines) = import->place.line;
    if (!strings_contain(&note->reasons, buf_text(&reason)))
        strings_add(&note->reasons, buf_text(&reason));
    buf_free(&reason);
}

void import_fault(struct import *import, const char *format, ...)
{
    struct buf text = {0};
    buf_printf(&text, "%s: line %" PRId64 ": %s%s", import->place.file, import->place.line,
               text_or(import->setting, ""), import->setting ? ": " : "");
    FORMAT_INTO(&text, format);
    const struct strings *faults = &import->faults;
    if (!faults->count || !text_equal(faults->items[faults->count - 1], text.data))
        strings_add(&import->faults, text.data);
    buf_free(&text);
}

bool import_has(const struct import *import, enum config_kind kind, const char *names)
{
    char *key = text_format("%s %s", kind_noun(kind), names);
    bool has = json_object_get(import->seen, key);
    free(key);
    return has;
}

static bool check_names(enum config_kind kind, const char *names, struct error *err)
{
    struct strings each = {0};
    bool of_accounts = config_is_of_accounts(kind);
    if (of_accounts)
        strings_split(&each, names, ",/");
    bool ok = of_accounts || hostlist_expand(names, &each, err);
    VEC_EACH (name, &each)
        ok = ok && ((of_accounts ? account_name_is_valid : host_name_is_valid)(*name) ||
                    FAIL(err, ERR_BAD_NAME,
                         "'%.80s' is no name for a %s: use letters, digits, "
                         "'-', '_' and '.'",
                         *name, kind_noun(kind)));
    ok = ok && (each.count || FAIL(err, ERR_BAD_NAME, "the name is missing"));
    strings_free(&each);
    return ok;
}

bool import_create(struct import *import, enum config_kind kind, const char *names)
{
    struct error err;
    if (import_has(import, kind, names))
        return false;
    if (!check_names(kind, names, &err))
        import_fault(import, "%s", err.text);
    char *key = text_format("%s %s", kind_noun(kind), names);
    json_object_set_new_nocheck(import->seen, key, json_true());
    free(key);
    plan_add(&import->plan, CONFIG_CREATE, kind, names, import->place);
    if (kind == CONFIG_RESOURCE && !resource_def_named(&import->defs, names))
        add_def(import, names, RESOURCE_STRING, 0);
    import->has_associations |= kind == CONFIG_ACCOUNT && association_user(names);
    import_note(import, TRANSLATED, "create %s", kind_noun(kind));
    return true;
}

void import_counted(struct import *import, const char *name, bool of_nodes)
{
    if (resource_def_named(&import->defs, name) || !import_create(import, CONFIG_RESOURCE, name))
        return;
    import_set(import, CONFIG_RESOURCE, name, "type", "long");
    import_set(import, CONFIG_RESOURCE, name, "flag", "%s", of_nodes ? "nh" : "q");
}

/* Spells the edit as a listing of the object would, now that it has been made. */
static void make_plain(const struct schema *schema, const void *object, struct edit *edit)
{
    size_t size = strcspn(edit->name, ".");
    char *head = mem_copy(edit->name, size);
    const struct attr *attr = schema_find(schema, head);
    struct buf plain = {0};
    free(head);
    if (!attr)
        return;
    const struct resource *resource =
        edit->name[size] ? resources_find(attr_field(attr, object), edit->name + size + 1) : NULL;
    if (resource)
        resource_format(resource, &plain);
    else if (attr_is_scalar(attr))
        attr_format(attr, object, &plain);
    if (plain.size && edit->op == EDIT_SET)
        text_set(&edit->value, plain.data);
    text_give(&edit->name, text_format("%s%s", attr_label(attr), edit->name + size));
    buf_free(&plain);
}

/* Tries it on an object that has nothing; but a resource's definition is kept, for later edits. */
static bool check_edit(struct import *import, enum config_kind kind, const char *names,
                       struct edit *edit, struct error *err)
{
    const struct schema *schema = config_schema(kind);
    const struct attr *quotas = schema_find(schema, "quotas");
    void *blank = mem_alloc(1, schema->size);
    void *def = kind == CONFIG_RESOURCE ? (void *)resource_def_named(&import->defs, names) : NULL;
    void *object = def ? def : blank;
    object_init(schema, blank);
    bool ok = quotas && quota_kind_named(edit->name)
                  ? quotas_edit(attr_field(quotas, object), edit, &import->defs, err)
                  : edit_apply(schema, object, edit, ROLE_MANAGER, &import->defs, err);
    if (ok)
        make_plain(schema, object, edit);
    object_free(schema, blank);
    free(blank);
    return ok;
}

bool import_try(struct import *import, enum config_kind kind, const char *names,
                const struct edit *edit, struct error *err)
{
    struct edit plain;
    object_copy(&edit_schema, &plain, edit);
    bool ok = edit->op == EDIT_REMOVE || text_equal(edit->name, "raw_usage") ||
              check_edit(import, kind, names, &plain, err);
    if (ok) {
        plan_set(&import->plan, kind, config_is_single(kind) ? NULL : names, &plain, import->place);
        import_note(import, TRANSLATED, "%s %s", kind_noun(kind), plain.name);
    }
    object_free(&edit_schema, &plain);
    return ok;
}

void import_edit(struct import *import, enum config_kind kind, const char *names,
                 const struct edit *edit)
{
    struct error err;
    if (!import_try(import, kind, names, edit, &err))
        import_fault(import, "%s", err.text);
}

void import_set(struct import *import, enum config_kind kind, const char *names,
                const char *attribute, const char *format, ...)
{
    struct buf value = {0};
    FORMAT_INTO(&value, format);
    struct edit edit = {(char *)attribute, value.size ? EDIT_SET : EDIT_UNSET, value.data};
    import_edit(import, kind, names, &edit);
    buf_free(&value);
}

void import_edits(struct import *import, enum config_kind kind, const char *names,
                  struct edits *edits)
{
    VEC_EACH (edit, edits) {
        import_edit(import, kind, names, edit);
        object_free(&edit_schema, edit);
    }
    VEC_FREE(edits);
}

bool import_number(struct import *import, const char *text, int64_t *number)
{
    bool ok = number_parse(text, number) && *number >= 0 && *number <= UINT32_MAX;
    if (!ok)
        import_fault(import, "'%.80s' is not a whole number from 0 to %u", text, UINT32_MAX);
    return ok;
}

bool import_boolean(struct import *import, const char *text, bool *value)
{
    bool ok = boolean_parse(text, value);
    if (!ok)
        import_fault(import, "'%.80s' is neither yes nor no", text);
    return ok;
}

bool rules_follow(struct import *import, const struct rule *rules, const char *prefix,
                  const char *key, struct given given)
{
    char *name = NULL;
    for (given.rule = rules; given.rule->keys && !(name = pattern_find(given.rule->keys, key));)
        given.rule++;
    const struct rule *rule = given.rule;
    import_about(import, "%s%s", prefix, text_or(name, key));
    free(name);
    if (!rule->keys)
        return false;
    if (rule->idle && (!*given.value || pattern_fits(rule->idle, given.value)))
        import_note(import, NOT_NEEDED, "with this value it changes nothing here");
    else if (rule->translate)
        rule->translate(import, &given);
    else if (rule->verdict == TRANSLATED)
        import_edit(import, given.kind, given.names,
                    &(struct edit){(char *)rule->text, given.op, (char *)given.value});
    else
        import_note(import, rule->verdict, "%s", rule->text);
    return true;
}

void rules_demand(struct import *import, const struct rule *rules, const char *prefix,
                  const char *key, struct given given)
{
    struct strings keys = {0};
    struct suggestion near = {.word = key};
    if (rules_follow(import, rules, prefix, key, given))
        return;
    for (; rules->keys; rules++)
        words_split(rules->keys, " ", &keys);
    VEC_EACH (known, &keys)
        suggestion_offer(&near, *known);
    import_note(import, NOT_SUPPORTED, "Berth does not know this setting%s%s",
                near.best ? ": it may be a slip for " : "", text_or(near.best, ""));
    strings_free(&keys);
}
