#include "model/why.h"

static const struct attr blockage_attrs[] = {
    {ATTR(struct blockage, 1, cause, TEXT)},
    {ATTR(struct blockage, 2, resource, TEXT)},
    {ATTR(struct blockage, 3, nodes, INT)},
    {ATTR(struct blockage, 4, text, TEXT)},
};
static const struct schema blockage_schema = SCHEMA("blockage", struct blockage, blockage_attrs);

static const char *const scope_words[] = {"job", "node", "cpu", "chunk", "layout", NULL};

static const struct attr remedy_attrs[] = {
    {ATTR(struct remedy, 1, resource, TEXT)},
    {ATTR(struct remedy, 2, value, TEXT)},
    {ATTR(struct remedy, 3, text, TEXT)},
    {ATTR(struct remedy, 4, amount, INT)},
    {ATTR(struct remedy, 5, scope, ENUM), .words = scope_words},
    {ATTR(struct remedy, 6, group, INT)},
    {ATTR(struct remedy, 7, with_time, INT)},
};
const struct schema remedy_schema = SCHEMA("remedy", struct remedy, remedy_attrs);

static const struct attr why_attrs[] = {
    {ATTR(struct why, 1, blockages, OBJECTS), .schema = &blockage_schema},
    {ATTR(struct why, 2, fitting_nodes, INT)},
    {ATTR(struct why, 3, ahead, INT)},
    {ATTR(struct why, 4, first_ahead, INTS)},
    {ATTR(struct why, 6, never, BOOL)},
    {ATTR(struct why, 7, never_text, TEXT)},
    {ATTR(struct why, 8, caveat, TEXT)},
    {ATTR(struct why, 5, remedies, OBJECTS), .schema = &remedy_schema},
    {ATTR(struct why, 20, bindings, OBJECTS), .schema = &binding_schema},
    {ATTR(struct why, 21, outranks, BOOL)},
    {ATTR(struct why, 22, more_ahead, BOOL)},
};
const struct schema why_schema = SCHEMA("why", struct why, why_attrs);
