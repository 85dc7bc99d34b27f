/* A step's MPI services on one node, for the process that starts its tasks. Until a task speaks
 * they are only sockets; then the broker (mpi/broker.h) is started, and takes those over. */
#pragma once

#include "agent/launch.h"
#include "model/pmi_plan.h"
#include "model/step_plan.h"

struct pmi {
    const struct launch *launch;
    struct pmi_plan plan;
    struct ints ranks;     /* this node's */
    struct ints task_ends; /* their PMI_FD */
    struct strings shared; /* the variables that every task gets */
    pid_t broker;          /* 0 until it is forked */
    bool has_folder;
    bool on_one_host;
    /* A non-blocking stream, to be carried to the step's client and back. It ends if the broker
     * does. These two are -1 if there is none. */
    int channel;
    int bell; /* call pmi_wake() when it is readable */
};

/* For every step, within the job's mounts and before its tasks. Close it even after a failure. */
bool pmi_open(struct pmi *pmi, const struct launch *launch, const struct step_plan *plan,
              const struct step_order *order, struct error *err);

/* `index` counts the node's tasks. The task must keep this descriptor, unless it is -1. */
int pmi_task_fd(const struct pmi *pmi, size_t index);
/* In the task's process: adds its variables, and lets that descriptor outlive the exec. */
void pmi_enter_task(const struct pmi *pmi, size_t index, struct strings *env);
void pmi_tasks_started(struct pmi *pmi);

/* May fork the broker, in the job's cgroups and as its owner. That is no task, and heeds no signal
 * but KILL: kill it with the rest when the tasks have ended. */
void pmi_wake(struct pmi *pmi);
/* Once the step has no process left: removes its files. */
void pmi_close(struct pmi *pmi);

/* For a shepherd. Network cards for MPI need locked memory, so its jobs get all that may be had. */
void pmi_raise_locked_memory(void);
/* Removes what any of the part's steps has left. */
void pmi_clear(const struct record *record);
