#include "cli/pbs/record.h"

#include <stdlib.h>

#include "base/units.h"
#include "cli/pbs/values.h"
#include "model/value.h"

void record_text(json_t *record, const char *name, const char *text)
{
    if (text && *text)
        json_object_set_new(record, name, json_from_text(text));
}

void record_take(json_t *record, const char *name, struct buf *text)
{
    record_text(record, name, text->data);
    buf_free(text);
}

void record_number(json_t *record, const char *name, int64_t number)
{
    json_object_set_new(record, name, json_integer(number));
}

static void record_formatted(json_t *record, const char *name, int64_t number,
                             void (*format)(int64_t, struct buf *))
{
    struct buf text = {0};
    format(number, &text);
    record_take(record, name, &text);
}

void record_date(json_t *record, const char *name, int64_t when)
{
    if (when)
        record_formatted(record, name, when, pbs_date_format);
}

void record_size(json_t *record, const char *name, int64_t bytes)
{
    record_formatted(record, name, bytes, size_format);
}

void record_duration(json_t *record, const char *name, int64_t seconds)
{
    record_formatted(record, name, seconds, duration_format);
}

void record_resource(json_t *record, const char *list, const struct resource *resource)
{
    struct buf text = {0};
    char *name = text_format("%s.%s", list, resource->name);
    bool is_float = resource->type == RESOURCE_FLOAT;
    resource_format(resource, &text);
    if (resource->type == RESOURCE_LONG || (is_float && resource->amount % FLOAT_UNIT == 0))
        record_number(record, name, resource->amount / (is_float ? FLOAT_UNIT : 1));
    else if (is_float)
        json_object_set_new(record, name, json_real((double)resource->amount / FLOAT_UNIT));
    else
        record_text(record, name, text.data);
    buf_free(&text);
    free(name);
}

void record_attr(json_t *record, const struct attr *attr, const void *object)
{
    struct buf text = {0};
    const char *name = attr_label(attr);
    if (!attr_is_shown(attr, object))
        return;
    if (attr->type == ATTR_RESOURCES) {
        VEC_EACH (resource, (struct resources *)attr_field(attr, object))
            record_resource(record, name, resource);
    } else if (attr->type == ATTR_INT) {
        record_number(record, name, attr_number(attr, object));
    } else if (attr->type == ATTR_TIME) {
        record_date(record, name, attr_number(attr, object));
    } else {
        attr_format(attr, object, &text);
        record_take(record, name, &text);
    }
}
