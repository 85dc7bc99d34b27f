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

bool codec_decode(const struct schema *schema, void *object, const void *bytes, size_t size,
                  struct error *err)
{
    msgpack_unpacked tree;
    size_t used = 0;
    msgpack_unpacked_init(&tree);
    bool ok = msgpack_unpack_next(&tree, bytes, size, &used) == MSGPACK_UNPACK_SUCCESS &&
              used == size && unpack_object(&tree.data, schema, object);
    msgpack_unpacked_destroy(&tree);
    return ok || FAIL(err, ERR_PROTOCOL, "the bytes are not a well-formed %s", schema->name);
}
