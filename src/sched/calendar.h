/* The calendar: who uses what until when, and what is booked for later.
 *
 * A stock is anything with counted resources: a node, or the pool of a queue or the server. A use
 * takes amounts from one stock until an expected end. A booking is a use that starts in the future,
 * and lasts only while one pass or one question is being worked out, unless it is kept in a sheaf.
 *
 * What is free of a resource falls only when a booking starts. So each booking keeps what is left
 * at its start, and the least that is free over any period is the least of those and of what is
 * free as the period opens. */
#pragma once

#include "base/tree.h"
#include "base/vec.h"
#include "sched/timeline.h"

/* Later than any real time. Jobs with no walltime end after it, in the order that they started. */
#define FOREVER (INT64_C(1) << 48)
#define UNLIMITED (INT64_C(1) << 62)

struct amount {
    int64_t resource; /* a definition's index */
    int64_t quantity;
    int64_t left; /* in a booking */
};

struct amounts {
    VEC_FIELDS(struct amount);
};

/* 0 if it is not among them. */
static inline int64_t amounts_get(const struct amounts *amounts, int64_t resource)
{
    VEC_EACH (amount, amounts)
        if (amount->resource == resource)
            return amount->quantity;
    return 0;
}

struct level {
    int64_t capacity;
    int64_t used;
    int64_t freed; /* by the time that sweep number `sweep` has reached */
    uint64_t sweep;
    int64_t kept;       /* not used, but suspended jobs have first call on it, */
    int64_t kept_until; /* and the first of them may return then */
    int64_t relief;     /* while victims are being chosen: what they would free */
};

struct uses {
    VEC_FIELDS(struct use *);
};

struct holdings {
    VEC_FIELDS(struct holding *);
};

struct stock {
    struct {
        VEC_FIELDS(struct level);
    } levels;        /* by resource */
    int64_t unset;   /* the capacity of any other: 0 for a node, UNLIMITED for a pool */
    bool gives_cpus; /* it is a node that takes jobs */
    struct uses bookings;
    struct use *uses;         /* all of them, bookings too */
    struct holdings holdings; /* see sched/reserved.h */
};

/* Bookings that are kept. While it is shelved, nothing goes by them. */
struct sheaf {
    struct calendar *calendar;
    struct uses uses;
    bool is_shelved;
    bool is_indexed; /* see sched/vacancy.h */
};

struct use {
    struct use *previous, *next; /* on its stock */
    struct stock *stock;
    int64_t start; /* 0 unless it is a booking */
    int64_t end;
    const struct live_job *job; /* NULL for a booking or a stray */
    int64_t reservation;        /* of a booking: the one that its job is in, or 0 */
    struct sheaf *sheaf;
    size_t count;
    struct amount amounts[];
};

struct calendar {
    struct timeline uses; /* by end, bookings too */
    struct uses bookings; /* but for those in */
    struct {
        VEC_FIELDS(struct sheaf *);
    } sheaves;
    uint64_t sweeps;
};

/* A walk into the future, from one end to the next. Only one may be under way. */
struct sweep {
    struct calendar *calendar;
    struct mark next;
    int64_t time;
    struct mark fetched[3]; /* how far the uses, their stocks and their levels have been */
    int64_t freed_cpus;
    void (*hear_end)(struct sweep *sweep, const struct use *use); /* once it has been passed */
};

/* What is free from now until `end`, bookings aside. With an end of 0, what is kept counts too. */
int64_t level_room(const struct level *level, int64_t end);
/* A negative quantity gives it back. */
void level_keep(struct level *level, int64_t quantity, int64_t until);

struct level *stock_level(struct stock *stock, int64_t resource);
/* Back to `unset` for every resource. */
void stock_clear_capacities(struct stock *stock);
int64_t stock_capacity(const struct stock *stock, int64_t resource);
void stock_free(struct stock *stock);

/* From now until `end`. */
struct use *calendar_use(struct calendar *calendar, struct stock *stock,
                         const struct amounts *amounts, int64_t end);
void calendar_move_end(struct calendar *calendar, struct use *use, int64_t end);
void calendar_drop(struct calendar *calendar, struct use *use);

/* As if the use gave up that much; undone by its negative. */
void calendar_suppose(const struct use *use, int64_t resource, int64_t quantity);
int64_t use_amount(const struct use *use, int64_t resource);

/* From the time that the sweep has reached. */
struct use *calendar_book(const struct sweep *sweep, struct stock *stock,
                          const struct amounts *amounts, int64_t end);
/* And shelves every sheaf. */
void calendar_drop_bookings(struct calendar *calendar);

/* Moves the bookings from that index on into the empty sheaf. */
void calendar_keep(struct calendar *calendar, size_t first, struct sheaf *sheaf);
/* Drops one of its bookings and returns that one's stock. With none left, forgets the sheaf. */
struct stock *calendar_drop_from(struct sheaf *sheaf);

static inline bool use_is_shelved(const struct use *use)
{
    return use->sheaf && use->sheaf->is_shelved;
}

/* Starts one second after `now`, with nothing freed. */
struct sweep sweep_start(struct calendar *calendar, int64_t now);
/* Moves past the next end, and all others at that time. False if there is none. */
bool sweep_advance(struct sweep *sweep);
bool sweep_is_at_last(const struct sweep *sweep);

/* The CPUs that are free at its time, bookings aside. */
int64_t sweep_cpus(const struct sweep *sweep, const struct stock *stock);

/* The least that is free from the sweep's time, or with no sweep from now, until `end`. */
int64_t calendar_room(const struct stock *stock, int64_t resource, const struct sweep *sweep,
                      int64_t end);

/* 0 if it is empty. */
int64_t calendar_last_end(const struct calendar *calendar);
