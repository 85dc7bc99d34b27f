/* A shepherd's steps. It forks an usher for each, steers it, keeps its time limit, and holds its
 * result until the server has stored that. So the shepherd is the node's memory of its steps, and
 * the agent only passes their orders and news along. */
#pragma once

#include <sys/types.h>

#include "model/order.h"

struct shepherd;

struct crew_step {
    struct step_order order; /* the latest */
    struct step_status status;
    pid_t pid;         /* of its usher; 0 before and after that */
    int channel;       /* to it */
    int64_t began;     /* on the part's clock of walltime */
    int64_t signalled; /* the last signal_serial that was passed on */
    bool has_tasks;
    bool is_stopped;
    bool has_news;
};

/* All zeros is a crew with no step. */
struct crew {
    struct {
        VEC_FIELDS(struct crew_step *);
    } steps;
    struct ints ushers; /* their pids */
    bool has_events;
    int events; /* an epoll of their channels */
};

void crew_obey(struct shepherd *self, const struct step_order *order);
/* Call crew_hear() when it is readable. -1 if there is none. */
int crew_fd(const struct crew *crew);
void crew_hear(struct shepherd *self);
/* For any child that has been reaped. */
void crew_child_ended(struct shepherd *self, pid_t pid);
/* Starts the steps that wait, tells their news, and returns when the next thing is due. */
int64_t crew_advance(struct shepherd *self, int64_t now);

/* For every task. */
void crew_signal(const struct shepherd *self, int64_t number);
/* The shepherd is about to send TERM to all the part's processes. */
void crew_stop(struct shepherd *self);
/* Has each usher kill its tasks and go. */
void crew_dismiss(struct shepherd *self);
/* Once they have: puts the results in the part's status. */
void crew_conclude(struct shepherd *self);
