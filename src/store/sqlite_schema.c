/* SQLite's tables, and the statements that differ from PostgreSQL's. */

#include "store/sqlite.h"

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

// clang-format off
const char sqlite_schema[] =
    "BEGIN;"
    "CREATE TABLE about (last_id INTEGER NOT NULL, copied INTEGER NOT NULL,"
    "  finished INTEGER NOT NULL);"
    "INSERT INTO about VALUES (0, 0, 0);"
    "CREATE TABLE commits (count INTEGER NOT NULL);"
    "INSERT INTO commits VALUES (0);"
    "CREATE TABLE lease (epoch INTEGER NOT NULL);"
    "INSERT INTO lease VALUES (CAST((julianday() - 2440587.5) * 86400000 AS INTEGER));"
    "CREATE TABLE objects (kind INTEGER, name BLOB, body BLOB NOT NULL, PRIMARY KEY (kind, name));"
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
    "CREATE TABLE steps (job INTEGER, run INTEGER, id INTEGER, finished INTEGER NOT NULL,"
    "  body BLOB NOT NULL, PRIMARY KEY (job, run, id));"
    "CREATE INDEX live_steps ON steps (job, run, id) WHERE finished = 0;"
    "CREATE TABLE blobs (hash TEXT PRIMARY KEY, body BLOB NOT NULL);"
    "CREATE TABLE blob_uses (hash TEXT PRIMARY KEY, uses INTEGER NOT NULL) WITHOUT ROWID;"
    "CREATE INDEX unused_blobs ON blob_uses (hash) WHERE uses = 0;"
    COUNT_USES("jobs")
    COUNT_USES("history")
    "CREATE TRIGGER forget_job AFTER DELETE ON history BEGIN"
    "  UPDATE about SET last_id = max(last_id, old.id), finished = finished - 1;"
    "  DELETE FROM steps WHERE job = old.id AND NOT EXISTS (SELECT 1 FROM jobs WHERE id = old.id);"
    "END;"
    "CREATE TRIGGER replace_job AFTER UPDATE ON history BEGIN"
    "  UPDATE about SET finished = finished - 1;"
    "END;"
    "CREATE TABLE lines (id INTEGER PRIMARY KEY, file TEXT NOT NULL, at INTEGER NOT NULL,"
    "  body BLOB NOT NULL);"
    "CREATE TABLE value_sets (name TEXT PRIMARY KEY, body BLOB NOT NULL);"
    "CREATE TABLE value_files (hash TEXT PRIMARY KEY, body BLOB NOT NULL);"
    "CREATE TABLE value_links (name TEXT, hash TEXT, PRIMARY KEY (name, hash)) WITHOUT ROWID;"
    "CREATE INDEX links_by_value ON value_links (hash);"
    PRAGMA("application_id", APPLICATION_ID)
    PRAGMA("user_version", 1)
    "COMMIT;";

/* A statement that has no text here or there has nothing to do: the server's pid file keeps out
 * any other. */
const char *const sqlite_texts[SQL_STATEMENTS] = {
    [SQL_BEGIN] = "BEGIN IMMEDIATE",
    [SQL_BEGIN_SNAPSHOT] = "BEGIN",
    [SQL_DELETE_UNUSED_BLOBS] =
        "DELETE FROM blobs WHERE hash IN (SELECT hash FROM blob_uses WHERE uses = 0)",
    [SQL_FORGET_UNUSED_BLOBS] = "DELETE FROM blob_uses WHERE uses = 0",
};
// clang-format on
