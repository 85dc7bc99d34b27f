/* What the files of the SQLite driver share. */
#pragma once

#include <sqlite3.h>

#include "store/sql.h"
#include "store/sqlite_vfs.h"
#include "store/witness.h"

#define APPLICATION_ID 0x42525448 /* "BRTH" */
#define PRAGMA(name, number) "PRAGMA " name " = " SQL_SPELL(number) ";"
#define SQLITE_OF(pointer) CONTAINER_OF(pointer, struct sqlite, store)
#define SQLITE_REMEDY "; move its folder aside, then restore a backup or start empty"

struct sqlite {
    struct store store;
    sqlite3 *db;
    sqlite3_stmt *prepared[SQL_STATEMENTS + 1];
    struct vfs_notes *notes; /* NULL in memory */

    /* For a server's own store: */
    struct witness witness;
    sqlite3_stmt *count_commit;
    int64_t changes;   /* of rows, at the last commit */
    int log_pages;     /* likewise */
    int64_t room;      /* as reserve_fill() gives it */
    int64_t filled_ms; /* when the reserve was last seen to */
    struct error postponed;
};

/* Makes version 1. */
extern const char sqlite_schema[];
extern const char *const sqlite_texts[SQL_STATEMENTS];

/* Fails the store with the connection's last error. */
void sqlite_fail(struct sqlite *self);
void sqlite_execute(struct sqlite *self, const char *text);
/* Copies the log to the database, as far as readers allow. */
void sqlite_checkpoint(struct sqlite *self);

void sqlite_open(struct store *store);
void sqlite_close(struct store *store);
