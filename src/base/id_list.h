/* Items by a number, for numbers that mostly come in rising order: adding the highest takes
 * constant time, and so does finding one where few are missing. All zeros is empty. */
#pragma once

#include "base/vec.h"

struct id_slot {
    int64_t id;
    void *item; /* NULL in a gap, which a removal leaves */
};

struct id_list {
    VEC_FIELDS(struct id_slot);
    size_t gaps;
};

/* The id must have no item yet. */
void id_list_add(struct id_list *list, int64_t id, void *item);
void id_list_remove(struct id_list *list, int64_t id);
/* NULL if there is none. */
void *id_list_find(const struct id_list *list, int64_t id);
/* The item with the lowest id above this one; NULL if there is none. */
void *id_list_after(const struct id_list *list, int64_t id);

/* Numbers, first in and first out. All zeros is empty. */
struct id_queue {
    VEC_FIELDS(int64_t);
    size_t taken;
};

size_t id_queue_size(const struct id_queue *queue);
void id_queue_push(struct id_queue *queue, int64_t id);
/* It must not be empty. */
int64_t id_queue_pop(struct id_queue *queue);
