/* Bringing a store to this Berth's version of the schema (store/migrate.h). */
#pragma once

#include "store/store.h"

/* If there is anything to do, first backs the cluster up to version-N.backup in the folder. After a
 * failure the store is as it was. */
bool upgrade_store(struct store *store, const char *store_folder, struct error *err);
/* Takes over an open backup. If it is older, returns an upgraded copy in memory, or NULL. */
struct store *upgrade_backup(struct store *backup, struct error *err);
bool upgrade_is_done(struct store *store);
