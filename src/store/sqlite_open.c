/* Opening an SQLite store. Nothing is written to one that exists until it has passed its checks. */

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/migrate.h"
#include "store/sqlite.h"

#define CACHE_KIB 32768    /* so that a large batch does not write its pages twice */
#define LOG_LIMIT 67108864 /* a log that grew beside a long reader is cut back to this */
#define LOST_WORK \
    ". Put back what is missing, or move its folder aside and restore a backup. To go on with " \
    "what is left, remove the file that ends in " WITNESS_SUFFIX

enum { BUSY_TIMEOUT_MS = 10000 };

static const char *vfs;

/* Its count of memory takes a lock for each allocation. Debian's reads "file:" as the start of an
 * address. */
static void configure(void)
{
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    sqlite3_config(SQLITE_CONFIG_URI, 0);
    vfs = vfs_register();
}

/* Returns whether the store is yet to be made. SQLite would take a file of no bytes, or of one, for
 * a new database, and delete its log. */
static bool check_file(struct sqlite *self)
{
    struct store *store = &self->store;
    const struct witness *witness = &self->witness;
    struct stat status = {0};
    char *log = text_format("%s-wal", store->name);
    bool is_missing = stat(store->name, &status) != 0 && errno == ENOENT;
    bool is_new =
        witness->commits == 0 || (is_missing && !witness->exists && access(log, F_OK) != 0);
    free(log);
    if (is_new)
        return true;
    if (is_missing || (S_ISREG(status.st_mode) && status.st_size <= 1))
        sql_fail(store, ERR_STORE, "the store is damaged: its file is %s" SQLITE_REMEDY,
                 is_missing ? "missing" : "empty");
    else if (S_ISREG(status.st_mode) && status.st_size < witness->size)
        sql_fail(store, ERR_STORE,
                 "the store is damaged: its file has been cut from %" PRId64
                 " bytes to %lld" LOST_WORK,
                 witness->size, (long long)status.st_size);
    return false;
}

static void check_commits(struct sqlite *self)
{
    int64_t commits = sql_ask(&self->store, "SELECT count FROM commits");
    if (commits < self->witness.commits)
        sql_fail(&self->store, ERR_STORE,
                 "the store is damaged: it lacks its last %" PRId64
                 " commits, as when its -wal file is lost or spoilt" LOST_WORK,
                 self->witness.commits - commits);
    self->witness.commits = commits;
}

static void check_contents(struct sqlite *self)
{
    struct store *store = &self->store;
    if (sql_ask(store, "PRAGMA application_id") != APPLICATION_ID)
        sql_fail(store, ERR_STORE, "this is not a Berth store%s",
                 store->options.access == STORE_READ ? "" : ": move it, or use another BERTH_HOME");
    migrate_check_version(store);
    if (self->notes && !self->notes->has_sums)
        sql_fail(store, ERR_STORE, "the store is damaged: it has no checksums" SQLITE_REMEDY);
    check_commits(self);
}

static int on_commit(void *self, sqlite3 *db, const char *name, int log_pages)
{
    ((struct sqlite *)self)->log_pages = log_pages;
    return SQLITE_OK;
}

/* Where it cannot, SQLite says so only by its answer. */
static void use_log(struct sqlite *self)
{
    struct buf mode = {0};
    sql_run(&self->store, &(struct sql_call){SQL_OTHER, NULL, 0, sql_take_bytes, &mode,
                                             "PRAGMA journal_mode = WAL"});
    if (!text_equal(buf_text(&mode), "wal"))
        sql_fail(&self->store, ERR_STORE, "this file system cannot hold a store: use a local disk");
    sqlite3_wal_hook(self->db, on_commit, self);
    buf_free(&mode);
}

/* The checkpoint syncs whatever a killed server had written but not yet synced. The commit shows
 * that the disk works, and ends the time in which the store counts as new. */
static void start_writing(struct sqlite *self, bool is_new)
{
    struct store *store = &self->store;
    struct error err;
    if (self->witness.fd < 0 && !sql_failed(store) &&
        !witness_open(&self->witness, store->name, &err))
        sql_fail(store, ERR_STORE, "%s", err.text);
    if (!sql_failed(store) && sqlite3_prepare_v2(self->db, "UPDATE commits SET count = count + 1",
                                                 -1, &self->count_commit, NULL) != SQLITE_OK)
        sqlite_fail(self);
    sqlite_checkpoint(self);
    self->changes = UNSET;
    SQL_RUN(store, SQL_BEGIN);
    SQL_RUN(store, SQL_COMMIT);
    if (is_new && !sql_failed(store) && fdatasync(self->witness.fd) != 0)
        sql_fail(store, ERR_STORE, "the server's disk failed to sync: %s", strerror(errno));
}

static void set_up(struct sqlite *self, bool may_be_new)
{
    struct store *store = &self->store;
    bool is_servers = store->options.access == STORE_WRITE && self->notes;
    int sum_size = VFS_SUM_SIZE;
    sqlite3_busy_timeout(self->db, BUSY_TIMEOUT_MS);
    sqlite3_db_config(self->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    sqlite3_db_config(self->db, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    bool is_new = may_be_new && !sql_ask(store, "SELECT count(*) FROM sqlite_schema");
    if (is_new && !sql_failed(store)) {
        sqlite_execute(self, "PRAGMA page_size = 4096");
        sqlite3_file_control(self->db, "main", SQLITE_FCNTL_RESERVE_BYTES, &sum_size);
    } else {
        check_contents(self);
    }
    /* Debian's would write zeros over every page that it frees, through the log. */
    sqlite_execute(self, "PRAGMA temp_store = MEMORY; PRAGMA synchronous = FULL;"
                         "PRAGMA secure_delete = FAST;" PRAGMA("journal_size_limit", LOG_LIMIT));
    if (store->options.access == STORE_WRITE)
        sqlite_execute(self, "PRAGMA cache_size = -" SQL_SPELL(CACHE_KIB));
    if (is_servers)
        use_log(self);
    if (is_new)
        sqlite_execute(self, sqlite_schema);
    if (is_servers)
        start_writing(self, may_be_new);
    if (is_new && store->options.access == STORE_WRITE)
        migrate_new_store(store);
    if (!sql_failed(store))
        sqlite3_db_config(self->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
}

/* The witness of a new store comes first, so that a crash leaves nothing that looks like damage. */
static bool inspect(struct sqlite *self)
{
    struct store *store = &self->store;
    if (!witness_read(&self->witness, store->name, &store->error))
        return false;
    bool is_new = check_file(self) && store->options.access == STORE_WRITE;
    if (is_new) {
        self->witness.commits = 0;
        witness_open(&self->witness, store->name, &store->error);
    }
    return is_new;
}

void sqlite_open(struct store *store)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct sqlite *self = SQLITE_OF(store);
    enum store_access access = store->options.access;
    int flags =
        access == STORE_READ ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE;
    store->name = text_copy(store->options.location);
    self->witness.fd = -1;
    bool has_file = !text_equal(store->name, ":memory:");
    bool may_be_new = !has_file || access == STORE_ARCHIVE || inspect(self);
    if (sql_failed(store))
        return;
    pthread_once(&once, configure);
    if (sqlite3_open_v2(store->name, &self->db, flags | SQLITE_OPEN_NOMUTEX, vfs) != SQLITE_OK) {
        sqlite_fail(self);
        return;
    }
    self->notes = has_file ? vfs_notes(self->db) : NULL;
    /* It falls back on reading without a word. */
    if (access != STORE_READ && sqlite3_db_readonly(self->db, "main"))
        sql_fail(store, ERR_STORE, "its file cannot be written: check its owner and its mount");
    set_up(self, may_be_new);
}

void sqlite_close(struct store *store)
{
    struct sqlite *self = SQLITE_OF(store);
    if (self->count_commit && !store->lost && self->postponed.code == ERR_NONE) {
        sqlite_checkpoint(self);
        witness_write(&self->witness);
    }
    for (size_t i = 0; i < COUNT_OF(self->prepared); i++)
        sqlite3_finalize(self->prepared[i]);
    sqlite3_finalize(self->count_commit);
    sqlite3_close(self->db);
    witness_close(&self->witness);
}

/* The counts differ only if something is wrong. They stop short, since a million would double the
 * time to start; a job without its script then fails at launch, as it does with PostgreSQL. */
bool store_check_blobs(struct store *store, struct error *err)
{
    static const char counts_differ[] =
        "SELECT (SELECT count(*) FROM (SELECT 1 FROM blobs LIMIT 20000))"
        " <> (SELECT count(*) FROM (SELECT 1 FROM blob_uses LIMIT 20000))";
    static const char first_orphan[] =
        "SELECT id FROM jobs WHERE script NOT IN (SELECT hash FROM blobs) AND script NOTNULL"
        " OR context NOT IN (SELECT hash FROM blobs) AND context NOTNULL LIMIT 1";
    if (store->driver != &sqlite_driver)
        return true;
    int64_t job = sql_ask(store, counts_differ) ? sql_ask(store, first_orphan) : 0;
    if (job)
        sql_fail(store, ERR_STORE,
                 "the store is damaged: job %" PRId64
                 " has lost its script or environment" SQLITE_REMEDY,
                 job);
    return sql_outcome(store, err);
}
