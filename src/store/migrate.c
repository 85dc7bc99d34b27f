#include "store/migrate.h"

#include <inttypes.h>
#include <stdlib.h>

#include "store/postgres.h"

enum { PATIENCE_MS = 3600000 };

const struct migrations store_migrations = {NULL, 0};

static const struct migrations *known_to(const struct store *store)
{
    return store->options.migrations ? store->options.migrations : &store_migrations;
}

static bool is_postgres(const struct store *store)
{
    return store->driver == &postgres_driver;
}

static int64_t version_of(struct store *store)
{
    return sql_ask(store, is_postgres(store) ? "SELECT version FROM about" : "PRAGMA user_version");
}

int64_t store_wanted_version(const struct store *store)
{
    return 1 + (int64_t)known_to(store)->count;
}

bool store_read_version(struct store *store, int64_t *version, struct error *err)
{
    *version = version_of(store);
    return sql_outcome(store, err);
}

void migrate_check_version(struct store *store)
{
    int64_t version = version_of(store);
    if (version > store_wanted_version(store))
        sql_fail(store, ERR_STORE,
                 "the store has schema version %" PRId64 ", which is newer than the %" PRId64
                 " that this Berth reads: run the newer Berth that wrote it, or restore the backup "
                 "that it took before upgrading. It has not been changed",
                 version, store_wanted_version(store));
    if (version < 1)
        sql_fail(store, ERR_STORE, "the store is damaged: it has no version; restore a backup");
}

static void take_step(struct store *store, const struct migration *step, int64_t to)
{
    char *mark =
        text_format("%s = %" PRId64,
                    is_postgres(store) ? "UPDATE about SET version" : "PRAGMA user_version", to);
    for (const char *const *text = is_postgres(store) ? step->postgres : step->sqlite; *text;
         text++)
        sql_ask(store, *text);
    sql_ask(store, mark);
    free(mark);
}

/* A store that has no leader yet has no epoch. The version is read under the lock. */
bool store_migrate(struct store *store, int64_t version, struct error *err)
{
    const struct migrations *known = known_to(store);
    int64_t patience_ms = store->options.patience_ms;
    store->options.patience_ms = PATIENCE_MS;
    SQL_RUN(store, SQL_BEGIN);
    if (store->options.epoch)
        SQL_RUN(store, SQL_FENCE, sql_int(store->options.epoch));
    if (is_postgres(store))
        sql_ask(store, postgres_lock_schema);
    migrate_check_version(store);
    int64_t from = version_of(store);
    for (size_t i = 0; i < known->count; i++) {
        int64_t to = (int64_t)i + 2;
        if (from < to && to <= version)
            take_step(store, &known->steps[i], to);
    }
    bool ok = sql_commit(store, err);
    store->options.patience_ms = patience_ms;
    return ok;
}

void migrate_new_store(struct store *store)
{
    struct error err;
    if (known_to(store)->count && !sql_failed(store) &&
        !store_migrate(store, store_wanted_version(store), &err))
        sql_fail(store, err.code, "%s", err.text);
}
