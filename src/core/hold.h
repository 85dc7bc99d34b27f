/* A job's holds, with who last added one and when. Follow each of these with job_changed(). */
#pragma once

#include "core/state.h"

void job_hold(const struct core *core, struct job *job, unsigned holds, const char *by);
void job_lift_holds(struct job *job, unsigned holds);
