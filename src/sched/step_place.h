/* Where a step's tasks go within its job, and what each node gives it. */
#pragma once

#include "model/step.h"

struct cluster;

/* What running steps have reserved of one of a job's parts. */
struct step_use {
    struct spans slots;
    int64_t mem;
    struct spans gpus;
};

/* Gives the step its tasks and parts, in the order of the job's. `uses` has one for each of those.
 * With NULL it is as if no other step ran, and so a failure (ERR_UNFIT, with the numbers) is final.
 */
bool step_place(struct step *step, const struct cluster *cluster, const struct job *job,
                const struct step_use *uses, struct error *err);

void step_take_room(const struct step *step, struct step_use *uses);
void step_give_room(const struct step *step, struct step_use *uses);
