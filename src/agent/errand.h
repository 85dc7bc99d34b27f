/* What a shepherd does in the owner's files or account. Each errand runs as the owner, in
 * a child with a time limit, since those files may be anywhere and their file system may hang. */
#pragma once

#include "agent/launch.h"

/* Works out the command that would start the script, for launch hooks to see. */
bool errand_compose(const struct launch *launch, struct command *command, struct error *err);

/* Appends to a file that exists. The path is as the job sees it, with its private /tmp. */
void errand_append(const struct launch *launch, const char *path, const char *text);

/* Removes a plain file, and nothing else. The path is again as the job sees it. */
void errand_remove_file(const struct launch *launch, const char *path);

/* Removes a folder of the owner's, if it is there. */
void errand_remove_folder(const struct identity *owner, const char *path);

/* The same for one on a shared file system, which the caller must not touch itself. */
void errand_remove_far_folder(const struct identity *owner, const char *path);

/* Removes the part's TMPDIR and, if it may have one, its sandbox. */
void errand_clear_scratch(const struct record *record, bool sandbox);
