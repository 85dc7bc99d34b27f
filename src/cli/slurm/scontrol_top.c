/* scontrol top, by swaps with the owner's other jobs. */

#include <inttypes.h>
#include <stdlib.h>

#include "base/tree.h"
#include "cli/shared/client.h"
#include "cli/slurm/arrays.h"
#include "cli/slurm/scontrol.h"
#include "cli/slurm/selection.h"

static int compare_positions(const void *a, const void *b)
{
    return compare_ints(((const struct job *)b)->position, ((const struct job *)a)->position);
}

static bool swap_places(int64_t id, int64_t other, struct error *err)
{
    struct request request;
    request_init(&request, REQUEST_SWAP);
    VEC_ADD(&request.targets)->id = id;
    VEC_ADD(&request.targets)->id = other;
    bool ok = call_about_jobs(&request, err);
    request_free(&request);
    return ok;
}

static bool is_rival(const struct job *job, const struct job *other)
{
    return other->state == JOB_PENDING && !array_is_spent(other) &&
           array_or_job_id(other) != array_or_job_id(job) && text_equal(other->queue, job->queue);
}

/* It passes the nearest first, so the others keep their order. One may have started meanwhile. */
static bool pass_rivals(const struct job *job, struct jobs *others, struct error *err)
{
    VEC_EACH (other, others)
        if (is_rival(job, other) && other->priority - other->nice > job->priority - job->nice)
            return FAIL(err, ERR_BAD_VALUE,
                        "job %" PRId64 " has a higher priority: raise its Nice first", other->id);
    if (others->count)
        qsort(others->items, others->count, sizeof *others->items, compare_positions);
    VEC_EACH (other, others)
        if (is_rival(job, other) && other->position < job->position &&
            !swap_places(job->id, other->id, err) && err->code != ERR_JOB_STATE)
            return false;
    return true;
}

/* The owner's waiting jobs in the partition share out the same places, so nobody else loses. */
bool put_on_top(const struct job_ref *name, const struct reply *listed, struct error *err)
{
    const struct job *job = listed->jobs.items;
    int64_t uid = job->owner.uid;
    struct reply others;
    if (name->tasks)
        return FAIL(err, ERR_IS_ARRAY, "an array has one place in line: name all of it");
    if (job->state != JOB_PENDING)
        return FAIL(err, ERR_JOB_STARTED, "the job is not waiting");
    selection_fetch(&(struct selection){.uids = {&uid, 1}}, UNSET, &others);
    *err = others.error;
    bool ok = err->code == ERR_NONE && pass_rivals(job, &others.jobs, err);
    reply_free(&others);
    return ok;
}
