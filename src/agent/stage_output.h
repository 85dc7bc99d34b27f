/* Output that cannot be written where it belongs. It goes to a file of the owner's on this node,
 * which is delivered when the run ends, and stays there if that fails. */
#pragma once

#include "agent/launch.h"

/* Whether the job may have such a file. It looks at none. */
bool stage_output_may_spool(const struct launch *launch);
/* As the owner, before the streams are opened. Makes the files that are needed. */
bool stage_output_prepare(const struct launch *launch, struct error *err);
/* The file on this node behind STDOUT_FILENO or STDERR_FILENO. */
char *stage_output_path(const struct launch *launch, int stream);
/* Appends what is to be delivered. */
void stage_output_copies(const struct launch *launch, struct copies *copies);
/* Whether the run's output follows what is in its file already. */
bool stage_output_appends(const struct order *order);
/* After a success: removes the files that the job asked to be rid of. */
void stage_output_discard(const struct launch *launch);
