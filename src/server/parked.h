/* An event that waits while the store is read for it, so that the loop does not. */
#pragma once

#include "core/hook_driver.h"
#include "store/lookup.h"

struct parked {
    struct event event;
    struct lookup lookup;

    /* Copies of what the event was lent. */
    struct identity caller;
    struct request request;
    struct report report;
    struct hook_result hook_result;
    struct verdicts verdicts;
    struct job asked;
};

/* Whether the event may be about something that is not in the core's memory. */
bool parked_is_needed(const struct core *core, const struct event *event);
struct parked *parked_new(const struct event *event);
void parked_free(struct parked *parked);
