/* A shepherd's state, and its watch over a part: steering, signals, timers, hooks and news for the
 * agent. The shepherd takes turns of the watch whenever it waits, so it always answers. */
#pragma once

#include "agent/crew.h"
#include "agent/event_hooks.h"
#include "agent/login_door.h"
#include "agent/stopping.h"
#include "agent/yield.h"

#define NEVER INT64_MAX

enum phase { PHASE_PREPARING, PHASE_RUNNING, PHASE_ENDING };

struct shepherd {
    struct order order; /* the launch, as hooks have edited it */
    struct launch launch;
    struct part_status status;
    struct steering steering;
    struct stopping stop;
    struct yield yield;
    struct event_hooks hooks;
    struct crew crew;
    struct login_door door;
    struct buf staged_in; /* the journal of its stage-in */
    enum phase phase;
    int listener;
    int agent; /* -1 while none is connected */
    int signals;
    bool is_reused;    /* the kernel's sums for its children have earlier jobs in them */
    bool running;      /* the script has started and has not been seen to end */
    bool has_children; /* the job's, as of the last watch_reap() */
    int64_t signalled; /* the last signal_serial that was acted on */
    int64_t turns;
    int64_t started_at; /* these are on the steady clock; this one moves on by each pause */
    int64_t paused_at;  /* 0 while the walltime runs */
    int64_t news_at;
    int64_t next_at;
};

void watch_steer(struct shepherd *self, const struct steering *wish);
/* Waits for one round of events, and does what is due. */
void watch_turn(struct shepherd *self);
/* Watches a prepared part; `running` says whether there is a script. It returns:
 *
 *   - when the script ends by itself, at once, unless the server awaits its checkpoint;
 *   - after a stop, when every process has gone or kill_delay has passed;
 *   - for a part with no script, when it is stopped. */
void watch_part(struct shepherd *self);

/* Whether it is a part with no script. */
bool watch_holds_only(const struct shepherd *self);
/* Whether a stop would still cut it short. */
bool watch_is_at_work(const struct shepherd *self);
struct family watch_family(const struct shepherd *self);
void watch_signal(const struct shepherd *self, struct job_signal signal);

int64_t watch_ms(int64_t seconds);
/* The walltime used, in milliseconds. */
int64_t watch_elapsed(const struct shepherd *self, int64_t now);
void watch_pause_clock(struct shepherd *self, bool paused);

/* For one that has just been forked, and whose own children will be the job's. */
void watch_expect_children(struct shepherd *self);
/* Collects the children that have ended, and the script's status if it is one. */
void watch_reap(struct shepherd *self);
/* Sends `status` with this outcome. False if no agent took it. */
bool watch_tell_agent(struct shepherd *self, enum outcome outcome);
