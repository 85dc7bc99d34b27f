/* What a hook may ask beyond its event. The worker asks the server as any command would, so a hook
 * that the server is waiting for can query it. */
#pragma once

#include "hooks/stage.h"

/* NULL on failure. What does not exist is null. */
json_t *query_answer(struct stage *stage, const char *wanted, json_t *message, struct error *err);
