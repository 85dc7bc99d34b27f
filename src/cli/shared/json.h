/* JSON output, through Jansson. */
#pragma once

#include <jansson.h>

#include "model/attr.h"

/* Jansson refuses what is not UTF-8, so such bytes become U+FFFD. NULL gives null. */
json_t *json_from_text(const char *text);

/* Any described struct, under its attributes' names. Sizes are bytes, durations and times are
 * seconds, and a number that is UNSET is null. */
json_t *json_from_object(const struct schema *schema, const void *object);
json_t *json_from_attr(const struct attr *attr, const void *object);

/* Prints it indented, with a newline, and drops the reference. */
void json_print(json_t *value);
/* The same with no newline, as an item `depth` levels deep whose first line the caller has begun.
 */
void json_print_nested(json_t *value, int depth);
/* These two write it on one line, and drop the reference too. */
void json_print_line(json_t *value);
void json_append(json_t *value, struct buf *out);
