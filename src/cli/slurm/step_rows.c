#include "cli/slurm/step_rows.h"

#include <stdlib.h>

#include "base/ranges.h"
#include "base/units.h"
#include "cli/shared/client.h"
#include "cli/slurm/job_status.h"
#include "cli/slurm/selection.h"

enum { JOBS_IN_A_REQUEST = 500 };

static bool fetch_pages(struct request *request, struct steps *steps, struct error *err)
{
    for (bool more = true; more;) {
        struct reply reply;
        bool ok = client_call(request, &reply);
        *err = reply.error;
        more = reply.more_steps;
        VEC_EACH (step, &reply.steps) {
            *VEC_ADD(steps) = *step;
            request->step_filter =
                (struct step_filter){step->job, step->run, step->id, request->step_filter.finished};
        }
        VEC_FREE(&reply.steps);
        reply_free(&reply);
        if (!ok)
            return false;
    }
    return true;
}

bool step_listing_fetch(struct step_listing *listing, const struct jobs *jobs, bool finished,
                        struct error *err)
{
    struct ints ids = {0};
    bool ok = true;
    VEC_EACH (job, jobs)
        if (job->run.number && (finished || job->state != JOB_FINISHED))
            *VEC_ADD(&ids) = job->id;
    ranges_normalise(&ids);
    for (size_t next = 0; ok && next < ids.count;) {
        struct request request;
        request_init(&request, REQUEST_LIST_STEPS);
        request.step_filter.finished = finished;
        while (next < ids.count && request.targets.count < JOBS_IN_A_REQUEST)
            VEC_ADD(&request.targets)->id = ids.items[next++];
        ok = fetch_pages(&request, &listing->steps, err);
        request_free(&request);
    }
    VEC_FREE(&ids);
    return ok;
}

/* Where the first step that is not before that run is, or would be. */
static size_t seek(const struct steps *steps, int64_t job, int64_t run)
{
    const struct step first = {job, run, STEP_BATCH};
    size_t low = 0;
    for (size_t high = steps->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (step_compare(&steps->items[middle], &first) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct steps step_listing_of(const struct step_listing *listing, const struct row *row)
{
    size_t first = seek(&listing->steps, row->job->id, row->run->number);
    size_t count = seek(&listing->steps, row->job->id, row->run->number + 1) - first;
    if (!count || !row->run->parts.count)
        return (struct steps){0};
    return (struct steps){listing->steps.items + first, count};
}

bool step_id_parse(const char *text, int64_t *id)
{
    *id = STEP_BATCH;
    return text_equal(text, "batch") || (number_parse(text, id) && *id >= 0);
}

static bool has_task(const char *tasks, int64_t index)
{
    struct ints indices = {0};
    struct error checked_when_parsed;
    bool found = false;
    ranges_parse(tasks, MOST_ARRAY_INDICES, &indices, &checked_when_parsed);
    VEC_EACH (one, &indices)
        found = found || *one == index;
    VEC_FREE(&indices);
    return found;
}

bool job_names_cover(const struct job_names *names, const struct job *job, const struct step *step)
{
    int64_t id;
    VEC_EACH (name, names) {
        if (name->ref.id != job->id && name->ref.id != job->array.id)
            continue;
        if (!name->step)
            return true;
        if (step && step_id_parse(name->step, &id) && id == step->id &&
            (!name->ref.tasks || has_task(name->ref.tasks, job->array.index)))
            return true;
    }
    return names->count == 0;
}

/* A step that reserves no memory may use all that the job has there. */
static struct part part_for(const struct run *run, const struct step_part *own)
{
    size_t rank = MIN_OF((size_t)own->rank, run->parts.count - 1);
    struct part part = run->parts.items[rank];
    part.node = own->node;
    part.slots = own->slots;
    part.mem = own->mem ? own->mem : part.mem;
    part.usage = own->usage;
    return part;
}

/* It borrows all but its list of parts. */
static struct job *stand_in(const struct row *row, const struct step *step)
{
    struct job *job = mem_copy(row->job, sizeof *job);
    struct run *run = &job->run;
    *run = *row->run;
    job->name = step->name;
    job->submitted = job->eligible = run->started = step->started;
    job->earlier_runs = (struct runs){0};
    job->state = step->ended ? JOB_FINISHED : JOB_RUNNING;
    run->parts = (struct parts){0};
    VEC_EACH (part, &step->parts)
        *VEC_ADD(&run->parts) = part_for(row->run, part);
    run->ended = step->ended;
    run->outcome = step->outcome;
    run->exit_code = step->exit_code;
    run->exit_signal = step->exit_signal;
    if (step->id == STEP_BATCH)
        return job;
    job->walltime = step->walltime;
    run->has_status = true;
    run->yielding =
        (struct yielding){.restraint = step->ended ? METHOD_NONE : run->yielding.restraint,
                          .restrained_at = run->yielding.restrained_at};
    return job;
}

void step_listing_add_rows(struct step_listing *listing, const struct row *row,
                           const struct job_names *names, struct rows *rows)
{
    struct steps steps = step_listing_of(listing, row);
    VEC_EACH (step, &steps) {
        if (!step->parts.count || !job_names_cover(names, row->job, step))
            continue;
        struct job *job = *VEC_ADD(&listing->stand_ins) = stand_in(row, step);
        struct row *added = VEC_ADD(rows);
        *added = job_row(row->reply, job);
        added->step = step;
    }
}

void step_listing_free(struct step_listing *listing)
{
    VEC_EACH (job, &listing->stand_ins) {
        VEC_FREE(&(*job)->run.parts);
        free(*job);
    }
    VEC_EACH (step, &listing->steps)
        object_free(&step_schema, step);
    VEC_FREE(&listing->stand_ins);
    VEC_FREE(&listing->steps);
}

bool step_rows_running(const struct selection *selection, struct reply *reply,
                       struct step_listing *listing, struct rows *rows)
{
    struct selection started = *selection;
    started.statuses = ~STATUS_BIT(STATUS_PENDING);
    if (!selection_fetch(&started, UNSET, reply) ||
        !step_listing_fetch(listing, &reply->jobs, false, &reply->error))
        return false;
    VEC_EACH (job, &reply->jobs) {
        struct row row = job_row(reply, job);
        if (selection_has(selection, &row))
            step_listing_add_rows(listing, &row, &selection->jobs, rows);
    }
    return true;
}

int64_t step_order(const struct row *row)
{
    return row->step->id == STEP_BATCH ? INT64_MAX : row->step->id;
}
