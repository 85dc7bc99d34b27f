#include "cli/slurm/json_rows.h"

#include <stdlib.h>
#include <string.h>

#include "base/version.h"
#include "cli/shared/json.h"
#include "cli/slurm/program.h"

static json_t *value_of(const struct json_member *member, const struct row *row)
{
    if (member->make)
        return member->make(row);
    int64_t number = member->number ? member->number(row) : UNSET;
    if (number != UNSET)
        return member->is_flag ? json_boolean(number)
                               : json_integer(number / MAX_OF(member->unit, 1));
    struct buf text = {0};
    field_value(&(struct field){.text = member->text, .job_text = member->job_text}, row, &text);
    json_t *value = !text.size && member->absent ? json_loads(member->absent, JSON_DECODE_ANY, NULL)
                    : member->number             ? json_null()
                                                 : json_from_text(buf_text(&text));
    buf_free(&text);
    return value;
}

static void put(json_t *object, char *path, json_t *value)
{
    for (char *dot; (dot = strchr(path, '.')); path = dot + 1) {
        *dot = '\0';
        if (!json_object_get(object, path))
            json_object_set_new(object, path, json_object());
        object = json_object_get(object, path);
    }
    json_object_set(object, path, value);
}

json_t *json_row(const struct json_member *members, const struct row *row)
{
    json_t *object = json_object();
    for (const struct json_member *member = members; member->paths; member++) {
        struct strings paths = {0};
        json_t *value = value_of(member, row);
        strings_split(&paths, member->paths, " ");
        VEC_EACH (path, &paths)
            put(object, *path, value);
        json_decref(value);
        strings_free(&paths);
    }
    return object;
}

json_t *json_row_list(row_text *text, const struct row *row, const char *separators)
{
    json_t *list = json_array();
    struct strings pieces = {0};
    struct buf whole = {0};
    text(row, &whole);
    strings_split(&pieces, buf_text(&whole), separators);
    VEC_EACH (piece, &pieces)
        json_array_append_new(list, json_from_text(*piece));
    strings_free(&pieces);
    buf_free(&whole);
    return list;
}

/* A row at a time, since a whole queue as JSON would be many times the size of its listing. */
void json_rows_print(const char *name, const struct json_member *members, const struct rows *rows)
{
    printf("{\n\"meta\": {\"plugin\": {\"type\": \"openapi/%sv0.0.38\", \"name\": \"Berth %s\"}, "
           "\"Slurm\": {\"version\": {\"major\": 22, \"micro\": 8, \"minor\": 5}, "
           "\"release\": \"%s\"}},\n\"errors\": [],\n\"%s\": [",
           members == accounted_job_members ? "db" : "", BERTH_VERSION, SLURM_RELEASE, name);
    VEC_EACH (row, rows) {
        json_t *object = json_row(members, row);
        puts(row == rows->items ? "" : ",");
        json_print_nested(object, 0);
    }
    puts("]\n}");
}
