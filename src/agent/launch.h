/* Starting a job's script. The shepherd prepares what is local and quick. All that can hang, or
 * that touches the owner's files, is done by the child that becomes the script, where a stop order
 * or the walltime can end it. */
#pragma once

#include <sys/types.h>

#include "agent/capture.h"
#include "agent/invocation.h"
#include "agent/private.h"
#include "agent/spool.h"

/* How the child exits after a complaint, if the cause would stop any job. */
enum { LAUNCH_NODE_FAULT = 2 };

struct launch {
    const struct site *site;
    const struct order *order;
    const struct record *record;
    const char *folder;
    bool enclosed;          /* its cgroups are made */
    struct command given;   /* if it has a program: as the launch hooks left it */
    struct context context; /* filled by launch_start(), as are the rest */
    pid_t pid;
    bool placed;   /* the script was born in the cgroup that tracks it */
    int complaint; /* a pipe from the child */
    struct capture capture;
    struct private_mounts mounts;
};

/* Fills `context`, and fails if the order lacks what a start needs. */
bool launch_read_context(struct launch *launch, struct error *err);
/* The same after the run. A sweeper's order has no script. */
bool launch_decode_context(struct launch *launch, struct error *err);
/* Makes the cgroups ahead of the start, which reports any failure. */
void launch_enclose(struct launch *launch);
/* For a part with no script: makes what its steps will need. */
bool launch_hold(struct launch *launch, struct error *err);
/* Even after a failure, the part's cgroups may exist. */
bool launch_start(struct launch *launch, struct error *err);
/* Once the child has ended: why it never became the script, or NULL if it did. */
char *launch_complaint(const struct launch *launch);

/* For a child that is becoming the script or a task, once it is the owner. */
/* Writes a line to its error stream. */
void launch_tell(const struct launch *launch, const char *text);
bool launch_make_folder(const char *path, struct error *err);
/* If it cannot, it says so, and enters another that it puts in *path. */
bool launch_enter_folder(const struct launch *launch, char **path, struct error *err);
bool launch_set_limits(const struct context *context, struct error *err);
