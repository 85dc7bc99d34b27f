/* A reservation made from a job: of what a running one has, or as soon as a waiting one could have
 * what it asks for. */

#include <inttypes.h>

#include "core/access.h"
#include "core/jobs.h"
#include "core/reservations.h"
#include "sched/reserved_place.h"

/* So that one whose job ends early does not stand empty; and the nodes to test for a start. */
enum { IDLE_LIMIT = 600, MOST_WORK = 2000000 };

static bool check(const struct call *call, const struct live_job *live,
                  const struct reservation *draft, struct error *err)
{
    if (!live || live->job.state > JOB_RUNNING || !access_may_see(call, &live->job))
        return FAIL(err, ERR_UNKNOWN_JOB, "job %" PRId64 " is neither waiting nor running",
                    draft->from_job);
    if (access_to_job(call->role, call->caller, &live->job) == ROLE_NONE)
        return FAIL(err, ERR_DENIED, "job %" PRId64 " is another user's", draft->from_job);
    if (draft->maintenance || draft->rule || draft->start || draft->end || draft->duration ||
        draft->demand.chunks.count)
        return FAIL(err, ERR_BAD_VALUE, "the job gives it its times and resources: name neither");
    if (job_is_array(&live->job) || live->job.array.id)
        return FAIL(err, ERR_IS_ARRAY, "an array cannot have one of its own: make a reservation");
    if (live->reservation || live->job.run.yielding.restraint || live->job.claim.parts.count)
        return FAIL(err, ERR_JOB_STATE,
                    "the job is in a reservation already, or takes part in a preemption");
    return live->job.walltime ||
           FAIL(err, ERR_BAD_TIME, "the job has no walltime to give it an end: set one first");
}

static void take_parts(const struct run *run, struct reservation *draft)
{
    VEC_EACH (part, &run->parts) {
        struct reserved_part lent = {part->node, part->chunks, spans_size(&part->slots), part->mem,
                                     part->resources};
        object_copy(&reserved_part_schema, VEC_ADD(&draft->parts), &lent);
    }
}

/* Room can only appear when a job or an occurrence ends. */
static bool place_soonest(const struct core *core, struct reservation *draft, struct error *err)
{
    const struct cluster *cluster = &core->cluster;
    struct mark mark = {0};
    for (int64_t work = 0; draft->start < FOREVER; work += 3 * (int64_t)cluster->nodes.count + 1) {
        draft->end = draft->start + draft->duration;
        if (reserved_place(cluster, draft, err))
            return true;
        const struct moment *next;
        while ((next = timeline_step(&cluster->calendar.uses, &mark)) && next->end <= draft->start)
            continue;
        if (!next || *err->subject || work > MOST_WORK)
            break;
        draft->start = next->end;
    }
    draft->start = core->now;
    draft->end = draft->start + draft->duration;
    return false;
}

bool reservation_for_job(const struct call *call, struct reservation *draft, struct error *err)
{
    const struct core *core = call->core;
    const struct live_job *live = job_find(core, draft->from_job);
    if (!check(call, live, draft, err))
        return false;
    const struct job *job = &live->job;
    object_free(&identity_schema, &draft->owner);
    object_copy(&identity_schema, &draft->owner, &job->owner);
    object_free(&demand_schema, &draft->demand);
    object_copy(&demand_schema, &draft->demand, &job->demand);
    text_set(&draft->partition, job->queue);
    draft->start = core->now;
    if (job->state == JOB_RUNNING) {
        draft->end = MAX_OF(reserved_job_limit(live, core->now), core->now + 1);
        take_parts(&job->run, draft);
        return reservation_settle_times(draft, err);
    }
    draft->duration = job->walltime;
    draft->idle_limit = draft->idle_limit ? draft->idle_limit : IDLE_LIMIT;
    return place_soonest(core, draft, err);
}
