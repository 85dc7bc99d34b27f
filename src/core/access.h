/* Who may do and see what. */
#pragma once

#include "core/state.h"

/* Root or the cluster's owner, on a server's host. */
bool access_is_admin(const struct core *core, const struct identity *caller);
/* ROLE_NONE, ROLE_OPERATOR or ROLE_MANAGER. Those two are always managers. Root on an agent's host
 * has a role only by an entry that names the host. */
enum role access_role(const struct core *core, const struct identity *caller);
/* The same for one request: root on a node may drain and resume that node, and may run steps in
 * a job of root's that is running there. */
enum role access_role_for(const struct core *core, const struct identity *caller,
                          const struct request *request);
/* Whether the caller is root on a node where that job of root's runs. */
bool access_runs_as_root_at(const struct job *job, const struct identity *caller);
/* Refuses the jobs of root on an agent's host, which would make it root on every other; those of
 * a system server's user, which could read the store; and in a private cluster, all but its
 * owner's. */
bool access_may_submit(const struct core *core, const struct identity *caller, struct error *err);
/* The owner, or for a system server root. A host that has joined counts as the owner. */
bool access_may_be_agent(const struct core *core, const struct identity *caller);
/* Refuses root on an agent's host what any user may do in their own name, since root on every host
 * shares one. */
bool access_may_ask(const struct identity *caller, enum role role, const struct request *request,
                    struct error *err);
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
