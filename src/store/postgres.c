/* The store in PostgreSQL, which several servers can share.
 *
 * The connection is always in libpq's pipeline mode, so a transaction takes one round trip. After
 * an error the database skips to the next sync point, and so skips any COMMIT before it. Its socket
 * does not block: every wait has a limit, and can be called off. */

#include "store/postgres.h"

#include <endian.h>
#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>

#include "store/libpq.h"
#include "store/migrate.h"

#define POSTGRES_OF(pointer) CONTAINER_OF(pointer, struct postgres, store)
#define DISK_FULL "53100"

enum { OID_BYTES = 17, OID_INTEGER = 20, OID_TEXT = 25, BINARY = 1 };
enum { USUAL_PATIENCE_MS = 30000, GLANCE_MS = 50, MOST_QUEUED = 4096, MOST_QUEUED_BYTES = 4 << 20 };

struct postgres {
    struct store store;
    PGconn *connection;
    bool prepared[SQL_STATEMENTS];
    bool preparing;  /* among the queued commands */
    bool committing; /* likewise */
    size_t queued;   /* commands whose results have not been read */
    size_t queued_bytes;
};

static void lose(struct postgres *self, const char *message)
{
    char *cause = libpq_one_line(message);
    sql_fail(&self->store, ERR_UNREACHABLE, "the database is away: %s", cause);
    self->store.lost = true;
    free(cause);
}

static void check(struct postgres *self, int succeeded)
{
    if (!succeeded)
        lose(self, pq.errorMessage(self->connection));
}

/* Whether anything happened. It reads even if not, since TLS may hold bytes that poll() cannot see.
 */
static bool glance(struct postgres *self, struct pollfd *watch)
{
    int ready;
    while ((ready = poll(watch, 1, GLANCE_MS)) < 0 && errno == EINTR)
        continue;
    check(self, pq.consumeInput(self->connection));
    return ready > 0;
}

/* Until a result can be had without blocking. It reads while it writes, as libpq requires. */
static bool await_result(struct postgres *self)
{
    const struct store_options *options = &self->store.options;
    int64_t silent_ms = 0;
    while (!self->store.lost && pq.isBusy(self->connection)) {
        int unsent = pq.flush(self->connection);
        struct pollfd watch = {pq.socket(self->connection), unsent ? POLLIN | POLLOUT : POLLIN};
        check(self, unsent >= 0 && watch.fd >= 0);
        /* Flushing may have read the answer. */
        if (self->store.lost || !pq.isBusy(self->connection))
            break;
        if (options->give_up && *options->give_up)
            lose(self, "the server has stopped waiting for it");
        else if (silent_ms > (options->patience_ms ? options->patience_ms : USUAL_PATIENCE_MS))
            lose(self, "it does not answer");
        else
            silent_ms = glance(self, &watch) ? 0 : silent_ms + GLANCE_MS;
    }
    return !self->store.lost;
}

/* An error with no SQLSTATE is libpq's own. Classes 08 and 57P mean that the session has ended. */
static void take_error(struct postgres *self, const PGresult *result)
{
    const char *state = pq.resultErrorField(result, PG_DIAG_SQLSTATE);
    const char *cause = text_or(pq.resultErrorField(result, PG_DIAG_MESSAGE_PRIMARY),
                                pq.resultErrorMessage(result));
    if (text_equal(state, DISK_FULL) && !sql_failed(&self->store))
        error_set(&self->store.error, ERR_STORE, STORE_DISK_FULL, "the database's disk is full: %s",
                  cause);
    else if (!state || text_after(state, "08") || text_after(state, "57P"))
        lose(self, cause);
    else if (text_equal(state, POSTGRES_DEPOSED))
        sql_fail(&self->store, ERR_STORE, SQL_DEPOSED);
    else
        sql_fail(&self->store, ERR_STORE, "the database failed: %s", cause);
    /* It is not known which of those that were on their way have been prepared. */
    self->store.lost |= self->preparing;
}

static struct sql_value column(const PGresult *result, int index)
{
    const char *data = pq.getisnull(result, 0, index) ? NULL : pq.getvalue(result, 0, index);
    struct sql_value value = {SQL_TEXT, 0, data, (size_t)pq.getlength(result, 0, index)};
    Oid type = pq.ftype(result, index);
    if (type == OID_BYTES)
        value.type = SQL_BYTES;
    if (type == OID_BYTES || type == OID_TEXT || !data)
        return value;
    uint64_t number = 0;
    for (size_t i = 0; i < value.size; i++)
        number = number << 8 | (unsigned char)data[i];
    return sql_int((int64_t)number);
}

static void take_result(struct postgres *self, PGresult *result, const struct sql_call *call)
{
    ExecStatusType status = pq.resultStatus(result);
    if (status == PGRES_FATAL_ERROR || status == PGRES_BAD_RESPONSE)
        take_error(self, result);
    /* A COMMIT after an error succeeds too, and only its tag says what it did. */
    if (self->committing && text_equal(pq.cmdStatus(result), "ROLLBACK"))
        sql_fail(&self->store, ERR_STORE, "the database has rolled the transaction back");
    if (status != PGRES_SINGLE_TUPLE || !call || sql_failed(&self->store))
        return;
    struct sql_value row[SQL_MOST_VALUES];
    for (int i = 0; i < MIN_OF(pq.nfields(result), SQL_MOST_VALUES); i++)
        row[i] = column(result, i);
    call->on_row(call->context, row);
}

/* Reads every command's results, each of which end in NULL. `last` gets the last one's rows. */
static void drain(struct postgres *self, const struct sql_call *last)
{
    if (self->store.lost || !self->queued)
        return;
    check(self, pq.pipelineSync(self->connection));
    for (; self->queued && !self->store.lost; self->queued--) {
        const struct sql_call *call = self->queued == 1 ? last : NULL;
        if (call && !sql_failed(&self->store))
            check(self, pq.setSingleRowMode(self->connection));
        for (PGresult *result; await_result(self) && (result = pq.getResult(self->connection));) {
            take_result(self, result, call);
            pq.clear(result);
        }
    }
    PGresult *end = await_result(self) ? pq.getResult(self->connection) : NULL;
    check(self, end && pq.resultStatus(end) == PGRES_PIPELINE_SYNC);
    pq.clear(end);
    self->queued_bytes = 0;
    self->preparing = self->committing = false;
}

static void settle(struct store *store)
{
    drain(POSTGRES_OF(store), NULL);
}

struct parameters {
    Oid types[SQL_MOST_VALUES];
    const char *values[SQL_MOST_VALUES];
    int sizes[SQL_MOST_VALUES];
    int formats[SQL_MOST_VALUES];
    uint64_t numbers[SQL_MOST_VALUES];
};

static size_t gather(const struct sql_call *call, struct parameters *out)
{
    static const Oid oids[] = {
        [SQL_INTEGER] = OID_INTEGER, [SQL_TEXT] = OID_TEXT, [SQL_BYTES] = OID_BYTES};
    size_t total = 0;
    for (size_t i = 0; i < call->count; i++) {
        const struct sql_value *value = &call->values[i];
        bool is_number = value->type == SQL_INTEGER;
        out->types[i] = oids[value->type];
        out->numbers[i] = htobe64((uint64_t)value->number);
        out->values[i] = is_number ? (const char *)&out->numbers[i] : value->data;
        out->sizes[i] = (int)(is_number ? sizeof *out->numbers : value->size);
        out->formats[i] = BINARY;
        total += value->size;
    }
    return total;
}

static char *spell(const struct sql_call *call)
{
    enum statement which = call->statement;
    char *text =
        text_copy(call->text ? call->text : text_or(postgres_texts[which], sql_texts[which]));
    for (char *mark = text; (mark = strchr(mark, '?'));)
        *mark = '$';
    return text;
}

static void send_call(struct postgres *self, const struct sql_call *call)
{
    struct parameters with;
    char name[16];
    int count = (int)call->count;
    char *text = call->text || !self->prepared[call->statement] ? spell(call) : NULL;
    self->queued_bytes += gather(call, &with);
    self->queued++;
    self->committing |= call->statement == SQL_COMMIT;
    snprintf(name, sizeof name, "berth%d", (int)call->statement);
    if (text && !call->text) {
        check(self, pq.sendPrepare(self->connection, name, text, count, with.types));
        self->prepared[call->statement] = self->preparing = true;
        self->queued++;
    }
    check(self, call->text ? pq.sendQueryParams(self->connection, text, count, with.types,
                                                with.values, with.sizes, with.formats, BINARY)
                           : pq.sendQueryPrepared(self->connection, name, count, with.values,
                                                  with.sizes, with.formats, BINARY));
    free(text);
}

static void run(struct store *store, const struct sql_call *call)
{
    struct postgres *self = POSTGRES_OF(store);
    send_call(self, call);
    if (call->on_row)
        drain(self, call);
    else if (self->queued >= MOST_QUEUED || self->queued_bytes >= MOST_QUEUED_BYTES)
        drain(self, NULL);
}

static void set_up(struct store *store)
{
    static const char has_tables[] = "SELECT count(*) FROM pg_tables WHERE schemaname = 'berth'";
    sql_ask(store, postgres_session);
    if (store->options.access != STORE_READ && !store->options.must_exist &&
        !sql_ask(store, has_tables)) {
        sql_ask(store, postgres_schema);
        migrate_new_store(store);
    }
    if (!sql_ask(store, "SELECT to_regclass('berth.about') NOTNULL"))
        sql_fail(store, ERR_STORE, "the database's schema \"berth\" holds no Berth store%s",
                 store->options.must_exist
                     ? ", though it did: restore a backup, or to start empty, "
                       "remove store/location and give --store"
                     : "");
    migrate_check_version(store);
}

/* If the wait for a replica is cancelled, the commit succeeds, with only a warning. */
static void take_notice(void *store, const PGresult *notice)
{
    if (text_equal(pq.resultErrorField(notice, PG_DIAG_SOURCE_FUNCTION), "SyncRepWaitForLSN"))
        sql_fail(store, ERR_STORE, "the database's replica has not confirmed a commit");
}

static void open_database(struct store *store)
{
    struct postgres *self = POSTGRES_OF(store);
    store->name = postgres_describe(store->options.location, &store->error);
    if (store->name)
        self->connection = libpq_connect(store->options.location, &store->error);
    if (!self->connection)
        return;
    pq.setNoticeReceiver(self->connection, take_notice, store);
    check(self,
          pq.setnonblocking(self->connection, true) == 0 && pq.enterPipelineMode(self->connection));
    set_up(store);
}

static void close_database(struct store *store)
{
    if (POSTGRES_OF(store)->connection)
        pq.finish(POSTGRES_OF(store)->connection);
}

const struct sql_driver postgres_driver = {sizeof(struct postgres), open_database, close_database,
                                           run, settle};
