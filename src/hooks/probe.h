/* Running one of the site's programs for its verdict, on a daemon's loop and with a time limit: a
 * health check, or a fence. */
#pragma once

#include <stdbool.h>
#include <uv.h>

/* `fault` is NULL if it exited with 0. Otherwise it is one line: the start of what the program
 * printed, and how it ended. The probe is gone by then. */
typedef void probe_fn(void *owner, const char *fault);

struct probe_plan {
    const char *program;
    const char *node; /* in BERTH_NODE and SLURMD_NODENAME */
    bool takes_node;  /* and as its argument */
    int64_t seconds;  /* then it is killed, with its process group */
    probe_fn *done;   /* called once, from the loop, even if it could not be started */
    void *owner;
};

struct probe *probe_start(uv_loop_t *loop, const struct probe_plan *plan);
/* Kills it, and `done` is not called. The loop must then run once more. */
void probe_cancel(struct probe *probe);
