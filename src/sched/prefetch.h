/* For walks over many nodes or uses, which would otherwise mostly wait for memory. */
#pragma once

#include <stddef.h>

enum { CACHE_LINE = 64 };

static inline void prefetch(const void *start, size_t size)
{
    for (size_t offset = 0; offset < size; offset += CACHE_LINE)
        __builtin_prefetch((const char *)start + offset);
}
