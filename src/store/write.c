/* Writing a batch, as one transaction. */

#include "store/sql.h"

enum { PRUNE_AT_ONCE = 1000 };

static void bind_text(sqlite3_stmt *statement, int index, const char *text)
{
    sqlite3_bind_text(statement, index, text, -1, SQLITE_STATIC);
}

static void bind_body(sqlite3_stmt *statement, int index, const struct change *change)
{
    sqlite3_bind_blob64(statement, index, change->body.data, change->body.size, SQLITE_STATIC);
}

static sqlite3_stmt *with_id(struct store *store, enum statement which, const struct change *change)
{
    sqlite3_stmt *statement = sql_get(store, which);
    sqlite3_bind_int64(statement, 1, change->id);
    return statement;
}

/* A job is in one of the two tables, and may move either way. */
static bool write_job(struct store *store, const struct change *change, struct error *err)
{
    if (change->kind == CHANGE_DELETE)
        return sql_run(store, with_id(store, SQL_DELETE_FINISHED, change), err);
    sqlite3_stmt *save =
        with_id(store, change->finished ? SQL_SAVE_FINISHED : SQL_SAVE_JOB, change);
    bind_text(save, 2, change->script_hash);
    bind_text(save, 3, change->context_hash);
    bind_body(save, 4, change);
    bind_text(save, 8, change->value_set);
    if (change->finished) {
        sqlite3_bind_int64(save, 5, change->uid);
        sqlite3_bind_int64(save, 6, change->ended);
        sqlite3_bind_int64(save, 7, change->array_id);
    }
    enum statement other = change->finished ? SQL_DELETE_JOB : SQL_DELETE_FINISHED;
    return sql_run(store, save, err) && sql_run(store, with_id(store, other, change), err);
}

static bool write_receipt(struct store *store, const struct change *change, struct error *err)
{
    if (change->kind == CHANGE_DELETE)
        return sql_run(store, with_id(store, SQL_DELETE_RECEIPTS, change), err);
    sqlite3_stmt *save = with_id(store, SQL_SAVE_RECEIPT, change);
    bind_body(save, 2, change);
    return sql_run(store, save, err);
}

static bool write_object(struct store *store, const struct change *change, struct error *err)
{
    bool saving = change->kind == CHANGE_SAVE;
    sqlite3_stmt *statement = sql_get(store, saving ? SQL_SAVE_OBJECT : SQL_DELETE_OBJECT);
    sqlite3_bind_int(statement, 1, (int)change->record);
    bind_text(statement, 2, change->name);
    if (saving)
        bind_body(statement, 3, change);
    return sql_run(store, statement, err);
}

static bool write_blob(struct store *store, const struct change *change, struct error *err)
{
    sqlite3_stmt *has = sql_get(store, SQL_HAS_BLOB);
    sqlite3_stmt *save = sql_get(store, SQL_SAVE_BLOB);
    int64_t present;
    bind_text(has, 1, change->name);
    bind_text(save, 1, change->name);
    bind_body(save, 2, change);
    return sql_number(store, has, &present, err) && (present || sql_run(store, save, err));
}

static bool write_lines(struct store *store, const struct change *change, struct error *err)
{
    if (change->kind == CHANGE_DROP_LINES)
        return sql_run(store, sql_get(store, SQL_DROP_LINES), err);
    sqlite3_stmt *keep = with_id(store, SQL_KEEP_LINES, change);
    bind_text(keep, 2, change->name);
    bind_body(keep, 3, change);
    return sql_run(store, keep, err);
}

static bool prune(struct store *store, const struct change *change, struct batch *batch)
{
    sqlite3_stmt *statement = with_id(store, SQL_PRUNE, change);
    sqlite3_bind_int(statement, 2, PRUNE_AT_ONCE);
    bool ok = sql_run(store, statement, &batch->error);
    batch->more_to_prune = sqlite3_changes(store->db) == PRUNE_AT_ONCE;
    return ok;
}

static bool write_change(struct store *store, const struct change *change, struct batch *batch)
{
    if (change->kind == CHANGE_PRUNE)
        return prune(store, change, batch);
    if (change->kind == CHANGE_KEEP_BLOB)
        return write_blob(store, change, &batch->error);
    if (change->kind == CHANGE_KEEP_LINES || change->kind == CHANGE_DROP_LINES)
        return write_lines(store, change, &batch->error);
    if (change->record == RECORD_JOB)
        return write_job(store, change, &batch->error);
    if (change->record == RECORD_RECEIPT)
        return write_receipt(store, change, &batch->error);
    return write_object(store, change, &batch->error);
}

bool store_write(struct store *store, struct batch *batch)
{
    struct error *err = &batch->error;
    bool ok = sql_run(store, sql_get(store, SQL_BEGIN), err);
    bool dropped_jobs = false;
    VEC_EACH (change, batch) {
        ok = ok && write_change(store, change, batch);
        dropped_jobs = dropped_jobs || change->kind == CHANGE_PRUNE ||
                       (change->kind == CHANGE_DELETE && change->record == RECORD_JOB);
    }
    /* Last, since a later job of this batch may use a blob that an earlier change let go. */
    if (ok && dropped_jobs)
        ok = sql_run(store, sql_get(store, SQL_DELETE_UNUSED_BLOBS), err) &&
             sql_run(store, sql_get(store, SQL_DELETE_UNUSED_COUNTS), err);
    if (ok && sql_run(store, sql_get(store, SQL_COMMIT), err))
        return true;
    sqlite3_exec(store->db, "ROLLBACK", NULL, NULL, NULL);
    return false;
}
