/* Steps: clients that ask for them and vanish, and ushers that are only records. No stream is
 * carried, so a client needs no connection, only a number that names one. */

#include <inttypes.h>

#include "core/jobs.h"
#include "core/step_state.h"
#include "world.h"

#define FIRST_CLIENT (INT64_MAX / 2)

static const struct identity root = {0, 0, (char *)"root", (char *)"root", (char *)"head"};

void step_start_step(struct world *world)
{
    const struct live_job *job = NULL;
    int64_t seen = 0;
    if (!world->engine)
        return;
    EACH_JOB (live, engine_core(world->engine))
        if (live->job.state == JOB_RUNNING && world_pick(world, ++seen) == 0)
            job = live;
    if (!job)
        return;
    struct request request;
    object_init(&request_schema, &request);
    request.kind = REQUEST_START_STEP;
    request.step.job = job->job.id;
    request.step.key = text_format("%" PRId64, ++world->step_clients);
    request.step.demand.tasks = world_pick(world, 3);
    request.step.demand.exact = world_pick(world, 3);
    request.step.demand.overlap = world_pick(world, 6) == 0;
    engine_request(
        world->engine,
        (struct event){EVENT_REQUEST, world->now, FIRST_CLIENT + world->step_clients, &root},
        &request);
    object_free(&request_schema, &request);
    world->turn_due = true;
}

void fault_lose_step_client(struct world *world)
{
    int64_t link = FIRST_CLIENT + world->step_clients - world_pick(world, 4);
    if (!world->engine)
        return;
    engine_step(world->engine,
                (struct event){EVENT_HANGUP, world->now, link, .was_cut = world_pick(world, 2)});
    world->turn_due = true;
}

static struct usher *find(struct shepherd *shepherd, int64_t id)
{
    VEC_EACH (usher, &shepherd->ushers)
        if (usher->order.id == id)
            return usher;
    return NULL;
}

/* A step's CPUs are its own for as long as it runs, whatever the server has forgotten. */
static void check_start(struct world *world, const struct shepherd *shepherd,
                        const struct step_order *order)
{
    const struct part_status *part = &shepherd->status;
    CHECK(world, spans_within(&order->part.slots, &part->slots));
    const struct core *core = world->engine ? engine_core(world->engine) : NULL;
    const struct live_step *step =
        core ? step_find(core, part->job_id, part->run, order->id) : NULL;
    VEC_EACH (usher, &shepherd->ushers) {
        const struct live_step *other =
            step ? step_find(core, part->job_id, part->run, usher->order.id) : NULL;
        if (other && usher->outcome == OUTCOME_NONE && !step->step.demand.overlap &&
            !other->step.demand.overlap)
            CHECK(world, !spans_overlap(&usher->order.part.slots, &order->part.slots));
    }
}

void ushers_obey(struct world *world, struct shepherd *shepherd, const struct step_order *order)
{
    struct usher *usher = find(shepherd, order->id);
    if (order->forget) {
        if (usher)
            usher->is_forgotten = usher->outcome != OUTCOME_NONE;
        return;
    }
    /* A real shepherd would run it a second time. */
    CHECK(world, !usher || !usher->is_forgotten);
    if (usher) {
        CHECK(world, object_compare(&span_schema, usher->order.part.tasks.items,
                                    order->part.tasks.items) == 0);
        usher->order.stop = order->stop;
        usher->is_untold = true;
        return;
    }
    check_start(world, shepherd, order);
    object_copy(&step_order_schema, &VEC_ADD(&shepherd->ushers)->order, order);
}

bool ushers_advance(struct host *host, struct shepherd *shepherd)
{
    VEC_EACH (usher, &shepherd->ushers) {
        if (usher->outcome == OUTCOME_NONE && world_pick(host->world, 2)) {
            usher->outcome = usher->order.stop ? usher->order.stop : OUTCOME_COMPLETED;
            usher->is_untold = true;
        }
        if (usher->outcome == OUTCOME_NONE || !usher->is_untold)
            continue;
        struct part_status news = shepherd->status;
        news.steps = (struct step_statuses){
            &(struct step_status){usher->order.id, .outcome = usher->outcome}, 1};
        usher->is_untold = false;
        ledger_progress(&host->ledger, &news);
        return true;
    }
    return false;
}

void ushers_free(struct shepherd *shepherd)
{
    VEC_EACH (usher, &shepherd->ushers)
        object_free(&step_order_schema, &usher->order);
    VEC_FREE(&shepherd->ushers);
}

/* No step outlives its run. */
void check_steps(struct world *world, const struct core *core)
{
    for (struct tree_link *link = tree_first(&core->stepping->steps); link;
         link = tree_next(link)) {
        const struct step *step = &STEP_OF(link, place)->step;
        const struct live_job *job = step->ended ? NULL : job_find(core, step->job);
        CHECK(world,
              step->ended || (job && job->job.run.number == step->run &&
                              (job->job.state == JOB_RUNNING || job->job.state == JOB_ENDING)));
    }
    CHECK(world, core->stepping->stages.count <= core->jobs.count);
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
