/* What a part uses, as its shepherd measures it, and how often that is worth doing. */
#pragma once

#include "agent/watch.h"

/* Brings the usage and `resident` in the shepherd's status up to date. */
void gauge_measure(struct shepherd *self);
/* The same without searching for living processes. */
void gauge_measure_ended(struct shepherd *self);
/* Milliseconds until the next time. */
int64_t gauge_interval(const struct shepherd *self, int64_t now);
