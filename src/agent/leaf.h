/* Making room in cgroup v2. Except at the root, a cgroup cannot both hold processes and hand
 * controllers to its children, so Berth's daemons move to a leaf beneath the cgroup that they were
 * started in. Other programs are never moved. */
#pragma once

#include "base/error.h"

/* Cuts the leaf off the path of our own cgroup, if we are already in it. */
void leaf_strip(char *own);

/* Enables the controller for the children of `base`, moving the daemons if they are in the way. */
bool leaf_enable(const char *base, const char *controller, struct error *err);

/* Puts `base` back as it was, if the leaf is all that is left beneath it. */
void leaf_dissolve(const char *base);
