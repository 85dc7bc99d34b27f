/* How a shepherd has its part make room: the notice, the restraint, checkpoints, and the answer to
 * the server. The orders state a wish, and yield_advance() moves the part towards it. */
#pragma once

#include "agent/checkpoint.h"
#include "agent/restraint.h"

struct shepherd;

struct yield {
    struct yield_order wish; /* the latest */
    struct restraint restraint;
    enum method held; /* the restraint that the part is under, even while a checkpoint lifts it */
    struct saver saver;
    int64_t saved_at;     /* on the job's checkpoint clock: when the last one began or ended */
    int64_t renew_at;     /* these two are on the steady clock */
    int64_t heed_until;   /* a signalled job gets this long before it is frozen or sent TERM */
    bool checkpoint_owed; /* the present notice asks for one that has not begun */
    bool postsuspend_owed;
    bool resuming; /* its preresume hooks are under way */
};

void yield_init(struct shepherd *self);
/* Takes the order in `steering`, if it is new. A part whose script has ended answers none: only
 * its result makes room, and that result is its own. */
void yield_obey(struct shepherd *self);
/* Does what is due, and returns when the next thing is. */
int64_t yield_advance(struct shepherd *self, int64_t now);
/* Puts the processes under the restraint that the part is under. */
void yield_enforce(struct shepherd *self);
/* The saver has been reaped, with this wait status. */
void yield_saver_ended(struct shepherd *self, int how);
/* Whether the server waits for a checkpoint that is being taken. */
bool yield_is_saving(const struct shepherd *self);
/* For a part that is ending: lifts any restraint and gives up any checkpoint. */
void yield_let_go(struct shepherd *self);
