/* A job, queue, node or server as PBS lists it, and its three forms: lines, JSON and DSV. */
#pragma once

#include "cli/shared/json.h"
#include "model/request.h"

/* A record is a JSON object whose keys are PBS's names, in order: "Resource_List.mem". A value is
 * a string, a number, or an object of NAME: VALUE. Adding empty or NULL text adds nothing. */
void record_text(json_t *record, const char *name, const char *text);
/* Also frees the buffer. */
void record_take(json_t *record, const char *name, struct buf *text);
void record_number(json_t *record, const char *name, int64_t number);
void record_date(json_t *record, const char *name, int64_t when);
void record_size(json_t *record, const char *name, int64_t bytes);
void record_duration(json_t *record, const char *name, int64_t seconds);
/* As LIST.NAME. A long or a float is a number. */
void record_resource(json_t *record, const char *list, const struct resource *resource);
/* Adds a row of an attribute table, if it has something to show. */
void record_attr(json_t *record, const struct attr *attr, const void *object);
/* A value as the lines show it. The caller frees it. */
char *record_value_text(json_t *value);

struct listing {
    enum { FORM_LINES, FORM_JSON, FORM_DSV } form;
    const char *title;  /* before each name: "Job Id: " */
    const char *plural; /* the JSON key: "Jobs" */
    const char *indent;
    bool unwrapped;
    char *delimiter;
    const struct reply *cluster;
    json_t *printed; /* the names in the JSON so far, since each may come only once */
};

/* For -F. */
bool listing_set_form(void *listing, const char *value, struct error *err);
/* Prints the record, and drops the reference. */
void listing_add(struct listing *listing, const char *name, json_t *record);
/* JSON that is not whole is left open, so that no program takes it for all there is. */
void listing_end(struct listing *listing, bool is_whole);

/* One word of exactly `width` characters and a space; negative is left-aligned. NULL shows --. */
void print_cell(const char *text, int width);
/* Users' text, made safe, and a newline. */
void print_line(const char *lead, const char *text);
