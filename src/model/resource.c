#include "model/resource.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "model/value.h"

static const char *const type_words[] = {
    "string", "long", "float", "size", "string_array", "boolean", "duration", NULL,
};
static const char *const flag_letters[] = {"h", "q", "n", "f", "m", "i", "r", NULL};

static const struct attr span_attrs[] = {
    {ATTR(struct span, 1, first, INT)},
    {ATTR(struct span, 2, last, INT)},
    {ATTR(struct span, 3, step, INT), .initial = 1, .min = 1},
};
const struct schema span_schema = SCHEMA("span", struct span, span_attrs);

static const struct attr resource_attrs[] = {
    {ATTR(struct resource, 1, name, TEXT)},
    {ATTR(struct resource, 2, amount, INT)},
    {ATTR(struct resource, 3, text, TEXT)},
    {ATTR(struct resource, 4, type, ENUM), .words = type_words},
};
const struct schema resource_schema = SCHEMA("resource", struct resource, resource_attrs);

static const struct attr stored_attrs[] = {
    {ATTR(struct stored_values, 1, set, TEXT)},
    {ATTR(struct stored_values, 2, defs, OBJECTS), .schema = &span_schema},
    {ATTR(struct stored_values, 3, bytes, SIZE)},
    {ATTR(struct stored_values, 4, given, BOOL)},
    {ATTR(struct stored_values, 5, replaces, TEXT)},
    {ATTR(struct stored_values, 6, shown, STRINGS)},
    {ATTR(struct stored_values, 7, withheld, STRINGS)},
};
const struct schema stored_values_schema = SCHEMA("values", struct stored_values, stored_attrs);

static const struct attr def_attrs[] = {
    {ATTR(struct resource_def, 1, name, TEXT)},
    {ATTR(struct resource_def, 2, type, ENUM), .setter = ROLE_MANAGER, .words = type_words,
     .flags = ATTR_ALWAYS_SHOWN},
    {ATTR(struct resource_def, 3, flag, FLAGS), .setter = ROLE_MANAGER, .words = flag_letters,
     .flags = ATTR_LETTERS},
    {ATTR(struct resource_def, 6, number, INT)},
    {ATTR(struct resource_def, 4, built_in, BOOL), .flags = ATTR_DERIVED},
    {ATTR(struct resource_def, 5, index, INT), .flags = ATTR_DERIVED},
    {ATTR(struct resource_def, 7, by_name, INT), .flags = ATTR_DERIVED},
};
const struct schema resource_def_schema = SCHEMA("resource", struct resource_def, def_attrs);

enum { ON_NODES = RESOURCE_HOST | RESOURCE_POOLED | RESOURCE_EACH_NODE | RESOURCE_TO_HOOKS };

static const struct {
    const char *name;
    enum resource_type type;
    unsigned flag;
    unsigned levels;
} built_in[] = {
    [RESOURCE_CPUS] = {"ncpus", RESOURCE_LONG, ON_NODES, ~0U},
    [RESOURCE_MEM] = {"mem", RESOURCE_SIZE, ON_NODES, ~0U},
    [RESOURCE_NODES] = {"nodect", RESOURCE_LONG, RESOURCE_POOLED,
                        RESOURCE_OF_JOB | RESOURCE_OF_POOL},
    [RESOURCE_WALLTIME] = {"walltime", RESOURCE_DURATION, 0, RESOURCE_OF_JOB | RESOURCE_BY_DEFAULT},
    [RESOURCE_FEATURES] = {"features", RESOURCE_STRING_ARRAY, RESOURCE_HOST, RESOURCE_OF_NODE},
};

static const struct resource_def *nth_by_name(const struct resource_defs *defs, size_t n)
{
    return &defs->items[MIN_OF((size_t)defs->items[n].by_name, defs->count - 1)];
}

/* How many have an earlier name. */
static size_t rank_of(const struct resource_defs *defs, const char *name)
{
    size_t low = 0;
    for (size_t high = defs->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (strcmp(nth_by_name(defs, middle)->name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct ints name_order(const struct resource_defs *defs)
{
    struct ints order = {0};
    VEC_EACH (def, defs)
        *VEC_ADD(&order) = def->by_name;
    return order;
}

static void set_name_order(struct resource_defs *defs, struct ints *order)
{
    VEC_EACH (place, order)
        defs->items[place - order->items].by_name = *place;
    VEC_FREE(order);
}

struct resource_def *resource_defs_add(struct resource_defs *defs, const struct resource_def *def)
{
    struct ints order = name_order(defs);
    size_t at = defs->count;
    while (at && defs->items[at - 1].number > def->number)
        at--;
    VEC_EACH (place, &order)
        *place += *place >= (int64_t)at;
    *VEC_INSERT(&order, rank_of(defs, def->name)) = (int64_t)at;
    *VEC_INSERT(defs, at) = *def;
    set_name_order(defs, &order);
    return &defs->items[at];
}

void resource_defs_remove(struct resource_defs *defs, struct resource_def *def)
{
    struct ints order = name_order(defs);
    int64_t at = def - defs->items;
    VEC_REMOVE(&order, rank_of(defs, def->name));
    VEC_EACH (place, &order)
        *place -= *place > at;
    object_free(&resource_def_schema, def);
    VEC_REMOVE(defs, (size_t)at);
    set_name_order(defs, &order);
}

void resource_defs_add_built_in(struct resource_defs *defs)
{
    for (size_t i = 0; i < COUNT_OF(built_in); i++)
        resource_defs_add(defs,
                          &(struct resource_def){text_copy(built_in[i].name), built_in[i].type,
                                                 built_in[i].flag, 0, true, (int64_t)i});
}

const struct resource_def *resource_def_named(const struct resource_defs *defs, const char *name)
{
    size_t rank = name ? rank_of(defs, name) : defs->count;
    const struct resource_def *def = rank < defs->count ? nth_by_name(defs, rank) : NULL;
    return def && text_equal(def->name, name) ? def : NULL;
}

bool resource_name_is_taken(const char *name)
{
    static const char *const taken[] = {
        "host",  "vnode",    "select",     "place",        "nodes",        "ppn",
        "procs", "mpiprocs", "ompthreads", "min_walltime", "max_walltime", "soft_walltime",
    };
    for (size_t i = 0; i < COUNT_OF(taken); i++)
        if (text_equal(name, taken[i]))
            return true;
    return false;
}

static bool is_at_level(const struct resource_def *def, enum resource_level level)
{
    if (def->built_in)
        return built_in[def->index].levels & level;
    return level != RESOURCE_OF_NODE || def->flag & RESOURCE_HOST;
}

const struct resource_def *resource_def_find(const struct resource_defs *defs, const char *name,
                                             enum resource_level level, struct error *err)
{
    const struct resource_def *found = resource_def_named(defs, name);
    if (found && is_at_level(found, level))
        return found;
    struct suggestion near = {.word = name = text_or(name, "")};
    VEC_EACH (def, defs)
        suggestion_offer(&near, def->name);
    if (found)
        error_set(err, ERR_MISPLACED_RESOURCE, name, "%s %s", name,
                  level == RESOURCE_OF_NODE
                      ? "is not a resource of nodes: use it for the whole job, or give it flag h"
                      : "cannot be used here");
    else if (near.best)
        error_set(err, ERR_UNKNOWN_RESOURCE, name, "there is no resource '%.80s': try %s", name,
                  near.best);
    else
        error_set(err, ERR_UNKNOWN_RESOURCE, name,
                  "there is no resource '%.80s': qmgr -c 'list resource' shows those that exist",
                  name);
    return NULL;
}

bool resource_type_is_number(enum resource_type type)
{
    return type != RESOURCE_STRING && type != RESOURCE_STRING_ARRAY && type != RESOURCE_BOOLEAN;
}

bool resource_def_is_storable(const struct resource_def *def)
{
    return !def->built_in && !(def->flag & RESOURCE_HOST) &&
           (def->type == RESOURCE_STRING || def->type == RESOURCE_STRING_ARRAY);
}

bool stored_values_have(const struct stored_values *values, const struct resource_def *def)
{
    return spans_contain(&values->defs, def->number);
}

bool value_size_check(const char *name, size_t size, struct error *err)
{
    return size <= VALUE_LIMIT ||
           FAIL_ABOUT(err, ERR_TOO_LARGE, name,
                      "the value of %.80s is longer than the limit of %d MB: split it, or put it "
                      "in a file and give the path",
                      name, VALUE_LIMIT >> 20);
}

bool record_value_check(const char *name, const char *text, struct error *err)
{
    return strlen(text) <= RECORD_VALUE_LIMIT || record_value_refuse(name, err);
}

bool record_value_refuse(const char *name, struct error *err)
{
    return FAIL_ABOUT(err, ERR_TOO_LARGE, name,
                      "the scheduler reads %.80s, so its value may have %d bytes: put a longer one "
                      "in a resource with no flag h, default or limit",
                      name, RECORD_VALUE_LIMIT);
}

bool values_total_check(size_t count, size_t bytes, struct error *err)
{
    if (count > MOST_JOB_RESOURCES)
        return FAIL(err, ERR_TOO_LARGE, "a job may have %d custom resources: ask for fewer",
                    MOST_JOB_RESOURCES);
    return bytes <= JOB_VALUES_LIMIT ||
           FAIL(err, ERR_TOO_LARGE,
                "a job's values may have %d MB in all: put some in files and give their paths",
                JOB_VALUES_LIMIT >> 20);
}

bool resource_def_permits(const struct resource_def *def, bool is_operator, struct error *err)
{
    return is_operator || !(def->flag & (RESOURCE_INVISIBLE | RESOURCE_READ_ONLY)) ||
           FAIL_ABOUT(err, ERR_READ_ONLY, def->name, "only an operator or a manager may ask for %s",
                      def->name);
}

bool resource_def_check(const struct resource_def *def, struct error *err)
{
    unsigned on_nodes = def->flag & (RESOURCE_EACH_NODE | RESOURCE_FIRST_NODE);
    const char *fault = NULL;
    if (def->flag & RESOURCE_COUNTED && !resource_type_is_number(def->type))
        fault = "only a long, float or size can be counted: change the type, or drop n, f and q";
    else if (on_nodes && !(def->flag & RESOURCE_HOST))
        fault = "flags n and f count a resource on nodes: add flag h";
    else if (on_nodes == (RESOURCE_EACH_NODE | RESOURCE_FIRST_NODE))
        fault = "flag n counts on every node and f on the first only: choose one";
    else if (def->flag & RESOURCE_INVISIBLE && def->flag & RESOURCE_READ_ONLY)
        fault = "flag i hides a resource and r shows it: choose one";
    return !fault || FAIL_ABOUT(err, ERR_BAD_VALUE, "flag", "%s", fault);
}

/* Digits beyond the sixth decimal are dropped. */
static bool parse_float(const char *text, int64_t *amount)
{
    *amount = 0;
    if ((*text != '.' && !number_scan(&text, amount)) || *amount > MOST_MEM / FLOAT_UNIT)
        return false;
    *amount *= FLOAT_UNIT;
    if (*text == '.' && (isdigit((unsigned char)*++text) || *amount))
        for (int64_t unit = FLOAT_UNIT / 10; isdigit((unsigned char)*text); unit /= 10)
            *amount += (*text++ - '0') * unit;
    return *text == '\0';
}

static struct attr scalar_for(const char *name, enum resource_type type)
{
    static const enum attr_type types[] = {
        [RESOURCE_LONG] = ATTR_INT,
        [RESOURCE_SIZE] = ATTR_SIZE,
        [RESOURCE_BOOLEAN] = ATTR_BOOL,
        [RESOURCE_DURATION] = ATTR_DURATION,
    };
    int64_t most = type == RESOURCE_DURATION ? MOST_SECONDS : MOST_MEM;
    return (struct attr){
        .name = name, .type = types[type], .max = type == RESOURCE_BOOLEAN ? 0 : most};
}

void resource_format_amount(enum resource_type type, int64_t amount, struct buf *out)
{
    if (type != RESOURCE_FLOAT) {
        struct attr scalar = scalar_for("", type);
        scalar_format(&scalar, amount, out);
        return;
    }
    buf_printf(out, "%" PRId64 ".%06" PRId64, amount / FLOAT_UNIT, amount % FLOAT_UNIT);
    while (out->data[out->size - 1] == '0')
        buf_resize(out, out->size - 1);
    buf_resize(out, out->size - (out->data[out->size - 1] == '.'));
}

static struct resource with_amount(const struct resource_def *def, int64_t amount)
{
    struct buf text = {0};
    resource_format_amount(def->type, amount, &text);
    return (struct resource){text_copy(def->name), amount, buf_take(&text), def->type};
}

static char *tidy_list(const char *text)
{
    struct buf joined = {0};
    while (*(text += strspn(text, ", "))) {
        size_t size = strcspn(text, ", ");
        buf_separate(&joined, ",");
        buf_add(&joined, text, size);
        text += size;
    }
    return buf_take(&joined);
}

bool resource_parse(const struct resource_def *def, const char *text, struct resource *resource,
                    struct error *err)
{
    int64_t amount;
    if (def->type == RESOURCE_STRING || def->type == RESOURCE_STRING_ARRAY) {
        char *value = def->type == RESOURCE_STRING ? text_copy(text) : tidy_list(text);
        *resource = (struct resource){text_copy(def->name), 0, value, def->type};
        return true;
    }
    struct attr scalar = scalar_for(def->name, def->type);
    if (def->type == RESOURCE_FLOAT && (!*text || !parse_float(text, &amount)))
        return FAIL_ABOUT(err, ERR_BAD_VALUE, def->name,
                          "%s cannot be '%.80s': give a number such as 2.5", def->name, text);
    if (def->type != RESOURCE_FLOAT && !scalar_parse(&scalar, text, &amount, err))
        return false;
    *resource = with_amount(def, amount);
    return true;
}

void resource_format(const struct resource *resource, struct buf *out)
{
    buf_add_text(out, resource->text);
}

static bool list_has(const char *list, const char *item, size_t size)
{
    for (const char *c = list; *c; c += *c == ',') {
        size_t length = strcspn(c, ",");
        if (length == size && strncmp(c, item, size) == 0)
            return true;
        c += length;
    }
    return false;
}

bool resource_satisfies(const struct resource *offered, const struct resource *asked)
{
    if (asked->type == RESOURCE_BOOLEAN)
        return asked->amount == (offered ? offered->amount : 0);
    if (resource_type_is_number(asked->type))
        return asked->amount <= (offered ? offered->amount : 0);
    if (!offered || asked->type == RESOURCE_STRING)
        return offered && text_equal(offered->text, asked->text);
    for (const char *c = asked->text; *c; c += *c == ',') {
        size_t length = strcspn(c, ",");
        if (!list_has(offered->text, c, length))
            return false;
        c += length;
    }
    return true;
}

/* Where one of this name is, or would go. */
static size_t place_of(const struct resources *list, const char *name)
{
    size_t low = 0;
    for (size_t high = list->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (strcmp(text_or(list->items[middle].name, ""), text_or(name, "")) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const struct resource *resources_find(const struct resources *list, const char *name)
{
    size_t at = place_of(list, name);
    return at < list->count && text_equal(list->items[at].name, name) ? &list->items[at] : NULL;
}

int64_t resources_get(const struct resources *list, const char *name)
{
    const struct resource *resource = resources_find(list, name);
    return resource ? resource->amount : UNSET;
}

void resources_remove(struct resources *list, const char *name)
{
    const struct resource *resource = resources_find(list, name);
    if (!resource)
        return;
    size_t at = (size_t)(resource - list->items);
    object_free(&resource_schema, &list->items[at]);
    VEC_REMOVE(list, at);
}

void resources_put(struct resources *list, struct resource resource)
{
    resources_remove(list, resource.name);
    *VEC_INSERT(list, place_of(list, resource.name)) = resource;
}

void resources_ask(struct resources *list, const char *name, const char *text)
{
    resources_put(list, (struct resource){text_copy(name), .text = text_copy(text)});
}

void resources_set_amount(struct resources *list, const struct resource_def *def, int64_t amount)
{
    resources_put(list, with_amount(def, amount));
}
