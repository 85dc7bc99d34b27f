/* What `berth why` says of preemption: whom a job displaces, who displaces it, and its history. */
#pragma once

#include <jansson.h>

#include "model/job.h"

/* Each prints nothing if there is nothing to say. */
void why_say_victims(const struct job *job);
void why_say_displacer(const struct job *job, int64_t now);
void why_say_history(const struct job *job);

/* Adds victims, core_hours_lost, displaced and history. */
void why_add_preemption(const struct job *job, json_t *answer);
