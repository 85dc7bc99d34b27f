/* Lists of resources, sorted by name. */

#include <string.h>

#include "model/resource.h"

/* Where one of this name is, or would go. */
static size_t place_of(const struct resources *list, const char *name)
{
    size_t low = 0;
    for (size_t high = list->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (strcmp(text_or(list->items[middle].name, ""), text_or(name, "")) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const struct resource *resources_find(const struct resources *list, const char *name)
{
    size_t at = place_of(list, name);
    return at < list->count && text_equal(list->items[at].name, name) ? &list->items[at] : NULL;
}

int64_t resources_get(const struct resources *list, const char *name)
{
    const struct resource *resource = resources_find(list, name);
    return resource ? resource->amount : UNSET;
}

void resources_remove(struct resources *list, const char *name)
{
    const struct resource *resource = resources_find(list, name);
    if (!resource)
        return;
    size_t at = (size_t)(resource - list->items);
    object_free(&resource_schema, &list->items[at]);
    VEC_REMOVE(list, at);
}

void resources_put(struct resources *list, struct resource resource)
{
    size_t at = place_of(list, resource.name);
    if (at < list->count && text_equal(list->items[at].name, resource.name))
        object_free(&resource_schema, &list->items[at]);
    else
        VEC_INSERT(list, at);
    list->items[at] = resource;
}

void resources_ask(struct resources *list, const char *name, const char *text)
{
    resources_put(list, (struct resource){text_copy(name), .text = text_copy(text)});
}
