/* Reads MessagePack straight into structs. msgpack-c's reader first builds a tree of the whole
 * message, which costs more than all the rest, and trusts the sizes that a message claims. */

#include <string.h>

#include "base/limits.h"
#include "model/codec.h"

enum {
    RESERVED_AT_ONCE = 1024, /* items of a list, on the word of its sender */
    SMALLEST_BLOCK = 32,     /* that malloc() gives */
};

enum kind { OTHER, UNSIGNED, SIGNED, TEXT, BYTES, LIST, MAP };

/* What follows a first byte from 0xc0 to 0xdf. */
static const struct format {
    unsigned char kind;
    unsigned char width; /* of the number, or of the count of bytes or items */
    unsigned char fixed; /* further bytes */
} formats[0x20] = {
    [0x04] = {BYTES, 1},     [0x05] = {BYTES, 2},    [0x06] = {BYTES, 4},    [0x07] = {OTHER, 1, 1},
    [0x08] = {OTHER, 2, 1},  [0x09] = {OTHER, 4, 1}, [0x0a] = {OTHER, 0, 4}, [0x0b] = {OTHER, 0, 8},
    [0x0c] = {UNSIGNED, 1},  [0x0d] = {UNSIGNED, 2}, [0x0e] = {UNSIGNED, 4}, [0x0f] = {UNSIGNED, 8},
    [0x10] = {SIGNED, 1},    [0x11] = {SIGNED, 2},   [0x12] = {SIGNED, 4},   [0x13] = {SIGNED, 8},
    [0x14] = {OTHER, 0, 2},  [0x15] = {OTHER, 0, 3}, [0x16] = {OTHER, 0, 5}, [0x17] = {OTHER, 0, 9},
    [0x18] = {OTHER, 0, 17}, [0x19] = {TEXT, 1},     [0x1a] = {TEXT, 2},     [0x1b] = {TEXT, 4},
    [0x1c] = {LIST, 2},      [0x1d] = {LIST, 4},     [0x1e] = {MAP, 2},      [0x1f] = {MAP, 4},
};

struct reader {
    const unsigned char *at;
    const unsigned char *end;
    size_t weight; /* of the lists so far: one byte can stand for an item of a thousand */
};

/* The start of a value. */
struct head {
    enum kind kind;
    uint64_t number; /* the value itself, or how many bytes or items follow */
};

static size_t left(const struct reader *reader)
{
    return (size_t)(reader->end - reader->at);
}

static bool read_long_head(struct reader *reader, unsigned first, struct head *head)
{
    const struct format *format = &formats[first - 0xc0];
    if (first == 0xc1 || format->width > left(reader))
        return false;
    uint64_t number = format->kind == SIGNED && *reader->at >= 0x80 ? UINT64_MAX : 0;
    for (size_t i = 0; i < format->width; i++)
        number = number << 8 | *reader->at++;
    *head = (struct head){format->kind, number + format->fixed};
    return true;
}

static inline bool read_head(struct reader *reader, struct head *head)
{
    if (reader->at == reader->end)
        return false;
    unsigned first = *reader->at++;
    if (first < 0x80)
        *head = (struct head){UNSIGNED, first};
    else if (first < 0xa0)
        *head = (struct head){first < 0x90 ? MAP : LIST, first & 0x0f};
    else if (first < 0xc0)
        *head = (struct head){TEXT, first & 0x1f};
    else if (first >= 0xe0)
        *head = (struct head){SIGNED, (uint64_t)(int8_t)first};
    else
        return read_long_head(reader, first, head);
    return true;
}

/* Each item takes a byte at least, which bounds the honest counts. */
static inline bool read_count(struct reader *reader, enum kind kind, size_t *count)
{
    struct head head;
    if (!read_head(reader, &head) || head.kind != kind || head.number > left(reader))
        return false;
    *count = head.number;
    return true;
}

static inline bool read_number(struct reader *reader, int64_t *number)
{
    struct head head;
    if (!read_head(reader, &head))
        return false;
    *number = (int64_t)head.number;
    return head.kind == SIGNED || (head.kind == UNSIGNED && *number >= 0);
}

/* NULL if the next value is of another kind. */
static const char *read_run(struct reader *reader, enum kind kind, size_t *size)
{
    if (!read_count(reader, kind, size))
        return NULL;
    reader->at += *size;
    return (const char *)reader->at - *size;
}

/* A loop, so that no depth of nesting can exhaust the stack. */
static bool skip(struct reader *reader)
{
    for (uint64_t owed = 1; owed; owed--) {
        struct head head;
        if (!read_head(reader, &head))
            return false;
        if (head.kind == UNSIGNED || head.kind == SIGNED)
            continue;
        if (head.number > left(reader))
            return false;
        if (head.kind == LIST || head.kind == MAP)
            owed += head.number * (head.kind == MAP ? 2 : 1);
        else
            reader->at += head.number;
    }
    return true;
}

static bool read_text(struct reader *reader, char **text)
{
    size_t size;
    const char *bytes = read_run(reader, TEXT, &size);
    if (!bytes || memchr(bytes, '\0', size))
        return false;
    text_give(text, mem_copy(bytes, size));
    return true;
}

/* A list that fails part of the way is still sound: it has no NULL. */
static bool read_listed_text(struct reader *reader, struct strings *list)
{
    char *text = NULL;
    if (!read_text(reader, &text))
        return false;
    *VEC_ADD(list) = text;
    return true;
}

static bool read_chars(struct reader *reader, char *field, size_t room)
{
    size_t size;
    const char *bytes = read_run(reader, TEXT, &size);
    if (bytes)
        *(char *)mempcpy(field, bytes, MIN_OF(size, room - 1)) = '\0';
    return bytes;
}

static bool read_bytes(struct reader *reader, struct buf *field)
{
    size_t size;
    const char *bytes = read_run(reader, BYTES, &size);
    if (bytes)
        buf_add(field, bytes, size);
    return bytes;
}

static bool read_object(struct reader *reader, const struct schema *schema, void *object);

static bool read_list(struct reader *reader, const struct attr *attr, void *list)
{
    size_t count = 0;
    bool ok = read_count(reader, LIST, &count);
    reader->weight +=
        count * (attr_item_size(attr) + (attr->type == ATTR_INTS ? 0 : SMALLEST_BLOCK));
    if (reader->weight > DECODED_LIMIT)
        return false;
    vec_reserve(list, MIN_OF(count, RESERVED_AT_ONCE), attr_item_size(attr));
    for (size_t i = 0; ok && i < count; i++) {
        if (attr->type == ATTR_INTS)
            ok = read_number(reader, VEC_ADD((struct ints *)list));
        else if (attr->type == ATTR_STRINGS)
            ok = read_listed_text(reader, list);
        else
            ok = read_object(reader, attr->schema, objects_add(attr->schema, list));
    }
    return ok;
}

static bool read_value(struct reader *reader, const struct attr *attr, void *object)
{
    void *field = attr_field(attr, object);
    if (attr_is_scalar(attr)) {
        int64_t number;
        if (!read_number(reader, &number))
            return false;
        attr_set_number(attr, object, number);
        return true;
    }
    switch (attr->type) {
    case ATTR_TEXT: return read_text(reader, field);
    case ATTR_CHARS: return read_chars(reader, field, attr->size);
    case ATTR_BYTES: return read_bytes(reader, field);
    case ATTR_OBJECT: return read_object(reader, attr->schema, field);
    default: return read_list(reader, attr, field);
    }
}

static inline bool read_field(struct reader *reader, const struct schema *schema, void *object)
{
    int64_t tag;
    if (!read_number(reader, &tag))
        return false;
    size_t row = (uint64_t)tag < INDEXED_TAGS ? schema_index(schema)->row_of_tag[tag] : 0;
    const struct attr *attr = row ? &schema->attrs[row - 1] : schema_find_tag(schema, tag);
    return attr ? read_value(reader, attr, object) : skip(reader);
}

static bool read_object(struct reader *reader, const struct schema *schema, void *object)
{
    size_t count = 0;
    bool ok = read_count(reader, MAP, &count);
    for (size_t i = 0; ok && i < count; i++)
        ok = read_field(reader, schema, object);
    return ok;
}

static struct reader reader_of(const void *bytes, size_t size)
{
    return (struct reader){bytes, size ? (const unsigned char *)bytes + size : bytes};
}

bool codec_decode_weighed(const struct schema *schema, void *object, const void *bytes, size_t size,
                          size_t *weight, struct error *err)
{
    struct reader reader = reader_of(bytes, size);
    bool ok = read_object(&reader, schema, object) && left(&reader) == 0;
    *weight = schema->size + size + reader.weight;
    if (reader.weight > DECODED_LIMIT)
        return FAIL(err, ERR_TOO_LARGE, "the %s would take more than %d MiB of memory",
                    schema->name, DECODED_LIMIT >> 20);
    return ok || FAIL(err, ERR_PROTOCOL, "the bytes are not a well-formed %s", schema->name);
}

bool codec_decode(const struct schema *schema, void *object, const void *bytes, size_t size,
                  struct error *err)
{
    size_t weight;
    return codec_decode_weighed(schema, object, bytes, size, &weight, err);
}

bool codec_decode_fields(const struct schema *schema, void *object, const void *bytes, size_t size)
{
    struct reader reader = reader_of(bytes, size);
    while (left(&reader))
        if (!read_field(&reader, schema, object))
            return false;
    return true;
}

static bool split_field(struct reader *reader, struct codec_field *field)
{
    struct head head;
    int64_t tag;
    *field = (struct codec_field){.bytes = (const char *)reader->at};
    if (!read_number(reader, &tag) || tag != (unsigned)tag)
        return false;
    struct reader value = *reader;
    if (!read_head(reader, &head))
        return false;
    if (head.kind == UNSIGNED || head.kind == SIGNED) {
        field->number = (int64_t)head.number;
    } else if (head.kind == TEXT && head.number <= left(reader)) {
        field->text = (const char *)reader->at;
        field->length = head.number;
        reader->at += head.number;
    } else if (skip(&value)) {
        *reader = value;
    } else {
        return false;
    }
    field->tag = (unsigned)tag;
    field->size = (size_t)((const char *)reader->at - field->bytes);
    return true;
}

bool codec_read_field(const void *bytes, size_t size, struct codec_field *field)
{
    struct reader reader = reader_of(bytes, size);
    return split_field(&reader, field);
}

bool codec_split(const void *bytes, size_t size, struct codec_field fields[SCHEMA_LIMIT],
                 size_t *count)
{
    struct reader reader = reader_of(bytes, size);
    bool ok = read_count(&reader, MAP, count) && *count <= SCHEMA_LIMIT;
    for (size_t i = 0; ok && i < *count; i++)
        ok = split_field(&reader, &fields[i]);
    return ok && left(&reader) == 0;
}

bool codec_decode_each(const struct schema *schema, void *object, const struct codec_field *list,
                       void (*visit)(void *state, void *object), void *state)
{
    struct reader reader = reader_of(list->bytes, list->size);
    int64_t tag;
    size_t count = 0;
    bool ok = read_number(&reader, &tag) && read_count(&reader, LIST, &count);
    for (size_t i = 0; ok && i < count; i++) {
        ok = read_object(&reader, schema, object);
        if (ok)
            visit(state, object);
        object_free(schema, object);
        reader.weight = 0;
    }
    return ok;
}
