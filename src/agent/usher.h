/* The process that owns one step's tasks on one node. It takes their plan from the client, starts
 * them in the job's cgroups, carries their streams, and ends with nothing of the step left. It is a
 * child of the shepherd and stays outside those cgroups, so it works on while the job is frozen. */
#pragma once

#include "agent/launch.h"

/* From the shepherd. The usher answers with a step_status now and then, and as it ends. */
struct usher_wish {
    enum outcome stop;
    int64_t kill_delay;
    int64_t signal;
    bool with_job; /* the shepherd sends the TERM */
    bool at_once;  /* KILL, and hardly wait for the client */
    bool deserted;
};

extern const struct schema usher_wish_schema;

/* For a child of the shepherd. */
_Noreturn void usher_run(const struct launch *launch, const struct step_order *order,
                         int64_t kill_delay, int channel);
