/* Limits and reservations: what admins ask for, and what must hold of them. */

#include "../recount.h"
#include "core/reservations.h"
#include "world.h"

static const char *const quotas[][2] = {
    {"max_run", "[u:PBS_GENERIC=3]"},
    {"max_run_res.ncpus", "[o:PBS_ALL=8]"},
    {"max_run_soft", "[u:PBS_GENERIC=1]"},
};

void sharing_draw_limit(struct world *world, struct config_change *change)
{
    const char *const *quota = quotas[world_pick(world, COUNT_OF(quotas))];
    bool lifts = world_pick(world, 3) == 0;
    edits_add(&change->edits, quota[0], lifts ? EDIT_UNSET : EDIT_SET, lifts ? NULL : quota[1]);
}

void sharing_lift_limits(struct config_change *change)
{
    for (size_t i = 0; i < COUNT_OF(quotas); i++)
        edits_add(&change->edits, quotas[i][0], EDIT_UNSET, NULL);
}

void sharing_draw_reservation(struct world *world, struct reservation *reservation)
{
    reservation->start = world->now + 1 + world_pick(world, 10);
    reservation->duration = 1 + world_pick(world, 10);
    reservation->maintenance = world_pick(world, 2);
    if (reservation->maintenance) {
        strings_add(&reservation->hosts, world->hosts[world_pick(world, NODES)].name);
        reservation->running = (enum overlap)world_pick(world, 4);
        for (size_t id = 0; reservation->running && id < MOST_JOBS; id++)
            world->jobs[id].disturbed = true;
        return;
    }
    struct chunk *chunk = objects_add(&chunk_schema, &reservation->demand.chunks);
    chunk->count = 1 + world_pick(world, 2);
    chunk->cpus = 1 + world_pick(world, NODE_CPUS);
}

static bool began_in(const struct job *job, const struct reservation *window)
{
    if (!window->maintenance || job->intrudes || job->run.started <= window->modified ||
        job->run.started < window->start || job->run.started >= window->end)
        return false;
    VEC_EACH (part, &job->run.parts)
        if (strings_contain(&window->hosts, part->node))
            return true;
    return false;
}

void check_sharing(struct world *world, const struct core *core)
{
    CHECK(world, !recount_limits(core));
    VEC_EACH (window, core->cluster.reservations)
        EACH_JOB (live, core)
            CHECK(world, !began_in(&live->job, &(*window)->reservation));
}
