/* The parameters that may follow the ? of a URL. One table parses and describes them. */
#pragma once

#include "model/attr.h"

struct query {
    char *after;
    int64_t limit;
    struct strings fields;
    struct strings states;
    char *user;
    char *queue;
    char *account;
    int64_t array;
    int64_t finished_since;
    bool estimates;
    struct ints jobs;
    bool wait;
};

extern const struct schema query_schema;

const char *query_describe(const struct attr *parameter);
/* `allowed` has names with spaces between, or is NULL. `value` may be NULL. */
bool query_take(struct query *query, const char *allowed, const char *name, const char *value,
                struct error *err);
bool query_allows(const char *allowed, const struct attr *parameter);
/* For the listings that are paged by number. */
bool query_after(const struct query *query, int64_t usual, int64_t *after, struct error *err);
