#include "server/value_share.h"

#include <stdlib.h>

#include "values/set.h"
#include "values/shelf.h"

static bool list_files(const struct buf *index, struct strings *hashes, struct error *err)
{
    struct value_set set = {0};
    bool ok = value_set_unpack(index, &set, err);
    VEC_EACH (entry, &set.entries)
        if (ok && entry->hash && !strings_contain(hashes, entry->hash))
            strings_add(hashes, entry->hash);
    object_free(&value_set_schema, &set);
    return ok;
}

static bool read_file(void *folder, const char *name, struct buf *file, struct error *err)
{
    return value_file_load(folder, name, file, err);
}

bool set_to_store(const char *shelf, const char *key, struct store *store, struct error *err)
{
    char *folder = shelf_set_path(shelf, key);
    struct buf index = {0};
    struct strings hashes = {0};
    bool ok = read_file(folder, SET_INDEX, &index, err) && list_files(&index, &hashes, err) &&
              store_put_set(store, key, &index, &hashes, read_file, folder, err);
    strings_free(&hashes);
    buf_free(&index);
    free(folder);
    return ok;
}

static bool is_there(const struct buf *file, struct error *err)
{
    return file->size || FAIL(err, ERR_STORE, "the job's stored values are not in the store");
}

static bool fetch_file(struct store *store, const char *hash, struct set_draft *draft,
                       struct error *err)
{
    struct buf file = {0};
    bool ok =
        draft_share(draft, hash) || (store_read_value(store, hash, &file, err) &&
                                     is_there(&file, err) && draft_write(draft, hash, &file, err));
    buf_free(&file);
    return ok;
}

bool set_to_shelf(struct store *store, const char *key, const char *shelf, struct error *err)
{
    if (!value_hash_is_valid(key))
        return FAIL(err, ERR_STORE, "the store is damaged: a set of values has a bad name");
    if (shelf_has(shelf, key))
        return true;
    struct set_draft draft = {shelf, true};
    struct buf index = {0};
    struct strings hashes = {0};
    bool ok = store_read_index(store, key, &index, err) && is_there(&index, err) &&
              list_files(&index, &hashes, err);
    VEC_EACH (hash, &hashes)
        ok = ok && fetch_file(store, *hash, &draft, err);
    ok = ok && draft_write(&draft, SET_INDEX, &index, err) && draft_publish(&draft, key, err);
    draft_drop(&draft);
    strings_free(&hashes);
    buf_free(&index);
    return ok;
}
