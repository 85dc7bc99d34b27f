/* Denying character devices to a cgroup: by v1's controller, or in v2 by a BPF program. */
#pragma once

#include "agent/cgroup.h"

/* Tries it out, and changes nothing that a process could notice. */
bool device_filter_works(const struct cgroup *cgroup, struct error *err);
/* Leaves every other device as the parent cgroup has it. `devices` are device numbers. */
bool device_filter_deny(const struct cgroup *cgroup, const struct ints *devices, struct error *err);
