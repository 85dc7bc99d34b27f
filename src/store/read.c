/* Reading: the whole state at start-up, and then finished jobs and blobs as they are asked for. */

#include <stdlib.h>

#include "store/sql.h"
#include "wire/codec.h"

/* Rows that one page may look at, and the most that are worth sorting by id. */
enum { SCAN_LIMIT = 5000, FEW_RECENT = 20000 };

#define DAMAGED "the store is damaged: "
#define ADVICE "; put back a copy of its folder"

static bool decode(sqlite3_stmt *row, int column, const struct schema *schema, void *object,
                   struct error *err)
{
    const void *bytes = sqlite3_column_blob(row, column);
    return codec_decode(schema, object, bytes, (size_t)sqlite3_column_bytes(row, column), err) ||
           FAIL(err, ERR_STORE, DAMAGED "a %s cannot be read" ADVICE, schema->name);
}

static bool load(struct store *store, sqlite3_stmt *rows, enum record_kind kind, struct core *core,
                 struct error *err)
{
    const struct schema *schema = record_schemas[kind];
    void *object = mem_alloc(1, schema->size);
    bool ok = true;
    int status = SQLITE_DONE;
    while (ok && (status = sqlite3_step(rows)) == SQLITE_ROW) {
        object_init(schema, object);
        ok = decode(rows, 0, schema, object, err);
        if (!ok)
            object_free(schema, object);
        else if (!core_load(core, kind, object))
            ok = FAIL(err, ERR_STORE, DAMAGED "a job's queue or node is missing" ADVICE);
    }
    free(object);
    return sql_finish(store, rows, status, err) && ok;
}

bool store_load(struct store *store, struct core *core, struct error *err)
{
    sqlite3_stmt *objects = sql_get(store, SQL_LOAD_OBJECTS);
    int64_t last_job_id;
    int64_t last_kind;
    if (!sql_number(store, sql_get(store, SQL_LAST_KIND), &last_kind, err))
        return false;
    for (enum record_kind kind = RECORD_SETTINGS; kind <= last_kind; kind++) {
        sqlite3_bind_int(objects, 1, (int)kind);
        if (kind != RECORD_USAGE && !load(store, objects, kind, core, err))
            return false;
    }
    if (!load(store, sql_get(store, SQL_LOAD_JOBS), RECORD_JOB, core, err) ||
        !load(store, sql_get(store, SQL_LOAD_RECEIPTS), RECORD_RECEIPT, core, err) ||
        !sql_number(store, sql_get(store, SQL_LAST_JOB_ID), &last_job_id, err))
        return false;
    core_start(core, last_job_id);
    return true;
}

bool store_read_finished(struct store *store, int64_t id, struct jobs *jobs, struct error *err)
{
    sqlite3_stmt *row = sql_get(store, SQL_READ_FINISHED);
    sqlite3_bind_int64(row, 1, id);
    int status = sqlite3_step(row);
    bool ok =
        status != SQLITE_ROW || decode(row, 0, &job_schema, objects_add(&job_schema, jobs), err);
    return sql_finish(store, row, status, err) && ok;
}

/* Every way gives rows in order of id, and may give some that the filter does not want. */
static sqlite3_stmt *choose_scan(struct store *store, const struct job_filter *filter,
                                 struct error *err)
{
    sqlite3_stmt *count = sql_get(store, SQL_COUNT_RECENT);
    sqlite3_stmt *scan = sql_get(store, SQL_SCAN_ALL);
    int64_t recent = FEW_RECENT;
    sqlite3_bind_int64(count, 1, filter->finished_since);
    sqlite3_bind_int(count, 2, FEW_RECENT);
    if (filter->finished_since && !sql_number(store, count, &recent, err))
        return NULL;
    if (filter->array_id) {
        scan = sql_get(store, SQL_SCAN_ARRAY);
        sqlite3_bind_int64(scan, 2, filter->array_id);
    } else if (recent < FEW_RECENT) {
        scan = sql_get(store, SQL_SCAN_RECENT);
        sqlite3_bind_int64(scan, 2, filter->finished_since);
    } else if (filter->uids.count == 1) {
        scan = sql_get(store, SQL_SCAN_OWNER);
        sqlite3_bind_int64(scan, 2, filter->uids.items[0]);
    }
    sqlite3_bind_int64(scan, 1, filter->after);
    return scan;
}

bool store_read_history(struct store *store, const struct job_filter *filter, struct history *page,
                        struct error *err)
{
    sqlite3_stmt *rows = choose_scan(store, filter, err);
    if (!rows)
        return false;
    bool ok = true;
    int status = SQLITE_DONE;
    for (size_t seen = 1; ok && (status = sqlite3_step(rows)) == SQLITE_ROW; seen++) {
        if (job_filter_wants_owner(filter, sqlite3_column_int64(rows, 1)) &&
            sqlite3_column_int64(rows, 2) >= filter->finished_since)
            ok = decode(rows, 3, &job_schema, objects_add(&job_schema, &page->jobs), err);
        if (page->jobs.count == HISTORY_PAGE || seen == SCAN_LIMIT) {
            page->more_after = sqlite3_column_int64(rows, 0);
            break;
        }
    }
    return sql_finish(store, rows, status, err) && ok;
}

bool store_read_usage(struct store *store, const struct account_query *query,
                      struct usage_rows *rows, struct error *err)
{
    sqlite3_stmt *scan = sql_get(store, SQL_READ_RANGE);
    struct buf after = {0};
    struct buf before = {0};
    bool ok = true;
    int status = SQLITE_DONE;
    account_query_range(query, &after, &before);
    sqlite3_bind_int(scan, 1, RECORD_USAGE);
    sqlite3_bind_text(scan, 2, buf_take(&after), -1, free);
    sqlite3_bind_text(scan, 3, buf_take(&before), -1, free);
    sqlite3_bind_int(scan, 4, ACCOUNT_PAGE);
    while (ok && (status = sqlite3_step(scan)) == SQLITE_ROW)
        ok = decode(scan, 0, &usage_row_schema, objects_add(&usage_row_schema, rows), err);
    return sql_finish(store, scan, status, err) && ok;
}

bool store_read_blob(struct store *store, const char *hash, struct buf *bytes, struct error *err)
{
    sqlite3_stmt *row = sql_get(store, SQL_READ_BLOB);
    sqlite3_bind_text(row, 1, hash, -1, SQLITE_STATIC);
    int status = sqlite3_step(row);
    if (status == SQLITE_ROW) {
        const void *data = sqlite3_column_blob(row, 0);
        buf_add(bytes, data, (size_t)sqlite3_column_bytes(row, 0));
    }
    return sql_finish(store, row, status, err);
}

bool store_read_lines(struct store *store, struct batch *kept, struct error *err)
{
    sqlite3_stmt *rows = sql_get(store, SQL_READ_LINES);
    int status;
    while ((status = sqlite3_step(rows)) == SQLITE_ROW) {
        struct change *change = VEC_ADD(kept);
        const void *body = sqlite3_column_blob(rows, 2);
        *change = (struct change){CHANGE_KEEP_LINES, .id = sqlite3_column_int64(rows, 1),
                                  .name = text_copy((const char *)sqlite3_column_text(rows, 0))};
        buf_add(&change->body, body, (size_t)sqlite3_column_bytes(rows, 2));
    }
    return sql_finish(store, rows, status, err);
}

bool store_uses_values(struct store *store, const char *set, bool *used, struct error *err)
{
    sqlite3_stmt *query = sql_get(store, SQL_USES_VALUES);
    int64_t found = 0;
    sqlite3_bind_text(query, 1, set, -1, SQLITE_STATIC);
    bool ok = sql_number(store, query, &found, err);
    *used = found;
    return ok;
}
