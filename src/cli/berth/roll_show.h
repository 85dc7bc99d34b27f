/* `berth roll status` and `berth roll wait`. Each returns the exit status. */
#pragma once

#include "model/request.h"

/* With 0, all of them. As client_call(). */
bool roll_fetch(int64_t id, struct reply *reply);

int roll_show(int64_t id, bool json);
/* Until it ends, or stops after failures. Only one that did every node gives 0. */
int roll_await(int64_t id, bool json);
