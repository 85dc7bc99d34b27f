/* Writes MessagePack, each value in its shortest form. */

#include "model/codec.h"

#include <string.h>

/* The first bytes that one kind of value can have. */
struct kind {
    unsigned char tiny; /* a number below `tiny_limit` is added to this */
    unsigned char tiny_limit;
    unsigned char by_width[4]; /* before a number of 1, 2, 4 or 8 bytes; 0: no such form */
};

static const struct kind whole = {0x00, 128, {0xcc, 0xcd, 0xce, 0xcf}};
static const struct kind negative = {0x00, 0, {0xd0, 0xd1, 0xd2, 0xd3}};
static const struct kind text_of = {0xa0, 32, {0xd9, 0xda, 0xdb}};
static const struct kind bytes_of = {0x00, 0, {0xc4, 0xc5, 0xc6}};
static const struct kind list_of = {0x90, 16, {0, 0xdc, 0xdd}};
static const struct kind map_of = {0x80, 16, {0, 0xde, 0xdf}};

/* In the fewest bytes that could hold `magnitude`. */
static void write_wide(struct buf *out, const struct kind *kind, uint64_t number,
                       uint64_t magnitude)
{
    size_t form = magnitude > UINT32_MAX ? 3 : magnitude > UINT16_MAX ? 2 : magnitude > UINT8_MAX;
    form += form == 0 && !kind->by_width[0];
    size_t width = (size_t)1 << form;
    char *at = buf_reserve(out, 1 + width);
    at[0] = (char)kind->by_width[form];
    for (size_t i = width; i > 0; i--, number >>= 8)
        at[i] = (char)number;
    buf_resize(out, out->size + 1 + width);
}

static inline void write_head(struct buf *out, const struct kind *kind, uint64_t number)
{
    if (number < kind->tiny_limit)
        buf_add_char(out, (char)(kind->tiny + number));
    else
        write_wide(out, kind, number, number);
}

static inline void write_number(struct buf *out, int64_t number)
{
    if (number >= 0)
        write_head(out, &whole, (uint64_t)number);
    else if (number >= -32)
        buf_add_char(out, (char)number);
    else
        write_wide(out, &negative, (uint64_t)number, 2 * ~(uint64_t)number);
}

static void write_text(struct buf *out, const char *text)
{
    size_t size = strlen(text);
    write_head(out, &text_of, size);
    buf_add(out, text, size);
}

static void write_list(struct buf *out, const struct attr *attr, const struct vec *list,
                       unsigned omit)
{
    write_head(out, &list_of, list->count);
    for (size_t i = 0; i < list->count; i++) {
        if (attr->type == ATTR_INTS)
            write_number(out, ((int64_t *)list->items)[i]);
        else if (attr->type == ATTR_STRINGS)
            write_text(out, ((char **)list->items)[i]);
        else
            codec_encode(attr->schema, (char *)list->items + i * attr->schema->size, omit, out);
    }
}

static void write_value(struct buf *out, const struct attr *attr, const void *object, unsigned omit)
{
    const void *field = attr_field(attr, object);
    const struct buf *bytes = field;
    if (attr_is_scalar(attr)) {
        write_number(out, attr_number(attr, object));
    } else if (attr->type == ATTR_TEXT || attr->type == ATTR_CHARS) {
        write_text(out, attr->type == ATTR_TEXT ? *(char *const *)field : field);
    } else if (attr->type == ATTR_BYTES) {
        write_head(out, &bytes_of, bytes->size);
        buf_add(out, bytes->data, bytes->size);
    } else if (attr->type == ATTR_OBJECT) {
        codec_encode(attr->schema, field, omit, out);
    } else {
        write_list(out, attr, field, omit);
    }
}

void codec_encode(const struct schema *schema, const void *object, unsigned omit, struct buf *out)
{
    const struct attr *present[SCHEMA_LIMIT];
    size_t count = object_present(schema, object, omit, present);
    write_head(out, &map_of, count);
    for (size_t i = 0; i < count; i++) {
        write_head(out, &whole, present[i]->tag);
        write_value(out, present[i], object, omit);
    }
}
