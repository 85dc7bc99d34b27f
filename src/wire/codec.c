#include "wire/codec.h"

#include <msgpack.h>
#include <string.h>

static int append(void *out, const char *bytes, size_t size)
{
    buf_add(out, bytes, size);
    return 0;
}

/* Most numbers, and the sizes of most texts, take one byte: too little to call the library for. */
static void pack_number(msgpack_packer *packer, int64_t number)
{
    if (number >= 0 && number <= INT8_MAX)
        buf_add_char(packer->data, (char)number);
    else
        msgpack_pack_int64(packer, number);
}

static void pack_text(msgpack_packer *packer, const char *text)
{
    size_t size = strlen(text);
    if (size < 32)
        buf_add_char(packer->data, (char)(0xa0 | size));
    else
        msgpack_pack_str(packer, size);
    buf_add(packer->data, text, size);
}

static void pack_object(msgpack_packer *packer, const struct schema *schema, const void *object,
                        unsigned omit);

static void pack_list(msgpack_packer *packer, const struct attr *attr, const struct vec *list,
                      unsigned omit)
{
    msgpack_pack_array(packer, list->count);
    for (size_t i = 0; i < list->count; i++) {
        if (attr->type == ATTR_INTS)
            pack_number(packer, ((int64_t *)list->items)[i]);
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
        pack_number(packer, attr_number(attr, object));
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
    size_t count = object_present(schema, object, omit, present);
    msgpack_pack_map(packer, count);
    for (size_t i = 0; i < count; i++) {
        pack_number(packer, present[i]->tag);
        pack_value(packer, present[i], object, omit);
    }
}

void codec_encode(const struct schema *schema, const void *object, unsigned omit, struct buf *out)
{
    msgpack_packer packer;
    msgpack_packer_init(&packer, out, append);
    pack_object(&packer, schema, object, omit);
}
