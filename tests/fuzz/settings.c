/* What an admin may set: NAME=VALUE, on each kind of object, and the notations of single settings.
 */

#include <string.h>

#include "model/gpu_declare.h"
#include "model/request.h"
#include "model/usage.h"
#include "model/value.h"
#include "server/recur.h"
#include "targets.h"

enum { NOW = 1800000000 };

static const struct resource_defs *definitions(void)
{
    static struct resource_defs defs;
    if (!defs.count)
        resource_defs_add_built_in(&defs);
    return &defs;
}

/* Sets it, and then adds and removes the same. */
static void edit(const struct schema *schema, char *name, char *value)
{
    void *object = mem_alloc(1, schema->size);
    struct error err;
    object_init(schema, object);
    for (enum edit_op op = EDIT_SET; op <= EDIT_REMOVE; op++)
        if (!edit_apply(schema, object, &(struct edit){name, op, value}, ROLE_MANAGER,
                        definitions(), &err))
            break;
    object_free(schema, object);
    free(object);
}

static void read_notations(const char *text)
{
    struct methods methods;
    struct gpus gpus = {0};
    struct prices prices = {0};
    struct error err;
    int64_t seconds[METHODS];
    int levels[TRAIT_SETS];
    preempt_order_parse(text, 60, &methods, seconds, &err);
    preempt_timeouts_parse(text, seconds, &err);
    preempt_levels_parse(text, levels, &err);
    preempt_targets_check(&(struct strings){(char **)&text, 1}, &err);
    gpus_parse(text, &(struct topology){.cpus = 8}, &gpus, &err);
    prices_parse(text, definitions(), &prices, &err);
    gpus_free(&gpus);
    VEC_FREE(&prices);
}

static void expand_rule(const char *rule)
{
    struct reservation reservation;
    struct error err;
    object_init(&reservation_schema, &reservation);
    reservation.rule = text_copy(rule);
    reservation.start = NOW;
    reservation.duration = 1;
    recur_expand(&reservation, &err);
    object_free(&reservation_schema, &reservation);
}

void fuzz_settings(const struct buf *input)
{
    static const struct schema *const schemas[] = {
        &settings_schema, &sched_settings_schema, &queue_schema, &node_schema, &resource_def_schema,
        &account_schema,  &user_schema,           &qos_schema,   &hook_schema,
    };
    if (is_crowded(input))
        return;
    char *name = text_copy(input->data);
    char *value = strchr(name, '=');
    if (value)
        *value++ = '\0';
    if (!value || !*name)
        read_notations(text_or(value, name));
    else if (text_equal(name, "rule"))
        expand_rule(value);
    else
        for (size_t i = 0; i < COUNT_OF(schemas); i++)
            edit(schemas[i], name, value);
    free(name);
}
