/* A job whose start failed on a node keeps away from it for a while, so that its tries are not all
 * spent there. It does so only while other nodes could run it. None of this is stored. */
#pragma once

#include "core/state.h"

void shun_node(struct core *core, struct live_job *job, const char *node);
/* Whether it has lately failed on any other. */
bool shuns_other_than(const struct core *core, const struct live_job *job, const char *node);

/* Before a pass. */
void shuns_review(struct core *core);
void shuns_free(struct core *core);
