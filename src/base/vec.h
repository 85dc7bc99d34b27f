/* Growable arrays. A vector is any struct that starts with VEC_FIELDS; all zeros is empty. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define VEC_FIELDS(type) \
    __typeof__(type) *items; \
    size_t count; \
    size_t capacity

/* What every vector looks like to code that is told the item size. */
struct vec {
    void *items;
    size_t count;
    size_t capacity;
};

struct ints {
    VEC_FIELDS(int64_t);
};

/* Opens a zero-filled slot at `index` and returns it. Pointers to other items go stale. */
__attribute__((returns_nonnull)) void *vec_insert(struct vec *vec, size_t index, size_t item_size);
void vec_remove(struct vec *vec, size_t index, size_t item_size);
/* Grows at once to hold `capacity` items, where doubling up to that would cost too much. */
void vec_reserve(struct vec *vec, size_t capacity, size_t item_size);
/* Frees the array, and nothing that its items own. */
void vec_free(struct vec *vec);

// NOLINTBEGIN(bugprone-sizeof-expression,bugprone-macro-parentheses): items may be pointers
#define VEC_INSERT(v, index) \
    ((__typeof__((v)->items))vec_insert((struct vec *)(v), index, sizeof *(v)->items))
#define VEC_ADD(v) VEC_INSERT(v, (v)->count)
#define VEC_REMOVE(v, index) vec_remove((struct vec *)(v), index, sizeof *(v)->items)
#define VEC_RESERVE(v, capacity) vec_reserve((struct vec *)(v), capacity, sizeof *(v)->items)
#define VEC_FREE(v) vec_free((struct vec *)(v))
/* `item` points at each item in turn. The body must not grow or shrink the vector. */
#define VEC_EACH(item, v) \
    for (__typeof__(*(v)->items) *item = (v)->items; item && item < (v)->items + (v)->count; item++)
// NOLINTEND(bugprone-sizeof-expression,bugprone-macro-parentheses)
