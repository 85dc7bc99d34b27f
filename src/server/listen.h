/* The server among other hosts: its port, its authority, and as a standby its link to the leader.
 */
#pragma once

#include "model/trust.h"

struct daemon;

/* Call each time that an engine has been opened. */
void peers_lead(struct daemon *daemon);
/* For a standby, as often as it likes: relays this host's commands to the leader. Either may be
 * NULL while it is not known. */
void peers_follow(struct daemon *daemon, const char *leader, const struct authority *authority);
/* Whether its link to that leader is up. */
bool peers_is_following(const struct daemon *daemon);
/* Where other hosts reach this server, with commas between if there are several; NULL if it opens
 * no port. */
const char *peers_address(const struct daemon *daemon);
