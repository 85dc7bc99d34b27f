/* What a node can do to contain jobs. In each useful hierarchy the agent makes one cgroup beneath
 * its own, and the parts' cgroups go beneath that. Each is listed in a file before it is made, so
 * that a later agent can remove it, wherever that one was started. */
#pragma once

#include "agent/cgroup.h"

struct containment {
    struct cgroups cgroups;
    char *given; /* --cgroup: in v2, the one to use in place of the agent's own; or NULL */
    char *fold;  /* the leaf beneath that, for shepherds; or NULL */
    unsigned abilities;
    char *description; /* with the cause of anything missing */
};

/* Takes whatever it can get. `name` must be unique on the host. The caller has set `given`, and
 * this fails only if that cannot be used. */
bool containment_open(struct containment *containment, const char *name, const char *list_path,
                      struct error *err);
void containment_free(struct containment *containment);

/* Removes every listed cgroup, and then the list. No part may be live. */
void containment_remove(const char *list_path);
