/* Writing a batch, as one transaction. */

#include "store/sql.h"

enum { PRUNE_AT_ONCE = 1000 };

/* A job is in one of the two tables, and may move either way. */
static void write_job(struct store *store, const struct change *change)
{
    struct sql_value id = sql_int(change->id);
    if (change->kind == CHANGE_SAVE)
        SQL_RUN(store, change->finished ? SQL_SAVE_FINISHED : SQL_SAVE_JOB, id,
                sql_text(change->script_hash), sql_text(change->context_hash),
                sql_text(change->value_set), sql_bytes(&change->body), sql_int(change->uid),
                sql_int(change->ended), sql_int(change->array_id));
    bool in_history = change->kind == CHANGE_SAVE && change->finished;
    SQL_RUN(store, in_history ? SQL_DELETE_JOB : SQL_DELETE_FINISHED, id);
}

static void write_record(struct store *store, const struct change *change)
{
    bool saving = change->kind == CHANGE_SAVE;
    struct sql_value body = sql_bytes(&change->body);
    if (change->record == RECORD_JOB)
        write_job(store, change);
    else if (change->record == RECORD_STEP)
        SQL_RUN(store, SQL_SAVE_STEP, sql_int(change->id), sql_int(change->run),
                sql_int(change->step), sql_int(change->finished), body);
    else if (change->record == RECORD_RECEIPT)
        SQL_RUN(store, saving ? SQL_SAVE_RECEIPT : SQL_DELETE_RECEIPTS, sql_int(change->id), body);
    else
        SQL_RUN(store, saving ? SQL_SAVE_OBJECT : SQL_DELETE_OBJECT, sql_int(change->record),
                sql_name(change->name), body);
}

static void write_change(struct store *store, const struct change *change, struct batch *batch)
{
    switch (change->kind) {
    case CHANGE_SAVE:
    case CHANGE_DELETE: write_record(store, change); break;
    case CHANGE_KEEP_BLOB:
        SQL_RUN(store, SQL_SAVE_BLOB, sql_text(change->name), sql_bytes(&change->body));
        break;
    case CHANGE_KEEP_LINES:
        SQL_RUN(store, SQL_KEEP_LINES, sql_text(change->name), sql_int(change->id),
                sql_bytes(&change->body));
        break;
    case CHANGE_DROP_LINES: SQL_RUN(store, SQL_DROP_LINES, sql_text(change->name)); break;
    case CHANGE_PRUNE:
        SQL_RUN(store, SQL_PRUNE, sql_int(change->id), sql_int(PRUNE_AT_ONCE));
        batch->more_to_prune = SQL_NUMBER(store, SQL_HAS_OLDER, sql_int(change->id));
        break;
    }
}

static bool write_changes(struct store *store, struct batch *batch)
{
    bool dropped_jobs = false;
    sql_begin(store);
    VEC_EACH (change, batch) {
        write_change(store, change, batch);
        dropped_jobs = dropped_jobs || change->kind == CHANGE_PRUNE ||
                       (change->kind == CHANGE_DELETE && change->record == RECORD_JOB);
    }
    /* Last, since a later job of this batch may use a blob that an earlier change let go. */
    if (dropped_jobs) {
        SQL_RUN(store, SQL_DELETE_UNUSED_BLOBS);
        SQL_RUN(store, SQL_FORGET_UNUSED_BLOBS);
    }
    return sql_commit(store, &batch->error);
}

bool store_write(struct store *store, struct batch *batch)
{
    VEC_EACH (blob, &batch->wanted)
        if (!store_read_blob(store, blob->hash, &blob->bytes, &batch->error))
            return false;
    if (batch->count && !write_changes(store, batch))
        return false;
    VEC_EACH (lookup, &batch->lookups)
        store_look_up(store, *lookup);
    return sql_outcome(store, &batch->error);
}
