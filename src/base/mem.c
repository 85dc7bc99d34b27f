#include "base/mem.h"

#include <errno.h>
#include <malloc.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *checked(void *memory)
{
    if (!memory) {
        fprintf(stderr, "%s: out of memory\n", program_invocation_short_name);
        abort();
    }
    return memory;
}

/* glibc keeps small blocks in a cache that is quick and warm, but only malloc() draws on it. */
static bool is_small(size_t count, size_t size)
{
    enum { LARGEST_CACHED = 1024 };
    return count <= LARGEST_CACHED && size <= LARGEST_CACHED && count * size <= LARGEST_CACHED;
}

/* The compiler would turn malloc() and memset() back into calloc(). */
void *mem_alloc(size_t count, size_t size)
{
    count = count ? count : 1;
    if (!is_small(count, size))
        return checked(calloc(count, size));
    void *block = checked(malloc(count * size));
    explicit_bzero(block, count * size);
    return block;
}

void *mem_resize(void *old, size_t count, size_t size)
{
    count = count ? count : 1;
    if (!is_small(count, size))
        return checked(reallocarray(old, count, size));
    void *block = checked(malloc(count * size));
    if (old)
        memcpy(block, old, MIN_OF(malloc_usable_size(old), count * size));
    free(old);
    return block;
}

void *mem_copy(const void *bytes, size_t size)
{
    char *copy = checked(malloc(size + 1));
    if (size)
        memcpy(copy, bytes, size);
    copy[size] = '\0';
    return copy;
}
