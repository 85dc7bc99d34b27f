#include "wire/codec.h"

#include <msgpack.h>
#include <stdio.h>
#include <string.h>

static int append(void *out, const char *bytes, size_t size)
{
    buf_add(out, bytes, size);
    return 0;
}

static void pack_text(msgpack_packer *packer, const char *text)
{
    msgpack_pack_str_with_body(packer, text, strlen(text));
}

static void pack_object(msgpack_packer *packer, const struct schema *schema, const void *object,
                        unsigned omit);

static void pack_list(msgpack_packer *packer, const struct attr *attr, const struct vec *list,
                      unsigned omit)
{
    msgpack_pack_array(packer, list->count);
    for (size_t i = 0; i < list->count; i++) {
        if (attr->type == ATTR_INTS)
            msgpack_pack_int64(packer, ((int64_t *)list->items)[i]);
        else if (attr->type == ATTR_STRINGS)
            pack_text(packer, ((char **)list->items)[i]);
        else
            pack_object(packer, attr->schema, (char *)list->items + i * attr->schema->size, omit);
    }
}

static void pack_value(msgpack_packer *packer, const struct attr *attr, const void *object,
                       unsigned omit)
{
    const void *field = attr_field(attr, object);
    const struct buf *bytes = field;
    if (attr_is_scalar(attr))
        msgpack_pack_int64(packer, attr_number(attr, object));
    else if (attr->type == ATTR_TEXT)
        pack_text(packer, *(char *const *)field);
    else if (attr->type == ATTR_CHARS)
        pack_text(packer, field);
    else if (attr->type == ATTR_BYTES)
        msgpack_pack_bin_with_body(packer, bytes->data, bytes->size);
    else if (attr->type == ATTR_OBJECT)
        pack_object(packer, attr->schema, field, omit);
    else
        pack_list(packer, attr, field, omit);
}

static void pack_object(msgpack_packer *packer, const struct schema *schema, const void *object,
                        unsigned omit)
{
    const struct attr *present[SCHEMA_LIMIT];
    size_t count = 0;
    ATTR_EACH (attr, schema)
        if (!(attr->flags & omit) && !attr_is_initial(attr, object))
            present[count++] = attr;
    msgpack_pack_map(packer, count);
    for (size_t i = 0; i < count; i++) {
        msgpack_pack_unsigned_int(packer, present[i]->tag);
        pack_value(packer, present[i], object, omit);
    }
}

void codec_encode(const struct schema *schema, const void *object, unsigned omit, struct buf *out)
{
    msgpack_packer packer;
    msgpack_packer_init(&packer, out, append);
    pack_object(&packer, schema, object, omit);
}

static bool unpack_number(const msgpack_object *value, int64_t *number)
{
    *number = value->via.i64;
    return value->type == MSGPACK_OBJECT_NEGATIVE_INTEGER ||
           (value->type == MSGPACK_OBJECT_POSITIVE_INTEGER && value->via.u64 <= INT64_MAX);
}

static bool unpack_text(const msgpack_object *value, char **text)
{
    const msgpack_object_str *str = &value->via.str;
    if (value->type != MSGPACK_OBJECT_STR || (str->size && memchr(str->ptr, '\0', str->size)))
        return false;
    text_give(text, mem_copy(str->ptr, str->size));
    return true;
}

static bool unpack_object(const msgpack_object *map, const struct schema *schema, void *object);

static bool unpack_list(const msgpack_object *array, const struct attr *attr, void *list)
{
    bool ok = array->type == MSGPACK_OBJECT_ARRAY;
    for (size_t i = 0; ok && i < array->via.array.size; i++) {
        const msgpack_object *item = &array->via.array.ptr[i];
        if (attr->type == ATTR_INTS)
            ok = unpack_number(item, VEC_ADD((struct ints *)list));
        else if (attr->type == ATTR_STRINGS)
            ok = unpack_text(item, VEC_ADD((struct strings *)list));
        else
            ok = unpack_object(item, attr->schema, objects_add(attr->schema, list));
    }
    return ok;
}

static bool unpack_value(const msgpack_object *value, const struct attr *attr, void *object)
{
    void *field = attr_field(attr, object);
    if (attr_is_scalar(attr)) {
        int64_t number;
        if (!unpack_number(value, &number))
            return false;
        attr_set_number(attr, object, number);
        return true;
    }
    switch (attr->type) {
    case ATTR_TEXT: return unpack_text(value, field);
    case ATTR_OBJECT: return unpack_object(value, attr->schema, field);
    case ATTR_CHARS:
        if (value->type == MSGPACK_OBJECT_STR && value->via.str.size)
            snprintf(field, attr->size, "%.*s", (int)value->via.str.size, value->via.str.ptr);
        return value->type == MSGPACK_OBJECT_STR;
    case ATTR_BYTES:
        if (value->type == MSGPACK_OBJECT_BIN)
            buf_add(field, value->via.bin.ptr, value->via.bin.size);
        return value->type == MSGPACK_OBJECT_BIN;
    default: return unpack_list(value, attr, field);
    }
}

/* Fields come in the order of the table, so the search starts where the last one ended. */
static const struct attr *find_tag(const struct schema *schema, int64_t tag, size_t *cursor)
{
    for (size_t tried = 0; tried < schema->count; tried++) {
        const struct attr *attr = &schema->attrs[*cursor];
        *cursor = *cursor + 1 < schema->count ? *cursor + 1 : 0;
        if (attr->tag == tag)
            return attr;
    }
    return NULL;
}

static bool unpack_object(const msgpack_object *map, const struct schema *schema, void *object)
{
    if (map->type != MSGPACK_OBJECT_MAP)
        return false;
    size_t cursor = 0;
    for (size_t i = 0; i < map->via.map.size; i++) {
        const msgpack_object_kv *pair = &map->via.map.ptr[i];
        int64_t tag;
        if (!unpack_number(&pair->key, &tag))
            return false;
        const struct attr *attr = find_tag(schema, tag, &cursor);
        if (attr && !unpack_value(&pair->val, attr, object))
            return false;
    }
    return true;
}

/* What follows a first byte of 0xc0 or more. */
static const struct format {
    unsigned char count_bytes; /* hold how many bytes or items come next */
    unsigned char fixed_bytes;
    unsigned char values_per_item; /* 0 if it counts bytes */
} formats[0x20] = {
    [0x04] = {1},       [0x05] = {2},       [0x06] = {4},       [0x07] = {1, 1}, [0x08] = {2, 1},
    [0x09] = {4, 1},    [0x0a] = {0, 4},    [0x0b] = {0, 8},    [0x0c] = {0, 1}, [0x0d] = {0, 2},
    [0x0e] = {0, 4},    [0x0f] = {0, 8},    [0x10] = {0, 1},    [0x11] = {0, 2}, [0x12] = {0, 4},
    [0x13] = {0, 8},    [0x14] = {0, 2},    [0x15] = {0, 3},    [0x16] = {0, 5}, [0x17] = {0, 9},
    [0x18] = {0, 17},   [0x19] = {1},       [0x1a] = {2},       [0x1b] = {4},    [0x1c] = {2, 0, 1},
    [0x1d] = {4, 0, 1}, [0x1e] = {2, 0, 2}, [0x1f] = {4, 0, 2},
};

/* The library allocates for as many items as a list claims before it reads any, so five bytes could
 * ask for 100 GB. Each value takes a byte at least, which bounds the honest claims. */
static bool claims_are_honest(const unsigned char *bytes, size_t size)
{
    uint64_t owed = 1;
    uint64_t at = 0;
    for (; owed && at + owed <= size; owed--) {
        unsigned first = bytes[at++];
        uint64_t count = 0;
        if (first >= 0x80 && first < 0xa0)
            owed += (first & 0x0f) * (first < 0x90 ? 2 : 1);
        else if (first >= 0xa0 && first < 0xc0)
            at += first & 0x1f;
        if (first < 0xc0 || first >= 0xe0)
            continue;
        const struct format *format = &formats[first - 0xc0];
        for (size_t i = 0; i < format->count_bytes && at < size; i++)
            count = count << 8 | bytes[at++];
        at += format->fixed_bytes + (format->values_per_item ? 0 : count);
        owed += count * format->values_per_item;
    }
    return owed == 0;
}

bool codec_decode(const struct schema *schema, void *object, const void *bytes, size_t size,
                  struct error *err)
{
    msgpack_unpacked tree;
    size_t used = 0;
    msgpack_unpacked_init(&tree);
    bool ok = claims_are_honest(bytes, size) &&
              msgpack_unpack_next(&tree, bytes, size, &used) == MSGPACK_UNPACK_SUCCESS &&
              used == size && unpack_object(&tree.data, schema, object);
    msgpack_unpacked_destroy(&tree);
    return ok || FAIL(err, ERR_PROTOCOL, "the bytes are not a well-formed %s", schema->name);
}
