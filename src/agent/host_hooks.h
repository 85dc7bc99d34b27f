/* The hooks that concern the host and no one job: exechost_startup and exechost_periodic. They run
 * on the agent's loop, and their results go to the ledger. */
#pragma once

#include <uv.h>

#include "agent/ledger.h"
#include "agent/site.h"

/* How long startup hooks may keep the node from taking jobs. */
enum { STARTUP_PATIENCE_MS = 2000 };

struct host_hooks {
    uv_loop_t *loop;
    const struct site *site;
    struct ledger *ledger;
    void (*started_up)(uv_loop_t *loop); /* the startup hooks have finished */
    struct hook_chain *startup;          /* NULL unless they are running */
    int64_t hellos;                      /* how many the agent has sent */
    bool has_settings;                   /* the server has sent them to this agent */
    struct {
        VEC_FIELDS(struct periodic *);
    } periodics;
};

/* Runs the startup hooks, afresh if they are running. False if there are none. */
bool host_hooks_start_up(struct host_hooks *host);
/* Follows the site's hooks. A periodic hook that is new or changed runs at once. */
void host_hooks_update(struct host_hooks *host);
/* Takes an ORDER_HOOKS. Startup hooks that were out of date at the agent's start run now. */
void host_hooks_replace(struct host_hooks *host, const struct order *order);
/* Takes an ORDER_NODE. Periodic hooks wait a little for the agent's first. */
void host_hooks_take_settings(struct host_hooks *host, const struct order *order);
/* The loop must then run once more. */
void host_hooks_release(struct host_hooks *host);
