#include "base/buf.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

enum { SMALLEST_CAPACITY = 64 };

void buf_grow(struct buf *buf, size_t more)
{
    buf->capacity = MAX_OF(buf->size + more + 1, 2 * buf->capacity + SMALLEST_CAPACITY);
    buf->data = mem_resize(buf->data, buf->capacity, 1);
}

void buf_resize(struct buf *buf, size_t size)
{
    buf->size = size;
    if (buf->data)
        buf->data[size] = '\0';
}

void buf_add(struct buf *buf, const void *bytes, size_t size)
{
    char *end = buf_reserve(buf, size);
    buf->size += size;
    end[size] = '\0';
    if (size)
        memcpy(end, bytes, size);
}

void buf_add_number(struct buf *buf, int64_t number)
{
    char digits[20];
    size_t first = sizeof digits;
    uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;
    do
        digits[--first] = (char)('0' + rest % 10);
    while (rest /= 10);
    if (number < 0)
        digits[--first] = '-';
    buf_add(buf, digits + first, sizeof digits - first);
}

void buf_add_text(struct buf *buf, const char *text)
{
    if (text)
        buf_add(buf, text, strlen(text));
}

static bool has_only_texts_and_numbers(const char *format)
{
    for (const char *at = format; (at = strchr(at, '%')); at++)
        if (at[1] != 's' && (at[1] != 'l' || at[2] != 'd'))
            return false;
    return true;
}

static void add_texts_and_numbers(struct buf *buf, const char *format, va_list args)
{
    for (const char *at; (at = strchr(format, '%')); format = at + (at[1] == 's' ? 2 : 3)) {
        buf_add(buf, format, (size_t)(at - format));
        if (at[1] == 's')
            buf_add_text(buf, text_or(va_arg(args, const char *), "(null)"));
        else
            buf_add_number(buf, va_arg(args, long));
    }
    buf_add_text(buf, format);
}

__attribute__((format(printf, 2, 0))) static void add_by_libc(struct buf *buf, const char *format,
                                                              va_list args)
{
    va_list again;
    va_copy(again, args);
    char *end = buf_reserve(buf, SMALLEST_CAPACITY);
    size_t room = buf->capacity - buf->size;
    int length = vsnprintf(end, room, format, args);
    size_t size = length > 0 ? (size_t)length : 0;
    if (size >= room)
        vsnprintf(buf_reserve(buf, size), size + 1, format, again);
    va_end(again);
    buf_resize(buf, buf->size + size);
}

/* Most formats are that simple, and libc takes longer to set out on one than they take here. */
void buf_vprintf(struct buf *buf, const char *format, va_list args)
{
    if (has_only_texts_and_numbers(format))
        add_texts_and_numbers(buf, format, args);
    else
        add_by_libc(buf, format, args);
}

void buf_printf(struct buf *buf, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    buf_vprintf(buf, format, args);
    va_end(args);
}

void buf_separate(struct buf *buf, const char *separator)
{
    if (buf->size)
        buf_add_text(buf, separator);
}

static bool is_control(const unsigned char *c)
{
    return c[0] < 0x20 || c[0] == 0x7f || (c[0] == 0xc2 && c[1] < 0xa0);
}

void buf_add_printable(struct buf *buf, const char *text)
{
    while (text && *text) {
        size_t size = 0;
        while (text[size] >= ' ' && text[size] <= '~')
            size++;
        size = size ? size : text_utf8_size(text);
        if (size == 0 || is_control((const unsigned char *)text)) {
            buf_printf(buf, "\\x%02x", (unsigned char)*text++);
        } else {
            buf_add(buf, text, size);
            text += size;
        }
    }
}

const char *buf_text(const struct buf *buf)
{
    return buf->size ? buf->data : "";
}

char *buf_take(struct buf *buf)
{
    char *text = mem_copy(buf->data, buf->size);
    buf_free(buf);
    return text;
}

void buf_drop_front(struct buf *buf, size_t size)
{
    if (size == 0)
        return;
    memmove(buf->data, buf->data + size, buf->size - size);
    buf_resize(buf, buf->size - size);
}

void buf_clear(struct buf *buf)
{
    buf_resize(buf, 0);
}

void buf_free(struct buf *buf)
{
    free(buf->data);
    *buf = (struct buf){0};
}
