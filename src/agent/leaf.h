/* Making room in cgroup v2. Except at the root, a cgroup cannot both hold processes and hand
 * controllers to its children, so Berth's daemons move to a leaf beneath the cgroup that they were
 * started in. Other programs are moved only out of a cgroup that an admin has named. */
#pragma once

#include "base/error.h"

/* Cuts the leaf off the path of our own cgroup, if we are already in it. */
void leaf_strip(char *own);

/* For a cgroup that was given to Berth to arrange: moves whatever is in it to its leaf, and returns
 * that leaf's path, or NULL. */
char *leaf_take_over(const char *base, struct error *err);

/* Keeps other agents from arranging `base` until the descriptor is closed. Anyone could hold it, so
 * after a few seconds it does without. */
int leaf_lock(const char *base);

/* Enables the controller for the children of `base`, moving the daemons if they are in the way. */
bool leaf_enable(const char *base, const char *controller, struct error *err);

/* Puts `base` back as it was, if the leaf is all that is left beneath it, and holds only
 * Berth's processes. */
void leaf_dissolve(const char *base);
