/* The agent's child that does the node's slow work on values: it fetches one set, taking only the
 * values that the node lacks, and empties the trash. */
#pragma once

#include <sys/types.h>

#include "agent/site.h"
#include "wire/transfer.h"

/* The bytes that a set takes, in decimal, are in this file of its folder. */
#define SET_SIZE_FILE "size"

/* With no `key`, it only empties the trash. `ended` gets a descriptor that reaches its end when the
 * child does. -1 on failure, with errno set. */
pid_t courier_start(const struct site *site, const char *shelf, const char *key,
                    const struct fetch *fetch, int *ended);
