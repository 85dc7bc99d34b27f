#include "cli/shared/json.h"

#include <stdio.h>
#include <string.h>

#include "model/resource.h"

#define REPLACEMENT_CHARACTER "\xef\xbf\xbd"

json_t *json_from_text(const char *text)
{
    if (!text)
        return json_null();
    json_t *plain = json_string(text);
    if (plain)
        return plain;
    struct buf valid = {0};
    while (*text) {
        size_t size = text_utf8_size(text);
        if (size)
            buf_add(&valid, text, size);
        else
            buf_add_text(&valid, REPLACEMENT_CHARACTER);
        text += size ? size : 1;
    }
    json_t *value = json_string_nocheck(buf_text(&valid));
    buf_free(&valid);
    return value;
}

static json_t *from_scalar(const struct attr *attr, int64_t number)
{
    if (attr->type == ATTR_BOOL)
        return json_boolean(number);
    if (!attr->words)
        return number == UNSET && attr->initial == UNSET ? json_null() : json_integer(number);
    json_t *value = attr->type == ATTR_FLAGS ? json_array() : NULL;
    for (int64_t i = 0; attr->words[i]; i++) {
        if (attr->type == ATTR_ENUM && i == number)
            return json_string(attr->words[i]);
        if (attr->type == ATTR_FLAGS && number >> i & 1)
            json_array_append_new(value, json_string(attr->words[i]));
    }
    return value ? value : json_null();
}

static json_t *from_resource(const struct resource *resource)
{
    if (resource->type == RESOURCE_FLOAT)
        return json_real((double)resource->amount / FLOAT_UNIT);
    bool is_text = resource->type == RESOURCE_STRING || resource->type == RESOURCE_STRING_ARRAY;
    return is_text && resource->text ? json_from_text(resource->text)
                                     : json_integer(resource->amount);
}

static json_t *from_resources(const struct resources *resources)
{
    json_t *object = json_object();
    VEC_EACH (resource, resources)
        json_object_set_new(object, resource->name, from_resource(resource));
    return object;
}

static json_t *from_item(const struct attr *attr, const struct vec *list, size_t i)
{
    if (attr->type == ATTR_INTS)
        return json_integer(((int64_t *)list->items)[i]);
    if (attr->type == ATTR_STRINGS)
        return json_from_text(((char **)list->items)[i]);
    return json_from_object(attr->schema, (char *)list->items + i * attr->schema->size);
}

json_t *json_from_attr(const struct attr *attr, const void *object)
{
    const void *field = attr_field(attr, object);
    if (attr_is_scalar(attr))
        return from_scalar(attr, attr_number(attr, object));
    switch (attr->type) {
    case ATTR_TEXT: return json_from_text(*(char *const *)field);
    case ATTR_CHARS: return json_from_text(field);
    case ATTR_BYTES: return json_from_text(buf_text(field));
    case ATTR_OBJECT: return json_from_object(attr->schema, field);
    case ATTR_RESOURCES: return from_resources(field);
    default: break;
    }
    const struct vec *list = field;
    json_t *array = json_array();
    for (size_t i = 0; i < list->count; i++)
        json_array_append_new(array, from_item(attr, list, i));
    return array;
}

json_t *json_from_object(const struct schema *schema, const void *object)
{
    json_t *result = json_object();
    ATTR_EACH (attr, schema)
        json_object_set_new(result, attr->name, json_from_attr(attr, object));
    return result;
}

/* Jansson leaves DEL and the C1 controls as they are, and terminals obey those. It hands over whole
 * characters. */
static int add_to_buf(const char *bytes, size_t size, void *out)
{
    const unsigned char *c = (const unsigned char *)bytes;
    size_t done = 0;
    for (size_t i = 0; i < size; i++) {
        bool is_c1 = c[i] == 0xc2 && i + 1 < size && c[i + 1] < 0xa0;
        if (c[i] != 0x7f && !is_c1)
            continue;
        buf_add(out, bytes + done, i - done);
        i += is_c1;
        buf_printf(out, "\\u%04x", c[i]);
        done = i + 1;
    }
    buf_add(out, bytes + done, size - done);
    return 0;
}

void json_print(json_t *value)
{
    json_print_nested(value, 0);
    putchar('\n');
}

void json_print_nested(json_t *value, int depth)
{
    struct buf text = {0};
    json_dump_callback(value, add_to_buf, &text, JSON_REAL_PRECISION(15) | JSON_INDENT(2));
    for (const char *line = buf_text(&text); *line;) {
        size_t size = strcspn(line, "\n");
        size += line[size] == '\n';
        printf("%*s%.*s", line == text.data ? 0 : 2 * depth, "", (int)size, line);
        line += size;
    }
    buf_free(&text);
    json_decref(value);
}

void json_append(json_t *value, struct buf *out)
{
    json_dump_callback(value, add_to_buf, out,
                       JSON_REAL_PRECISION(15) | JSON_COMPACT | JSON_ENCODE_ANY);
    json_decref(value);
}

void json_print_line(json_t *value)
{
    struct buf line = {0};
    json_append(value, &line);
    puts(buf_text(&line));
    buf_free(&line);
}
