/* Fields: the values that listings show. Each command has a table of them, and the values come from
 * job_values.h and node_values.h, so a job reads the same wherever it is shown. */
#pragma once

#include "model/request.h"

struct node_group {
    VEC_FIELDS(const struct node *);
};

/* What one line of a listing is about. A command sets the parts that its fields read. */
struct row {
    const struct reply *reply; /* holds all that the row points to */

    const struct job *job;
    const struct run *run; /* has not started while the job waits */
    bool earlier;          /* the run is over, and the job has gone on without it */
    const struct step
        *step;             /* the row is about this, and `job` stands in for it: see step_rows.h */
    struct steps steps;    /* the run's, if they were fetched */
    int64_t task;          /* one of the tasks that an array's record stands for, or UNSET */
    const char *partition; /* one of those that the job waits in, or NULL */

    const struct queue *queue;
    struct node_group nodes; /* those that the line sums up, */
    const struct node *node; /* and the first of them */
};

struct rows {
    VEC_FIELDS(struct row);
};

typedef void row_text(const struct row *row, struct buf *out);
/* UNSET if there is none. */
typedef int64_t row_number(const struct row *row);
typedef void number_style(int64_t number, struct buf *out);

enum field_flag {
    FIELD_SUMS = 1 << 0,      /* sinfo: covers all of a line's nodes, so it never splits a line */
    FIELD_VARIES = 1 << 1,    /* sinfo: the same, except under --exact */
    FIELD_JOB_ONLY = 1 << 2,  /* sacct: blank on a step's row */
    FIELD_STEP_ONLY = 1 << 3, /* sacct: blank on a job's row */
    FIELD_NEW_LINE = 1 << 4,  /* scontrol: begins a line */
    FIELD_OPTIONAL = 1 << 5,  /* scontrol: left out when it has no value */
    FIELD_SPACED = 1 << 6,    /* scontrol: Slurm prints a space after it */
    FIELD_DETAIL = 1 << 7,    /* scontrol: only with --details */
};

struct field {
    char letter; /* after % in a format; 0: none */
    const char *name;
    const char *title;
    int width; /* sacct's default; negative is flush left */
    /* The value is the first of these that is set. Rows sort by the number, if there is one. */
    row_text *text;
    size_t job_text; /* the offset of a string in struct job */
    row_number *number;
    number_style *style; /* without one, plain decimal */
    /* Stands for an empty value. Alone, it is what Slurm shows of a feature that is not in use. */
    const char *absent;
    unsigned flags;
    const char *help; /* for the manual: what it is; or if it has no value, why not */
};

struct field_table {
    const struct field *fields;
    size_t count;
};

#define JOB_TEXT(member) .job_text = offsetof(struct job, member)
#define FIELD_EACH(field, table) \
    for (const struct field *(field) = (table)->fields; \
         (field) < (table)->fields + (table)->count; (field)++)

/* Appends the value, which may hold users' text as they gave it. */
void field_value(const struct field *field, const struct row *row, struct buf *out);
const struct field *field_by_letter(const struct field_table *table, char letter);
/* A whole name in any case, else the first that starts so. */
const struct field *field_by_name(const struct field_table *table, const char *name);
/* Says which name a misspelt one was meant to be, if any is close. */
void field_suggest(const struct field_table *table, const char *name);

/* `keys` is letters between commas, each perhaps after + or -. Equal rows keep their order. */
bool rows_sort(struct rows *rows, const struct field_table *table, const char *keys);

/* The same order, for rows that do not last: it keeps only their keys. */
struct ranking {
    struct {
        VEC_FIELDS(struct sort_key);
    } keys;
    size_t count;
};

/* Complains of a bad key. Free it whatever the result. */
bool ranking_start(struct ranking *ranking, const struct field_table *table, const char *keys);
void ranking_add(struct ranking *ranking, const struct row *row);
/* The numbers of the rows that were added, in order. The caller frees them. */
size_t *ranking_order(struct ranking *ranking);
void ranking_free(struct ranking *ranking);

void style_decimal(int64_t number, struct buf *out);
/* 100M, 2G or 1.50G. */
void style_memory(int64_t bytes, struct buf *out);
/* --noconvert: from now on, style_memory writes 2048M and 1536M. */
bool option_keep_megabytes(void *state, const char *value, struct error *err);
void style_megabytes(int64_t bytes, struct buf *out);
