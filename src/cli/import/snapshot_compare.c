/* The moves between two snapshots, in an order that both the server and qmgr can follow. */

#include "cli/import/snapshot.h"

#define KIND(name) (1U << CONFIG_##name)

struct comparison {
    const struct snapshot *from;
    const struct snapshot *to;
    struct plan *plan;
};

static const char *value_of(const struct object *object, const char *name)
{
    for (size_t i = 0; object && i < object->values.count; i++)
        if (text_equal(object->values.items[i].name, name))
            return object->values.items[i].value;
    return NULL;
}

static void add_edit(struct plan *plan, const struct object *object, char *name, const char *before,
                     char *value)
{
    struct edit edit = {name, EDIT_SET, value};
    plan_set(plan, object->kind, object->name, &edit, (struct place){0})->before =
        text_copy(before);
}

/* These name objects of their own kind, which may come later. */
static bool is_late(const char *attribute)
{
    return text_equal(attribute, "preempt") || text_equal(attribute, "coordinators");
}

static void compare_values(struct plan *plan, const struct object *old, const struct object *new,
                           bool late)
{
    for (size_t i = 0; old && !late && i < old->values.count; i++) {
        const struct edit *value = &old->values.items[i];
        if (!value_of(new, value->name))
            add_edit(plan, old, value->name, value->value, NULL);
    }
    VEC_EACH (value, &new->values) {
        const char *before = value_of(old, value->name);
        if (is_late(value->name) != late || text_equal(before, value->value))
            continue;
        /* Setting a limit keeps the entries that it does not name. */
        if (before && quota_kind_named(value->name)) {
            add_edit(plan, new, value->name, before, NULL);
            before = NULL;
        }
        add_edit(plan, new, value->name, before, value->value);
    }
}

/* A node with no settings is left to join by itself. */
static bool is_bare(const struct object *object)
{
    return object->kind == CONFIG_NODE && object->values.count == 0;
}

static void add_changes(const struct comparison *both, unsigned kinds, bool late)
{
    VEC_EACH (object, both->to) {
        if (!(kinds >> object->kind & 1))
            continue;
        const struct object *old = snapshot_find(both->from, object);
        if (!old && !late && !is_bare(object))
            plan_add(both->plan, CONFIG_CREATE, object->kind, object->name, (struct place){0});
        compare_values(both->plan, old, object, late);
    }
}

static void add_deletions(const struct comparison *both, unsigned kinds)
{
    for (size_t i = both->from->count; i-- > 0;) {
        const struct object *old = &both->from->items[i];
        if (!(kinds >> old->kind & 1) || snapshot_find(both->to, old))
            continue;
        if (old->is_present)
            compare_values(both->plan, old, &(struct object){0}, false);
        else if (!is_bare(old))
            plan_add(both->plan, CONFIG_DELETE, old->kind, old->name, (struct place){0});
    }
}

void snapshot_compare(const struct snapshot *from, const struct snapshot *to, struct plan *plan)
{
    const struct comparison both = {from, to, plan};
    const unsigned of_tree = KIND(ACCOUNT) | KIND(USER);
    const unsigned of_rest = KIND(QUEUE) | KIND(NODE) | KIND(SERVER) | KIND(SCHED) | KIND(HOOK);
    add_changes(&both, KIND(RESOURCE) | KIND(QOS) | of_tree, false);
    add_changes(&both, KIND(QOS) | of_tree, true);
    add_deletions(&both, of_tree);
    add_changes(&both, of_rest, false);
    add_deletions(&both, KIND(RESOURCE) | KIND(QOS) | of_rest);
}
