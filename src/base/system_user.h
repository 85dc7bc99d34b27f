/* The account that a system server runs as, in place of root.
 *
 * The state folder says whether there is one: it is root's, with mode 1775, and its group is an
 * account's own, such as berth's. That account can then add its files, and the sticky bit keeps it
 * from those of the agents, which are root. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

/* That account's uid, or 0 if the folder is of any other kind. */
uid_t system_user_of(const char *home);
/* Whether this process runs as that account. */
bool system_user_is_self(const char *home);
/* Whether it is root, in a folder that has such an account. */
bool system_user_is_due(const char *home);
/* If so, becomes the account for good, so that root opens nothing that the account can write. */
bool system_user_become(const char *home, struct error *err);

/* Makes a folder in `home` for root's own use, and fails if the account has put one there. */
bool system_user_shut_out(const char *home, const char *name, mode_t mode, struct error *err);
