#include "store/sql.h"

#include <stdlib.h>

#include "model/codec.h"
#include "store/postgres.h"

bool store_is_shared(const char *location)
{
    return text_after(location, "postgresql://") || text_after(location, "postgres://");
}

bool store_check_location(const char *location, struct error *err)
{
    char *name = store_is_shared(location) ? postgres_describe(location, err) : text_copy(location);
    bool ok = name;
    free(name);
    return ok;
}

struct store *store_connect(const struct store_options *options, struct error *err)
{
    const struct sql_driver *driver =
        store_is_shared(options->location) ? &postgres_driver : &sqlite_driver;
    struct store *store = mem_alloc(1, driver->size);
    *store = (struct store){driver, *options};
    driver->open(store);
    store->options.location = NULL;
    if (sql_outcome(store, err))
        return store;
    if (store->name)
        error_prefix(err, "%s: ", store->name);
    store_close(store);
    return NULL;
}

struct store *store_open(const char *location, enum store_access access, struct error *err)
{
    return store_connect(&(struct store_options){location, access}, err);
}

void store_close(struct store *store)
{
    if (!store)
        return;
    store->driver->close(store);
    free(store->name);
    free(store);
}

const char *store_name(const struct store *store)
{
    return store->name;
}

void sql_fail(struct store *store, enum error_code code, const char *format, ...)
{
    struct buf text = {0};
    va_list args;
    va_start(args, format);
    buf_vprintf(&text, format, args);
    va_end(args);
    if (!sql_failed(store))
        error_set(&store->error, code, "", "%s", buf_text(&text));
    buf_free(&text);
}

bool sql_failed(const struct store *store)
{
    return store->error.code != ERR_NONE;
}

bool sql_outcome(struct store *store, struct error *err)
{
    if (store->driver->settle)
        store->driver->settle(store);
    if (!sql_failed(store))
        return true;
    *err = store->error;
    if (!store->lost)
        store->error = (struct error){0};
    return false;
}

void sql_run(struct store *store, const struct sql_call *call)
{
    if (!sql_failed(store))
        store->driver->run(store, call);
}

static void take_number(void *number, const struct sql_value *row)
{
    *(int64_t *)number = row->number;
}

int64_t sql_number(struct store *store, struct sql_call call)
{
    int64_t number = 0;
    call.on_row = take_number;
    call.context = &number;
    sql_run(store, &call);
    return number;
}

int64_t sql_ask(struct store *store, const char *text)
{
    return sql_number(store, (struct sql_call){SQL_OTHER, .text = text});
}

void sql_take_bytes(void *bytes, const struct sql_value *row)
{
    buf_add(bytes, text_or(row->data, ""), row->size);
}

void sql_take_text(void *strings, const struct sql_value *row)
{
    strings_add(strings, text_or(row->data, ""));
}

void sql_begin(struct store *store)
{
    SQL_RUN(store, SQL_BEGIN);
    SQL_RUN(store, SQL_FENCE, sql_int(store->options.epoch));
}

bool sql_commit(struct store *store, struct error *err)
{
    struct error ignored;
    SQL_RUN(store, SQL_COMMIT);
    if (sql_outcome(store, err))
        return true;
    SQL_RUN(store, SQL_ROLLBACK);
    sql_outcome(store, &ignored);
    return false;
}

bool sql_decode(struct store *store, const struct sql_value *body, const struct schema *schema,
                void *object)
{
    struct error ignored;
    if (codec_decode(schema, object, body->data, body->size, &ignored))
        return true;
    sql_fail(store, ERR_STORE, "the store is damaged: a %s cannot be read; restore a backup",
             schema->name);
    return false;
}

void sql_take_record(void *records, const struct sql_value *row)
{
    const struct sql_records *into = records;
    sql_decode(into->store, row, into->schema, objects_add(into->schema, into->objects));
}
