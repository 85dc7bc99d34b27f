/* Rows that wait to be sorted, for a listing whose text is larger than its jobs, such as JSON. A
 * job is kept encoded, and its text is made only when its turn comes. A shelf starts with a started
 * ranking, and otherwise all zeros. */
#pragma once

#include "cli/slurm/field.h"

struct shelf {
    struct ranking ranking;
    bool with_steps; /* the rows are to be given their steps */
    struct buf bytes;
    struct {
        VEC_FIELDS(struct shelved_row);
    } encoded;
    struct rows lasting;
};

/* Rows of jobs that are about to go, and are neither arrays nor tasks. */
void shelf_add(struct shelf *shelf, const struct rows *rows);
/* Rows whose jobs outlast the shelf. These must be the last to be added. */
void shelf_add_lasting(struct shelf *shelf, const struct rows *rows);

/* The rows last only for the visit. */
typedef void rows_visit(void *state, struct rows *rows);
/* Visits all in order, some hundreds at a time. It stops if their steps cannot be fetched. */
bool shelf_visit(struct shelf *shelf, const struct reply *reply, rows_visit *visit, void *state,
                 struct error *err);
void shelf_free(struct shelf *shelf);
