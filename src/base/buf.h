/* A growable run of bytes, for building text and messages. All zeros is an empty buffer. Once
 * anything has been added, a NUL follows the last byte. */
#pragma once

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include "base/mem.h"

struct buf {
    char *data;
    size_t size;
    size_t capacity;
};

void buf_grow(struct buf *buf, size_t more);
void buf_resize(struct buf *buf, size_t size);

/* Makes room for `more` bytes and returns where they go; follow with buf_resize(). */
static inline char *buf_reserve(struct buf *buf, size_t more)
{
    if (!buf->data || buf->size + more >= buf->capacity)
        buf_grow(buf, more);
    return buf->data + buf->size;
}

static inline void buf_add_char(struct buf *buf, char c)
{
    char *end = buf_reserve(buf, 1);
    buf->size++;
    end[0] = c;
    end[1] = '\0';
}

void buf_add(struct buf *buf, const void *bytes, size_t size);
/* In decimal, and several times quicker than buf_printf(). */
void buf_add_number(struct buf *buf, int64_t number);
/* NULL adds nothing. */
void buf_add_text(struct buf *buf, const char *text);
PRINTF_LIKE(2) void buf_printf(struct buf *buf, const char *format, ...);
__attribute__((format(printf, 2, 0))) void buf_vprintf(struct buf *buf, const char *format,
                                                       va_list args);
/* Adds `separator` unless the buffer is empty. */
void buf_separate(struct buf *buf, const char *separator);

/* Adds users' text so that it stays on one line and cannot drive a terminal: control characters
 * and bytes that are not UTF-8 become \xNN. NULL adds nothing. */
void buf_add_printable(struct buf *buf, const char *text);

/* Never NULL. */
const char *buf_text(const struct buf *buf);
/* Hands the text to the caller, and leaves the buffer empty. Never NULL. */
char *buf_take(struct buf *buf);
void buf_drop_front(struct buf *buf, size_t size);
void buf_clear(struct buf *buf);
void buf_free(struct buf *buf);
