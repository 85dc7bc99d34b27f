/* The API's objects. Each has the attributes of its table, as `--json` prints them, and a few
 * fields that are worked out from those. */
#pragma once

#include <jansson.h>

#include "model/attr.h"

struct extra {
    const char *name;
    const char *type; /* in JSON Schema's words; any may also be null */
    const char *description;
    json_t *(*get)(const void *object); /* NULL where a handler fills it in */
    const struct schema *schema;        /* of an object, or of an array's items; may be NULL */
};

struct view {
    const char *name;
    const struct schema *schema; /* may be NULL */
    const struct extra *extras;  /* ends in {0}; may be NULL */
    const char *omitted;         /* an attribute that is never set here */
};

extern const struct view job_view;
extern const struct view why_view;
extern const struct view node_view;
extern const struct view reservation_view;
extern const struct view account_view;
extern const struct view cluster_view; /* of a struct reply */
extern const struct view token_view;
extern const struct view event_view;

/* Some of a view's fields, or all. */
struct selection {
    struct {
        VEC_FIELDS(const struct attr *);
    } attrs;
    struct {
        VEC_FIELDS(const struct extra *);
    } extras;
};

/* With no names, all. Free it even after a failure. */
bool selection_make(struct selection *selection, const struct view *view,
                    const struct strings *names, struct error *err);
void selection_free(struct selection *selection);
json_t *selection_apply(const struct selection *selection, const void *object);
