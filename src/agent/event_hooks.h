/* The hooks of one part's events. Its shepherd runs them itself, so that they delay nobody else and
 * need no agent. One event runs at a time, and its hooks in order until one does not accept. */
#pragma once

#include "hooks/call.h"

struct shepherd;

enum opinion { OPINION_AWAITED, OPINION_ACCEPTED, OPINION_REFUSED };

struct event_hooks {
    struct hook_call *call; /* NULL while no event is under way */
    struct hook_input input;
    size_t index;                     /* of the running hook */
    unsigned finished;                /* the events whose opinion has not been taken */
    char *refusals[HOOK_EVENT_COUNT]; /* why the last of each was refused; NULL if it was not */
    struct strings used;              /* what hooks have set in resources_used */
    int64_t serial;
    int64_t looked; /* the turn of the watch at which the node's hooks were last read */
    bool remembered;
};

/* Whether the node has a hook for any of these HOOK_ON() bits. */
bool event_hooks_exist(struct shepherd *self, unsigned events);
/* Runs the event's hooks as soon as it can. Ask again after each turn of the watch, until the
 * opinion comes. */
enum opinion event_hooks_ask(struct shepherd *self, enum hook_event event);

/* -1 and NEVER while no hook runs. Call event_hooks_step() when either says so. */
int event_hooks_fd(const struct event_hooks *hooks);
int64_t event_hooks_deadline(const struct event_hooks *hooks);
void event_hooks_step(struct shepherd *self);
/* Kills the running hook, and forgets its event. */
void event_hooks_cancel(struct shepherd *self);

/* Keeps the job in the part's folder, if that has not been done. */
void event_hooks_remember(struct shepherd *self);
/* Drops the results that need telling only once. */
void event_hooks_told(struct hook_results *results);
