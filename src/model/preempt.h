/* Making room: the methods, how a site orders them, and how far a run has yielded. */
#pragma once

#include "model/attr.h"

/* The values of these enums are stored: add new ones at the end. */

/* The first three restrain a run, and are undone later. The rest evict it. */
enum method {
    METHOD_NONE,
    METHOD_SHARE,      /* H */
    METHOD_LOWER,      /* L */
    METHOD_SUSPEND,    /* S */
    METHOD_GRACEFUL,   /* G */
    METHOD_CHECKPOINT, /* C */
    METHOD_REQUEUE,    /* R */
    METHOD_DELETE,     /* D */
};
enum { METHODS = METHOD_DELETE + 1 };

/* Who must lift a suspension. With none, the run resumes as soon as it has room. */
enum keeper { KEEPER_NONE, KEEPER_OPERATOR, KEEPER_MAINTENANCE };

struct yielding {
    /* Rises with each new wish. A part has obeyed once its `yielded` is as high. */
    int64_t serial;
    int64_t job;   /* the last that it yielded to; 0 if someone asked for it */
    int64_t layer; /* of two runs on one core, the later has the higher layer */

    enum method restraint; /* the job stays RUNNING under it */
    enum method obeyed;    /* the restraint that all its nodes have confirmed */
    int64_t restrained_at;
    enum keeper keeper;
    struct strings released; /* what this suspension has given up besides CPUs */
    int64_t returns;         /* in a listing: when the restraint should end; 0 if unknown */
    int64_t paused;          /* seconds given back for earlier spells of LOWER and SUSPEND, */
    int64_t suspended;       /* and how many of those were SUSPEND */

    enum method eviction; /* of which it has notice, or that is ending it */
    int64_t deadline;     /* of that notice */
    bool banished;        /* it is to leave by its own methods, for no job in particular */
    unsigned failed;      /* a bit for each method that has failed on this run */
};

/* Methods to try, ending in METHOD_NONE. */
struct methods {
    enum method list[METHODS];
};

/* The classes of `preempt_prio`. */
enum trait {
    TRAIT_EXPRESS = 1 << 0,
    TRAIT_OVER_QUEUE = 1 << 1, /* its owner is over a soft limit of the queue */
    TRAIT_OVER_SERVER = 1 << 2,
    TRAIT_SETS = 1 << 3,
};

extern const struct schema yielding_schema;
extern const char *const method_words[];
extern const char *const keeper_words[];

char method_letter(enum method method);
static inline bool method_evicts(enum method method)
{
    return method >= METHOD_GRACEFUL;
}

/* An order is "SCR", "SCR 80 SC 50 S" (by the percentage of walltime left) or "none". Gives the
 * methods for `percent_left`, and in *next_percent where they change, or 0. */
bool preempt_order_parse(const char *text, int64_t percent_left, struct methods *methods,
                         int64_t *next_percent, struct error *err);
/* `text` may be NULL. */
bool preempt_order_check(const char *text, struct error *err);
/* "C=300,G=600". Those that it does not name get their defaults. `text` may be NULL. */
bool preempt_timeouts_parse(const char *text, int64_t seconds[METHODS], struct error *err);
/* "express_queue, normal_jobs, queue_softlimits+server_softlimits", the highest first. Gives the
 * level of each set of traits; normal jobs are at 0. */
bool preempt_levels_parse(const char *text, int levels[TRAIT_SETS], struct error *err);
/* Each is queue=NAME, Resource_List.NAME=VALUE, or alone, NONE. */
bool preempt_targets_check(const struct strings *targets, struct error *err);
