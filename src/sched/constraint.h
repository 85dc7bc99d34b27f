/* A job's constraint on a node's features: names joined by & (or a comma) and |, with brackets.
 * As in Slurm, the two have equal weight and are read from left to right. */
#pragma once

#include "model/resource.h"

/* Adds each feature that it names. */
bool constraint_check(const char *text, struct strings *features, struct error *err);
/* `features` may be NULL. */
bool constraint_holds(const char *text, const struct resource *features);
