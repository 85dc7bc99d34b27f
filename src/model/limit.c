#include "model/limit.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/tree.h"

#define EVERYONE "PBS_ALL"
#define EACH "PBS_GENERIC"
#define BLANKS " \t"

static const char *const scope_letters[] = {"o", "u", "g", "p", NULL};

static const struct attr quota_attrs[] = {
    {ATTR(struct quota, 1, name, TEXT)},
    {ATTR(struct quota, 2, resource, TEXT)},
    {ATTR(struct quota, 3, scope, ENUM), .words = scope_letters},
    {ATTR(struct quota, 4, who, TEXT)},
    {ATTR(struct quota, 5, amount, INT)},
    {ATTR(struct quota, 6, text, TEXT)},
};
const struct schema quota_schema = SCHEMA("quota", struct quota, quota_attrs);

static const struct attr holder_attrs[] = {
    {ATTR(struct holder, 1, job, INT)},
    {ATTR(struct holder, 2, user, TEXT)},
    {ATTR(struct holder, 3, account, TEXT)},
    {ATTR(struct holder, 4, amount, TEXT)},
};
static const struct schema holder_schema = SCHEMA("holder", struct holder, holder_attrs);

static const struct attr binding_attrs[] = {
    {ATTR(struct binding, 1, word, TEXT)},
    {ATTR(struct binding, 2, owner, TEXT)},
    {ATTR(struct binding, 3, limit, TEXT)},
    {ATTR(struct binding, 4, used, TEXT)},
    {ATTR(struct binding, 5, asked, TEXT)},
    {ATTR(struct binding, 6, holders, OBJECTS), .schema = &holder_schema},
    {ATTR(struct binding, 7, others, INT)},
};
const struct schema binding_schema = SCHEMA("binding", struct binding, binding_attrs);

#define PLAIN(each) .is_plain = true, .scope = QUOTA_##each

static const struct quota_kind kinds[] = {
    {"max_queued", false, COUNTING_UNFINISHED},
    {"max_queued_res", true, COUNTING_UNFINISHED},
    {"queued_jobs_threshold", false, COUNTING_WAITING},
    {"queued_jobs_threshold_res", true, COUNTING_WAITING},
    {"max_run"},
    {"max_run_res", true},
    {"max_run_soft", .is_soft = true},
    {"max_run_res_soft", true, .is_soft = true},
    {"max_queuable", false, COUNTING_UNFINISHED, PLAIN(ALL)},
    {"max_running", PLAIN(ALL)},
    {"max_user_run", PLAIN(USER)},
    {"max_user_res", true, PLAIN(USER)},
    {"max_user_run_soft", .is_soft = true, PLAIN(USER)},
    {"max_user_res_soft", true, .is_soft = true, PLAIN(USER)},
    {"max_group_run", PLAIN(GROUP)},
    {"max_group_res", true, PLAIN(GROUP)},
    {"max_group_run_soft", .is_soft = true, PLAIN(GROUP)},
    {"max_group_res_soft", true, .is_soft = true, PLAIN(GROUP)},
};

const struct quota_kind *quota_kind_named(const char *name)
{
    size_t size = strcspn(name, ".");
    for (const struct quota_kind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++)
        if (strncasecmp(kind->name, name, size) == 0 && !kind->name[size])
            return kind;
    return NULL;
}

bool limit_check_resource(const struct resource_def *def, struct error *err)
{
    return (resource_type_is_number(def->type) && def->flag & RESOURCE_COUNTED) ||
           FAIL_ABOUT(err, ERR_MISPLACED_RESOURCE, def->name,
                      "%s is not counted: use a numeric resource that has flag q, n or f",
                      def->name);
}

static int compare(const struct quota *a, const struct quota *b)
{
    int order = compare_ints(quota_kind_named(a->name) - kinds, quota_kind_named(b->name) - kinds);
    order = order ? order : strcmp(text_or(a->resource, ""), text_or(b->resource, ""));
    order = order ? order : compare_ints(a->scope, b->scope);
    return order ? order : strcmp(text_or(a->who, ""), text_or(b->who, ""));
}

static void drop(struct quotas *quotas, size_t at)
{
    object_free(&quota_schema, &quotas->items[at]);
    VEC_REMOVE(quotas, at);
}

/* One edit under way. */
struct editing {
    struct quotas *quotas;
    enum edit_op op;
    const struct quota_kind *kind;
    const char *resource;
    struct resource_def unit; /* of its amounts */
    struct error *err;
};

static bool read_amount(const struct editing *e, const char *text, struct quota *entry)
{
    struct resource value = {0};
    if (!resource_parse(&e->unit, text, &value, e->err))
        return false;
    entry->amount = value.amount;
    entry->text = text_copy(value.text);
    object_free(&resource_schema, &value);
    return true;
}

/* To a plain attribute, += and -= are arithmetic. */
static bool add_to_plain(const struct editing *e, int64_t old, struct quota *entry)
{
    struct buf text = {0};
    entry->amount = e->op == EDIT_ADD ? old + entry->amount : old - entry->amount;
    resource_format_amount(e->unit.type, entry->amount, &text);
    text_give(&entry->text, buf_take(&text));
    return (entry->amount >= 0 && entry->amount <= MOST_MEM) ||
           FAIL(e->err, ERR_BAD_VALUE, "that would take %s out of range", e->kind->name);
}

/* An entry that is being removed needs no amount. */
static bool apply(const struct editing *e, enum quota_scope scope, const char *who,
                  const char *amount)
{
    struct quotas *quotas = e->quotas;
    struct quota entry = {text_copy(e->kind->name), text_copy(e->resource), scope, text_copy(who)};
    size_t at = 0;
    while (at < quotas->count && compare(&quotas->items[at], &entry) < 0)
        at++;
    bool found = at < quotas->count && compare(&quotas->items[at], &entry) == 0;
    bool removes = e->op == EDIT_REMOVE && !e->kind->is_plain;
    bool ok = (removes && !amount) || read_amount(e, text_or(amount, ""), &entry);
    if (ok && e->kind->is_plain && e->op != EDIT_SET)
        ok = add_to_plain(e, found ? quotas->items[at].amount : 0, &entry);
    if (ok && removes && (!found || (amount && quotas->items[at].amount != entry.amount)))
        ok = FAIL(e->err, ERR_BAD_VALUE, "%s has no such entry: list it to see what it has",
                  e->kind->name);
    if (ok && found)
        drop(quotas, at);
    if (ok && !removes)
        *VEC_INSERT(quotas, at) = entry;
    else
        object_free(&quota_schema, &entry);
    return ok;
}

static bool malformed(const struct editing *e)
{
    return FAIL(e->err, ERR_BAD_VALUE,
                "write %s as [u:NAME=N], with g for a group or p for a project, " EACH
                " for each that has no entry, or [o:" EVERYONE "=N] for all; join them by commas",
                e->kind->name);
}

/* Cuts up the text between one pair of brackets. */
static bool apply_entry(const struct editing *e, char *text)
{
    char *amount = strchr(text, '=');
    size_t scope = 0;
    if (amount)
        *amount++ = '\0';
    while (scope < QUOTA_SCOPES && *scope_letters[scope] != *text)
        scope++;
    if (scope == QUOTA_SCOPES || text[1] != ':' || !text[2])
        return malformed(e);
    const char *who = text + 2;
    if ((scope == QUOTA_ALL) != text_equal(who, EVERYONE))
        return malformed(e);
    bool is_named = scope != QUOTA_ALL && !text_equal(who, EACH);
    return apply(e, (enum quota_scope)scope, is_named ? who : NULL, amount);
}

static bool apply_entries(const struct editing *e, const char *value)
{
    struct buf packed = {0};
    struct strings entries = {0};
    for (const char *c = value; *c; c++)
        if (!strchr(BLANKS "\"'", *c))
            buf_add_char(&packed, *c);
    strings_split(&entries, buf_text(&packed), ",");
    bool ok = entries.count || malformed(e);
    VEC_EACH (entry, &entries) {
        size_t size = strlen(*entry);
        ok = ok && ((**entry == '[' && (*entry)[size - 1] == ']') || malformed(e));
        if (ok)
            (*entry)[size - 1] = '\0';
        ok = ok && apply_entry(e, *entry + 1);
    }
    strings_free(&entries);
    buf_free(&packed);
    return ok;
}

static bool find_unit(struct editing *e, const struct resource_defs *defs)
{
    const char *name = e->kind->name;
    if (!e->resource)
        return !e->kind->of_resource || e->op == EDIT_UNSET ||
               FAIL(e->err, ERR_UNKNOWN_RESOURCE, "name a resource, as in %s.ncpus", name);
    if (!e->kind->of_resource)
        return FAIL(e->err, ERR_UNKNOWN_ATTRIBUTE, "%s counts jobs: name no resource", name);
    const struct resource_def *def = resource_def_find(defs, e->resource, RESOURCE_OF_POOL, e->err);
    if (def)
        e->unit = *def;
    return def && limit_check_resource(def, e->err);
}

static void unset(const struct editing *e)
{
    for (size_t i = e->quotas->count; i-- > 0;) {
        const struct quota *quota = &e->quotas->items[i];
        if (text_equal(quota->name, e->kind->name) &&
            (!e->resource || text_equal(quota->resource, e->resource)))
            drop(e->quotas, i);
    }
}

/* Setting changes only the entries that it names, since `print server` sets one on each line. */
bool quotas_edit(struct quotas *quotas, const struct edit *edit, const struct resource_defs *defs,
                 struct error *err)
{
    const char *dot = strchr(edit->name, '.');
    const char *value = text_or(edit->value, "");
    const struct quota_kind *kind = quota_kind_named(edit->name);
    struct editing e = {
        quotas, edit->op, kind, dot ? dot + 1 : NULL, {(char *)kind->name, RESOURCE_LONG}, err};
    bool ok = find_unit(&e, defs);
    if (ok && edit->op == EDIT_UNSET)
        unset(&e);
    else if (ok)
        ok = kind->is_plain ? apply(&e, kind->scope, NULL, value) : apply_entries(&e, value);
    return ok || FAIL_ABOUT(err, err->code, edit->name, "%s", err->text);
}

void quota_format_name(const struct quota *quota, struct buf *out)
{
    buf_printf(out, "%s%s%s", quota->name, quota->resource ? "." : "",
               text_or(quota->resource, ""));
}

void quota_format_value(const struct quota *quota, struct buf *out)
{
    const struct quota_kind *kind = quota_kind_named(quota->name);
    if (kind && kind->is_plain)
        buf_add_text(out, quota->text);
    else
        buf_printf(out, "[%s:%s=%s]", scope_letters[quota->scope],
                   text_or(quota->who, quota->scope == QUOTA_ALL ? EVERYONE : EACH), quota->text);
}
