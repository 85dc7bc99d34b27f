/* One search for victims, for one job in one queue: what it lacks, whom it may preempt, and what
 * each would free and lose. See sched/victims.h for the whole. */
#pragma once

#include "sched/plan.h"
#include "sched/standing.h"

/* A pool or a limit that has too little. */
struct gap {
    struct level *level;
    struct limit *limit; /* or else: */
    struct stock *pool;
    int64_t resource;
    int64_t lacking;
};

struct hunt {
    struct cluster *cluster;
    const struct live_job *job;
    struct trial trial;
    int64_t now;
    const struct amounts *totals;
    struct standing standing;
    const struct strings *targets;
    bool heeds_soft;
    bool by_distance; /* a limit of an account binds */
    struct {
        VEC_FIELDS(struct gap);
    } gaps;

    /* The bounds of the present attempt. */
    int64_t cutoff; /* no victim is worth more */
    enum strength cap;
};

/* A run that the job may preempt. */
struct prospect {
    int64_t worth;
    unsigned char method[STRENGTHS];
    enum strength top; /* the most that it gives within the cap */
};

/* What a victim frees of one thing, and from which strength. */
struct release {
    int64_t amount;
    enum strength from;
};

/* Set the first five fields first. */
void hunt_begin(struct hunt *hunt);
void hunt_end(struct hunt *hunt);

/* The cutoff is not applied. */
bool hunt_prospect(const struct hunt *hunt, const struct lodger *lodger, struct prospect *prospect);
/* For each of the victim's CPUs. It rises with the strength, and is never 0. The exposure
 * must be a lodger's. */
double hunt_cost(const struct hunt *hunt, const struct exposure *exposure, enum method method);

struct release hunt_on_node(const struct hunt *hunt, struct live_node *node, size_t lodger,
                            size_t dimension);
struct release hunt_in_gap(const struct hunt *hunt, const struct gap *gap,
                           const struct live_job *victim);
/* NULL if it has none there. */
const struct use *hunt_pool_use(const struct gap *gap, const struct live_job *victim);
