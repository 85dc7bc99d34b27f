/* One change to one attribute, as an admin writes it: `resources_max.walltime = 01:00:00`. */
#pragma once

#include "model/resource.h"

enum edit_op { EDIT_SET, EDIT_ADD, EDIT_REMOVE, EDIT_UNSET };

struct edit {
    char *name; /* ATTRIBUTE or ATTRIBUTE.RESOURCE */
    enum edit_op op;
    char *value;
};

struct edits {
    VEC_FIELDS(struct edit);
};

extern const struct schema edit_schema;

void edits_add(struct edits *edits, const char *name, enum edit_op op, const char *value);

/* Adding and removing work on numbers, flags and lists. After a failure the object may be half
 * changed, so edit a copy. */
bool edit_apply(const struct schema *schema, void *object, const struct edit *edit, enum role role,
                const struct resource_defs *defs, struct error *err);
