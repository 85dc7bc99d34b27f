/* Resources: the named, typed amounts that nodes offer and that queues limit or give by default. */
#pragma once

#include "model/attr.h"

/* High enough for any machine, and low enough that sums and products of them cannot overflow. */
#define MOST_NODE_CPUS INT64_C(65536)
#define MOST_CHUNKS INT64_C(10000000)
#define MOST_MEM (INT64_C(1) << 53)
#define MOST_MEM_PER_CPU (INT64_C(1) << 45)
#define MOST_SECONDS (INT64_C(100) * 365 * 86400)

enum resource_level {
    RESOURCE_OF_NODE = 1 << 0,    /* nodes offer it, and chunks ask for it */
    RESOURCE_OF_JOB = 1 << 1,     /* a job has one total of it */
    RESOURCE_BY_DEFAULT = 1 << 2, /* a site can give it to jobs that do not ask */
};

struct resource_def {
    struct attr value; /* its name, type and range */
    unsigned levels;
};

struct resource {
    char *name;
    int64_t amount;
};

/* Sorted by name. */
struct resources {
    VEC_FIELDS(struct resource);
};

extern const struct schema resource_schema;

/* ERR_UNKNOWN_RESOURCE, naming those that exist, unless it is defined at one of `levels`. */
const struct resource_def *resource_def_find(const char *name, unsigned levels, struct error *err);
void resource_format(const struct resource *resource, struct buf *out);

/* UNSET if absent. */
int64_t resources_get(const struct resources *list, const char *name);
/* UNSET removes it. */
void resources_set(struct resources *list, const char *name, int64_t amount);
