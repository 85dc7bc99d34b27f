/* The chains of hooks that the server has under way, for the files of server/hooks.h. */
#pragma once

#include "hooks/chain.h"
#include "server/daemon.h"
#include "server/hooks.h"

/* Part of whatever waits for a chain. */
struct hook_run {
    struct daemon *daemon;
    struct hook_chain *chain; /* NULL once it has ended */
    bool is_cancelled;
    struct tree_link in_all;
    bool is_trial; /* the core does not hear of it */
    /* May start the run again. With no `total`, it was cancelled. `after` may be NULL if the event
     * has a job with an id. */
    void (*done)(struct hook_run *run, struct hook_result *total, struct hook_input *after);
};

struct server_hooks {
    struct hook_pool *pool;
    struct tree runs;
    struct {
        VEC_FIELDS(struct raised *);
    } unstored;
    size_t stored; /* how many of those have since been */
};

/* Starts those that have the input's event, or just the named one of them; false if there are none.
 */
bool hook_run_event(struct hook_run *run, const char *only, const struct hook_input *input);
/* With no input, it checks the hook's syntax. */
void hook_run_one(struct hook_run *run, const struct hook *hook, const struct hook_input *input);

/* Forgets the events whose batch was not stored. */
void hook_raised_drop(struct server_hooks *hooks);

/* A request that waits for hooks. */
struct held_request {
    struct hook_run run;
    struct event event;
    struct identity caller;
    struct request request;
};

void held_request_open(struct held_request *held, struct daemon *daemon, struct event event,
                       struct request *request);
void held_request_pass(struct held_request *held, struct request *request);
void held_request_refuse(struct held_request *held, const struct error *err);
void held_request_close(struct held_request *held);

/* A shallow copy without what only the server sets, which a hook must not take from a caller. */
struct job job_as_submitted(const struct job *job);

/* For requests that hooks judge. */
bool hook_gate_wants(const struct core *core, const struct request *request);
void hook_gate(struct daemon *daemon, struct event event, struct request *request);
bool hook_gate_wants_reservation(const struct core *core, const struct request *request);
void hook_gate_reservation(struct daemon *daemon, struct event event, struct request *request);
/* For imports, whose syntax is checked first, and tests. */
bool hook_trial_wants(const struct core *core, const struct event *event,
                      const struct request *request);
void hook_trial(struct daemon *daemon, struct event event, struct request *request);
