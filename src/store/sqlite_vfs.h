/* A layer between SQLite and its files, for the faults that SQLite leaves to its caller.
 *
 *  - Each page of the database's own file ends in a checksum of its number and its contents. Above
 * this layer those bytes are zero, which also passes: so another program's checkpoint does no harm.
 *  - A write that finds the disk full draws on store/reserve.h.
 *  - After a failed sync the connection writes nothing more. The kernel may have dropped what it
 *    could not write, and would let a second sync succeed. So the log is cut back to its last good
 *    sync, and its index is cleared, which makes the next checkpoint copy every page anew. */
#pragma once

#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>

enum { VFS_PAGE_SIZE = 4096, VFS_SUM_SIZE = 4 };

/* What SQLite's own errors do not say. */
struct vfs_notes {
    bool has_sums;
    bool sync_failed;
    int cause;        /* an errno */
    int64_t bad_page; /* from 1 */
};

/* For sqlite3_open_v2(). Only its first call is not safe among threads. */
const char *vfs_register(void);
/* Of a database that has a file. They last as long as the connection. */
struct vfs_notes *vfs_notes(sqlite3 *db);
/* Whether the database or its log has been deleted or replaced since it was opened. */
bool vfs_has_moved(sqlite3 *db);
