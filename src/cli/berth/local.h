/* A cluster whose daemons all run on this machine: which nodes it has, and starting and stopping
 * them. Each node's folder has a file `size`, so that a bare `berth up` can bring it back. */
#pragma once

#include "cli/berth/local_mocks.h"

struct local_node {
    char *name;
    int64_t cpus; /* 0: the machine's */
    int64_t mem;
    int64_t first_core;
    pid_t started; /* by this process; else 0 */
};

struct local {
    char *home;
    struct {
        VEC_FIELDS(struct local_node);
    } nodes;
    struct local_mocks mocks;
    pid_t server_started;
};

/* Takes over `home`, enters it, and waits for any other `berth up` or `berth down` there to end.
 * Free it even after a failure. */
bool local_open(struct local *local, char *home, struct error *err);
void local_free(struct local *local);
bool local_save_node(const struct local_node *node, struct error *err);
bool local_save_mocks(const struct local_mocks *mocks, struct error *err);

/* Each does nothing if the daemon is running. The server is ready when this returns, and the nodes
 * that it no longer has are gone from here too. */
bool local_start_server(struct local *local, bool closing, struct error *err);
bool local_start_agents(struct local *local, struct error *err);

/* Each returns when the daemon has gone. Running jobs are not touched. */
void local_stop_server(const struct local *local);
void local_stop_agents(const struct local_node *nodes, size_t count);

/* Asks the server about itself until `is_done`. Fails if a daemon that this process started has
 * exited, or after `seconds`, with `late` as the cause. */
bool local_await(struct local *local, bool (*is_done)(const struct local *, const struct reply *),
                 int64_t seconds, const char *late, struct error *err);
