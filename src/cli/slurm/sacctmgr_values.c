/* The values of sacctmgr's terms, read into edits and written from objects. */

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/units.h"
#include "cli/slurm/preempt_mode.h"
#include "cli/slurm/sacct_sheet.h"
#include "cli/slurm/sacct_tres.h"
#include "cli/slurm/sacctmgr_terms.h"
#include "cli/slurm/times.h"
#include "model/value.h"

/* In the order of enum qos_flag's bits, and of enum admin_level. */
static const char *const flag_names[] = {"DenyOnLimit", "OverPartQOS", "NoDecay"};
static const char *const admin_names[] = {"None", "Operator", "Administrator"};

static bool bad(struct error *err, const char *advice)
{
    return FAIL(err, ERR_BAD_VALUE, "%s", advice);
}

static bool read_words(const char *text, struct buf *value, struct error *err)
{
    buf_add_text(value, text);
    return true;
}

static bool read_count(const char *text, struct buf *value, struct error *err)
{
    int64_t number;
    buf_add_text(value, text);
    return (number_parse(text, &number) && number >= 0) ||
           bad(err, "give a whole number, or -1 to clear it");
}

static bool read_span(const char *text, struct buf *value, struct error *err)
{
    int64_t seconds;
    if (!span_parse(text, &seconds))
        return bad(err, "give minutes, HH:MM:SS or D-HH:MM:SS, or -1 to clear it");
    buf_printf(value, "%" PRId64, seconds);
    return true;
}

static bool read_minutes(const char *text, struct buf *value, struct error *err)
{
    int64_t seconds;
    if (!time_limit_parse(text, &seconds))
        return read_span(text, value, err);
    buf_printf(value, "%" PRId64, seconds);
    return true;
}

static bool read_seconds(const char *text, struct buf *value, struct error *err)
{
    return (strchr(text, ':') ? read_span : read_count)(text, value, err);
}

static bool read_mode(const char *text, struct buf *value, struct error *err)
{
    return preempt_mode_parse(text, value) || bad(err, PREEMPT_MODES);
}

static bool read_flags(const char *text, struct buf *value, struct error *err)
{
    struct strings names = {0};
    bool ok = true;
    strings_split(&names, text, ",");
    VEC_EACH (name, &names) {
        size_t i = 0;
        while (i < COUNT_OF(flag_names) && !words_have(flag_names[i], *name, true))
            i++;
        ok = ok && i < COUNT_OF(flag_names);
        buf_separate(value, ",");
        buf_add_text(value, ok ? schema_find(&qos_schema, "flags")->words[i] : "");
    }
    strings_free(&names);
    return ok || bad(err, "Berth has the flags DenyOnLimit, OverPartQOS and NoDecay");
}

static bool read_admin(const char *text, struct buf *value, struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(admin_names); i++)
        if (words_have(admin_names[i], text, true))
            return read_words(schema_find(&user_schema, "admin_level")->words[i], value, err);
    return bad(err, "give None, Operator or Administrator");
}

static bool is_clearing(const struct setting *setting)
{
    enum form form = setting->term->form;
    const char *value = setting->value;
    bool is_time = form == FORM_MINUTES || form == FORM_SPAN;
    return !*value || text_equal(value, "-1") ||
           (is_time && words_have("UNLIMITED INFINITE", value, false));
}

static bool add_plain_edit(const struct setting *setting, struct edits *edits, struct error *err)
{
    static bool (*const readers[FORM_REFUSED])(const char *, struct buf *, struct error *) = {
        [FORM_WORDS] = read_words,     [FORM_COUNT] = read_count,     [FORM_SHARES] = read_count,
        [FORM_MINUTES] = read_minutes, [FORM_SECONDS] = read_seconds, [FORM_SPAN] = read_span,
        [FORM_LIST] = read_words,      [FORM_MODE] = read_mode,       [FORM_FLAGS] = read_flags,
        [FORM_FACTOR] = read_words,    [FORM_ADMIN] = read_admin,
    };
    const struct term *term = setting->term;
    struct buf value = {0};
    bool ok = is_clearing(setting) || readers[term->form](setting->value, &value, err);
    if (ok && (value.size || setting->op == EDIT_SET))
        edits_add(edits, term->attribute, value.size ? setting->op : EDIT_UNSET, value.data);
    buf_free(&value);
    return ok;
}

static bool add_edits(const struct setting *setting, struct edits *edits, struct error *err)
{
    const struct term *term = setting->term;
    if (term->form == FORM_REFUSED)
        return FAIL(err, ERR_UNSUPPORTED, "Berth does not have it: %s", term->help);
    if (setting->op != EDIT_SET && term->form != FORM_LIST && term->form != FORM_FLAGS)
        return bad(err, "only lists take += and -=");
    if (term->form == FORM_TRES)
        return tres_parse(setting->value, term->attribute, edits, err);
    if (term->form == FORM_ONE_TRES)
        return tres_parse_amount(setting->value, term->attribute, edits, err);
    if (term->form == FORM_SHARES) {
        bool of_parent = strcasecmp(setting->value, "parent") == 0;
        edits_add(edits, "shares_of_parent", EDIT_SET, of_parent ? "True" : "False");
        if (of_parent)
            return true;
    }
    return term->form == FORM_NO_EFFECT || add_plain_edit(setting, edits, err);
}

bool setting_edits(const struct setting *setting, struct edits *edits, struct error *err)
{
    if (add_edits(setting, edits, err))
        return true;
    error_prefix(err, "Bad %s value '%.80s': ", setting->term->name, setting->value);
    return false;
}

static const struct attr *attr_of(const struct term *term, const struct schema *schema)
{
    const char *name = text_or(term->attribute, "");
    char *head = mem_copy(name, strcspn(name, "."));
    const struct attr *attr = schema_find(schema, head);
    free(head);
    return attr;
}

static const struct resource *one_tres(const struct term *term, const struct attr *attr,
                                       const void *object)
{
    return resources_find(attr_field(attr, object), strchr(term->attribute, '.') + 1);
}

bool term_is_set(const struct term *term, const struct schema *schema, const void *object)
{
    const struct attr *attr = attr_of(term, schema);
    if (attr && term->form == FORM_ONE_TRES)
        return one_tres(term, attr, object);
    return attr && (term->form == FORM_SHARES || !attr_is_initial(attr, object));
}

static void format_mode(const char *order, struct buf *out)
{
    size_t start = out->size;
    if (order)
        preempt_mode_format(order, out);
    else
        buf_add_text(out, "cluster");
    text_lower(out->data + start);
}

static void format_flags(int64_t flags, struct buf *out)
{
    for (size_t i = 0; i < COUNT_OF(flag_names); i++)
        if (flags >> i & 1)
            buf_printf(out, "%s%s", flags & ((1 << i) - 1) ? "," : "", flag_names[i]);
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static void format_sorted(const struct strings *list, struct buf *out)
{
    struct strings sorted = {0};
    VEC_EACH (item, list)
        strings_add(&sorted, *item);
    if (sorted.count)
        qsort(sorted.items, sorted.count, sizeof(char *), compare_texts);
    strings_join(&sorted, ",", out);
    strings_free(&sorted);
}

/* A file has whole minutes. */
static void format_time(enum form form, int64_t seconds, bool for_file, struct buf *out)
{
    if (form == FORM_SECONDS)
        span_format(MAX_OF(seconds, 0), out);
    else if (seconds != UNSET && for_file)
        buf_printf(out, "%" PRId64, (seconds + 59) / 60);
    else if (seconds != UNSET)
        span_format(seconds, out);
}

void term_format(const struct term *term, const struct schema *schema, const void *object,
                 const struct resource_defs *defs, bool for_file, struct buf *out)
{
    const struct attr *attr = attr_of(term, schema);
    if (!attr)
        return;
    const void *field = attr_field(attr, object);
    int64_t number = attr_is_scalar(attr) ? attr_number(attr, object) : 0;
    const char *text = attr->type == ATTR_TEXT ? *(char *const *)field : NULL;
    enum form form = term->form;
    if (form == FORM_SHARES && ((const struct account_def *)object)->shares_of_parent)
        buf_add_text(out, "parent");
    else if (form == FORM_MINUTES || form == FORM_SECONDS || form == FORM_SPAN)
        format_time(form, number, for_file, out);
    else if (form == FORM_TRES)
        tres_format_list(defs, field, out);
    else if (form == FORM_ONE_TRES && one_tres(term, attr, object))
        tres_format_amount(one_tres(term, attr, object), out);
    else if (form == FORM_LIST)
        format_sorted(field, out);
    else if (form == FORM_MODE)
        format_mode(text, out);
    else if (form == FORM_FLAGS)
        format_flags(number, out);
    else if (form == FORM_FACTOR)
        buf_printf(out, "%f", strtod(text_or(text, "1"), NULL));
    else if (form == FORM_ADMIN)
        buf_add_text(out, admin_names[MIN_OF(number, ADMIN_MANAGER)]);
    else if (number != UNSET)
        attr_format(attr, object, out);
}
