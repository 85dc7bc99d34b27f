/* A job's temporary folders: its TMPDIR, and the sandbox that it may have in its owner's home. The
 * owner makes them and the owner empties them, so that no link inside can misdirect root. */
#pragma once

#include "agent/spool.h"

#define SCRATCH_ROOT "/var/tmp"
#define SCRATCH_MEMORY "/dev/shm"

/* The part's folder inside `parent`. Nobody can guess the name and take it first, and it tells
 * nothing of the part's token or of its folders elsewhere. */
char *scratch_path(const char *parent, const struct record *record);
/* Whether it is a folder of the agent's own user, and not something put in its place. */
bool scratch_is_ours(const char *path);
/* Follows no link and enters no other file system. It can take long. */
bool scratch_remove_tree(const char *path);
