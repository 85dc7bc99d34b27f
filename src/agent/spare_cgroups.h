/* The cgroups that a spare shepherd carries from one part to the next, by renaming them. Only those
 * of v1's cpu and cpuset will do: they count nothing that Berth reads, and every part writes its
 * own settings. Those for memory, devices and tracking are always made afresh. */
#pragma once

#include "agent/cgroup.h"

/* Takes away those of a part's cgroups that are fit for another, and empty. */
void spare_cgroups_take(const struct cgroups *part);
/* Gives them the names of the part's, which is then to clear them away as its own. */
void spare_cgroups_give(const struct cgroups *part);
void spare_cgroups_remove(void);
