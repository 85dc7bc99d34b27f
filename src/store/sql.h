/* The store's statements, and the few calls that run them in either database.
 *
 * A failure sticks: later statements are skipped, and give no rows, until sql_outcome() tells of
 * it. So a run of statements needs one check, and PostgreSQL can be sent them all at once. */
#pragma once

#include <string.h>

#include "store/store.h"

#define SQL_QUOTE(number) #number
#define SQL_SPELL(number) SQL_QUOTE(number)
#define SQL_DEPOSED "another server has taken the lease"

enum statement {
    SQL_BEGIN,
    SQL_BEGIN_SNAPSHOT,
    SQL_FENCE,
    SQL_COMMIT,
    SQL_ROLLBACK,

    SQL_SAVE_OBJECT,
    SQL_DELETE_OBJECT,
    SQL_SAVE_RECEIPT,
    SQL_DELETE_RECEIPTS,
    SQL_SAVE_JOB,
    SQL_DELETE_JOB,
    SQL_SAVE_FINISHED,
    SQL_DELETE_FINISHED,
    SQL_SAVE_STEP,
    SQL_PRUNE,
    SQL_HAS_OLDER,
    SQL_GROW_HISTORY,
    SQL_HISTORY_SIZE,
    SQL_SAVE_BLOB,
    SQL_DELETE_UNUSED_BLOBS,
    SQL_FORGET_UNUSED_BLOBS,
    SQL_KEEP_LINES,
    SQL_DROP_LINES,

    SQL_LAST_KIND,
    SQL_LOAD_OBJECTS,
    SQL_LOAD_JOBS,
    SQL_LOAD_STEPS,
    SQL_LOAD_RECEIPTS,
    SQL_LAST_JOB_ID,
    SQL_READ_BLOB,
    SQL_READ_FINISHED,
    SQL_READ_STEPS,
    SQL_READ_RANGE,
    SQL_COUNT_RECENT,
    SQL_SCAN_RECENT,
    SQL_SCAN_OWNER,
    SQL_SCAN_ARRAY,
    SQL_SCAN_ALL,
    SQL_READ_LINES,
    SQL_LAST_LINES,

    SQL_USES_VALUES,
    SQL_USED_SETS,
    SQL_LOCK_SETS,
    SQL_LIST_SETS,
    SQL_READ_SET,
    SQL_SAVE_SET,
    SQL_DELETE_SET,
    SQL_HAS_VALUE,
    SQL_READ_VALUE,
    SQL_SAVE_VALUE,
    SQL_LINK_VALUE,
    SQL_DELETE_VALUES,
    SQL_UNLINK_VALUES,

    SQL_READ_EPOCH,
    SQL_TAKE_LEASE,
    SQL_RENEW_LEASE,
    SQL_READ_LEASE,
    SQL_RAISE_EPOCH,
    SQL_READ_COPIED,
    SQL_MARK_COPY,

    SQL_STATEMENTS,
    SQL_OTHER = SQL_STATEMENTS, /* one whose text comes with the call */
};

/* Those that both databases understand, with ?1 for a parameter. A driver's own come first. */
extern const char *const sql_texts[SQL_STATEMENTS];

enum sql_type { SQL_INTEGER, SQL_TEXT, SQL_BYTES };
enum { SQL_MOST_VALUES = 8 };

/* A parameter has the same type in every call. */
struct sql_value {
    enum sql_type type;
    int64_t number;
    const char *data; /* NULL for SQL's NULL; text ends in a NUL */
    size_t size;
};

/* The row is lent. It must not use the store that the row comes from. */
typedef void sql_row(void *context, const struct sql_value *row);

struct sql_call {
    enum statement statement;
    const struct sql_value *values;
    size_t count;
    sql_row *on_row; /* with none, the driver may return before the statement has run */
    void *context;
    const char *text;
};

struct sql_driver {
    size_t size; /* of its own struct, which starts with a struct store */
    /* Sets `name`. Close follows even if it fails. */
    void (*open)(struct store *store);
    void (*close)(struct store *store);
    void (*run)(struct store *store, const struct sql_call *call);
    /* Waits for the statements that have not run yet. May be NULL. */
    void (*settle)(struct store *store);
};

extern const struct sql_driver sqlite_driver;
extern const struct sql_driver postgres_driver;

struct store {
    const struct sql_driver *driver;
    struct store_options options; /* `location` is valid only while it opens */
    char *name;
    struct error error;
    bool lost; /* the connection is, and with it every later statement */
};

static inline struct sql_value sql_int(int64_t number)
{
    return (struct sql_value){SQL_INTEGER, number};
}

static inline struct sql_value sql_text(const char *text)
{
    return (struct sql_value){SQL_TEXT, 0, text, text ? strlen(text) : 0};
}

static inline struct sql_value sql_bytes(const struct buf *bytes)
{
    return (struct sql_value){SQL_BYTES, 0, buf_text(bytes), bytes->size};
}

/* Text that may be in any encoding, and sorts by its bytes. */
static inline struct sql_value sql_name(const char *name)
{
    return (struct sql_value){SQL_BYTES, 0, name, strlen(name)};
}

void sql_run(struct store *store, const struct sql_call *call);
/* The first column of the last row, or 0 if there is none. */
int64_t sql_number(struct store *store, struct sql_call call);
/* The same for a statement that is not in the tables, and has no parameters. */
int64_t sql_ask(struct store *store, const char *text);

#define SQL_VALUES(...) \
    (const struct sql_value[]){{0}, __VA_ARGS__} + 1, \
        COUNT_OF(((const struct sql_value[]){{0}, __VA_ARGS__})) - 1
#define SQL_RUN(store, statement, ...) \
    sql_run(store, &(struct sql_call){statement, SQL_VALUES(__VA_ARGS__)})
#define SQL_ROWS(store, statement, on_row, context, ...) \
    sql_run(store, &(struct sql_call){statement, SQL_VALUES(__VA_ARGS__), on_row, context})
#define SQL_NUMBER(store, statement, ...) \
    sql_number(store, (struct sql_call){statement, SQL_VALUES(__VA_ARGS__)})

/* Two kinds of sql_row, which append the first column to a struct buf or a struct strings. */
void sql_take_bytes(void *bytes, const struct sql_value *row);
void sql_take_text(void *strings, const struct sql_value *row);

/* Keeps the first failure. */
PRINTF_LIKE(3) void sql_fail(struct store *store, enum error_code code, const char *format, ...);
bool sql_failed(const struct store *store);
/* Whether all that was run since the last call of this has succeeded. */
bool sql_outcome(struct store *store, struct error *err);

/* A transaction that only the holder of the lease can commit. */
void sql_begin(struct store *store);
/* Commits, or after a failure rolls back; then as sql_outcome(). */
bool sql_commit(struct store *store, struct error *err);

/* Decodes a record into an initialised object, or fails the store. */
bool sql_decode(struct store *store, const struct sql_value *body, const struct schema *schema,
                void *object);

/* Appends the records in a statement's first column to a vector of the schema's structs. */
struct sql_records {
    struct store *store;
    const struct schema *schema;
    void *objects;
};
void sql_take_record(void *records, const struct sql_value *row);
