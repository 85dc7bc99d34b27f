/* Reading the files to import. No other part of the importer opens anything. */
#pragma once

#include "cli/import/import.h"

/* A path of "-" is standard input. */
bool text_file_read(const char *path, struct buf *text, struct error *err);
/* `name` as a file at `path` means it: from that file's folder, unless it is a full path. */
char *path_beside(const char *path, const char *name);

/* Reads each file and those that it includes, and translates them all. */
void import_files(struct import *import, const struct strings *paths);
