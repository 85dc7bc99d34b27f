/* Steps in listings. Each is made to look like a job of one run, so that every field of a job reads
 * it with no case of its own. */
#pragma once

#include "cli/slurm/field.h"
#include "cli/slurm/names.h"

struct step_listing {
    struct steps steps; /* in order of job, run and id */
    struct {
        VEC_FIELDS(struct job *);
    } stand_ins;
};

/* The steps of the listed jobs: those that run, and with `finished` the rest too. */
bool step_listing_fetch(struct step_listing *listing, const struct jobs *jobs, bool finished,
                        struct error *err);
/* Those of the row's run, which the listing lends. The script's is first. */
struct steps step_listing_of(const struct step_listing *listing, const struct row *row);
/* Adds a row for each of those that `names` has, by itself or with its job; with no names, all. */
void step_listing_add_rows(struct step_listing *listing, const struct row *row,
                           const struct job_names *names, struct rows *rows);
void step_listing_free(struct step_listing *listing);

/* Fetches the jobs that `names` has, or all, and adds a row for each running step of those that the
 * selection passes. The caller frees the reply, which has any error, and the listing. */
struct selection;
bool step_rows_running(const struct selection *selection, struct reply *reply,
                       struct step_listing *listing, struct rows *rows);

/* "0" or "batch". */
bool step_id_parse(const char *text, int64_t *id);
/* Whether `names` asks for the job itself, or with a step, for that. */
bool job_names_cover(const struct job_names *names, const struct job *job, const struct step *step);

/* Sorts a job's script after its other steps. */
row_number step_order;
row_text step_distribution;

/* For squeue -s, and for scontrol show step. */
extern const struct field_table step_fields, step_record;
