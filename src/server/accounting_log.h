/* The accounting log's files, one a day, which only the writing thread touches.
 *
 * A batch's lines are stored in its own transaction, with the file and offset that they are for,
 * and then written there. They stay in the store until that file has been synced, which is once a
 * minute or a megabyte. After a crash or a failed write, whatever the files lack is written from
 * the store. So each record is there once, and hardly any batch waits for a second sync.
 *
 * A shared store keeps the lines for a week, and each server writes them all to files of its own.
 * A mark says how far it has come. */
#pragma once

#include "store/store.h"

struct accounting_log {
    const char *folder;
    const char *mark_path;
    bool is_shared;
    int64_t mark;  /* the lines up to here are in files that have been synced */
    char file[16]; /* the last that lines were kept for, */
    int64_t end;   /* and where they end */
    struct strings unsynced;
    bool has_new_file; /* so the folder is unsynced too */
    int64_t tidied_ms;
    size_t kept;   /* bytes, since then */
    bool is_level; /* the files have all that the store has kept */
    bool has_complained;
};

/* As store_write(). Trouble with the files is logged, and does not fail the batch. */
bool accounting_log_write(struct accounting_log *log, struct store *store, struct batch *batch);
/* Brings the files level and syncs them. Call it when the store has been opened. */
void accounting_log_open(struct accounting_log *log, struct store *store);
/* The same before it is closed, which leaves no lines in a store that is not shared. */
void accounting_log_settle(struct accounting_log *log, struct store *store);
/* The same for a standby, which writes nothing to the store. */
void accounting_log_follow(struct accounting_log *log, struct store *store);
