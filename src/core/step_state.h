/* What the files of core/steps.h share.
 *
 * A step's record is saved when it starts, when it is stopped or signalled, and when it finishes.
 * Its job's is not, so a step costs by its own size. It keeps all its resources, and its nodes
 * their results, until it has finished everywhere; so nothing else need survive a restart. */
#pragma once

#include "core/steps.h"
#include "sched/step_place.h"

/* What a client's connection keeps alive. */
struct tie {
    struct tree_link place; /* in `ties` while it has a link, or else in `loose_ties` */
    int64_t link;
    int64_t deadline;
    struct stage *stage;
    struct live_step *step; /* NULL: the job itself */
};

struct live_step {
    struct step step;
    struct tree_link place;    /* in `steps`, or until it is placed, in its stage's `waiting` */
    struct tree_link in_stage; /* in its `running` */
    struct tree_link in_save;  /* in `unsaved`, or once finished and saved, in `retiring` */
    int64_t arrival;
    int64_t save_serial;
    size_t ended_parts;
    struct tie tie;
};

/* A job that is attended or has had a step, until its run is over. */
struct stage {
    struct tree_link by_job;
    struct tree_link in_due;
    struct live_job *job;
    int64_t id;
    struct tie tie;
    bool told_of_start;
    bool felt_stop;        /* see steps_felt_stop() */
    struct step batch;     /* its `issued`, and in its one part what steps have used there */
    struct step_use *uses; /* for each of the run's parts; NULL until its first step */
    size_t use_count;
    struct tree running; /* by id */
    struct tree waiting; /* by arrival */
};

struct stepping {
    struct tree steps; /* by step_compare(); a finished one stays until it is on disk */
    struct tree stages;
    struct tree due; /* stages with something new */
    struct tree ties;
    struct tree loose_ties; /* by deadline */
    struct tree unsaved;
    struct tree retiring;
    int64_t arrivals;
};

#define STEP_OF(link, member) CONTAINER_OF(link, struct live_step, member)

/* core/steps.c */
struct stage *stage_find(const struct core *core, int64_t job);
struct stage *stage_of(struct core *core, struct live_job *job);
/* Has the next turn look at it. */
void stage_stir(struct core *core, struct stage *stage);
/* Makes `uses`, for a job that runs. */
void stage_prepare(struct stage *stage);
/* Takes over what `step` owns. It is in no tree yet. */
struct live_step *step_new(struct core *core, const struct step *step);
void step_drop(struct core *core, struct live_step *step);
/* The first that is not before these numbers; NULL if there is none. */
struct live_step *step_seek(const struct core *core, int64_t job, int64_t run, int64_t id);
struct live_step *step_find(const struct core *core, int64_t job, int64_t run, int64_t id);
void step_changed(struct core *core, struct live_step *step);

/* core/step_run.c */
/* Tells the scheduler when its steps may end, which bears on method G. */
void stage_expose(struct core *core, const struct stage *stage);
/* For a step that has been placed. */
void step_begin(struct core *core, struct stage *stage, struct live_step *step);
void step_stop(struct core *core, struct live_step *step, enum outcome outcome);
/* Ends it without its nodes' word. */
void step_cut_short(struct core *core, struct live_step *step);

/* core/step_start.c */
/* Starts the waiting steps that can, and refuses those that never will. */
void stage_admit(struct core *core, struct stage *stage);

/* core/step_ties.c */
void ties_init(struct stepping *stepping);
/* With 0 it is loose, until its deadline. */
void tie_to(struct core *core, struct tie *tie, int64_t link);
void tie_undo(struct core *core, struct tie *tie);
/* False if the connection is tied to something other than `tie`, which may be NULL. */
bool tie_is_free(const struct call *call, const struct tie *tie, struct error *err);
/* Tells the job's client what it has not heard yet. */
void stage_tell_client(struct core *core, struct stage *stage);
/* The job, if the caller owns it or is the cluster's admin. */
const struct job *call_own_job(const struct call *call, int64_t id, struct error *err);
