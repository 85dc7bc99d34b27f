/* The store in a file, for one server. */

#include <errno.h>
#include <pthread.h>
#include <sqlite3.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/sql.h"

#define APPLICATION_ID 0x42525448 /* "BRTH" */
#define CACHE_KIB 32768           /* so that a large batch does not write its pages twice */
#define REMEDY "; move it aside, then restore a backup or start empty"
#define PRAGMA(name, number) "PRAGMA " name " = " SQL_SPELL(number) ";"
#define SQLITE_OF(pointer) CONTAINER_OF(pointer, struct sqlite, store)

enum { BUSY_TIMEOUT_MS = 10000 };

struct sqlite {
    struct store store;
    sqlite3 *db;
    sqlite3_stmt *prepared[SQL_STATEMENTS + 1];
};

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
static const char schema[] =
    "BEGIN;"
    "CREATE TABLE about (last_id INTEGER NOT NULL, copied INTEGER NOT NULL,"
    "  finished INTEGER NOT NULL);"
    "INSERT INTO about VALUES (0, 0, 0);"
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
    PRAGMA("user_version", SCHEMA_VERSION)
    "COMMIT;";

/* A statement that has no text here or there has nothing to do: the server's pid file keeps out
 * any other. */
static const char *const own_texts[SQL_STATEMENTS] = {
    [SQL_BEGIN] = "BEGIN IMMEDIATE",
    [SQL_BEGIN_SNAPSHOT] = "BEGIN",
    [SQL_DELETE_UNUSED_BLOBS] =
        "DELETE FROM blobs WHERE hash IN (SELECT hash FROM blob_uses WHERE uses = 0)",
    [SQL_FORGET_UNUSED_BLOBS] = "DELETE FROM blob_uses WHERE uses = 0",
};
// clang-format on

static void fail(struct sqlite *self)
{
    int code = sqlite3_errcode(self->db) & 0xff;
    bool damaged = code == SQLITE_CORRUPT || code == SQLITE_NOTADB;
    sql_fail(&self->store, ERR_STORE, "the store %s: %s%s", damaged ? "is damaged" : "failed",
             sqlite3_errmsg(self->db), damaged ? REMEDY : "");
}

static sqlite3_stmt *prepare(struct sqlite *self, const struct sql_call *call)
{
    sqlite3_stmt **prepared = &self->prepared[call->statement];
    const char *text = call->text;
    if (!text) {
        text = text_or(own_texts[call->statement], sql_texts[call->statement]);
    } else if (*prepared && !text_equal(sqlite3_sql(*prepared), text)) {
        sqlite3_finalize(*prepared);
        *prepared = NULL;
    }
    if (!*prepared && text &&
        sqlite3_prepare_v3(self->db, text, -1, SQLITE_PREPARE_PERSISTENT, prepared, NULL))
        fail(self);
    return *prepared;
}

static int bind_value(sqlite3_stmt *statement, int index, const struct sql_value *value)
{
    if (value->type == SQL_INTEGER)
        return sqlite3_bind_int64(statement, index, value->number);
    if (value->type == SQL_TEXT)
        return sqlite3_bind_text(statement, index, value->data, (int)value->size, SQLITE_STATIC);
    return sqlite3_bind_blob64(statement, index, value->data, value->size, SQLITE_STATIC);
}

static struct sql_value column(sqlite3_stmt *row, int index)
{
    int type = sqlite3_column_type(row, index);
    if (type == SQLITE_INTEGER)
        return sql_int(sqlite3_column_int64(row, index));
    if (type != SQLITE_BLOB)
        return sql_text((const char *)sqlite3_column_text(row, index));
    const char *bytes = text_or(sqlite3_column_blob(row, index), "");
    return (struct sql_value){SQL_BYTES, 0, bytes, (size_t)sqlite3_column_bytes(row, index)};
}

static void run(struct store *store, const struct sql_call *call)
{
    struct sqlite *self = SQLITE_OF(store);
    sqlite3_stmt *statement = prepare(self, call);
    int status = SQLITE_DONE;
    if (!statement)
        return;
    for (int i = 0; i < MIN_OF((int)call->count, sqlite3_bind_parameter_count(statement)); i++) {
        int code = bind_value(statement, i + 1, &call->values[i]);
        if (code != SQLITE_OK)
            sql_fail(store, ERR_STORE, "the store failed: %s", sqlite3_errstr(code));
    }
    while (!sql_failed(store) && (status = sqlite3_step(statement)) == SQLITE_ROW) {
        struct sql_value row[SQL_MOST_VALUES];
        for (int i = 0; i < MIN_OF(sqlite3_column_count(statement), SQL_MOST_VALUES); i++)
            row[i] = column(statement, i);
        if (call->on_row)
            call->on_row(call->context, row);
    }
    if (status != SQLITE_DONE)
        fail(self);
    sqlite3_reset(statement);
}

static int64_t ask(struct store *store, const char *text)
{
    return sql_number(store, (struct sql_call){SQL_OTHER, .text = text});
}

static void execute(struct sqlite *self, const char *text)
{
    if (!sql_failed(&self->store) && sqlite3_exec(self->db, text, NULL, NULL, NULL) != SQLITE_OK)
        fail(self);
}

static void set_up(struct sqlite *self)
{
    struct store *store = &self->store;
    enum store_access access = store->options.access;
    bool is_new = access != STORE_READ && !ask(store, "SELECT count(*) FROM sqlite_schema");
    if (!is_new && ask(store, "PRAGMA application_id") != APPLICATION_ID)
        sql_fail(store, ERR_STORE, "this is not a Berth store%s",
                 access == STORE_READ ? "" : ": move it, or use another BERTH_HOME");
    sql_check_version(store, ask(store, "PRAGMA user_version"));
    execute(self, "PRAGMA temp_store = MEMORY; PRAGMA synchronous = FULL");
    /* The checkpoint syncs whatever a killed server had written but not yet synced. */
    if (access == STORE_WRITE)
        execute(self, "PRAGMA journal_mode = WAL; PRAGMA wal_checkpoint;"
                      "PRAGMA cache_size = -" SQL_SPELL(CACHE_KIB));
    if (is_new)
        execute(self, schema);
}

/* Its count of memory takes a lock for each allocation. */
static void configure(void)
{
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
}

/* SQLite takes a file of no bytes, or of one, for a new database, and deletes its log. */
static bool is_blank(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size <= 1;
}

static void open_file(struct store *store)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct sqlite *self = SQLITE_OF(store);
    int flags = store->options.access == STORE_READ ? SQLITE_OPEN_READONLY
                                                    : SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE;
    store->name = text_copy(store->options.location);
    if (store->options.access != STORE_ARCHIVE && is_blank(store->name)) {
        sql_fail(store, ERR_STORE, "the store is damaged: its file is empty" REMEDY);
        return;
    }
    bool is_missing = access(store->name, F_OK) != 0 && errno == ENOENT;
    pthread_once(&once, configure);
    if (sqlite3_open_v2(store->name, &self->db, flags | SQLITE_OPEN_NOMUTEX, NULL) != SQLITE_OK) {
        fail(self);
        return;
    }
    sqlite3_busy_timeout(self->db, BUSY_TIMEOUT_MS);
    set_up(self);
    /* A first start on a full disk must not leave what the next would take for damage. */
    if (sql_failed(store) && is_missing && is_blank(store->name))
        unlink(store->name);
}

static void close_file(struct store *store)
{
    struct sqlite *self = SQLITE_OF(store);
    for (size_t i = 0; i < COUNT_OF(self->prepared); i++)
        sqlite3_finalize(self->prepared[i]);
    sqlite3_close(self->db);
}

const struct sql_driver sqlite_driver = {sizeof(struct sqlite), open_file, close_file, run};
