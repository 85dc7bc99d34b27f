/* Who may do and see what. */
#pragma once

#include "core/state.h"

/* ROLE_NONE, ROLE_OPERATOR or ROLE_MANAGER. Root and the cluster's owner are always managers. */
enum role access_role(const struct core *core, const struct identity *caller);
/* That role, or ROLE_OWNER for an ordinary user's own job. */
enum role access_to_job(enum role role, const struct identity *caller, const struct job *job);

/* The name of the list that keeps the owner out, or NULL. Entries are USER or USER@HOST, where a
 * host may start with *, and a user may be *. The first that matches decides, and one that starts
 * with - refuses. */
const char *access_refusing_list(const struct job_rules *rules, const struct identity *owner);

/* A shallow copy of the job, without what that role may not read. */
struct job access_view(const struct job *job, enum role role);

struct call;
/* Whether the caller is a coordinator of the job's account. */
bool access_coordinates(const struct call *call, const struct job *job);
/* False only where query_other_jobs hides it. */
bool access_may_see(const struct call *call, const struct job *job);
