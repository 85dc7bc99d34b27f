/* The store in a file, for one server: running statements, and what goes with each commit. */

#include "store/sqlite.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "store/reserve.h"

/* The log's pages at a checkpoint. When room is short, a short log leaves more for the rest. */
enum { USUAL_LOG = 1000, SHORT_LOG = 32, FILL_EVERY_MS = 1000, LITTLE_ROOM = 256 << 20 };

void sqlite_fail(struct sqlite *self)
{
    struct store *store = &self->store;
    int code = sqlite3_errcode(self->db) & 0xff;
    struct vfs_notes notes = self->notes ? *self->notes : (struct vfs_notes){0};
    bool is_system = code == SQLITE_IOERR || code == SQLITE_FULL || code == SQLITE_CANTOPEN;
    int cause = notes.cause ? notes.cause : sqlite3_system_errno(self->db);
    if (notes.sync_failed)
        sql_fail(store, ERR_STORE, "the server's disk failed to sync the store: %s",
                 strerror(cause));
    else if (sqlite3_extended_errcode(self->db) == SQLITE_IOERR_DATA)
        sql_fail(store, ERR_STORE,
                 "the store is damaged: page %lld is cut off or fails its checksum" SQLITE_REMEDY,
                 (long long)notes.bad_page);
    else if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB)
        sql_fail(store, ERR_STORE, "the store is damaged: %s" SQLITE_REMEDY,
                 sqlite3_errmsg(self->db));
    else if (is_system && (cause == ENOSPC || cause == EDQUOT))
        sql_fail(store, ERR_STORE, "the disk is full: %s", strerror(cause));
    else if (code == SQLITE_BUSY)
        sql_fail(store, ERR_STORE, "another program holds a lock on the store: end it");
    else
        sql_fail(store, ERR_STORE, "the store failed: %s",
                 is_system && cause ? strerror(cause) : sqlite3_errmsg(self->db));
    store->lost |= notes.sync_failed;
}

static sqlite3_stmt *prepare(struct sqlite *self, const struct sql_call *call)
{
    sqlite3_stmt **prepared = &self->prepared[call->statement];
    const char *text = call->text;
    if (!text) {
        text = text_or(sqlite_texts[call->statement], sql_texts[call->statement]);
    } else if (*prepared && !text_equal(sqlite3_sql(*prepared), text)) {
        sqlite3_finalize(*prepared);
        *prepared = NULL;
    }
    if (!*prepared && text &&
        sqlite3_prepare_v3(self->db, text, -1, SQLITE_PREPARE_PERSISTENT, prepared, NULL))
        sqlite_fail(self);
    return *prepared;
}

static int bind_value(sqlite3_stmt *statement, int index, const struct sql_value *value)
{
    if (value->type == SQL_INTEGER)
        return sqlite3_bind_int64(statement, index, value->number);
    if (value->type == SQL_TEXT)
        return sqlite3_bind_text64(statement, index, value->data, value->size, SQLITE_STATIC,
                                   SQLITE_UTF8);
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

static void run_plainly(struct sqlite *self, const struct sql_call *call)
{
    struct store *store = &self->store;
    sqlite3_stmt *statement = sql_failed(store) ? NULL : prepare(self, call);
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
        /* A column that there was no memory for looks like NULL. */
        if (sqlite3_errcode(self->db) == SQLITE_NOMEM)
            sqlite_fail(self);
        else if (call->on_row)
            call->on_row(call->context, row);
    }
    if (status != SQLITE_DONE)
        sqlite_fail(self);
    sqlite3_reset(statement);
}

void sqlite_execute(struct sqlite *self, const char *text)
{
    if (!sql_failed(&self->store) && sqlite3_exec(self->db, text, NULL, NULL, NULL) != SQLITE_OK)
        sqlite_fail(self);
}

/* SQLite's own checkpoints tell no one that they have failed. */
void sqlite_checkpoint(struct sqlite *self)
{
    struct stat status;
    int pages = 0;
    int copied = 0;
    if (sql_failed(&self->store))
        return;
    int code =
        sqlite3_wal_checkpoint_v2(self->db, "main", SQLITE_CHECKPOINT_PASSIVE, &pages, &copied);
    if (code != SQLITE_OK && (code & 0xff) != SQLITE_BUSY)
        sqlite_fail(self);
    else if (code == SQLITE_OK && copied == pages && stat(self->store.name, &status) == 0)
        self->witness.size = status.st_size;
}

static void tend_reserve(struct sqlite *self)
{
    _Atomic int64_t *spare = self->store.options.spare;
    self->filled_ms = clock_steady_ms();
    self->room = reserve_fill(self->store.name);
    if (spare)
        *spare = self->room < LITTLE_ROOM
                     ? VFS_PAGE_SIZE * sql_ask(&self->store, "PRAGMA freelist_count")
                     : 0;
}

/* What is written to a file that has lost its name would be gone at the next start. The open files
 * are whole, so a checkpoint saves what a deleted log holds. */
static void check_place(struct sqlite *self)
{
    if (!vfs_has_moved(self->db))
        return;
    if (self->witness.fd >= 0) {
        sqlite_execute(self, "ROLLBACK");
        sqlite3_wal_checkpoint_v2(self->db, "main", SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    }
    sql_fail(&self->store, ERR_STORE, "a file of the store has been deleted or replaced");
    self->store.lost = true;
}

static void count_commit(struct sqlite *self)
{
    if (!sql_failed(&self->store) && sqlite3_step(self->count_commit) != SQLITE_DONE)
        sqlite_fail(self);
    sqlite3_reset(self->count_commit);
}

/* The commit stands whatever happens here, so a failure is kept for the next statement. */
static void follow_commit(struct sqlite *self)
{
    self->witness.commits++;
    if (self->log_pages >= (self->room < 0 ? SHORT_LOG : USUAL_LOG))
        sqlite_checkpoint(self);
    witness_write(&self->witness);
    if (self->room < LITTLE_ROOM || clock_steady_ms() - self->filled_ms >= FILL_EVERY_MS)
        tend_reserve(self);
    self->postponed = self->store.error;
    self->store.error = (struct error){0};
    self->store.lost = false;
}

static void commit(struct sqlite *self, const struct sql_call *call)
{
    bool has_changed = sqlite3_total_changes64(self->db) != self->changes;
    if (has_changed) {
        check_place(self);
        count_commit(self);
    }
    run_plainly(self, call);
    self->changes = sqlite3_total_changes64(self->db);
    if (has_changed && !sql_failed(&self->store))
        follow_commit(self);
    else if (self->room < LITTLE_ROOM && !sql_failed(&self->store))
        tend_reserve(self);
}

static void run(struct store *store, const struct sql_call *call)
{
    struct sqlite *self = SQLITE_OF(store);
    if (self->postponed.code != ERR_NONE) {
        store->error = self->postponed;
        store->lost = true;
    } else if (self->notes && store->options.access == STORE_READ &&
               sqlite3_get_autocommit(self->db)) {
        check_place(self);
    }
    if (call->statement == SQL_COMMIT && self->witness.fd >= 0 && !sql_failed(store))
        commit(self, call);
    else
        run_plainly(self, call);
}

const struct sql_driver sqlite_driver = {sizeof(struct sqlite), sqlite_open, sqlite_close, run};
