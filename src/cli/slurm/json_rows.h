/* --json: rows as objects, with the names and the nesting of Slurm 22.05. */
#pragma once

#include <jansson.h>

#include "cli/slurm/shelf.h"
#include "command/options.h"

struct json_member {
    /* "time.user.seconds". Several, between spaces, all get the same value. */
    const char *paths;
    /* The value is the first of these that is set. */
    json_t *(*make)(const struct row *row);
    row_text *text;
    size_t job_text;
    row_number *number;
    int64_t unit; /* which the number is divided by */
    bool is_flag;
    const char *absent; /* as JSON, for no value; without it, "" or for a number null */
};

/* Each ends in {0}. */
extern const struct json_member job_members[], node_members[], partition_members[];
extern const struct json_member accounted_job_members[];

json_t *json_row(const struct json_member *members, const struct row *row);
/* The pieces of a value. */
json_t *json_row_list(row_text *text, const struct row *row, const char *separators);
/* Prints the whole answer, with the rows under `name`. */
void json_rows_print(const char *name, const struct json_member *members, const struct rows *rows);
/* The same for a shelf of jobs. After a failure the answer is left open, so that none can parse it.
 */
bool json_jobs_print(struct shelf *shelf, const struct reply *reply, struct error *err);

/* An answer that is printed in parts. */
struct json_list {
    const char *name;
    const struct json_member *members;
    bool is_open;
};

void json_list_add(struct json_list *list, const struct rows *rows);
void json_list_close(const struct json_list *list);

// NOLINTBEGIN(bugprone-macro-parentheses): `member` is a name
// clang-format off
#define JSON_ROWS(type, member) \
    {0, "json", OPTION_SETS_FLAG(type, member), .help = "print JSON", \
     .note = "the members are those of Slurm 22.05, and unlike there, the filters hold"}, \
    {0, "yaml", OPTION_SETS_FLAG(type, member), .help = "print that JSON, which is also YAML"}
// clang-format on
// NOLINTEND(bugprone-macro-parentheses)
