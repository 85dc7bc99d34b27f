/* The variables that a step and a task add to those of their job. Nothing here does I/O. */
#pragma once

#include "model/step_plan.h"

struct task_start;

/* NAME=VALUE, by which a step's processes can be found if its usher is lost. */
char *task_mark(const char *token, int64_t step);

/* Slurm's, that all the node's tasks share. False if the plan does not match the order. */
bool task_step_variables(const struct step_plan *plan, const struct step_order *order,
                         struct strings *variables, struct error *err);
/* Over the job's. */
void task_add_variables(const struct task_start *start, const struct spans *gpus,
                        struct strings *env);
