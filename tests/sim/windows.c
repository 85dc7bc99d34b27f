/* Reservations, maintenance and rolls. */

#include "core/state.h"
#include "sched/reserved.h"
#include "world.h"

/* NULL if there is none. */
static const struct reservation *pick_reservation(struct world *world, const struct core *core)
{
    const struct reservations *all = core ? core->cluster.reservations : NULL;
    return all && all->count ? &all->items[world_pick(world, (int64_t)all->count)]->reservation
                             : NULL;
}

/* Its jobs go when it ends. */
void windows_draw_own(struct world *world, const struct core *core, struct job *job)
{
    const struct reservation *reservation = pick_reservation(world, core);
    if (!reservation)
        return;
    job->reservation = text_copy(reservation->queue);
    job->walltime = 1 + world_pick(world, 4);
    world->excuses |= DISTURBED;
}

static void draw_reservation(struct world *world, struct reservation *reservation)
{
    reservation->start = world->now + 1 + world_pick(world, 10);
    reservation->duration = 1 + world_pick(world, 10);
    reservation->maintenance = world_pick(world, 2);
    strings_split(&reservation->users, "root,ada,bob", ",");
    if (reservation->maintenance) {
        strings_add(&reservation->hosts, world_pick_host(world)->name);
        reservation->running = (enum overlap)world_pick(world, 4);
        world->excuses |= reservation->running ? DISTURBED : 0;
        return;
    }
    struct chunk *chunk = objects_add(&chunk_schema, &reservation->demand.chunks);
    chunk->count = 1 + world_pick(world, 2);
    chunk->cpus = 1 + world_pick(world, NODE_CPUS);
    reservation->idle_limit = world_pick(world, 4) ? 0 : 2;
    if (world_pick(world, 3) == 0)
        reservation->rule = text_format("FREQ=SECONDLY;COUNT=3;INTERVAL=%d",
                                        (int)(reservation->duration + world_pick(world, 4)));
}

void step_reserve(struct world *world)
{
    static const enum request_kind kinds[] = {REQUEST_RESERVE, REQUEST_RESERVE, REQUEST_RESERVE,
                                              REQUEST_RESERVE_ALTER, REQUEST_UNRESERVE};
    const struct reservation *old = pick_reservation(world, world_core(world));
    struct request *request =
        user_begin(world, old ? PICK(world, kinds) : REQUEST_RESERVE, &as_root);
    if (!request)
        return;
    if (!old || request->kind == REQUEST_RESERVE) {
        draw_reservation(world, &request->reservation);
        return;
    }
    request->reservation.queue = text_copy(old->queue);
    request->reservation.duration = 1 + world_pick(world, 10);
    request->force = world_pick(world, 2);
    strings_add(&request->changed, "duration");
}

static void draw_roll(struct world *world, struct request *request)
{
    struct roll *roll = &request->roll;
    for (size_t i = (size_t)world_pick(world, NODES); i < NODES; i++)
        VEC_ADD(&roll->turns)->node = text_copy(world->hosts[i].name);
    roll->at_once = 1 + world_pick(world, 2);
    roll->duration = 4 + world_pick(world, 8);
    roll->most_failures = 1 + world_pick(world, NODES);
    roll->only_idle = world_pick(world, 4) == 0;
    roll->deadline = !roll->only_idle && world_pick(world, 4) == 0 ? world->now + 50 : 0;
    roll->has_command = true;
    roll->reboot = world_pick(world, 3) == 0;
    roll->has_check = world_pick(world, 3) == 0;
    buf_add_text(&request->files.script, "roll");
}

void step_roll(struct world *world)
{
    static const enum roll_state states[] = {ROLL_ACTIVE, ROLL_PAUSED, ROLL_CANCELLED};
    const struct core *core = world_core(world);
    bool steers = core && core->rolls.count && world_pick(world, 2);
    struct request *request =
        user_begin(world, steers ? REQUEST_STEER_ROLL : REQUEST_ROLL, &as_root);
    if (request && steers) {
        request->roll.id = (int64_t)core->rolls.count;
        request->roll.state = PICK(world, states);
    } else if (request) {
        draw_roll(world, request);
    }
}

void step_boot_for_roll(struct world *world)
{
    const struct core *core = world_core(world);
    struct host *host = world_pick_host(world);
    if (!core || !host->connection)
        return;
    VEC_EACH (roll, &core->rolls)
        VEC_EACH (turn, &roll->turns)
            if (turn->state == TURN_BOOTING && text_equal(turn->node, host->name))
                host_reboot(host);
}

void windows_resume_rolls(struct world *world, const struct core *core)
{
    VEC_EACH (roll, &core->rolls) {
        bool waits = !roll->ended && (roll->state == ROLL_PAUSED || roll->state == ROLL_STOPPED);
        struct request *request = waits ? user_begin(world, REQUEST_STEER_ROLL, &as_root) : NULL;
        if (request)
            request->roll.id = roll->id;
    }
}

void check_rolls(struct world *world, const struct core *core)
{
    VEC_EACH (roll, &core->rolls)
        CHECK(world, WITHIN, roll_count(roll, TURN_COMMAND, TURN_CHECK) <= roll->at_once);
}
