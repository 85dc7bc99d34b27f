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

static void write_change(struct store *store, const struct change *change)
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
    case CHANGE_PRUNE: break;
    }
}

/* What a batch has done to history. */
struct turnover {
    int64_t finished;
    int64_t prune_before; /* 0: it does not ask for that */
    bool dropped_jobs;
};

static void note(struct turnover *done, const struct change *change)
{
    if (change->kind == CHANGE_PRUNE)
        done->prune_before = MAX_OF(change->id, 1);
    else if (change->record == RECORD_JOB && change->kind == CHANGE_DELETE)
        done->dropped_jobs = true;
    else if (change->record == RECORD_JOB)
        done->finished += change->finished;
}

/* A slice is short, yet longer than what its batch has added, so pruning keeps up at any rate. */
static void prune(struct store *store, struct batch *batch, struct turnover *done)
{
    int64_t slice = PRUNE_AT_ONCE + done->finished;
    if (done->prune_before) {
        SQL_RUN(store, SQL_PRUNE, sql_int(done->prune_before), sql_int(slice));
        batch->more_to_prune = SQL_NUMBER(store, SQL_HAS_OLDER, sql_int(done->prune_before));
        done->dropped_jobs = true;
    }
    if (!batch->history_size || (!done->prune_before && !done->finished))
        return;
    int64_t excess = SQL_NUMBER(store, SQL_HISTORY_SIZE) - batch->history_size;
    if (excess > 0) {
        SQL_RUN(store, SQL_PRUNE, sql_int(INT64_MAX), sql_int(MIN_OF(excess, slice)));
        batch->more_to_prune |= excess > slice;
        done->dropped_jobs = true;
    }
}

static void read_blobs(struct store *store, struct batch *batch)
{
    VEC_EACH (blob, &batch->wanted)
        SQL_ROWS(store, SQL_READ_BLOB, sql_take_bytes, &blob->bytes, sql_text(blob->hash));
}

static bool write_changes(struct store *store, struct batch *batch)
{
    struct turnover done = {0};
    sql_begin(store);
    VEC_EACH (change, batch) {
        write_change(store, change);
        note(&done, change);
    }
    if (done.finished)
        SQL_RUN(store, SQL_GROW_HISTORY, sql_int(done.finished));
    prune(store, batch, &done);
    read_blobs(store, batch);
    /* Last, since a later job of this batch may use a blob that an earlier change let go. */
    if (done.dropped_jobs) {
        SQL_RUN(store, SQL_DELETE_UNUSED_BLOBS);
        SQL_RUN(store, SQL_FORGET_UNUSED_BLOBS);
    }
    return sql_commit(store, &batch->error);
}

bool store_write(struct store *store, struct batch *batch)
{
    if (batch->count == 0)
        read_blobs(store, batch);
    if (!(batch->count ? write_changes(store, batch) : sql_outcome(store, &batch->error)))
        return false;
    VEC_EACH (lookup, &batch->lookups)
        store_look_up(store, *lookup);
    return sql_outcome(store, &batch->error);
}
