/* What `berth why` says of preemption: whom a job displaces, who displaces it, and its history. */
#pragma once

#include <jansson.h>

#include "model/job.h"
#include "model/why.h"

/* Each prints nothing if there is nothing to say. */
void why_say_victims(const struct job *job);
/* For a job that lacks room, stands above some that run, and yet can preempt none. */
void why_say_no_victims(const struct job *job, const struct why *why);
void why_say_displacer(const struct job *job, int64_t now);
void why_say_history(const struct job *job);

/* Adds victims, core_hours_lost, displaced and history. */
void why_add_preemption(const struct job *job, json_t *answer);
