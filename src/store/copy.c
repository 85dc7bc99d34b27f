#include "store/copy.h"

#include <stdlib.h>

#include "model/codec.h"
#include "store/migrate.h"
#include "store/sql.h"

struct table {
    const char *name;
    bool holds_sets;
};

/* Of all versions. Their columns are in the same order in both databases. */
static const struct table tables[] = {
    {"objects"},
    {"receipts"},
    {"jobs"},
    {"history"},
    {"steps"},
    {"blobs"},
    {"lines"},
    {"value_sets", true},
    {"value_files", true},
    {"value_links", true},
};

struct copier {
    struct store *to;
    struct sql_call insert;
};

static int64_t ask_about(struct store *store, const char *start, const char *table)
{
    char *text = text_format("%s FROM %s", start, table);
    int64_t number = sql_ask(store, text);
    free(text);
    return number;
}

static void summarise(struct store *store, struct store_summary *summary)
{
    summary->epoch = SQL_NUMBER(store, SQL_READ_EPOCH);
    summary->last_job_id = SQL_NUMBER(store, SQL_LAST_JOB_ID);
    summary->copied = SQL_NUMBER(store, SQL_READ_COPIED);
    summary->jobs = ask_about(store, "SELECT count(*)", "jobs");
    summary->finished_jobs = ask_about(store, "SELECT count(*)", "history");
    summary->has_cluster = ask_about(store, "SELECT count(*)", "objects");
}

bool store_summarise(struct store *store, struct store_summary *summary, struct error *err)
{
    summarise(store, summary);
    return sql_outcome(store, err);
}

static void copy_row(void *context, const struct sql_value *row)
{
    struct copier *copier = context;
    copier->insert.values = row;
    sql_run(copier->to, &copier->insert);
}

/* 0 if this version lacks the table. */
static size_t count_columns(struct store *file, const struct table *table)
{
    return (size_t)sql_number(
        file, (struct sql_call){SQL_OTHER, SQL_VALUES(sql_text(table->name)),
                                .text = "SELECT count(*) FROM pragma_table_info(?1)"});
}

static void copy_table(struct store *from, struct store *to, const struct table *table)
{
    size_t columns = count_columns(to->driver == &sqlite_driver ? to : from, table);
    if (!columns)
        return;
    char *select = text_format("SELECT * FROM %s", table->name);
    struct buf insert = {0};
    buf_printf(&insert, "INSERT INTO %s VALUES (?1", table->name);
    for (size_t i = 2; i <= columns; i++)
        buf_printf(&insert, ", ?%zu", i);
    buf_add_char(&insert, ')');
    struct copier copier = {to, {SQL_OTHER, .count = columns, .text = insert.data}};
    sql_run(from, &(struct sql_call){SQL_OTHER, NULL, 0, copy_row, &copier, select});
    buf_free(&insert);
    free(select);
}

static void copy_tables(struct store *from, struct store *to, bool with_sets)
{
    for (size_t i = 0; i < COUNT_OF(tables) && !sql_failed(to); i++)
        if (with_sets || !tables[i].holds_sets)
            copy_table(from, to, &tables[i]);
}

static bool finish(struct store *from, struct store *to, struct error *err)
{
    if (!sql_commit(from, err))
        sql_fail(to, err->code, "%s: %s", from->name, err->text);
    return sql_commit(to, err);
}

struct store *store_open_archive(const struct store *of, const char *path, struct error *err)
{
    return store_connect(
        &(struct store_options){path, STORE_ARCHIVE, .migrations = of->options.migrations}, err);
}

bool store_back_up(struct store *from, struct store *to, int64_t now, struct error *err)
{
    int64_t version;
    SQL_RUN(from, SQL_BEGIN_SNAPSHOT);
    if (!store_read_version(from, &version, err) || !store_migrate(to, version, err))
        return false;
    SQL_RUN(to, SQL_BEGIN);
    SQL_RUN(to, SQL_RAISE_EPOCH, sql_int(SQL_NUMBER(from, SQL_READ_EPOCH)));
    copy_tables(from, to, true);
    SQL_RUN(to, SQL_MARK_COPY, sql_int(SQL_NUMBER(from, SQL_LAST_JOB_ID)), sql_int(now));
    return finish(from, to, err);
}

static void rewrite(struct store *store, enum record_kind kind, const char *name, void *object)
{
    struct buf body = {0};
    codec_encode(record_schemas[kind], object, ATTR_DERIVED, &body);
    SQL_RUN(store, SQL_SAVE_OBJECT, sql_int(kind), sql_name(text_or(name, "")), sql_bytes(&body));
    object_free(record_schemas[kind], object);
    buf_free(&body);
}

/* A run that its agent does not list may have ended since the backup. With the agent taken for a
 * new one, such a run counts as lost, and not as one that is still to be launched. */
static void estrange_nodes(struct store *store)
{
    struct nodes nodes = {0};
    struct sql_records records = {store, &node_schema, &nodes};
    SQL_ROWS(store, SQL_LOAD_OBJECTS, sql_take_record, &records, sql_int(RECORD_NODE));
    VEC_EACH (node, &nodes) {
        text_set(&node->facts.incarnation, NULL);
        rewrite(store, RECORD_NODE, node->name, node);
    }
    VEC_FREE(&nodes);
}

static void pause_scheduling(struct store *store)
{
    struct {
        VEC_FIELDS(struct settings);
    } found = {0};
    struct sql_records records = {store, &settings_schema, &found};
    SQL_ROWS(store, SQL_LOAD_OBJECTS, sql_take_record, &records, sql_int(RECORD_SETTINGS));
    VEC_EACH (settings, &found) {
        settings->scheduling = false;
        rewrite(store, RECORD_SETTINGS, NULL, settings);
    }
    VEC_FREE(&found);
}

/* Until the transaction ends, no server can take the lease. */
static void make_way(struct store *from, struct store *store, struct restore_plan *plan)
{
    struct store_summary old;
    SQL_RUN(store, SQL_BEGIN);
    if (store->driver == &postgres_driver &&
        !SQL_NUMBER(store, SQL_TAKE_LEASE, sql_text(NULL), sql_text(NULL), sql_int(0)))
        sql_fail(store, ERR_BUSY, "a server is leading %s: stop every server first", store->name);
    summarise(store, &old);
    if (old.has_cluster && !plan->replace)
        sql_fail(
            store, ERR_EXISTS,
            "%s already holds a cluster, with %lld unfinished jobs: restore elsewhere, or back "
            "it up and add --replace",
            store->name, (long long)old.jobs);
    plan->epoch = MAX_OF(plan->epoch, old.epoch + 1);
    plan->last_job_id = MAX_OF(plan->last_job_id, old.last_job_id);
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        if (count_columns(from, &tables[i]))
            ask_about(store, "DELETE", tables[i].name);
}

bool store_restore(struct store *from, struct store *to, struct restore_plan *plan,
                   struct error *err)
{
    SQL_RUN(from, SQL_BEGIN_SNAPSHOT);
    int64_t epoch = SQL_NUMBER(from, SQL_READ_EPOCH);
    int64_t last_job_id = SQL_NUMBER(from, SQL_LAST_JOB_ID);
    plan->epoch = MAX_OF(plan->epoch, epoch + 1);
    plan->last_job_id = MAX_OF(plan->last_job_id, last_job_id);
    make_way(from, to, plan);
    copy_tables(from, to, to->driver == &postgres_driver);
    estrange_nodes(to);
    if (plan->pause)
        pause_scheduling(to);
    SQL_RUN(to, SQL_RAISE_EPOCH, sql_int(plan->epoch));
    SQL_RUN(to, SQL_MARK_COPY, sql_int(plan->last_job_id), sql_int(0));
    return finish(from, to, err);
}
