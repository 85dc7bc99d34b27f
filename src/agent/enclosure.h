/* A part's cgroups: making them, starting a process in them, and reading what they counted. The
 * shepherd stays outside, where the job's limits cannot harm it. Any of them may be missing. */
#pragma once

#include <sys/types.h>

#include "agent/site.h"
#include "model/order.h"

struct share {
    struct ints cores;
    int64_t slots;
    int64_t mem;              /* 0: no limit */
    struct ints memory_nodes; /* none: any */
    int64_t processes;        /* 0: no limit */
    struct ints denied;       /* device numbers */
};

/* What the part is to have of its node. */
struct share enclosure_share(const struct site *site, const struct order *order,
                             const struct part_status *part);
void enclosure_share_free(struct share *share);

/* Makes the cgroups and sets their limits. */
bool enclosure_make(const struct cgroups *cgroups, const struct share *share, struct error *err);

/* As fork(). The child must then pass *placed to enclosure_enter(). */
pid_t enclosure_fork(const struct cgroups *cgroups, bool *placed);
bool enclosure_enter(const struct cgroups *cgroups, const struct share *share, bool placed,
                     struct error *err);

/* For the calling process. */
bool enclosure_set_affinity(const struct ints *cores, struct error *err);

/* Replaces those figures that the cgroups know better. */
void enclosure_measure(const struct cgroups *cgroups, struct usage *usage);
/* Whether they know them all. */
bool enclosure_measures_all(const struct cgroups *cgroups);
/* How many processes the kernel has killed to keep the job within `mem`. */
int64_t enclosure_oom_kills(const struct cgroups *cgroups, int64_t mem);

/* The memory that cannot be dropped as file cache can; UNSET without a memory cgroup. */
int64_t enclosure_resident(const struct cgroups *cgroups);

/* Gives the processes idle priority, or the weight of their slots. It needs a CPU cgroup. */
bool enclosure_lower(const struct cgroups *cgroups, int64_t slots, bool on, struct error *err);
/* False if there is no freezer. */
bool enclosure_freeze(const struct cgroups *cgroups, bool on);

/* Sends KILL to all that is inside. */
void enclosure_kill(const struct cgroups *cgroups);
/* False while a process is inside. */
bool enclosure_remove(const struct cgroups *cgroups);
