/* Which node has its turn next. A node that a pass leaves idle costs nothing, so it goes first. A
 * busy one is booked for when its jobs must have ended, and backfill has it until then. */

#include <stdlib.h>

#include "core/roll.h"
#include "sched/pass.h"

enum { BOOKINGS_A_SECOND = 200 };
/* The more nodes a roll has, the likelier it is that one falls idle. So before it drains any, it
 * waits a turn's length for each so many, up to a limit. */
enum { NODES_PER_WAIT = 16, MOST_WAITS = 6 };

struct candidate {
    struct turn *turn;
    struct drain drain;
};

struct candidates {
    VEC_FIELDS(struct candidate);
};

static const struct node *node_of(const struct core *core, const struct turn *turn)
{
    const struct live_node *live = cluster_node(&core->cluster, turn->node);
    return live && live->node.connected ? &live->node : NULL;
}

static int64_t free_places(const struct roll *roll)
{
    return roll->at_once - roll_count(roll, TURN_COMMAND, TURN_CHECK);
}

/* A node that is down holds no place, or it would keep the others waiting. */
static bool is_booked_before(const struct core *core, const struct turn *turn, int64_t time)
{
    return turn->state == TURN_BOOKED && turn->start < time && node_of(core, turn);
}

static int64_t booked_before(const struct core *core, const struct roll *roll, int64_t time)
{
    int64_t count = 0;
    VEC_EACH (turn, &roll->turns)
        count += is_booked_before(core, turn, time);
    return count;
}

static bool can_begin(const struct core *core, const struct roll *roll, const struct turn *turn)
{
    const struct node *node = turn->state <= TURN_BOOKED ? node_of(core, turn) : NULL;
    if (!node || node->tenants.count)
        return false;
    return is_booked_before(core, turn, core->now + 1) ||
           turn_drain(core, roll, turn).clear <= core->now;
}

/* With a deadline every node is booked, and one that is early is offered to jobs first. */
bool roll_take_drained(struct core *core, struct roll *roll)
{
    int64_t places = free_places(roll);
    int64_t before = roll->deadline ? core->now + 1 : FOREVER;
    bool changed = false;
    VEC_EACH (turn, &roll->turns) {
        if (places > 0 && is_booked_before(core, turn, before) && can_begin(core, roll, turn)) {
            turn_begin(core, roll, turn);
            places--;
            changed = true;
        }
    }
    return changed;
}

static bool is_wanted_before(const struct core *core, const struct turn *turn, int64_t end)
{
    VEC_EACH (booking, &cluster_node(&core->cluster, turn->node)->stock.bookings)
        if (turn->state == TURN_WAITING && (*booking)->start < end && !use_is_shelved(*booking))
            return true;
    return false;
}

/* The indices of the turns that could begin. As in backfill, that must delay no waiting job. */
static struct ints find_idle(struct core *core, const struct roll *roll)
{
    struct ints idle = {0};
    VEC_EACH (turn, &roll->turns)
        if (can_begin(core, roll, turn))
            *VEC_ADD(&idle) = turn - roll->turns.items;
    if (idle.count == 0)
        return idle;
    pass_book_ahead(&core->cluster, &(struct rank){.urgency = INT64_MIN}, core->now);
    for (size_t i = idle.count; i-- > 0;)
        if (is_wanted_before(core, &roll->turns.items[idle.items[i]], core->now + roll->duration))
            VEC_REMOVE(&idle, i);
    calendar_drop_bookings(&core->cluster.calendar);
    return idle;
}

/* It leaves a place for each booked node that will need one meanwhile. */
bool roll_take_idle(struct core *core, struct roll *roll)
{
    int64_t end = core->now + roll->duration;
    int64_t places = free_places(roll);
    if (places <= 0)
        return false;
    int64_t promised = booked_before(core, roll, end);
    struct ints idle = find_idle(core, roll);
    bool changed = false;
    for (size_t i = 0; i < idle.count && places > 0 && roll->state == ROLL_ACTIVE; i++) {
        struct turn *turn = &roll->turns.items[idle.items[i]];
        bool is_promised = is_booked_before(core, turn, end);
        if (is_promised || places > promised) {
            turn_begin(core, roll, turn);
            places--;
            promised -= is_promised;
            changed = true;
        }
    }
    VEC_FREE(&idle);
    return changed;
}

static int compare_ends(const void *left, const void *right)
{
    const struct candidate *a = left;
    const struct candidate *b = right;
    int order = compare_ints(a->drain.clear, b->drain.clear);
    return order ? order : compare_ints(a->turn - b->turn, 0);
}

static int compare_costs(const void *left, const void *right)
{
    const struct candidate *a = left;
    const struct candidate *b = right;
    int order = compare_ints(a->drain.idle, b->drain.idle);
    return order ? order : compare_ends(left, right);
}

static void book(struct core *core, const struct roll *roll, struct turn *turn, int64_t start)
{
    turn->state = TURN_BOOKED;
    turn->since = core->now;
    turn->start = start < FOREVER ? start : 0;
    turn_hold(core, roll, turn, start);
}

static bool book_cheapest(struct core *core, struct roll *roll)
{
    struct candidates all = {0};
    int64_t places = free_places(roll) - booked_before(core, roll, FOREVER);
    VEC_EACH (turn, &roll->turns)
        if (places > 0 && turn->state == TURN_WAITING && node_of(core, turn))
            *VEC_ADD(&all) = (struct candidate){turn, turn_drain(core, roll, turn)};
    if (all.count == 0)
        return false;
    qsort(all.items, all.count, sizeof *all.items, compare_costs);
    for (size_t i = 0; i < MIN_OF(all.count, (size_t)places); i++)
        book(core, roll, all.items[i].turn, all.items[i].drain.clear);
    VEC_FREE(&all);
    return true;
}

/* Each gets the last turn that still meets the deadline, and most fall idle long before. The nodes
 * that clear last come last. */
static bool book_all(struct core *core, struct roll *roll)
{
    struct candidates all = {0};
    int64_t allowed = BOOKINGS_A_SECOND;
    VEC_EACH (turn, &roll->turns)
        allowed -= turn->state == TURN_BOOKED && turn->since == core->now;
    if (allowed <= 0 || roll_count(roll, TURN_WAITING, TURN_WAITING) == 0)
        return false;
    VEC_EACH (turn, &roll->turns)
        if (turn->state <= TURN_BOOKED)
            *VEC_ADD(&all) = (struct candidate){turn, turn_drain(core, roll, turn)};
    if (all.count)
        qsort(all.items, all.count, sizeof *all.items, compare_ends);
    for (int64_t behind = 0; behind < (int64_t)all.count; behind++) {
        const struct candidate *one = &all.items[all.count - 1 - (size_t)behind];
        int64_t last = roll->deadline - (behind / roll->at_once + 1) * roll->duration;
        if (one->turn->state == TURN_WAITING && allowed-- > 0)
            book(core, roll, one->turn, MAX_OF(last, one->drain.clear));
    }
    VEC_FREE(&all);
    return true;
}

int64_t roll_books_from(const struct roll *roll)
{
    int64_t nodes = (int64_t)roll->turns.count;
    int64_t last = roll->created;
    if (roll->only_idle || roll_count(roll, TURN_WAITING, TURN_WAITING) == 0)
        return INT64_MAX;
    if (roll->deadline || nodes <= roll->at_once || nodes < NODES_PER_WAIT)
        return 0;
    VEC_EACH (turn, &roll->turns)
        last = MAX_OF(last, turn->end);
    return last + MIN_OF(nodes / NODES_PER_WAIT, MOST_WAITS) * roll->duration;
}

bool roll_book(struct core *core, struct roll *roll)
{
    return roll_books_from(roll) <= core->now &&
           (roll->deadline ? book_all : book_cheapest)(core, roll);
}
