/* Versions of the store's schema. Every store is made as version 1 and taken through the steps, so
 * a new one and an old one end up alike. To change the schema, add a step to `store_migrations`.
 *
 * A backup has its store's version, so the Berth that wrote the store can restore it. */
#pragma once

#include "store/store.h"

/* From one version to the next. Each list holds single statements, and ends in NULL. A new table
 * also needs its row in copy.c. */
struct migration {
    const char *const *sqlite;
    const char *const *postgres;
};

struct migrations {
    const struct migration *steps;
    size_t count;
};

extern const struct migrations store_migrations;

/* The version that this Berth works with. */
int64_t store_wanted_version(const struct store *store);
bool store_read_version(struct store *store, int64_t *version, struct error *err);
/* In one transaction. It takes no backup: see server/upgrade.h. */
bool store_migrate(struct store *store, int64_t version, struct error *err);

/* For the drivers. An older version passes. */
void migrate_check_version(struct store *store);
void migrate_new_store(struct store *store);
