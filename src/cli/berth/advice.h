/* The remedies of `berth why`, in the words of the command that submitted the job. */
#pragma once

#include "model/job.h"
#include "model/why.h"

/* Fills in the text of each. */
void advice_spell(const struct job *job, struct why *why);
