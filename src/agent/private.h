/* A job's own /tmp and /dev/shm on one node. Its shepherd holds a mount namespace, and each of its
 * processes enters that. /dev/shm is a tmpfs, which goes with the namespace. /tmp is a folder in
 * the node's /tmp, inside one that only root can enter. */
#pragma once

#include "agent/spool.h"

/* All zeros if the job has the node's own. */
struct private_mounts {
    char *path; /* of the namespace; only root can open it */
    int fd;
};

/* Does nothing if it is open already. */
bool private_open(const struct site *site, const struct record *record,
                  struct private_mounts *mounts, struct error *err);
/* For root, in a process with one thread. It is left in /. */
bool private_enter(const struct private_mounts *mounts, struct error *err);
/* Moves /tmp out of private_close()'s way, and gives it to the owner. Returns its path or NULL. */
char *private_keep(const struct record *record);
/* Removes the files too, even those of a shepherd that was lost. */
void private_close(const struct record *record, struct private_mounts *mounts);

/* Removes a folder with all that is in it, if it is the agent's own. */
void private_remove(const char *path);
