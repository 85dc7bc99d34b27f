#include "store/sets.h"

#include "store/sql.h"

bool store_uses_set(struct store *store, const char *key, bool *used, struct error *err)
{
    *used = SQL_NUMBER(store, SQL_USES_VALUES, sql_text(key));
    return sql_outcome(store, err);
}

bool store_list_used_sets(struct store *store, struct strings *keys, struct error *err)
{
    SQL_ROWS(store, SQL_USED_SETS, sql_take_text, keys);
    return sql_outcome(store, err);
}

bool store_list_sets(struct store *store, struct strings *keys, struct error *err)
{
    SQL_ROWS(store, SQL_LIST_SETS, sql_take_text, keys);
    return sql_outcome(store, err);
}

/* The lock waits out any change to the sets whose connection was lost before it was answered. */
static void begin(struct store *store)
{
    sql_begin(store);
    SQL_RUN(store, SQL_LOCK_SETS);
}

bool store_put_set(struct store *store, const char *key, const struct buf *index,
                   const struct strings *hashes, value_source *source, void *context,
                   struct error *err)
{
    struct buf file = {0};
    begin(store);
    VEC_EACH (hash, hashes) {
        buf_clear(&file);
        if (!SQL_NUMBER(store, SQL_HAS_VALUE, sql_text(*hash)) && !sql_failed(store) &&
            source(context, *hash, &file, &store->error))
            SQL_RUN(store, SQL_SAVE_VALUE, sql_text(*hash), sql_bytes(&file));
        SQL_RUN(store, SQL_LINK_VALUE, sql_text(key), sql_text(*hash));
    }
    SQL_RUN(store, SQL_SAVE_SET, sql_text(key), sql_bytes(index));
    buf_free(&file);
    return sql_commit(store, err);
}

bool store_drop_set(struct store *store, const char *key, struct error *err)
{
    begin(store);
    SQL_RUN(store, SQL_DELETE_VALUES, sql_text(key));
    SQL_RUN(store, SQL_UNLINK_VALUES, sql_text(key));
    SQL_RUN(store, SQL_DELETE_SET, sql_text(key));
    return sql_commit(store, err);
}

bool store_read_index(struct store *store, const char *key, struct buf *file, struct error *err)
{
    SQL_ROWS(store, SQL_READ_SET, sql_take_bytes, file, sql_text(key));
    return sql_outcome(store, err);
}

bool store_read_value(struct store *store, const char *hash, struct buf *file, struct error *err)
{
    SQL_ROWS(store, SQL_READ_VALUE, sql_take_bytes, file, sql_text(hash));
    return sql_outcome(store, err);
}
