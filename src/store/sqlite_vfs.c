#include "store/sqlite_vfs.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/mem.h"
#include "store/reserve.h"

#define NAME "berth"
#define ALL_SYNCED INT64_MAX

/* From "Database File Format" and "WAL-mode File Format". */
enum {
    HEADER_SIZE = 100,
    READ_FORMAT_AT = 19,
    WITH_LOG = 2,
    RESERVED_AT = 20,
    INDEX_HEADER_SIZE = 96
};
enum { CHANGE_COUNT_AT = 24, USER_VERSION_AT = 60, VALID_FOR_AT = 92 };
enum { BODY_SIZE = VFS_PAGE_SIZE - VFS_SUM_SIZE };

/* The real file follows it in memory. */
struct file {
    sqlite3_file base;
    const char *path;
    ino_t inode;
    struct file *database; /* itself, or the one whose log or journal it is */
    int64_t unsynced_from;

    /* A database's own: */
    struct vfs_notes notes;
    struct file *log;
    void volatile *index; /* the first part of the log's */
};

static sqlite3_vfs *real_vfs;

#define FILE_OF(pointer) CONTAINER_OF(pointer, struct file, base)
#define REAL(pointer) ((sqlite3_file *)(FILE_OF(pointer) + 1))
#define CALL(pointer, method, ...) REAL(pointer)->pMethods->method(REAL(pointer), ##__VA_ARGS__)

/* It leaves out what setting the schema's version changes, which is checked by itself. */
static uint32_t sum_of(const unsigned char *page, int64_t offset)
{
    unsigned char header[VALID_FOR_AT];
    uint64_t sum = (uint64_t)offset / VFS_PAGE_SIZE;
    size_t from = offset ? 0 : HEADER_SIZE;
    if (!offset) {
        memcpy(header, page, sizeof header);
        memset(header + CHANGE_COUNT_AT, 0, 4);
        memset(header + USER_VERSION_AT, 0, 4);
        sum = XXH3_64bits(header, sizeof header);
    }
    return htobe32((uint32_t)(sum + XXH3_64bits(page + from, BODY_SIZE - from)));
}

static bool check_and_strip(unsigned char *page, int64_t offset)
{
    uint32_t sum;
    memcpy(&sum, page + BODY_SIZE, sizeof sum);
    memset(page + BODY_SIZE, 0, sizeof sum);
    return sum ? sum == sum_of(page, offset) : *page || memcmp(page, page + 1, BODY_SIZE) != 0;
}

static bool is_summed_page(struct file *self, const unsigned char *bytes, int size, int64_t offset)
{
    if (self != self->database)
        return false;
    if (offset == 0 && size >= HEADER_SIZE && bytes[0])
        self->notes.has_sums = bytes[RESERVED_AT] == VFS_SUM_SIZE;
    return self->notes.has_sums && size == VFS_PAGE_SIZE;
}

static int noted(struct file *self, int status)
{
    if (status != SQLITE_OK && !self->database->notes.sync_failed)
        self->database->notes.cause = errno;
    return status;
}

static int read_file(sqlite3_file *file, void *bytes, int size, sqlite3_int64 offset)
{
    struct file *self = FILE_OF(file);
    int status = CALL(file, xRead, bytes, size, offset);
    if (status != SQLITE_OK && status != SQLITE_IOERR_SHORT_READ)
        return noted(self, status);
    if (!is_summed_page(self, bytes, size, offset) ||
        (status == SQLITE_OK && check_and_strip(bytes, offset)))
        return status;
    /* A power cut may have torn the first page, which is read again once the log is open. */
    if (offset == 0 && !self->log && ((unsigned char *)bytes)[READ_FORMAT_AT] == WITH_LOG)
        return status;
    self->notes.bad_page = offset / VFS_PAGE_SIZE + 1;
    return SQLITE_IOERR_DATA;
}

static bool has_made_room(const struct file *self, int status, bool to_open)
{
    int cause = errno;
    bool has = status != SQLITE_OK && (cause == ENOSPC || cause == EDQUOT) &&
               reserve_draw(self->database->path, to_open);
    errno = has ? 0 : cause;
    return has;
}

static int write_file(sqlite3_file *file, const void *bytes, int size, sqlite3_int64 offset)
{
    struct file *self = FILE_OF(file);
    unsigned char page[VFS_PAGE_SIZE];
    int status;
    if (self->database->notes.sync_failed)
        return SQLITE_IOERR_FSYNC;
    if (is_summed_page(self, bytes, size, offset)) {
        uint32_t sum = sum_of(bytes, offset);
        bytes = memcpy(page, bytes, BODY_SIZE);
        memcpy(page + BODY_SIZE, &sum, sizeof sum);
    }
    self->unsynced_from = MIN_OF(self->unsynced_from, offset);
    errno = 0;
    do
        status = CALL(file, xWrite, bytes, size, offset);
    while (has_made_room(self, status, false));
    return noted(self, status);
}

static int truncate_file(sqlite3_file *file, sqlite3_int64 size)
{
    struct file *self = FILE_OF(file);
    return self->database->notes.sync_failed ? SQLITE_IOERR_FSYNC
                                             : noted(self, CALL(file, xTruncate, size));
}

/* Every commit is synced, so what the log has had since its last sync is no part of one. */
static int sync_file(sqlite3_file *file, int flags)
{
    struct file *self = FILE_OF(file);
    struct file *database = self->database;
    if (database->notes.sync_failed)
        return SQLITE_IOERR_FSYNC;
    int status = noted(self, CALL(file, xSync, flags));
    database->notes.sync_failed = status != SQLITE_OK;
    if (status != SQLITE_OK && self == database->log && self->unsynced_from != ALL_SYNCED)
        CALL(file, xTruncate, self->unsynced_from);
    self->unsynced_from = ALL_SYNCED;
    return status;
}

static int map_index(sqlite3_file *file, int part, int size, int extend, void volatile **place)
{
    struct file *self = FILE_OF(file);
    int status;
    errno = 0;
    do
        status = CALL(file, xShmMap, part, size, extend, place);
    while (has_made_room(self, status, !self->index || part == 0));
    if (part == 0 && status == SQLITE_OK)
        self->index = *place;
    return noted(self, status);
}

/* Other connections keep the index alive. Whichever next finds it blank rebuilds it from the log.
 */
static int unmap_index(sqlite3_file *file, int delete)
{
    struct file *self = FILE_OF(file);
    if (self->notes.sync_failed && self->index)
        memset((void *)self->index, 0, INDEX_HEADER_SIZE);
    self->index = NULL;
    return CALL(file, xShmUnmap, delete);
}

static int close_file(sqlite3_file *file)
{
    struct file *self = FILE_OF(file);
    if (self->database->log == self)
        self->database->log = NULL;
    return CALL(file, xClose);
}

// clang-format off
static int size_of(sqlite3_file *file, sqlite3_int64 *size) { return CALL(file, xFileSize, size); }
static int lock(sqlite3_file *file, int level) { return CALL(file, xLock, level); }
static int unlock(sqlite3_file *file, int level) { return CALL(file, xUnlock, level); }
static int is_reserved(sqlite3_file *file, int *is) { return CALL(file, xCheckReservedLock, is); }
static int control(sqlite3_file *file, int op, void *with) { return CALL(file, xFileControl, op, with); }
static int sector_size(sqlite3_file *file) { return CALL(file, xSectorSize); }
static int traits(sqlite3_file *file) { return CALL(file, xDeviceCharacteristics); }
static int lock_index(sqlite3_file *file, int at, int count, int how) { return CALL(file, xShmLock, at, count, how); }
static void barrier(sqlite3_file *file) { CALL(file, xShmBarrier); }

/* Version 2 has no mapped reads, which would go unchecked. */
static const sqlite3_io_methods methods = {
    2, close_file, read_file, write_file, truncate_file, sync_file, size_of, lock, unlock,
    is_reserved, control, sector_size, traits, map_index, lock_index, barrier, unmap_index,
};
// clang-format on

/* Since Linux 6.13, asking for a file's times makes its next write change them, and so gives the
 * next sync an inode to write as well. */
static ino_t inode_of(const char *path)
{
    struct statx status;
    return statx(AT_FDCWD, path, 0, STATX_INO, &status) == 0 ? status.stx_ino : 0;
}

static int open_file(sqlite3_vfs *vfs, const char *path, sqlite3_file *file, int flags, int *opened)
{
    struct file *self = FILE_OF(file);
    if (!path || !(flags & (SQLITE_OPEN_MAIN_DB | SQLITE_OPEN_WAL | SQLITE_OPEN_MAIN_JOURNAL)))
        return real_vfs->xOpen(real_vfs, path, file, flags, opened);
    *self = (struct file){.path = path, .database = self, .unsynced_from = ALL_SYNCED};
    if (!(flags & SQLITE_OPEN_MAIN_DB))
        self->database = FILE_OF(sqlite3_database_file_object(path));
    int status = noted(self, real_vfs->xOpen(real_vfs, path, REAL(file), flags, opened));
    if (status != SQLITE_OK)
        return status;
    file->pMethods = &methods;
    self->inode = inode_of(path);
    if (flags & SQLITE_OPEN_WAL)
        self->database->log = self;
    return SQLITE_OK;
}

/* Of the real one's methods, only opening looks at the struct. */
const char *vfs_register(void)
{
    static sqlite3_vfs own;
    if (real_vfs)
        return NAME;
    real_vfs = sqlite3_vfs_find(NULL);
    own = *real_vfs;
    own.zName = NAME;
    own.szOsFile += (int)sizeof(struct file);
    own.xOpen = open_file;
    sqlite3_vfs_register(&own, false);
    return NAME;
}

static struct file *file_of(sqlite3 *db)
{
    sqlite3_file *file = NULL;
    sqlite3_file_control(db, "main", SQLITE_FCNTL_FILE_POINTER, &file);
    return FILE_OF(file);
}

struct vfs_notes *vfs_notes(sqlite3 *db)
{
    return &file_of(db)->notes;
}

bool vfs_has_moved(sqlite3 *db)
{
    const struct file *self = file_of(db);
    return inode_of(self->path) != self->inode ||
           (self->log && inode_of(self->log->path) != self->log->inode);
}
