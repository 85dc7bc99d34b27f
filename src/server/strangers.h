/* The connections to the port that are not admitted yet. There is room for only so many, and those
 * that say nothing, or that all come from one address, cannot keep a real host out. */
#pragma once

#include <stdbool.h>

#include "base/vec.h"

struct host;

/* Oldest first. */
struct strangers {
    VEC_FIELDS(struct host *);
};

/* May close another's link. False if the newcomer must be turned away. */
bool strangers_make_room(struct strangers *strangers, const char *address);
void strangers_add(struct strangers *strangers, struct host *host);
/* Does nothing if it is not one. */
void strangers_remove(struct strangers *strangers, struct host *host);
