/* The store's statements, and the few calls that run them. */
#pragma once

#include <sqlite3.h>

#include "store/store.h"

enum statement {
    SQL_BEGIN,
    SQL_COMMIT,
    SQL_SAVE_OBJECT,
    SQL_DELETE_OBJECT,
    SQL_SAVE_RECEIPT,
    SQL_DELETE_RECEIPTS,
    SQL_SAVE_JOB,
    SQL_DELETE_JOB,
    SQL_SAVE_FINISHED,
    SQL_DELETE_FINISHED,
    SQL_PRUNE,
    SQL_HAS_BLOB,
    SQL_SAVE_BLOB,
    SQL_DELETE_UNUSED_BLOBS,
    SQL_DELETE_UNUSED_COUNTS,
    SQL_LAST_KIND,
    SQL_LOAD_OBJECTS,
    SQL_LOAD_JOBS,
    SQL_LOAD_RECEIPTS,
    SQL_LAST_JOB_ID,
    SQL_USES_VALUES,
    SQL_READ_BLOB,
    SQL_READ_FINISHED,
    SQL_READ_RANGE,
    SQL_COUNT_RECENT,
    SQL_SCAN_RECENT,
    SQL_SCAN_OWNER,
    SQL_SCAN_ARRAY,
    SQL_SCAN_ALL,
    SQL_KEEP_LINES,
    SQL_DROP_LINES,
    SQL_READ_LINES,
    SQL_STATEMENTS,
};

struct store {
    sqlite3 *db;
    sqlite3_stmt *statements[SQL_STATEMENTS];
};

/* The statement, ready to bind. Reset it after use: a read holds its snapshot until then. */
sqlite3_stmt *sql_get(struct store *store, enum statement which);
/* Sets ERR_STORE from SQLite's last error, and is false. */
bool sql_fail(struct store *store, struct error *err);
/* Steps to the end, and resets. */
bool sql_run(struct store *store, sqlite3_stmt *statement, struct error *err);
/* Resets after the loop over its rows stopped with `status`. */
bool sql_finish(struct store *store, sqlite3_stmt *statement, int status, struct error *err);
/* The first column of the first row, or 0 if there is none. */
bool sql_number(struct store *store, sqlite3_stmt *statement, int64_t *number, struct error *err);
