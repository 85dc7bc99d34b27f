/* Copying a file to a job's nodes, for sbcast and srun --bcast. The file is the input of a step
 * whose tasks are sbcast itself. Each writes it aside, and renames it only once it is whole. */
#pragma once

#include "model/job.h"

/* Why options that both commands have do nothing. */
#define NO_COMPRESSION "a file is sent as it is"
#define NO_LIBRARIES "only the one file is copied: its libraries must be on the nodes already"

struct broadcast {
    char *source;
    char *target;
    struct strings hosts;
    bool force;
    bool preserve; /* its times */
};

/* Sets the target to `name` as seen from `folder`. If it ends in a slash, the source's name is
 * added. */
void broadcast_aim(struct broadcast *copy, const char *folder, const char *name);
/* Returns the exit status, after any message. */
int broadcast_send(struct broadcast *copy, const struct job *job);
void broadcast_free(struct broadcast *copy);

/* A task's side, given the arguments that follow ON_NODE. */
int broadcast_receive(int argc, char **argv);
