/* The definitions of resources: keeping them, finding them and checking their flags. */

#include <string.h>

#include "model/resource.h"
#include "model/value.h"

static const char *const type_words[] = {
    "string", "long", "float", "size", "string_array", "boolean", "duration", NULL,
};
static const char *const flag_letters[] = {"h", "q", "n", "f", "m", "i", "r", NULL};

static const struct attr resource_attrs[] = {
    {ATTR(struct resource, 1, name, TEXT)},
    {ATTR(struct resource, 2, amount, INT)},
    {ATTR(struct resource, 3, text, TEXT)},
    {ATTR(struct resource, 4, type, ENUM), .words = type_words},
};
const struct schema resource_schema = SCHEMA("resource", struct resource, resource_attrs);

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
