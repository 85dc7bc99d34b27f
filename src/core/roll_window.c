/* The maintenance reservation that keeps a node for its turn. To the scheduler, and in every
 * listing, it is like any other. */

#include <inttypes.h>

#include "core/maintenance.h"
#include "core/roll.h"

enum { FURTHER_NOTICE = 365 * 86400 };

/* Initialises `window`. */
static void draft(const struct core *core, const struct roll *roll, const struct turn *turn,
                  struct reservation *window)
{
    object_init(&reservation_schema, window);
    window->maintenance = true;
    window->duration = roll->duration;
    strings_add(&window->hosts, turn->node);
    maintenance_measure(&core->cluster, window);
}

static struct impact assess(const struct core *core, struct reservation *window, int64_t start)
{
    struct impact impact = {0};
    window->start = start;
    maintenance_assess(core, window, &impact);
    struct impact figures = {.idle = impact.idle, .clear_start = impact.clear_start};
    object_free(&impact_schema, &impact);
    return figures;
}

struct drain turn_drain(const struct core *core, const struct roll *roll, const struct turn *turn)
{
    struct reservation window;
    struct drain drain = {FOREVER, UNLIMITED};
    draft(core, roll, turn, &window);
    int64_t clear = assess(core, &window, FOREVER).clear_start;
    if (clear)
        drain = (struct drain){clear, assess(core, &window, clear).idle};
    object_free(&reservation_schema, &window);
    return drain;
}

static struct live_reservation *window_of(const struct core *core, const struct turn *turn)
{
    struct live_reservation *live = reserved_by_id(&core->cluster, turn->window);
    return live && live->reservation.state != RESERVATION_CLOSING ? live : NULL;
}

static struct live_reservation *make(struct core *core, const struct roll *roll, struct turn *turn)
{
    struct cluster *cluster = &core->cluster;
    struct reservation window;
    draft(core, roll, turn, &window);
    do {
        window.id = ++cluster->settings.last_reservation;
        text_give(&window.queue, text_format("M%" PRId64, window.id));
    } while (cluster_queue(cluster, window.queue) || reserved_by_name(cluster, window.queue));
    core_save(core, RECORD_SETTINGS, &cluster->settings);
    object_copy(&identity_schema, &window.owner, &roll->owner);
    strings_add(&window.users, roll->owner.user);
    window.name = text_format("roll%" PRId64, roll->id);
    window.comment =
        roll->comment ? text_copy(roll->comment) : text_format("roll %" PRId64, roll->id);
    window.created = core->now;
    turn->window = window.id;
    return reservation_add(core, &window);
}

void turn_hold(struct core *core, const struct roll *roll, struct turn *turn, int64_t start)
{
    if (!turn_is_held(core, turn))
        turn_let_go(core, turn);
    struct live_reservation *live = window_of(core, turn);
    bool is_new = !live;
    if (is_new)
        live = make(core, roll, turn);
    struct reservation *window = &live->reservation;
    int64_t end = start < FOREVER ? start + roll->duration : core->now + FURTHER_NOTICE;
    if (window->state == RESERVATION_WAITING)
        window->start = start < FOREVER ? start : core->now;
    else
        window->start = MIN_OF(window->start, core->now); /* the date may have gone back */
    window->end = end;
    window->duration = end - window->start;
    reservation_changed(core, live);
    if (is_new)
        reservation_announce(core, window, RESERVATION_ASKED);
    reservation_announce(core, window, RESERVATION_CONFIRMED);
}

bool turn_is_held(const struct core *core, const struct turn *turn)
{
    const struct live_reservation *live = window_of(core, turn);
    return live && holding_on(&cluster_node(&core->cluster, turn->node)->stock, turn->window);
}

void turn_let_go(struct core *core, struct turn *turn)
{
    struct live_reservation *live = window_of(core, turn);
    if (live)
        reservation_close(core, live, RESERVATION_ENDED);
    turn->window = 0;
}

bool rolls_drain_by(const struct core *core, int64_t window)
{
    VEC_EACH (roll, &core->rolls)
        for (size_t i = 0; !roll->ended && i < roll->turns.count; i++)
            if (roll->turns.items[i].window == window)
                return roll->turns.items[i].state == TURN_BOOKED;
    return false;
}
