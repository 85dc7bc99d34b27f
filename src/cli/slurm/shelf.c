#include "cli/slurm/shelf.h"

#include <stdlib.h>

#include "cli/slurm/job_status.h"
#include "cli/slurm/step_rows.h"
#include "model/codec.h"

enum { ROWS_AT_ONCE = 500, NOT_CHOSEN = -1 };

struct shelved_row {
    size_t start; /* of its job, in the shelf's bytes */
    size_t size;
    int32_t earlier_run; /* one past the job's earlier runs is the run that it is leaving */
    int32_t partition;
};

static int32_t earlier_run_of(const struct row *row)
{
    const struct runs *runs = &row->job->earlier_runs;
    if (!row->earlier)
        return NOT_CHOSEN;
    return (int32_t)(row->run == &row->job->run ? runs->count : (size_t)(row->run - runs->items));
}

static int32_t partition_of(const struct row *row)
{
    VEC_EACH (name, &row->job->queues)
        if (*name == row->partition)
            return (int32_t)(name - row->job->queues.items);
    return NOT_CHOSEN;
}

void shelf_add(struct shelf *shelf, const struct rows *rows)
{
    size_t start = 0;
    VEC_EACH (row, rows) {
        if (row == rows->items || row->job != row[-1].job) {
            start = shelf->bytes.size;
            codec_encode(&job_schema, row->job, 0, &shelf->bytes);
        }
        ranking_add(&shelf->ranking, row);
        *VEC_ADD(&shelf->encoded) = (struct shelved_row){start, shelf->bytes.size - start,
                                                         earlier_run_of(row), partition_of(row)};
    }
}

void shelf_add_lasting(struct shelf *shelf, const struct rows *rows)
{
    VEC_EACH (row, rows) {
        ranking_add(&shelf->ranking, row);
        *VEC_ADD(&shelf->lasting) = *row;
    }
}

/* The row points into `job`, which the caller frees. */
static struct row decode_row(const struct shelf *shelf, const struct shelved_row *shelved,
                             const struct reply *reply, struct job *job)
{
    struct error encoded_here;
    object_init(&job_schema, job);
    codec_decode(&job_schema, job, shelf->bytes.data + shelved->start, shelved->size,
                 &encoded_here);
    struct row row = job_row(reply, job);
    size_t run = (size_t)shelved->earlier_run;
    row.earlier = shelved->earlier_run != NOT_CHOSEN;
    if (row.earlier)
        row.run = run < job->earlier_runs.count ? &job->earlier_runs.items[run] : &job->run;
    if (shelved->partition != NOT_CHOSEN)
        row.partition = job->queues.items[shelved->partition];
    return row;
}

static bool give_steps(struct rows *rows, struct step_listing *steps, struct error *err)
{
    struct jobs lent = {0};
    VEC_EACH (row, rows)
        *VEC_ADD(&lent) = *row->job;
    bool ok = step_listing_fetch(steps, &lent, true, err);
    VEC_EACH (row, rows)
        row->steps = step_listing_of(steps, row);
    VEC_FREE(&lent);
    return ok;
}

bool shelf_visit(struct shelf *shelf, const struct reply *reply, rows_visit *visit, void *state,
                 struct error *err)
{
    size_t *order = ranking_order(&shelf->ranking);
    struct job *jobs = mem_alloc(ROWS_AT_ONCE, sizeof *jobs);
    bool ok = true;
    for (size_t next = 0; ok && next < shelf->ranking.count;) {
        struct step_listing steps = {0};
        struct rows rows = {0};
        size_t decoded = 0;
        while (next < shelf->ranking.count && rows.count < ROWS_AT_ONCE) {
            size_t i = order[next++];
            *VEC_ADD(&rows) =
                i < shelf->encoded.count
                    ? decode_row(shelf, &shelf->encoded.items[i], reply, &jobs[decoded++])
                    : shelf->lasting.items[i - shelf->encoded.count];
        }
        ok = !shelf->with_steps || give_steps(&rows, &steps, err);
        if (ok)
            visit(state, &rows);
        while (decoded > 0)
            object_free(&job_schema, &jobs[--decoded]);
        step_listing_free(&steps);
        VEC_FREE(&rows);
    }
    free(jobs);
    free(order);
    return ok;
}

void shelf_free(struct shelf *shelf)
{
    ranking_free(&shelf->ranking);
    buf_free(&shelf->bytes);
    VEC_FREE(&shelf->encoded);
    VEC_FREE(&shelf->lasting);
}
