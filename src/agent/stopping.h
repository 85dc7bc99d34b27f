/* How a part is made to end: at an order or its walltime, first its preterm hooks, then TERM, and
 * KILL after kill_delay. A launch that has hung gets KILL at once. */
#pragma once

#include "agent/notice.h"

struct shepherd;

struct stopping {
    struct stop_notice notice; /* its outcome is NONE until the part is stopped */
    enum outcome ordered;      /* the stop that came while the part was still at work */
    bool warned;
    bool is_launch_checked;
    bool preterm_owed;
    bool preterm_accepted; /* ahead of the stop, at `ask_stop` */
    bool terminated;
    int64_t term_at; /* these two are on the steady clock */
    int64_t kill_at;
};

void stopping_begin(struct shepherd *self, enum outcome outcome);
/* Takes the `stop` in the shepherd's steering, if there is one. */
void stopping_obey(struct shepherd *self);
/* Does what is due, and returns when the next thing is. */
int64_t stopping_advance(struct shepherd *self, int64_t now);

static inline bool stopping_has_begun(const struct stopping *stopping)
{
    return stopping->notice.outcome != OUTCOME_NONE;
}

/* Whether it has had its TERM, and kill_delay has passed. */
bool stopping_is_overdue(const struct stopping *stopping);
