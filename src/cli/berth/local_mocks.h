/* A local cluster's mock nodes, and the one process that serves them. */
#pragma once

#include <sys/types.h>

#include "model/request.h"

struct local_mocks {
    int64_t count;
    int64_t cpus; /* 0: the machine's */
    int64_t mem;
    pid_t started; /* by this process; else 0 */
};

/* Ahead of a new count: checks that there are descriptors for it, and deletes the nodes past it. */
bool local_prepare_mocks(const struct local_mocks *mocks, int64_t count, struct error *err);
/* Does nothing if there are none, or their process is running. */
bool local_start_mocks(struct local_mocks *mocks, struct error *err);
void local_stop_mocks(void);
bool local_mocks_are_up(const struct local_mocks *mocks, const struct nodes *nodes);
