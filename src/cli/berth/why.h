/* What the API shares with `berth why`. Each takes the reply to a REQUEST_WHY. */
#pragma once

#include <jansson.h>

#include "model/request.h"

/* Adds what the server leaves to its callers. */
void why_complete(struct reply *reply);
json_t *why_json(const struct reply *reply);
