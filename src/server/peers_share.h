/* What a user's requests hold of the server until they are answered. A request that waits in the
 * lane or for a hook outlasts its connection, and so is counted apart from it. */
#pragma once

#include "link/ration.h"
#include "model/request.h"

enum holding_kind {
    HOLDING_BRIEF, /* it ends with its connection, if not before */
    HOLDING_LISTING,
    HOLDING_CHANGE,
};

/* Adds to what the peer holds. False if its user has too much. Does nothing with no ration. */
bool holding_add(int64_t peer, struct ration *ration, enum holding_kind kind, size_t bytes,
                 struct error *err);
void holding_end(int64_t peer);
void holding_hang_up(int64_t peer);
void holdings_end_all(void);
