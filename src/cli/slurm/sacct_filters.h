/* The tests of a job that only sacct has. An empty one passes all. */
#pragma once

#include "cli/slurm/field.h"

struct bounds {
    bool given;
    int64_t least;
    int64_t most;
};

struct sacct_filters {
    struct ints gids;
    struct strings constraints; /* it named every one */
    struct strings reasons;
    struct bounds cpus;
    struct bounds nodes;
    int64_t least_limit; /* 0: none; alone, it is the exact limit */
    int64_t most_limit;
};

/* Options' `apply` functions. */
bool sacct_add_groups(void *gids, const char *value, struct error *err);
bool sacct_set_bounds(void *bounds, const char *value, struct error *err);

bool sacct_filters_pass(const struct sacct_filters *filters, const struct row *row);
void sacct_filters_free(struct sacct_filters *filters);
