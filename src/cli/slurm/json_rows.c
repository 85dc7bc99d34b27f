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

static void print_opening(const struct json_list *list)
{
    printf("{\n\"meta\": {\"plugin\": {\"type\": \"openapi/%sv0.0.38\", \"name\": \"Berth %s\"}, "
           "\"Slurm\": {\"version\": {\"major\": 22, \"micro\": 8, \"minor\": 5}, "
           "\"release\": \"%s\"}},\n\"errors\": [],\n\"%s\": [",
           list->members == accounted_job_members ? "db" : "", BERTH_VERSION, SLURM_RELEASE,
           list->name);
}

/* A row at a time, since a whole queue as JSON would be many times the size of its listing. */
void json_list_add(struct json_list *list, const struct rows *rows)
{
    VEC_EACH (row, rows) {
        if (!list->is_open)
            print_opening(list);
        puts(list->is_open ? "," : "");
        list->is_open = true;
        json_print_nested(json_row(list->members, row), 0);
    }
}

void json_list_close(const struct json_list *list)
{
    if (!list->is_open)
        print_opening(list);
    puts("]\n}");
}

void json_rows_print(const char *name, const struct json_member *members, const struct rows *rows)
{
    struct json_list list = {name, members};
    json_list_add(&list, rows);
    json_list_close(&list);
}

static void add_to_list(void *list, struct rows *rows)
{
    json_list_add(list, rows);
}

bool json_jobs_print(struct shelf *shelf, const struct reply *reply, struct error *err)
{
    struct json_list list = {"jobs", job_members};
    bool ok = shelf_visit(shelf, reply, add_to_list, &list, err);
    if (ok)
        json_list_close(&list);
    return ok;
}
