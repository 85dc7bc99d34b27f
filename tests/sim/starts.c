/* What must hold when a run starts: as the server decides it, and as a node is told of it. */

#include "../recount.h"
#include "core/roll.h"
#include "folder.h"
#include "sched/reserved.h"

static bool is_under_way(const struct job *job)
{
    return job->state == JOB_RUNNING || job->state == JOB_ENDING;
}

/* What a run that shares or is lowered has is not room that it keeps from others. */
static bool has_yielded(const struct job *job)
{
    return job->run.yielding.obeyed || job->run.yielding.restraint;
}

static void check_limits(struct world *world, const struct core *core, const struct live_job *new)
{
    for (size_t i = 0; new->budget &&i < new->budget->count; i++) {
        const struct limit *limit = new->budget->items[i];
        bool of_jobs = limit->resource == COUNTED_JOBS;
        int64_t used = 0;
        if (limit->soft || limit->timing || (!of_jobs && limit->resource != RESOURCE_CPUS))
            continue;
        EACH_JOB (live, core)
            if (is_under_way(&live->job) && !has_yielded(&live->job) &&
                recount_includes(live->budget, limit) && (!limit->per_job || live == new))
                used += of_jobs ? 1 : job_amount(&live->job, "ncpus");
        CHECK(world, WITHIN, used <= limit->level.capacity);
    }
}

static void check_licences(struct world *world, const struct core *core)
{
    int64_t offered = resources_get(&core->cluster.settings.rules.resources_available, "licence");
    CHECK(world, WITHIN, offered == UNSET || licences_held(core) <= offered);
}

static bool is_victim_of(const struct core *core, int64_t claimant, const struct job *job)
{
    VEC_EACH (victim, &job_find(core, claimant)->job.claim.victims)
        if (victim->job == job->id && victim->run == job->run.number)
            return true;
    return false;
}

/* A claim that was made later in the same turn has the run as its victim. */
static void check_part(struct world *world, const struct core *core, const struct job *job,
                       const struct part *part)
{
    const struct node *node = &cluster_node(&core->cluster, part->node)->node;
    struct span offered = {node->reserved_cpus, node_total_cpus(node) - 1, 1};
    int64_t mem = 0;
    CHECK(world, WITHIN, spans_within(&part->slots, &(struct spans){&offered, 1}));
    VEC_EACH (tenant, &node->tenants) {
        mem += tenant->run && !tenant->restraint ? tenant->mem : 0;
        if (tenant->job == job->id && tenant->run == job->run.number)
            continue;
        if (!tenant->run && spans_overlap(&tenant->slots, &part->slots))
            CHECK(world, EXCLUSIVE, is_victim_of(core, tenant->job, job));
    }
    CHECK(world, WITHIN, !part->mem || mem <= node_mem(node));
}

/* With no walltime, a job is taken to run for ever. A window that was made in this very turn, as a
 * roll's can be, came after the start. */
static void check_windows(struct world *world, const struct core *core, const struct live_job *live)
{
    const struct job *job = &live->job;
    int64_t end = job->walltime ? core->now + job->walltime : FOREVER;
    if (live->reservation && live->reservation->reservation.maintenance)
        return; /* windows that overlap do not shut each other's jobs out */
    if (live->reservation)
        end = MIN_OF(end, live->reservation->reservation.end);
    VEC_EACH (each, core->cluster.reservations) {
        const struct reservation *window = &(*each)->reservation;
        if (!window->maintenance || window->start >= end || window->end <= core->now ||
            window->state == RESERVATION_CLOSING || window->id > world->last_window)
            continue;
        world_say(world, "  with %d seconds to run, and %s from %d to %d seconds ahead",
                  (int)job->walltime, window->queue, (int)(window->start - core->now),
                  (int)(window->end - core->now));
        VEC_EACH (part, &job->run.parts)
            CHECK(world, EXCLUSIVE, !strings_contain(&window->hosts, part->node));
    }
}

static void check_start(struct world *world, const struct core *core, const struct live_job *live)
{
    const struct job *job = &live->job;
    world_say(world, "run %d.%d begins%s", (int)job->id, (int)job->run.number,
              job->claim.parts.count ? " on its claim" : "");
    for (size_t i = 0; world->verbose && i < job->run.parts.count; i++) {
        struct buf slots = {0};
        spans_format(&job->run.parts.items[i].slots, &slots);
        world_say(world, "  on %s/%s", job->run.parts.items[i].node, buf_text(&slots));
        buf_free(&slots);
    }
    if (job->intrudes || world_excuses(world, job->id) & OUT_OF_TURN)
        return;
    CHECK(world, EXCLUSIVE, !job->holds);
    check_windows(world, core, live);
    /* A run that was forced in may have taken what a claim was counting on. */
    if (job->claim.parts.count && world->any_excuses & OUT_OF_TURN)
        return;
    check_limits(world, core, live);
    if (job_amount(job, "licence") > 0)
        check_licences(world, core);
    VEC_EACH (part, &job->run.parts)
        check_part(world, core, job, part);
}

void check_starts(struct world *world, const struct core *core)
{
    EACH_JOB (live, core) {
        int64_t *seen = &world->jobs[live->job.id].seen_run;
        int64_t run = is_under_way(&live->job) ? live->job.run.number : 0;
        if (live->job.state == JOB_RUNNING && run != *seen)
            check_start(world, core, live);
        *seen = run;
    }
    world->last_window = core->cluster.settings.last_reservation;
}

void starts_take_as_read(struct world *world, const struct core *core)
{
    for (int64_t id = 1; id < MOST_JOBS && (id <= world->last_id || world->jobs[id].seen_run); id++)
        world->jobs[id].seen_run = 0;
    EACH_JOB (live, core)
        world->jobs[live->job.id].seen_run = is_under_way(&live->job) ? live->job.run.number : 0;
}

/* Sharing needs nothing of a shepherd, so the server does not wait for it to hear. */
static bool may_share(const struct world *world, int64_t id)
{
    const struct job *job = &world->jobs[id].stored;
    VEC_EACH (incident, &job->incidents)
        if (incident->method == METHOD_SHARE)
            return true;
    return job->intrudes || world_excuses(world, id) & FORCED;
}

static void check_neighbour(struct world *world, const struct order *order,
                            const struct folder *other)
{
    const struct part *part = order_part(order);
    const struct part *its = order_part(&other->order);
    bool is_clean = other->result.outcome || (!other->is_marked && !other->fiber);
    if (is_clean || other->conceded || may_share(world, other->order.job_id))
        return;
    CHECK(world, EXCLUSIVE, !spans_overlap(&its->slots, &part->slots));
    CHECK(world, EXCLUSIVE, !spans_overlap(&its->gpus, &part->gpus));
}

void check_launch(const struct host *host, const struct order *order)
{
    struct world *world = host->world;
    const struct job *stored = &world->jobs[order->job_id].stored;
    const char *script = order->job.capture ? "roll" : order->job.name;
    CHECK(world, ONCE, !folder_find(host, order->job_id, order->run));
    CHECK(world, STORED, stored->id && stored->run.number >= order->run);
    if (order->rank == 0 && !order->job.no_script)
        CHECK(world, KEPT, text_equal(buf_text(&order->files.script), script));
    if (order->steering.stop || order->steering.yield.restraint || may_share(world, order->job_id))
        return;
    VEC_EACH (other, &host->folders)
        check_neighbour(world, order, *other);
}
