#include "model/gpu.h"

#include <ctype.h>
#include <stdlib.h>

static const struct attr gpu_attrs[] = {
    {ATTR(struct gpu, 1, type, TEXT), .max = GPU_TYPE_LIMIT},
    {ATTR(struct gpu, 2, file, TEXT), .max = 4096},
    {ATTR(struct gpu, 3, slots, OBJECTS), .schema = &span_schema},
};
const struct schema gpu_schema = SCHEMA("gpu", struct gpu, gpu_attrs);

void gpus_free(struct gpus *gpus)
{
    VEC_EACH (gpu, gpus)
        object_free(&gpu_schema, gpu);
    VEC_FREE(gpus);
}

bool gpu_is_same(const struct gpu *a, const struct gpu *b)
{
    return text_equal(a->type, b->type) && text_equal(a->file, b->file);
}

char *gpu_type_tidy(const char *text)
{
    char *type = text_copy(text);
    for (char *c = type; *c; c++)
        *c = isalnum((unsigned char)*c) || *c == '-' ? (char)tolower((unsigned char)*c) : '_';
    return type;
}

char *gpu_type_resource(const char *type)
{
    char *tidy = gpu_type_tidy(type);
    char *name = text_format(GPUS_OF_TYPE "%s", tidy);
    free(tidy);
    return name;
}

const char *gpu_resource_type(const char *resource)
{
    return text_after(text_or(resource, ""), GPUS_OF_TYPE);
}

bool gpu_is_resource(const char *resource)
{
    return text_equal(resource, GPUS) || gpu_resource_type(resource);
}

bool gpu_can_be_counted_by(const struct resource_def *def)
{
    return def && def->type == RESOURCE_LONG && def->flag & RESOURCE_EACH_NODE;
}

int64_t gpus_typed_in(const struct resources *list)
{
    int64_t count = 0;
    VEC_EACH (resource, list)
        if (gpu_resource_type(resource->name) && resource->type == RESOURCE_LONG)
            count = MIN_OF(count + resource->amount, MOST_MEM);
    return count;
}
