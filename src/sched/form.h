/* A form is what a shape asks of the nodes, whoever asks and for however long. Each account and
 * each walltime has shapes of its own, so there are far fewer forms, and what is known of one holds
 * for all its shapes: if it does not fit for some length, it fits for no longer one. */
#pragma once

#include "sched/planning.h"
#include "sched/shape.h"

/* A reason for waiting; see sched/explain.h. */
struct verdict_of_room {
    struct memo memo;
    enum reason reason;
    struct buf text;
    int64_t duration; /* of the shape that it is for, where that matters */
    int64_t limit;
};

struct form {
    struct shape *like; /* with budgets and a length only if they bear on its placement */
    size_t members;
    struct tree_link by_key; /* the fewest CPUs first */
    struct tree listed;      /* its shapes that are in the line, by rank */

    /* See sched/backfill.h. */
    struct tree_link to_try;
    struct rank next; /* none before this need be tried */
    int64_t too_long; /* it does not fit for so many seconds */

    struct verdict_of_room room;
    const struct live_queue *judged_in;
    struct {
        VEC_FIELDS(struct verdict_of_room);
    } reserved; /* for some lengths */
};

void forms_init(struct planning *planning);

/* Sets and clears the shape's `form`, which goes with its last member. */
void form_join(const struct cluster *cluster, struct shape *shape);
void form_leave(const struct cluster *cluster, struct shape *shape);

/* As the shape enters and leaves the line. The second can be repeated. */
void form_list(struct shape *shape);
void form_unlist(struct shape *shape);
/* Has the next pass try the form's shapes from that rank on. */
void form_offer(const struct cluster *cluster, struct form *form, const struct rank *from);

/* The least time that a job of the shape could be started for. */
int64_t form_shortest_run(const struct shape *shape);
/* The least of those among its listed shapes; UNLIMITED if there are none. */
int64_t form_shortest(const struct form *form);
/* The first listed shape after `after` that is neither before its `next` nor too long. */
struct shape *form_seek(const struct form *form, const struct rank *after);
