/* Allocation that cannot fail. Berth's processes keep nothing that a restart would lose, so when
 * memory runs out they stop rather than carry error paths that no test reaches. */
#pragma once

#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define CONTAINER_OF(pointer, type, member) \
    ((type *)(void *)((char *)(pointer)-offsetof(type, member)))
#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))
/* These two may evaluate an argument twice. */
#define MIN_OF(a, b) ((a) < (b) ? (a) : (b))
#define MAX_OF(a, b) ((a) > (b) ? (a) : (b))

/* Zero-filled. */
__attribute__((returns_nonnull)) void *mem_alloc(size_t count, size_t size);
__attribute__((returns_nonnull)) void *mem_resize(void *old, size_t count, size_t size);

/* The copy ends in a NUL that `size` does not count. */
__attribute__((returns_nonnull)) void *mem_copy(const void *bytes, size_t size);
