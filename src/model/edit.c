#include "model/edit.h"

#include <stdlib.h>
#include <string.h>

#include "base/text_sets.h"
#include "model/value.h"

static const char *const op_words[] = {"set", "add", "remove", "unset", NULL};

static const struct attr edit_attrs[] = {
    {ATTR(struct edit, 1, name, TEXT)},
    {ATTR(struct edit, 2, op, ENUM), .words = op_words},
    {ATTR(struct edit, 3, value, TEXT)},
};
const struct schema edit_schema = SCHEMA("edit", struct edit, edit_attrs);

void edits_add(struct edits *edits, const char *name, enum edit_op op, const char *value)
{
    *VEC_ADD(edits) = (struct edit){text_copy(name), op, text_copy(value)};
}

static bool only_set(const struct attr *attr, struct error *err)
{
    return FAIL_ABOUT(err, ERR_BAD_VALUE, attr->name,
                      "%s is neither a number nor a list: set it with =", attr->name);
}

static bool edit_number(const struct attr *attr, enum edit_op op, const char *text, int64_t *number,
                        struct error *err)
{
    int64_t given;
    if (op == EDIT_SET)
        return scalar_parse(attr, text, number, err);
    if (attr->type == ATTR_BOOL || attr->type == ATTR_ENUM)
        return only_set(attr, err);
    if (attr->type == ATTR_FLAGS) {
        if (!scalar_parse(attr, text, &given, err))
            return false;
        *number = op == EDIT_ADD ? *number | given : *number & ~given;
        return true;
    }
    struct attr step = {.name = attr->name, .type = attr->type, .max = MOST_MEM};
    if (!scalar_parse(&step, text, &given, err))
        return false;
    int64_t base = *number == UNSET && attr->min >= 0 ? 0 : *number;
    struct buf result = {0};
    scalar_format(attr, op == EDIT_ADD ? base + given : base - given, &result);
    bool ok = scalar_parse(attr, buf_text(&result), number, err);
    buf_free(&result);
    return ok;
}

static void edit_list(struct strings *list, enum edit_op op, const char *text)
{
    struct strings given = {0};
    strings_split(&given, text, ", \t");
    strings_drop_repeats(&given);
    strings_remove(&given, "");
    if (op == EDIT_SET)
        strings_free(list);
    if (op == EDIT_REMOVE) {
        strings_remove_all(list, &given);
    } else {
        VEC_EACH (item, &given)
            strings_add(list, *item);
        strings_drop_repeats(list);
    }
    strings_free(&given);
}

/* The text of a resource once the edit has added to it or taken from it. */
static bool combine(const struct resource *old, const struct resource *given, enum edit_op op,
                    struct buf *text, struct error *err)
{
    if (given->type == RESOURCE_STRING_ARRAY) {
        struct strings items = {0};
        edit_list(&items, EDIT_SET, old ? old->text : "");
        edit_list(&items, op, given->text);
        strings_join(&items, ",", text);
        strings_free(&items);
        return true;
    }
    int64_t amount = (old ? old->amount : 0) + (op == EDIT_ADD ? given->amount : -given->amount);
    if (!resource_type_is_number(given->type))
        return only_set(&(struct attr){.name = given->name}, err);
    if (amount < 0)
        return FAIL(err, ERR_BAD_VALUE, "that would take %s below zero", given->name);
    resource_format_amount(given->type, amount, text);
    return true;
}

static bool change_resource(struct resources *list, const struct resource_def *def,
                            const struct edit *edit, struct error *err)
{
    struct resource value = {0};
    struct buf combined = {0};
    bool ok = edit->op == EDIT_UNSET || resource_parse(def, text_or(edit->value, ""), &value, err);
    if (ok && (edit->op == EDIT_ADD || edit->op == EDIT_REMOVE)) {
        ok = combine(resources_find(list, def->name), &value, edit->op, &combined, err);
        object_free(&resource_schema, &value);
        ok = ok && resource_parse(def, buf_text(&combined), &value, err);
    }
    resources_remove(list, def->name);
    if (value.text && *value.text)
        resources_put(list, value);
    else
        object_free(&resource_schema, &value);
    buf_free(&combined);
    return ok;
}

static bool edit_resource(const struct attr *attr, struct resources *list,
                          const struct resource_defs *defs, const struct edit *edit,
                          struct error *err)
{
    const char *name = strchrnul(edit->name, '.') + 1;
    if (resource_name_is_taken(name))
        return FAIL_ABOUT(err, ERR_MISPLACED_RESOURCE, edit->name,
                          "%s cannot be set in %s: only a job can give it, with qsub -l", name,
                          attr->name);
    const struct resource_def *def = resource_def_find(defs, name, attr->levels, err);
    bool is_default = attr->levels == RESOURCE_BY_DEFAULT;
    return (def && (!is_default || record_value_check(name, text_or(edit->value, ""), err)) &&
            change_resource(list, def, edit, err)) ||
           FAIL_ABOUT(err, err->code, edit->name, "%s", err->text);
}

static bool edit_plain(const struct attr *attr, void *object, const struct edit *edit,
                       struct error *err)
{
    const char *text = text_or(edit->value, "");
    if (edit->op == EDIT_UNSET) {
        attr_reset(attr, object);
    } else if (attr_is_scalar(attr)) {
        int64_t number = attr_number(attr, object);
        if (!edit_number(attr, edit->op, text, &number, err))
            return false;
        attr_set_number(attr, object, number);
    } else if (attr->type == ATTR_STRINGS) {
        edit_list(attr_field(attr, object), edit->op, text);
    } else if (attr->type == ATTR_RESOURCES) {
        return FAIL_ABOUT(err, ERR_UNKNOWN_RESOURCE, attr->name, "name a resource, as in %s.ncpus",
                          attr->name);
    } else if (attr->type == ATTR_TEXT && edit->op == EDIT_SET) {
        text_set(attr_field(attr, object), *text ? text : NULL);
    } else {
        return only_set(attr, err);
    }
    return attr_check(attr, object, err);
}

static bool unknown_attribute(const struct schema *schema, const char *name, struct error *err)
{
    struct suggestion near = {.word = name};
    ATTR_EACH (attr, schema)
        if (attr->setter != ROLE_NONE)
            suggestion_offer(&near, attr->name);
    return FAIL_ABOUT(err, ERR_UNKNOWN_ATTRIBUTE, name, "a %s has no attribute '%.80s'%s%s",
                      schema->name, name, near.best ? ": try " : "", text_or(near.best, ""));
}

bool edit_apply(const struct schema *schema, void *object, const struct edit *edit, enum role role,
                const struct resource_defs *defs, struct error *err)
{
    const char *name = text_or(edit->name, "");
    const char *dot = strchrnul(name, '.');
    char *head = mem_copy(name, (size_t)(dot - name));
    const struct attr *attr = schema_find(schema, head);
    free(head);
    if (!attr || (*dot && attr->type != ATTR_RESOURCES))
        return unknown_attribute(schema, name, err);
    if (attr->setter == ROLE_NONE)
        return FAIL_ABOUT(err, ERR_READ_ONLY, attr->name, "%s is set by the server alone",
                          attr->name);
    if (!attr_may_set(attr, role))
        return FAIL_ABOUT(err, ERR_DENIED, attr->name, "only %s may set %s",
                          attr->setter == ROLE_MANAGER ? "a manager" : "an operator or a manager",
                          attr->name);
    if (*dot)
        return edit_resource(attr, attr_field(attr, object), defs, edit, err);
    return edit_plain(attr, object, edit, err);
}
