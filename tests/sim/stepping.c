/* Steps, and clients that ask for them and vanish. No stream is carried, so a client needs no
 * connection, only a number that names one. */

#include <inttypes.h>
#include <signal.h>

#include "core/jobs.h"
#include "core/step_state.h"
#include "world.h"

#define FIRST_CLIENT (INT64_MAX / 2)

/* NULL if none runs. */
static const struct live_job *pick_running(struct world *world)
{
    const struct live_job *job = NULL;
    int64_t seen = 0;
    if (!world_core(world))
        return NULL;
    EACH_JOB (live, world_core(world))
        if (live->job.state == JOB_RUNNING && world_pick(world, ++seen) == 0)
            job = live;
    return job;
}

/* From the newest client. Frees the request. */
static void call_as_owner(struct world *world, const struct live_job *job, struct request *request)
{
    struct identity owner;
    object_copy(&identity_schema, &owner, &job->job.owner);
    server_request(
        world->leader,
        (struct event){EVENT_REQUEST, world->now, FIRST_CLIENT + world->step_clients, &owner},
        request);
    object_free(&request_schema, request);
    object_free(&identity_schema, &owner);
}

void step_start_step(struct world *world)
{
    const struct live_job *job = pick_running(world);
    struct request request;
    if (!job)
        return;
    object_init(&request_schema, &request);
    request.kind = REQUEST_START_STEP;
    request.step.job = job->job.id;
    request.step.key = text_format("%" PRId64, ++world->step_clients);
    request.step.demand.tasks = world_pick(world, 3);
    request.step.demand.exact = world_pick(world, 3);
    request.step.demand.overlap = world_pick(world, 6) == 0;
    call_as_owner(world, job, &request);
}

/* The other requests of such clients, most of which keep their caller waiting. */
void step_call_on_job(struct world *world)
{
    static const enum request_kind kinds[] = {REQUEST_REJOIN_STEP, REQUEST_SIGNAL_STEP,
                                              REQUEST_ATTEND, REQUEST_WAIT};
    const struct live_job *job = pick_running(world);
    struct request request;
    if (!job)
        return;
    object_init(&request_schema, &request);
    request.kind = PICK(world, kinds);
    request.step.job = VEC_ADD(&request.targets)->id = job->job.id;
    request.step.run = job->job.run.number;
    request.step.id = world_pick(world, 2);
    request.step.key = text_format("%" PRId64, world->step_clients - world_pick(world, 4));
    request.signal.number = world_pick(world, 2) ? SIGUSR1 : 0;
    request.key = text_format("client%" PRId64, ++world->step_clients);
    call_as_owner(world, job, &request);
}

void fault_lose_step_client(struct world *world)
{
    int64_t link = FIRST_CLIENT + world->step_clients - world_pick(world, 4);
    if (!world_core(world))
        return;
    server_step(world->leader,
                (struct event){EVENT_HANGUP, world->now, link, .was_cut = world_pick(world, 2)});
}

/* No step outlives its run. */
void check_steps(struct world *world, const struct core *core)
{
    for (struct tree_link *link = tree_first(&core->stepping->steps); link;
         link = tree_next(link)) {
        const struct step *step = &STEP_OF(link, place)->step;
        const struct live_job *job = step->ended ? NULL : job_find(core, step->job);
        CHECK(world, CONSISTENT,
              step->ended || (job && job->job.run.number == step->run &&
                              (job->job.state == JOB_RUNNING || job->job.state == JOB_ENDING)));
    }
    for (struct tree_link *link = tree_first(&core->stepping->stages); link;
         link = tree_next(link)) {
        const struct stage *stage = CONTAINER_OF(link, struct stage, by_job);
        const struct job_entry *entry = index_find(&core->index, stage->id);
        if (!entry || entry->awake != stage->job)
            world_say(world, "job %d has left its stage", (int)stage->id);
        CHECK(world, CONSISTENT, entry && entry->awake == stage->job);
    }
}

void steps_describe(const struct core *core, struct buf *out)
{
    for (struct tree_link *link = tree_first(&core->stepping->steps); link;
         link = tree_next(link)) {
        const struct step *step = &STEP_OF(link, place)->step;
        if (!step->ended)
            buf_printf(out, "%" PRId64 ".%" PRId64 " of %" PRId64 ": %d %d\n", step->job, step->id,
                       stage_find(core, step->job)->batch.issued, step->outcome, step->deserted);
    }
}
