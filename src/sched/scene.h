/* The cluster as it would be if some runs yielded. Each candidate's `supposed` strength is written
 * into the stocks and limits as relief, so the tests that place a job judge the scene too. Only one
 * scene may be open, and closing it puts everything back. */
#pragma once

#include "sched/hunt.h"

/* A node of the scene. */
struct spot {
    struct live_node *node;
    size_t index;
    int64_t own_cpus; /* that the job could have with no victim */
    int64_t holds;    /* chunks, or with several groups of them, CPUs */
    int64_t placed;   /* chunks of the last placement that was found */
};

struct stake {
    struct release release;
    struct level *level; /* NULL if only the spot is to be looked at again */
    const struct use *use;
    int64_t resource;
    struct spot *spot;
};

struct stakes {
    VEC_FIELDS(struct stake);
};

struct candidate {
    struct live_job *job;
    struct prospect prospect;
    int64_t distance;
    size_t spot; /* where it was found; the lower, the more promising */
    double cost[STRENGTHS];
    double rate; /* its top cost, for each CPU that the job could use */
    struct stakes stakes;
    enum strength best;
};

struct candidates {
    VEC_FIELDS(struct candidate *);
};

struct scene {
    const struct hunt *hunt;
    struct trial trial;
    uint64_t number;
    struct live_nodes nodes;
    struct candidates candidates;
    struct stakes burdens; /* the measured memory of runs that asked for none */

    int64_t holds;
    int64_t open_spots;
    int64_t broken; /* spots that no longer hold what was placed there */
    struct placement placement;
    struct amounts placed_totals;
    int64_t work;
};

void scene_open(struct scene *scene, const struct hunt *hunt);
void scene_close(struct scene *scene);

/* Each does nothing to what is there already, or is outside the hunt's bounds. A candidate starts
 * at its top strength. */
struct spot *scene_add_spot(struct scene *scene, struct live_node *node);
void scene_add_candidate(struct scene *scene, struct live_node *node, size_t lodger);

void scene_suppose(struct scene *scene, struct candidate *candidate, enum strength strength);
bool scene_fits(struct scene *scene);
/* As scene_fits(), and leaves `placement` just right for the scene as it is. */
bool scene_place(struct scene *scene);
