/* Lowering and suspending a part's processes, and undoing that.
 *
 *             with cgroups                   without
 *   lower     cpu.idle, or the least weight  SCHED_IDLE on threads, nice on sessions
 *   suspend   the v2 freezer                 STOP
 */
#pragma once

#include "agent/cgroup.h"
#include "process/family.h"

struct restraint {
    const struct cgroups *cgroups;
    int64_t slots;
    bool can_lower;
    bool lowered;
    bool suspended;
    bool stopped;   /* it is suspended by STOP */
    bool unsettled; /* it is kept process by process, and needs restraint_renew() now and then */
};

/* Whether this process could take its children out of SCHED_IDLE again. */
bool restraint_can_restore_threads(void);

/* Brings the processes to LOWER or SUSPEND; any other method restores them. On return they run no
 * further instruction under the old restraint. After a failure that one still holds. */
bool restraint_set(struct restraint *restraint, struct family family, enum method method,
                   struct error *err);
void restraint_renew(struct restraint *restraint, struct family family);
/* For processes that began after the suspension. */
void restraint_stop_again(const struct restraint *restraint, struct family family);
/* A user's CONT would undo a suspension by STOP. The job gets one anyway when it resumes. */
bool restraint_withholds(const struct restraint *restraint, int64_t signal);
