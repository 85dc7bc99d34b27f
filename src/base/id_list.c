#include "base/id_list.h"

#include <string.h>

#include "base/mem.h"

/* The first slot whose id is not lower. No two have the same, which bounds where that can be. */
static size_t place_of(const struct id_list *list, int64_t id)
{
    if (list->count == 0 || id <= list->items[0].id)
        return 0;
    size_t last = list->count - 1;
    if (id > list->items[last].id)
        return list->count;
    size_t low = last - MIN_OF((uint64_t)list->items[last].id - (uint64_t)id, last);
    size_t high = MIN_OF((uint64_t)id - (uint64_t)list->items[0].id, last);
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (list->items[middle].id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void id_list_add(struct id_list *list, int64_t id, void *item)
{
    size_t at = place_of(list, id);
    if (at < list->count && !list->items[at].item)
        list->gaps--;
    else
        VEC_INSERT(list, at);
    list->items[at] = (struct id_slot){id, item};
}

void id_list_remove(struct id_list *list, int64_t id)
{
    list->items[place_of(list, id)].item = NULL;
    if (++list->gaps <= list->count / 2)
        return;
    size_t kept = 0;
    VEC_EACH (slot, list)
        if (slot->item)
            list->items[kept++] = *slot;
    list->count = kept;
    list->gaps = 0;
}

void *id_list_find(const struct id_list *list, int64_t id)
{
    size_t at = place_of(list, id);
    return at < list->count && list->items[at].id == id ? list->items[at].item : NULL;
}

void *id_list_after(const struct id_list *list, int64_t id)
{
    for (size_t at = place_of(list, id); at < list->count; at++)
        if (list->items[at].item && list->items[at].id > id)
            return list->items[at].item;
    return NULL;
}

size_t id_queue_size(const struct id_queue *queue)
{
    return queue->count - queue->taken;
}

void id_queue_push(struct id_queue *queue, int64_t id)
{
    *VEC_ADD(queue) = id;
}

int64_t id_queue_pop(struct id_queue *queue)
{
    int64_t id = queue->items[queue->taken++];
    if (queue->taken > queue->count / 2) {
        queue->count -= queue->taken;
        memmove(queue->items, queue->items + queue->taken, queue->count * sizeof id);
        queue->taken = 0;
    }
    return id;
}
