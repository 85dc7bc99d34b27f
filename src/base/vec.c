#include "base/vec.h"

#include <stdlib.h>
#include <string.h>

#include "base/mem.h"

void vec_reserve(struct vec *vec, size_t capacity, size_t item_size)
{
    if (capacity <= vec->capacity)
        return;
    vec->items = mem_resize(vec->items, capacity, item_size);
    vec->capacity = capacity;
}

void *vec_insert(struct vec *vec, size_t index, size_t item_size)
{
    if (vec->count == vec->capacity)
        vec_reserve(vec, vec->capacity ? 2 * vec->capacity : 1, item_size);
    char *slot = (char *)vec->items + index * item_size;
    if (index < vec->count)
        memmove(slot + item_size, slot, (vec->count - index) * item_size);
    vec->count++;
    return memset(slot, 0, item_size);
}

void vec_remove(struct vec *vec, size_t index, size_t item_size)
{
    char *slot = (char *)vec->items + index * item_size;
    vec->count--;
    memmove(slot, slot + item_size, (vec->count - index) * item_size);
}

void vec_free(struct vec *vec)
{
    free(vec->items);
    *vec = (struct vec){0};
}
