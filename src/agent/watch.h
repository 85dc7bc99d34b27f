/* A shepherd's state, and its watch over a started part: steering, signals, the walltime and news
 * for the agent. The watch is over:
 *
 *   - when the script ends by itself, at once, unless the server awaits its checkpoint;
 *   - after a stop, when every process has gone or kill_delay has passed;
 *   - for a part with no script, when it is stopped. */
#pragma once

#include "agent/notice.h"
#include "agent/yield.h"

#define NEVER INT64_MAX

struct shepherd {
    struct launch launch;
    struct part_status status;
    struct steering steering;
    struct yield yield;
    int listener;
    int agent; /* -1 while none is connected */
    int signals;
    bool running;      /* the script has started and has not been seen to end */
    bool has_children; /* as of the last watch_reap() */
    bool warned;
    enum outcome ordered; /* the stop that came while the part still ran */
    struct stop_notice stop;
    int64_t started_at; /* these are on the steady clock; this one moves on by each pause */
    int64_t paused_at;  /* 0 while the walltime runs */
    int64_t term_at;
    int64_t kill_at;
    int64_t news_at;
};

/* Returns when the watch is over. `running` says whether there is a script. */
void watch_part(struct shepherd *self);

/* Whether it is a part with no script. */
bool watch_holds_only(const struct shepherd *self);
struct family watch_family(const struct shepherd *self);
void watch_signal(const struct shepherd *self, struct job_signal signal);

int64_t watch_ms(int64_t seconds);
/* The walltime used, in milliseconds. */
int64_t watch_elapsed(const struct shepherd *self, int64_t now);
void watch_pause_clock(struct shepherd *self, bool paused);

/* Collects the children that have ended, and the script's status if it is one. */
void watch_reap(struct shepherd *self);
/* Brings the usage in `status` up to date. */
void watch_measure(struct shepherd *self);
/* Sends `status` with this outcome. False if no agent took it. */
bool watch_tell_agent(const struct shepherd *self, enum outcome outcome);
