/* The highest epoch that a node has had an order from, kept in its folder. A server of a lower one
 * has been replaced, by a standby or by a restore, whether or not it knows. */
#pragma once

#include "agent/site.h"

struct epoch {
    int64_t highest; /* 0 until it has been read */
    int64_t refused; /* the last that was, so that the log says it once */
};

/* Whether to obey an order of that epoch. If not, hang up and try another server. */
bool epoch_accept(struct epoch *epoch, const struct site *site, int64_t offered);
/* For a host that has joined by a token, perhaps another cluster. */
void epoch_forget(struct epoch *epoch, const struct site *site);
