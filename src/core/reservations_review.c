/* Keeping reservations on nodes that can serve them. A part is lost while its node is down, offline
 * or due for maintenance. It keeps its holding until another node takes its place, so that the
 * reservation is whole again as soon as the cause goes. */

#include <stdlib.h>

#include "core/maintenance.h"
#include "sched/reserved_place.h"

/* Seconds that agents have to come back after the server starts, and the nodes that may be tested
 * for degraded reservations in one second. */
enum { RETURN_TIME = 60, MOST_WORK = 100000 };

/* NULL if the holding's node can serve it. Free it afterwards. */
static char *loss_of(const struct core *core, const struct holding *holding)
{
    const struct reservation *reservation = &holding->of->reservation;
    const struct reserved_part *part = &reservation->parts.items[holding->part];
    if (!holding->node)
        return text_format("%s has been deleted", part->node);
    const struct node *node = &holding->node->node;
    bool is_awaited = !holding->node->newest_link && !part->lost &&
                      core->now < core->cluster.settings.started + RETURN_TIME;
    VEC_EACH (other, &holding->stock->holdings) {
        const struct reservation *maintenance = &(*other)->of->reservation;
        if (maintenance->maintenance && reserved_overlap(reservation, maintenance))
            return text_format("%s is taken by maintenance reservation %s", part->node,
                               reservation_label(maintenance));
    }
    if (node->offline || node->halted || (!node->connected && !is_awaited))
        return text_format("%s is %s", part->node, node->offline ? "offline" : "down");
    VEC_EACH (amount, &holding->amounts)
        if (amount->quantity > stock_capacity(holding->stock, amount->resource))
            return text_format("%s has become too small", part->node);
    return NULL;
}

/* Marks the parts, and returns the causes in words; NULL if none is lost. */
static char *find_losses(struct core *core, struct live_reservation *live)
{
    struct reservation *reservation = &live->reservation;
    struct buf text = {0};
    int more = 0;
    bool has_changed = false;
    for (size_t i = 0; i < reservation->parts.count; i++) {
        struct reserved_part *part = &reservation->parts.items[i];
        if (!live->holdings.items[i]->node && cluster_node(&core->cluster, part->node))
            reserved_hold(&core->cluster, live);
        char *loss = loss_of(core, live->holdings.items[i]);
        has_changed |= part->lost != (loss != NULL);
        part->lost = loss;
        more += loss && text.size;
        buf_add_text(&text, text.size ? NULL : loss);
        free(loss);
    }
    /* The words may stay the same, since they name only the first. */
    if (has_changed)
        core_save(core, RECORD_RESERVATION, reservation);
    if (more)
        buf_printf(&text, ", and %d more of its nodes %s lost", more, more == 1 ? "is" : "are");
    return text.size ? buf_take(&text) : NULL;
}

/* Takes over `trouble`. */
static void set_trouble(struct core *core, struct live_reservation *live, char *trouble, bool moved)
{
    struct reservation *reservation = &live->reservation;
    bool is_news = moved || !trouble != !reservation->trouble;
    bool differs = is_news || !text_equal(trouble, reservation->trouble);
    text_give(&reservation->trouble, trouble);
    if (differs) {
        reservation->modified = core->now;
        core_save(core, RECORD_RESERVATION, reservation);
    }
    if (is_news)
        reservation_announce(core, reservation,
                             trouble ? RESERVATION_DEGRADED : RESERVATION_CONFIRMED);
}

static bool may_work(struct core *core)
{
    struct reservations *all = core->cluster.reservations;
    if (all->work_at != core->now)
        all->work = 0;
    all->work_at = core->now;
    if (all->work >= MOST_WORK)
        all->review_at = core->now + 1;
    return all->work < MOST_WORK;
}

static bool has_nowhere_to_go(const struct live_reservation *live)
{
    const struct stock *stock = live->holdings.items[0]->stock;
    for (size_t i = 0; stock && i < stock->holdings.count; i++) {
        const struct reservation *other = &stock->holdings.items[i]->of->reservation;
        if (other->all_hosts && !other->except.count && reserved_overlap(&live->reservation, other))
            return true;
    }
    return false;
}

static void review(struct core *core, struct live_reservation *live)
{
    struct reservations *all = core->cluster.reservations;
    char *trouble = find_losses(core, live);
    bool moved = false;
    if (trouble && !has_nowhere_to_go(live) && may_work(core)) {
        moved = reserved_mend(&core->cluster, &live->reservation, &all->work);
        all->last_mended = live->reservation.id;
    }
    if (moved) {
        text_give(&live->reservation.moved, trouble);
        reservation_changed(core, live);
        trouble = find_losses(core, live);
    }
    all->any_degraded |= trouble != NULL;
    set_trouble(core, live, trouble, moved);
}

/* Each round starts after the last that had its turn, so that all get one. */
static void review_ordinary(struct core *core, bool only_degraded)
{
    struct reservations *all = core->cluster.reservations;
    size_t first = all->review_at ? reserved_index(&core->cluster, all->last_mended + 1) : 0;
    all->any_degraded = false;
    all->review_at = 0;
    for (size_t i = 0; i < all->count; i++) {
        struct live_reservation *live = all->items[(first + i) % all->count];
        const struct reservation *reservation = &live->reservation;
        if (reservation->maintenance || reservation->state == RESERVATION_CLOSING)
            continue;
        if (only_degraded && reservation->trouble && !may_work(core))
            all->any_degraded = true;
        else if (!only_degraded || reservation->trouble)
            review(core, live);
    }
}

/* A node that has been deleted and has joined again measures the same, but is no longer held. */
static void review_maintenance(struct core *core, struct live_reservation *live)
{
    if (maintenance_measure(&core->cluster, &live->reservation))
        reservation_changed(core, live);
    for (size_t i = 0; i < live->reservation.parts.count; i++)
        if (!live->holdings.items[i]->node)
            reserved_hold(&core->cluster, live);
}

void reservations_review(struct core *core)
{
    struct cluster *cluster = &core->cluster;
    struct reservations *all = cluster->reservations;
    int64_t returned_by = cluster->settings.started + RETURN_TIME;
    reservations_wake(core);
    bool is_due = all->review_at && all->review_at <= core->now;
    bool whole = is_due || all->reviewed != cluster->layout;
    if (all->count == 0 || cluster->settings.closing) {
        all->review_at = 0;
        return;
    }
    /* The end of a job may have made room. */
    if (!whole && !(all->any_degraded && core->needs_pass))
        return;
    VEC_EACH (live, all)
        if (whole && (*live)->reservation.maintenance &&
            (*live)->reservation.state != RESERVATION_CLOSING)
            review_maintenance(core, *live);
    review_ordinary(core, !whole);
    all->reviewed = cluster->layout;
    if (!all->review_at && core->now < returned_by)
        all->review_at = returned_by;
}
