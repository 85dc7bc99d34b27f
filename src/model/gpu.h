/* A node's GPUs. Each is known by its index in the node's list. They are counted by the resource
 * ngpus, and those of one type also by ngpus_TYPE, so limits and reservations need nothing more. */
#pragma once

#include "base/limits.h"
#include "model/resource.h"

#define GPUS "ngpus"
#define GPUS_OF_TYPE GPUS "_"

enum { GPU_TYPE_LIMIT = 48 };

struct gpu {
    char *type;         /* may be NULL, */
    char *file;         /* as may its device file */
    struct spans slots; /* the CPUs that are near it; none if that is not known */
};

struct gpus {
    VEC_FIELDS(struct gpu);
};

extern const struct schema gpu_schema;

void gpus_free(struct gpus *gpus);
/* Whether they are one device. */
bool gpu_is_same(const struct gpu *a, const struct gpu *b);

/* In lower case, with '_' for whatever a resource's name cannot hold. */
char *gpu_type_tidy(const char *text);
/* The name of the resource that counts a type. */
char *gpu_type_resource(const char *type);
/* The reverse; NULL for any other resource. */
const char *gpu_resource_type(const char *resource);
/* Whether it is ngpus, or that of a type. */
bool gpu_is_resource(const char *resource);
/* A site may have defined such a name in some other way. `def` may be NULL. */
bool gpu_can_be_counted_by(const struct resource_def *def);
/* The sum over the types in the list. */
int64_t gpus_typed_in(const struct resources *list);
