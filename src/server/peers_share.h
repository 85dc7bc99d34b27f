/* What one user on one host may hold of the server, so that none can use up its descriptors or its
 * memory by connections that stay open. */
#pragma once

#include "link/link.h"
#include "model/job.h"

/* Counts a new connection, and returns the hoard for its link. NULL if the user has too many. */
struct hoard *share_take(const struct identity *caller, int64_t relay, struct error *err);
/* For a connection that has closed. The hoard may be NULL. */
void share_give_back(struct hoard *hoard);
