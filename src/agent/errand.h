/* What a shepherd does in the owner's files once the job is over. Each errand runs as the owner, in
 * a child with a time limit, since those files may be anywhere and their file system may hang. */
#pragma once

#include "agent/spool.h"

/* Appends to a file that exists. */
void errand_append(const struct identity *owner, const char *path, const char *text);

/* Removes a folder of the owner's, if it is there. */
void errand_remove_folder(const struct identity *owner, const char *path);

/* Removes the part's TMPDIR and, if it may have one, its sandbox. */
void errand_clear_scratch(const struct record *record, bool sandbox);
