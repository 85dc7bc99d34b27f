#include "store/sql.h"

#include <stdlib.h>

/* Stored as SQLite's user_version. A change that an older Berth would misread raises it. */
#define SCHEMA_VERSION 1
#define APPLICATION_ID 0x42525448 /* "BRTH" */
#define TEXT_OF(number) #number
#define PRAGMA(name, number) "PRAGMA " name " = " TEXT_OF(number) ";"

enum { BUSY_TIMEOUT_MS = 10000 };

/* A blob's count follows the rows that name it, so no code path can forget it. */
#define COUNT_USES(table) \
    "CREATE TRIGGER " table "_in AFTER INSERT ON " table " BEGIN" \
    "  INSERT INTO blob_uses SELECT new.script, 1 WHERE new.script NOTNULL" \
    "    ON CONFLICT DO UPDATE SET uses = uses + 1;" \
    "  INSERT INTO blob_uses SELECT new.context, 1 WHERE new.context NOTNULL" \
    "    ON CONFLICT DO UPDATE SET uses = uses + 1;" \
    "END;" \
    "CREATE TRIGGER " table "_out AFTER DELETE ON " table " BEGIN" \
    "  UPDATE blob_uses SET uses = uses - 1 WHERE hash = old.script;" \
    "  UPDATE blob_uses SET uses = uses - 1 WHERE hash = old.context;" \
    "END;" \
    "CREATE TRIGGER " table "_changed AFTER UPDATE OF context ON " table \
    " WHEN old.context IS NOT new.context BEGIN" \
    "  INSERT INTO blob_uses SELECT new.context, 1 WHERE new.context NOTNULL" \
    "    ON CONFLICT DO UPDATE SET uses = uses + 1;" \
    "  UPDATE blob_uses SET uses = uses - 1 WHERE hash = old.context;" \
    "END;"

/* Each body is a record in the wire's encoding. Unfinished jobs have a table of their own, with no
 * index to keep for most, so that a submit writes few pages and a restart reads no history. */
// clang-format off
static const char schema[] =
    "BEGIN;"
    "CREATE TABLE objects (kind INTEGER, name TEXT, body BLOB NOT NULL, PRIMARY KEY (kind, name));"
    "CREATE TABLE receipts (id INTEGER PRIMARY KEY, body BLOB NOT NULL);"
    "CREATE TABLE jobs (id INTEGER PRIMARY KEY, script TEXT, context TEXT, value_set TEXT,"
    "  body BLOB NOT NULL);"
    "CREATE INDEX jobs_by_values ON jobs (value_set) WHERE value_set NOTNULL;"
    "CREATE TABLE history (id INTEGER PRIMARY KEY, uid INTEGER NOT NULL, ended INTEGER NOT NULL,"
    "  array_id INTEGER NOT NULL, script TEXT, context TEXT, value_set TEXT, body BLOB NOT NULL);"
    "CREATE INDEX history_by_values ON history (value_set) WHERE value_set NOTNULL;"
    "CREATE INDEX history_by_end ON history (ended);"
    "CREATE INDEX history_by_owner ON history (uid);"
    "CREATE INDEX history_by_array ON history (array_id) WHERE array_id > 0;"
    "CREATE TABLE blobs (hash TEXT PRIMARY KEY, body BLOB NOT NULL);"
    "CREATE TABLE blob_uses (hash TEXT PRIMARY KEY, uses INTEGER NOT NULL) WITHOUT ROWID;"
    "CREATE INDEX unused_blobs ON blob_uses (hash) WHERE uses = 0;"
    COUNT_USES("jobs")
    COUNT_USES("history")
    "CREATE TABLE lines (file TEXT NOT NULL, at INTEGER NOT NULL, body BLOB NOT NULL);"
    "CREATE TABLE pruned (last_id INTEGER NOT NULL);"
    "INSERT INTO pruned VALUES (0);"
    "CREATE TRIGGER keep_last_id AFTER DELETE ON history BEGIN"
    "  UPDATE pruned SET last_id = old.id WHERE last_id < old.id;"
    "END;"
    PRAGMA("application_id", APPLICATION_ID)
    PRAGMA("user_version", SCHEMA_VERSION)
    "COMMIT;";

#define SCAN "SELECT id, uid, ended, body FROM history"

static const char *const statements[SQL_STATEMENTS] = {
    [SQL_BEGIN] = "BEGIN IMMEDIATE",
    [SQL_COMMIT] = "COMMIT",
    [SQL_SAVE_OBJECT] = "INSERT OR REPLACE INTO objects VALUES (?1, ?2, ?3)",
    [SQL_DELETE_OBJECT] = "DELETE FROM objects WHERE kind = ?1 AND name = ?2",
    [SQL_SAVE_RECEIPT] = "INSERT INTO receipts VALUES (?1, ?2)",
    [SQL_DELETE_RECEIPTS] = "DELETE FROM receipts WHERE id <= ?1",
    [SQL_SAVE_JOB] = "INSERT INTO jobs VALUES (?1, ?2, ?3, ?8, ?4)"
                     " ON CONFLICT DO UPDATE SET context = ?3, value_set = ?8, body = ?4",
    [SQL_DELETE_JOB] = "DELETE FROM jobs WHERE id = ?1",
    [SQL_SAVE_FINISHED] = "INSERT INTO history VALUES (?1, ?5, ?6, ?7, ?2, ?3, ?8, ?4)"
                          " ON CONFLICT DO UPDATE SET ended = ?6, context = ?3, value_set = ?8, body = ?4",
    [SQL_DELETE_FINISHED] = "DELETE FROM history WHERE id = ?1",
    [SQL_PRUNE] = "DELETE FROM history WHERE id IN"
                  " (SELECT id FROM history WHERE ended < ?1 LIMIT ?2)",
    [SQL_HAS_BLOB] = "SELECT 1 FROM blobs WHERE hash = ?1",
    [SQL_SAVE_BLOB] = "INSERT INTO blobs VALUES (?1, ?2)",
    [SQL_DELETE_UNUSED_BLOBS] = "DELETE FROM blobs WHERE hash IN"
                                " (SELECT hash FROM blob_uses WHERE uses = 0)",
    [SQL_DELETE_UNUSED_COUNTS] = "DELETE FROM blob_uses WHERE uses = 0",
    [SQL_LAST_KIND] = "SELECT max(kind) FROM objects",
    [SQL_LOAD_OBJECTS] = "SELECT body FROM objects WHERE kind = ?1",
    [SQL_LOAD_JOBS] = "SELECT body FROM jobs",
    [SQL_LOAD_RECEIPTS] = "SELECT body FROM receipts",
    [SQL_LAST_JOB_ID] = "SELECT max(last_id, ifnull((SELECT max(id) FROM jobs), 0),"
                        " ifnull((SELECT max(id) FROM history), 0)) FROM pruned",
    [SQL_KEEP_LINES] = "INSERT INTO lines VALUES (?2, ?1, ?3)",
    [SQL_DROP_LINES] = "DELETE FROM lines",
    [SQL_READ_LINES] = "SELECT file, at, body FROM lines ORDER BY rowid",
    [SQL_USES_VALUES] = "SELECT EXISTS (SELECT 1 FROM jobs WHERE value_set = ?1)"
                        " OR EXISTS (SELECT 1 FROM history WHERE value_set = ?1)",
    [SQL_READ_BLOB] = "SELECT body FROM blobs WHERE hash = ?1",
    [SQL_READ_RANGE] = "SELECT body FROM objects WHERE kind = ?1 AND name > ?2 AND name < ?3"
                       " ORDER BY name LIMIT ?4",
    [SQL_READ_FINISHED] = "SELECT body FROM history WHERE id = ?1",
    [SQL_COUNT_RECENT] = "SELECT count(*) FROM (SELECT 1 FROM history WHERE ended >= ?1 LIMIT ?2)",
    [SQL_SCAN_RECENT] = SCAN " WHERE id IN (SELECT id FROM history INDEXED BY history_by_end"
                             " WHERE ended >= ?2 AND id > ?1) ORDER BY id",
    [SQL_SCAN_OWNER] = SCAN " WHERE uid = ?2 AND id > ?1 ORDER BY id",
    [SQL_SCAN_ARRAY] = SCAN " WHERE array_id = ?2 AND array_id > 0 AND id > ?1 ORDER BY id",
    [SQL_SCAN_ALL] = SCAN " WHERE id > ?1 ORDER BY id",
};
// clang-format on

bool sql_fail(struct store *store, struct error *err)
{
    int code = sqlite3_errcode(store->db) & 0xff;
    bool damaged = code == SQLITE_CORRUPT || code == SQLITE_NOTADB;
    return FAIL(err, ERR_STORE, "the store %s: %s%s", damaged ? "is damaged" : "failed",
                sqlite3_errmsg(store->db),
                damaged ? "; put back a copy of its folder, or move it aside to start empty" : "");
}

sqlite3_stmt *sql_get(struct store *store, enum statement which)
{
    return store->statements[which];
}

bool sql_finish(struct store *store, sqlite3_stmt *statement, int status, struct error *err)
{
    bool ok = status == SQLITE_DONE || status == SQLITE_ROW || sql_fail(store, err);
    sqlite3_reset(statement);
    return ok;
}

bool sql_run(struct store *store, sqlite3_stmt *statement, struct error *err)
{
    return sql_finish(store, statement, sqlite3_step(statement), err);
}

bool sql_number(struct store *store, sqlite3_stmt *statement, int64_t *number, struct error *err)
{
    int status = sqlite3_step(statement);
    *number = status == SQLITE_ROW ? sqlite3_column_int64(statement, 0) : 0;
    return sql_finish(store, statement, status, err);
}

static bool execute(struct store *store, const char *text, struct error *err)
{
    return sqlite3_exec(store->db, text, NULL, NULL, NULL) == SQLITE_OK || sql_fail(store, err);
}

static bool ask(struct store *store, const char *text, int64_t *number, struct error *err)
{
    sqlite3_stmt *statement;
    if (sqlite3_prepare_v2(store->db, text, -1, &statement, NULL) != SQLITE_OK)
        return sql_fail(store, err);
    bool ok = sql_number(store, statement, number, err);
    sqlite3_finalize(statement);
    return ok;
}

static bool set_up(struct store *store, struct error *err)
{
    int64_t version = 0;
    int64_t application = 0;
    int64_t tables = 0;
    if (!ask(store, "PRAGMA user_version", &version, err) ||
        !ask(store, "PRAGMA application_id", &application, err) ||
        !ask(store, "SELECT count(*) FROM sqlite_schema", &tables, err))
        return false;
    if (tables && application != APPLICATION_ID)
        return FAIL(err, ERR_STORE,
                    "this is not a Berth store: move it, or use another BERTH_HOME");
    if (version > SCHEMA_VERSION)
        return FAIL(err, ERR_STORE,
                    "the store has schema version %d, which is newer than the %d that this Berth "
                    "reads: run the newer Berth that wrote it. It has not been changed",
                    (int)version, SCHEMA_VERSION);
    /* The checkpoint syncs whatever a killed server had written but not yet synced. */
    return execute(store,
                   "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA wal_checkpoint;"
                   "PRAGMA temp_store = MEMORY",
                   err) &&
           (tables || execute(store, schema, err));
}

static bool prepare(struct store *store, struct error *err)
{
    for (size_t i = 0; i < SQL_STATEMENTS; i++)
        if (sqlite3_prepare_v3(store->db, statements[i], -1, SQLITE_PREPARE_PERSISTENT,
                               &store->statements[i], NULL) != SQLITE_OK)
            return sql_fail(store, err);
    return true;
}

struct store *store_open(const char *path, enum store_access access, struct error *err)
{
    struct store *store = mem_alloc(1, sizeof *store);
    int flags =
        access == STORE_WRITE ? SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE : SQLITE_OPEN_READONLY;
    bool ok = sqlite3_open_v2(path, &store->db, flags | SQLITE_OPEN_NOMUTEX, NULL) == SQLITE_OK ||
              sql_fail(store, err);
    if (ok)
        sqlite3_busy_timeout(store->db, BUSY_TIMEOUT_MS);
    if (ok && (access == STORE_READ || set_up(store, err)) && prepare(store, err))
        return store;
    error_prefix(err, "%s: ", path);
    store_close(store);
    return NULL;
}

void store_close(struct store *store)
{
    if (!store)
        return;
    for (size_t i = 0; i < SQL_STATEMENTS; i++)
        sqlite3_finalize(store->statements[i]);
    sqlite3_close(store->db);
    free(store);
}
