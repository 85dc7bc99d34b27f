/* The record of who changed the configuration, and when. It has an entry for each change that a
 * caller makes, whatever the command; what hooks and the server's own checks set is left out. */
#pragma once

#include "core/call.h"

/* The oldest entries go once there are more. */
enum { JOURNAL_LIMIT = 100000, JOURNAL_PAGE = 1000 };

/* After any request that has succeeded. */
void journal_follow(const struct call *call);
bool on_list_journal(struct call *call, struct error *err);
