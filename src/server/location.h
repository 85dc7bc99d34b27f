/* Which store a home uses. It remembers a shared one, in a file that only its owner can read, so
 * that a server which is started without --store does not found an empty cluster. */
#pragma once

#include "base/error.h"

#define LOCATION_SQLITE "berth.db"
#define LOCATION_SHELF "values"

/* `asked` is what --store gave, or NULL. Returns the location, or NULL on failure. */
char *location_choose(const char *store_folder, const char *asked, struct error *err);
bool location_remember(const char *store_folder, const char *location, struct error *err);
bool location_is_remembered(const char *store_folder, const char *location);
/* Call it in the home. Refuses a folder that looks like the place of a disk that is not mounted. */
bool location_make_folder(const char *store_folder, const char *location, struct error *err);
/* Logs that a cluster in SQLite is being left behind, if one is. */
void location_warn(const char *store_folder, const char *location);
