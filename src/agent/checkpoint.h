/* Saving a job's state, and keeping it for the next run. Each job has a folder of its owner's:
 *
 *   new     being written
 *   saved   the last one that was finished; a rename makes it so
 *
 * The work is done by a child of the shepherd, the saver, which runs as the owner outside the job's
 * cgroups. It can hang, and is killed without loss. */
#pragma once

#include "agent/command.h"

#define CHECKPOINT_NEW "new"
#define CHECKPOINT_SAVED "saved"
/* The action that has the job save itself. */
#define CHECKPOINT_BY_SIGNAL "signal"

struct saver {
    pid_t pid;     /* 0: none is at work */
    int complaint; /* a file in memory that has its output */
};

char *checkpoint_folder(const struct site *site, const struct job *job);
/* The signal that asks the job to save itself. */
int checkpoint_signal(const struct job *job);

bool checkpoint_begin(struct saver *saver, const struct launch *launch, const char *action,
                      struct error *err);
/* Once the saver has been reaped with the wait status `how`: why it failed, or NULL. */
char *checkpoint_end(struct saver *saver, int how);
/* Kills the saver and its action. They are still to be reaped, as any other child. */
void checkpoint_abandon(struct saver *saver);

/* As the owner: the path of the state that an earlier run saved in `folder`, or NULL. */
char *checkpoint_find(const char *folder);
/* If that state has a program to restart from, puts it in front of the command. */
void checkpoint_wrap(const char *saved, struct invocation *invocation);

/* Removes the job's folder. It can take long. */
void checkpoint_discard(const struct site *site, const struct job *job);
