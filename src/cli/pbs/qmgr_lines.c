#include "cli/pbs/qmgr_lines.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cli/pbs/qmgr_edits.h"
#include "model/value.h"

bool statement_wants(const struct statement *statement, const char *name)
{
    VEC_EACH (edit, &statement->edits) {
        size_t size = strlen(edit->name);
        if (text_equal(edit->name, PBS_DEFAULT_TARGETS) && text_equal(name, "preempt_targets"))
            return true;
        if (strncasecmp(edit->name, name, size) == 0 && (name[size] == '\0' || name[size] == '.'))
            return true;
    }
    return statement->edits.count == 0;
}

/* As in PBS, a limit has a line for each entry. */
static void list_attribute(const char *name, json_t *value)
{
    char *text = record_value_text(value);
    struct strings entries = {0};
    strings_split(&entries, text, quota_kind_named(name) ? "," : "");
    VEC_EACH (entry, &entries)
        printf("    %s = %s\n", name, *entry);
    strings_free(&entries);
    free(text);
}

void lines_list(const struct statement *statement, const char *title, const char *name,
                json_t *record)
{
    const char *key;
    json_t *value;
    print_line(title, name);
    json_object_foreach (record, key, value)
        if (statement_wants(statement, key))
            list_attribute(key, value);
    putchar('\n');
    json_decref(record);
}

void lines_print_set(const struct printer *printer, const char *name, const char *op,
                     const char *value)
{
    struct buf quoted = {0};
    value_quote(value, &quoted);
    if (statement_wants(printer->statement, name))
        printf("set %s %s %s %s\n", printer->object, name, op, buf_text(&quoted));
    buf_free(&quoted);
}

static void print_list(const struct printer *printer, const char *name, const struct strings *items)
{
    for (size_t i = 0; i < items->count; i++)
        lines_print_set(printer, name, i ? "+=" : "=", items->items[i]);
}

static void print_resource(const struct printer *printer, const char *list,
                           const struct resource *resource)
{
    struct buf value = {0};
    struct strings items = {0};
    char *name = text_format("%s.%s", list, resource->name);
    resource_format(resource, &value);
    strings_split(&items, buf_text(&value), resource->type == RESOURCE_STRING_ARRAY ? "," : "");
    print_list(printer, name, &items);
    strings_free(&items);
    buf_free(&value);
    free(name);
}

static void print_quota(const struct printer *printer, const struct quota *quota)
{
    struct buf name = {0};
    struct buf value = {0};
    quota_format_name(quota, &name);
    quota_format_value(quota, &value);
    lines_print_set(printer, name.data, "=", value.data);
    buf_free(&name);
    buf_free(&value);
}

void lines_print_whole(const struct printer *printer, const struct attr *attr, const void *object)
{
    struct buf value = {0};
    attr_format(attr, object, &value);
    lines_print_set(printer, attr_label(attr), "=", buf_text(&value));
    buf_free(&value);
}

void lines_print_attr(const struct printer *printer, const struct attr *attr, const void *object)
{
    if (attr->type == ATTR_RESOURCES) {
        VEC_EACH (resource, (struct resources *)attr_field(attr, object))
            print_resource(printer, attr_label(attr), resource);
    } else if (attr->schema == &quota_schema) {
        VEC_EACH (quota, (struct quotas *)attr_field(attr, object))
            print_quota(printer, quota);
    } else if (attr->type == ATTR_STRINGS) {
        print_list(printer, attr_label(attr), attr_field(attr, object));
    } else {
        lines_print_whole(printer, attr, object);
    }
}
