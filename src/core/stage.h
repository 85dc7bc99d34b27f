/* The server's part in copying a job's files: which copies it allows, and what follows a failed
 * one. See model/stage.h. */
#pragma once

#include "core/state.h"

/* Borrows from the settings. */
struct copy_rules stage_rules(struct core *core, const struct job *job, const char *node);
bool stage_check_settings(const struct settings *settings, struct error *err);

/* For a CALL. Fills in the ORDER_COPY, which borrows from the job, and sets *link to that of the
 * host's agent, or to 0 for the server's own host. ERR_BUSY if the host is down. */
bool stage_permit(const struct core *core, const struct identity *caller,
                  const struct copy_message *call, struct order *order, int64_t *link,
                  struct error *err);
/* For a call that is permitted: whether the owner could log in to its host, as far as Berth knows.
 * One that is not `is_far` is on the server's machine, whatever its name. */
bool stage_check_host(const struct core *core, const struct copy_message *call, bool is_far,
                      struct error *err);

/* For the result of a part, once the run has its outcome. */
void stage_hear_end(struct core *core, struct live_job *job, const struct part_status *status);
