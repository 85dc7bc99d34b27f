/* Fetches a job's stored values as an agent would, on a connection of their own, and drops them. */
#pragma once

#include <uv.h>

#include "model/job.h"

void mock_fetch_values(uv_loop_t *loop, const char *home, const struct stored_values *values);
/* Ends those that are under way. */
void mock_stop_fetching(void);
