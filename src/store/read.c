/* Reading the whole state at start-up, and single records. */

#include <stdlib.h>

#include "model/codec.h"
#include "store/read_ahead.h"

#define LAST_KNOWN_KIND RECORD_API_TOKEN

enum { LINES_AT_ONCE = 1000 };

struct loader {
    struct store *store;
    struct core *core;
    enum record_kind kind;
    void *object;
};

static void load_record(void *context, const struct sql_value *row)
{
    const struct loader *loader = context;
    const struct schema *schema = record_schemas[loader->kind];
    object_init(schema, loader->object);
    if (!sql_decode(loader->store, row, schema, loader->object))
        object_free(schema, loader->object);
    else if (!core_load(loader->core, loader->kind, loader->object))
        sql_fail(loader->store, ERR_STORE,
                 "the store is damaged: a job's queue or node is missing; restore a backup");
}

static bool load_job(void *core, const char *body, size_t size, struct error *err)
{
    return core_load_job(core, body, size, err);
}

static bool load_receipt(void *core, const char *body, size_t size, struct error *err)
{
    const struct schema *schema = record_schemas[RECORD_RECEIPT];
    struct receipt receipt;
    object_init(schema, &receipt);
    if (codec_decode(schema, &receipt, body, size, err))
        return core_load(core, RECORD_RECEIPT, &receipt);
    object_free(schema, &receipt);
    return false;
}

/* For the tables that may have millions of rows. */
static void load_many(struct store *store, struct core *core, enum statement statement,
                      take_body *take)
{
    struct error why;
    if (!read_ahead(store, statement, take, core, &why))
        sql_fail(store, ERR_STORE, "the store is damaged: %s; restore a backup", why.text);
}

static void load(struct store *store, struct core *core, enum record_kind kind,
                 enum statement statement)
{
    struct loader loader = {store, core, kind, mem_alloc(1, record_schemas[kind]->size)};
    SQL_ROWS(store, statement, load_record, &loader, sql_int(kind));
    free(loader.object);
}

bool store_load(struct store *store, struct core *core, int64_t *last_job_id, struct error *err)
{
    int64_t last_kind = SQL_NUMBER(store, SQL_LAST_KIND);
    if (last_kind > LAST_KNOWN_KIND)
        sql_fail(store, ERR_STORE,
                 "the store has a record of an unknown kind: run the newer Berth that wrote it, or "
                 "if there is none, restore a backup");
    for (enum record_kind kind = RECORD_SETTINGS; kind <= last_kind && !sql_failed(store); kind++)
        if (kind != RECORD_USAGE)
            load(store, core, kind, SQL_LOAD_OBJECTS);
    load_many(store, core, SQL_LOAD_JOBS, load_job);
    load(store, core, RECORD_STEP, SQL_LOAD_STEPS);
    load_many(store, core, SQL_LOAD_RECEIPTS, load_receipt);
    *last_job_id = SQL_NUMBER(store, SQL_LAST_JOB_ID);
    return sql_outcome(store, err);
}

bool store_read_epoch(struct store *store, int64_t *epoch, struct error *err)
{
    *epoch = SQL_NUMBER(store, SQL_READ_EPOCH);
    return sql_outcome(store, err);
}

bool store_read_objects(struct store *store, enum record_kind kind, void *objects,
                        struct error *err)
{
    struct sql_records records = {store, record_schemas[kind], objects};
    SQL_ROWS(store, SQL_LOAD_OBJECTS, sql_take_record, &records, sql_int(kind));
    return sql_outcome(store, err);
}

bool store_read_finished(struct store *store, int64_t id, struct jobs *jobs, struct error *err)
{
    struct sql_records records = {store, &job_schema, jobs};
    SQL_ROWS(store, SQL_READ_FINISHED, sql_take_record, &records, sql_int(id));
    return sql_outcome(store, err);
}

static void take_lines(void *context, const struct sql_value *row)
{
    struct batch *kept = context;
    struct change *change = VEC_ADD(kept);
    *change =
        (struct change){CHANGE_KEEP_LINES, .id = row[2].number, .name = text_copy(row[1].data)};
    sql_take_bytes(&change->body, &row[3]);
    kept->serial = row[0].number;
}

bool store_read_lines(struct store *store, int64_t *after, struct batch *kept, struct error *err)
{
    kept->serial = *after;
    SQL_ROWS(store, SQL_READ_LINES, take_lines, kept, sql_int(*after), sql_int(LINES_AT_ONCE));
    *after = kept->serial;
    return sql_outcome(store, err);
}

bool store_count_lines(struct store *store, int64_t *after, struct error *err)
{
    *after = SQL_NUMBER(store, SQL_LAST_LINES);
    return sql_outcome(store, err);
}
