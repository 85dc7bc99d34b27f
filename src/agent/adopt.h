/* Taking a process that the shepherd did not start into its part. With cgroups it is moved there.
 * In any case it is remembered as a guest, so that it and its descendants are signalled, suspended
 * and killed with the job. */
#pragma once

#include "agent/launch.h"
#include "process/family.h"

struct adoptee {
    struct guest guest;
    bool is_login; /* root's, and about to become the owner's; its descendants stay out */
};

/* The process that has this id now. */
struct adoptee adoptee_of(pid_t pid, bool is_login);

/* Puts any process under the part's limits, with no check. The cgroups must have been made. */
bool adopt_move(const struct launch *launch, pid_t pid, struct error *err);

/* Whether the process is known to be in the part. */
bool adopt_holds(const struct launch *launch, pid_t pid);
/* Fails unless it is the owner's own or a login, and is in no other job. */
bool adopt_check(const struct launch *launch, const struct adoptee *adoptee, struct error *err);
/* The kernel moves a process only by its id, which may have passed to another since the check. So
 * after a move this fails if the guest has gone, and puts a stranger with its id back. */
bool adopt_confirm(const struct guest *guest, int64_t owner, struct error *err);
/* Checks it again. */
bool adopt_take(struct launch *launch, const struct adoptee *adoptee, struct guests *guests,
                struct error *err);
/* Sends KILL to the guests and all that they started, and forgets them. */
void adopt_evict(const struct launch *launch, struct guests *guests);
