/* Attribute values as text: reading, writing and checking them, by their table. */
#pragma once

#include "model/attr.h"

/* For booleans, numbers, enums and flags. Durations are HH:MM:SS and times are seconds. */
bool scalar_parse(const struct attr *attr, const char *text, int64_t *number, struct error *err);
void scalar_format(const struct attr *attr, int64_t number, struct buf *out);

/* Anything but objects, resources and bytes, which add nothing. Lists are joined by commas. */
void attr_format(const struct attr *attr, const void *object, struct buf *out);
/* Whether a listing should have a line for it. */
bool attr_is_shown(const struct attr *attr, const void *object);

/* Holds a value that came from outside to its row's range, at every depth. */
bool attr_check(const struct attr *attr, const void *object, struct error *err);
bool object_check(const struct schema *schema, const void *object, struct error *err);
