#include "sched/calendar.h"

#include <stdlib.h>

#include "model/resource.h"
#include "sched/prefetch.h"

enum { FETCH_AHEAD = 8 };

int64_t level_room(const struct level *level, int64_t end)
{
    return level->capacity - level->used + level->relief -
           (end > level->kept_until ? level->kept : 0);
}

void level_keep(struct level *level, int64_t quantity, int64_t until)
{
    if (quantity > 0)
        level->kept_until = level->kept ? MIN_OF(level->kept_until, until) : until;
    level->kept += quantity;
}

struct level *stock_level(struct stock *stock, int64_t resource)
{
    while ((int64_t)stock->levels.count <= resource)
        VEC_ADD(&stock->levels)->capacity = stock->unset;
    return &stock->levels.items[resource];
}

void stock_clear_capacities(struct stock *stock)
{
    VEC_EACH (level, &stock->levels)
        level->capacity = stock->unset;
}

int64_t stock_capacity(const struct stock *stock, int64_t resource)
{
    return resource < (int64_t)stock->levels.count ? stock->levels.items[resource].capacity
                                                   : stock->unset;
}

static struct amount *amount_of(const struct use *use, int64_t resource)
{
    for (size_t i = 0; i < use->count; i++)
        if (use->amounts[i].resource == resource)
            return (struct amount *)&use->amounts[i];
    return NULL;
}

int64_t use_amount(const struct use *use, int64_t resource)
{
    const struct amount *amount = amount_of(use, resource);
    return amount ? amount->quantity : 0;
}

/* Takes from the other bookings that start while it lasts; a negative quantity gives back. */
static void take_from_bookings(const struct use *use, int64_t resource, int64_t quantity)
{
    VEC_EACH (booking, &use->stock->bookings) {
        struct amount *booked = amount_of(*booking, resource);
        if (booked && use->start <= (*booking)->start && (*booking)->start < use->end)
            booked->left -= quantity;
    }
}

static void enter(struct calendar *calendar, struct use *use)
{
    for (size_t i = 0; use->stock->bookings.count && i < use->count; i++)
        take_from_bookings(use, use->amounts[i].resource, use->amounts[i].quantity);
    timeline_add(&calendar->uses, (struct moment){use->end, use});
}

static void leave(struct calendar *calendar, struct use *use)
{
    for (size_t i = 0; use->stock->bookings.count && i < use->count; i++)
        take_from_bookings(use, use->amounts[i].resource, -use->amounts[i].quantity);
    timeline_remove(&calendar->uses, (struct moment){use->end, use});
}

static struct use *add(struct calendar *calendar, struct stock *stock,
                       const struct amounts *amounts, int64_t start, int64_t end)
{
    struct use *use = mem_alloc(1, sizeof *use + amounts->count * sizeof(struct amount));
    *use = (struct use){.stock = stock, .start = start, .end = end, .next = stock->uses};
    if (use->next)
        use->next->previous = use;
    stock->uses = use;
    VEC_EACH (amount, amounts)
        if (amount->quantity)
            use->amounts[use->count++] = *amount;
    enter(calendar, use);
    return use;
}

struct use *calendar_use(struct calendar *calendar, struct stock *stock,
                         const struct amounts *amounts, int64_t end)
{
    VEC_EACH (amount, amounts)
        stock_level(stock, amount->resource)->used += amount->quantity;
    return add(calendar, stock, amounts, 0, end);
}

void calendar_move_end(struct calendar *calendar, struct use *use, int64_t end)
{
    leave(calendar, use);
    use->end = end;
    enter(calendar, use);
}

/* From the newest, which is the likeliest. */
static void unlist(struct uses *uses, const struct use *use)
{
    size_t at = uses->count - 1;
    while (uses->items[at] != use)
        at--;
    VEC_REMOVE(uses, at);
}

void calendar_drop(struct calendar *calendar, struct use *use)
{
    if (use->start)
        unlist(&use->stock->bookings, use);
    for (size_t i = 0; use->start == 0 && i < use->count; i++)
        stock_level(use->stock, use->amounts[i].resource)->used -= use->amounts[i].quantity;
    *(use->previous ? &use->previous->next : &use->stock->uses) = use->next;
    if (use->next)
        use->next->previous = use->previous;
    leave(calendar, use);
    free(use);
}

void stock_free(struct stock *stock)
{
    while (stock->bookings.count) {
        struct use *kept = stock->bookings.items[stock->bookings.count - 1];
        unlist(&kept->sheaf->uses, kept);
        calendar_drop(kept->sheaf->calendar, kept);
    }
    VEC_FREE(&stock->levels);
    VEC_FREE(&stock->bookings);
    VEC_FREE(&stock->holdings);
}

void calendar_suppose(const struct use *use, int64_t resource, int64_t quantity)
{
    stock_level(use->stock, resource)->relief += quantity;
    take_from_bookings(use, resource, -quantity);
}

/* A booking's `left` is less by this than it would be without the shelved ones. */
static int64_t shelved_at(const struct stock *stock, int64_t resource, int64_t time)
{
    int64_t quantity = 0;
    VEC_EACH (booking, &stock->bookings)
        if (use_is_shelved(*booking) && (*booking)->start <= time && time < (*booking)->end)
            quantity += use_amount(*booking, resource);
    return quantity;
}

struct use *calendar_book(const struct sweep *sweep, struct stock *stock,
                          const struct amounts *amounts, int64_t end)
{
    struct use *use = add(sweep->calendar, stock, amounts, sweep->time, end);
    for (size_t i = 0; i < use->count; i++) {
        struct amount *amount = &use->amounts[i];
        amount->left = calendar_room(stock, amount->resource, sweep, 0) - amount->quantity -
                       shelved_at(stock, amount->resource, sweep->time);
    }
    *VEC_ADD(&stock->bookings) = use;
    return *VEC_ADD(&sweep->calendar->bookings) = use;
}

void calendar_drop_bookings(struct calendar *calendar)
{
    while (calendar->bookings.count)
        calendar_drop(calendar, calendar->bookings.items[--calendar->bookings.count]);
    VEC_FREE(&calendar->bookings);
    VEC_EACH (sheaf, &calendar->sheaves)
        (*sheaf)->is_shelved = true;
}

void calendar_keep(struct calendar *calendar, size_t first, struct sheaf *sheaf)
{
    sheaf->calendar = calendar;
    for (size_t i = first; i < calendar->bookings.count; i++)
        (*VEC_ADD(&sheaf->uses) = calendar->bookings.items[i])->sheaf = sheaf;
    calendar->bookings.count = first;
    *VEC_ADD(&calendar->sheaves) = sheaf;
}

struct stock *calendar_drop_from(struct sheaf *sheaf)
{
    struct calendar *calendar = sheaf->calendar;
    if (sheaf->uses.count) {
        struct use *use = sheaf->uses.items[--sheaf->uses.count];
        struct stock *stock = use->stock;
        calendar_drop(calendar, use);
        return stock;
    }
    VEC_FREE(&sheaf->uses);
    for (size_t i = calendar->sheaves.count; i-- > 0;)
        if (calendar->sheaves.items[i] == sheaf)
            VEC_REMOVE(&calendar->sheaves, i);
    return NULL;
}

struct sweep sweep_start(struct calendar *calendar, int64_t now)
{
    calendar->sweeps++;
    struct sweep sweep = {calendar, .time = now + 1};
    for (size_t i = 0; i < COUNT_OF(sweep.fetched); i++)
        for (size_t ahead = FETCH_AHEAD * (COUNT_OF(sweep.fetched) - i); ahead > 0; ahead--)
            timeline_step(&calendar->uses, &sweep.fetched[i]);
    return sweep;
}

/* A sweep would otherwise spend most of its time waiting for memory. */
static void fetch_ahead(struct sweep *sweep)
{
    const struct timeline *uses = &sweep->calendar->uses;
    const struct moment *moment;
    if ((moment = timeline_step(uses, &sweep->fetched[0])))
        for (size_t i = 0; i < 3; i++)
            __builtin_prefetch((const char *)moment->use + i * CACHE_LINE);
    if ((moment = timeline_step(uses, &sweep->fetched[1])))
        for (size_t i = 0; i < 2; i++)
            __builtin_prefetch((const char *)moment->use->stock + i * CACHE_LINE);
    if ((moment = timeline_step(uses, &sweep->fetched[2])) && moment->use->count)
        for (size_t i = 0; i < 2; i++)
            __builtin_prefetch((const char *)moment->use->stock->levels.items + i * CACHE_LINE);
}

static void pass_end(struct sweep *sweep, const struct use *use)
{
    for (size_t i = 0; use->start == 0 && i < use->count; i++) {
        const struct amount *amount = &use->amounts[i];
        struct level *level = &use->stock->levels.items[amount->resource];
        if (level->sweep != sweep->calendar->sweeps)
            level->freed = 0;
        level->sweep = sweep->calendar->sweeps;
        level->freed += amount->quantity;
        if (amount->resource == RESOURCE_CPUS && use->stock->gives_cpus)
            sweep->freed_cpus += amount->quantity;
    }
    sweep->hear_end(sweep, use);
}

/* What should have ended already is taken to end in the next second. */
bool sweep_advance(struct sweep *sweep)
{
    const struct timeline *uses = &sweep->calendar->uses;
    const struct moment *next = timeline_at(uses, sweep->next);
    if (!next)
        return false;
    sweep->time = MAX_OF(sweep->time, next->end);
    for (; next && next->end <= sweep->time; next = timeline_at(uses, sweep->next)) {
        fetch_ahead(sweep);
        pass_end(sweep, timeline_step(uses, &sweep->next)->use);
    }
    return true;
}

bool sweep_is_at_last(const struct sweep *sweep)
{
    return !timeline_at(&sweep->calendar->uses, sweep->next);
}

static int64_t unbooked_room(const struct stock *stock, int64_t resource, const struct sweep *sweep,
                             int64_t end)
{
    if (resource >= (int64_t)stock->levels.count)
        return stock->unset;
    const struct level *level = &stock->levels.items[resource];
    bool swept = sweep && level->sweep == sweep->calendar->sweeps;
    return level_room(level, sweep ? 0 : end) + (swept ? level->freed : 0);
}

int64_t sweep_cpus(const struct sweep *sweep, const struct stock *stock)
{
    return unbooked_room(stock, RESOURCE_CPUS, sweep, 0);
}

int64_t calendar_room(const struct stock *stock, int64_t resource, const struct sweep *sweep,
                      int64_t end)
{
    int64_t start = sweep ? sweep->time : 0;
    int64_t opening = unbooked_room(stock, resource, sweep, end);
    int64_t later = UNLIMITED;
    bool has_shelved = false;
    VEC_EACH (booking, &stock->bookings)
        has_shelved |= use_is_shelved(*booking);
    VEC_EACH (booking, &stock->bookings) {
        const struct use *use = *booking;
        const struct amount *booked = use_is_shelved(use) ? NULL : amount_of(use, resource);
        if (booked && use->start <= start && start < use->end) {
            opening -= booked->quantity;
        } else if (booked && start < use->start && use->start < end) {
            int64_t left =
                booked->left + (has_shelved ? shelved_at(stock, resource, use->start) : 0);
            later = MIN_OF(later, left);
        }
    }
    return MIN_OF(opening, later);
}

int64_t calendar_last_end(const struct calendar *calendar)
{
    return calendar->uses.count ? calendar->uses.items[calendar->uses.count - 1].last.end : 0;
}
