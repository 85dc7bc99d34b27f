#include "values/set.h"

#include <openssl/evp.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zstd.h>

#include "base/clock.h"
#include "base/file.h"
#include "model/codec.h"
#include "model/resource.h"

/* A file's first byte. */
enum { PLAIN = 'p', COMPRESSED = 'z' };

enum {
    HASH_DIGITS = 64,
    LEVEL = 1,
    FILE_LIMIT = VALUE_LIMIT + 1, /* an index is smaller, having only short values */
    LONGEST_WAIT_MS = 600000,
    LONGEST_PAUSE_MS = 20,
};

static const struct attr entry_attrs[] = {
    {ATTR(struct value_entry, 1, name, TEXT)},
    {ATTR(struct value_entry, 2, size, INT)},
    {ATTR(struct value_entry, 3, text, TEXT)},
    {ATTR(struct value_entry, 4, hash, TEXT)},
};
const struct schema value_entry_schema = SCHEMA("value", struct value_entry, entry_attrs);

static const struct attr set_attrs[] = {
    {ATTR(struct value_set, 1, entries, OBJECTS), .schema = &value_entry_schema},
};
const struct schema value_set_schema = SCHEMA("set of values", struct value_set, set_attrs);

char *value_hash(const void *bytes, size_t size)
{
    unsigned char digest[HASH_DIGITS / 2];
    struct buf text = {0};
    if (!EVP_Digest(bytes, size, digest, NULL, EVP_sha256(), NULL))
        abort();
    for (size_t i = 0; i < sizeof digest; i++)
        buf_printf(&text, "%02x", digest[i]);
    return buf_take(&text);
}

bool value_hash_is_valid(const char *hash)
{
    return hash && strspn(hash, "0123456789abcdef") == HASH_DIGITS && !hash[HASH_DIGITS];
}

/* Compression must save an eighth, to be worth undoing at every read. */
void value_pack(const void *bytes, size_t size, struct buf *out)
{
    ZSTD_CCtx *context = ZSTD_createCCtx();
    size_t room = size - size / 8;
    size_t start = out->size;
    if (!context)
        abort();
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, LEVEL);
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    buf_add_char(out, COMPRESSED);
    size_t packed = ZSTD_compress2(context, buf_reserve(out, size), room, bytes, size);
    ZSTD_freeCCtx(context);
    if (!ZSTD_isError(packed)) {
        buf_resize(out, out->size + packed);
        return;
    }
    buf_resize(out, start);
    buf_add_char(out, PLAIN);
    buf_add(out, bytes, size);
}

static bool damaged(struct error *err)
{
    return FAIL(err, ERR_STORE, "a stored value is damaged: set it again with qalter");
}

bool value_unpack(const struct buf *packed, struct buf *out, struct error *err)
{
    char form = *buf_text(packed);
    if (form == PLAIN) {
        buf_add(out, packed->data + 1, packed->size - 1);
        return true;
    }
    if (form != COMPRESSED)
        return damaged(err);
    unsigned long long size = ZSTD_getFrameContentSize(packed->data + 1, packed->size - 1);
    if (size > VALUE_LIMIT ||
        ZSTD_decompress(buf_reserve(out, size), size, packed->data + 1, packed->size - 1) != size)
        return damaged(err);
    buf_resize(out, out->size + size);
    return true;
}

/* Where one of this name is, or would go. */
static size_t place_of(const struct value_set *set, const char *name)
{
    size_t first = 0;
    for (size_t left = set->entries.count; left;) {
        bool later = strcmp(set->entries.items[first + left / 2].name, name) < 0;
        first += later ? left / 2 + 1 : 0;
        left = later ? (left - 1) / 2 : left / 2;
    }
    return first;
}

const struct value_entry *value_set_find(const struct value_set *set, const char *name)
{
    size_t at = place_of(set, name);
    bool found = at < set->entries.count && text_equal(set->entries.items[at].name, name);
    return found ? &set->entries.items[at] : NULL;
}

void value_set_remove(struct value_set *set, const char *name)
{
    const struct value_entry *entry = value_set_find(set, name);
    if (!entry)
        return;
    size_t at = (size_t)(entry - set->entries.items);
    object_free(&value_entry_schema, &set->entries.items[at]);
    VEC_REMOVE(&set->entries, at);
}

void value_set_put(struct value_set *set, struct value_entry entry)
{
    value_set_remove(set, entry.name);
    *VEC_INSERT(&set->entries, place_of(set, entry.name)) = entry;
}

void value_set_pack(const struct value_set *set, struct buf *out)
{
    struct buf bytes = {0};
    codec_encode(&value_set_schema, set, 0, &bytes);
    value_pack(bytes.data, bytes.size, out);
    buf_free(&bytes);
}

bool value_set_unpack(const struct buf *packed, struct value_set *set, struct error *err)
{
    struct buf bytes = {0};
    bool ok = value_unpack(packed, &bytes, err) &&
              codec_decode(&value_set_schema, set, bytes.data, bytes.size, err);
    buf_free(&bytes);
    VEC_EACH (entry, &set->entries)
        ok = ok && entry->name && entry->text && (!entry->hash || value_hash_is_valid(entry->hash));
    return ok || damaged(err);
}

bool value_file_load(const char *folder, const char *file, struct buf *packed, struct error *err)
{
    char *path = text_format("%s/%s", folder, file);
    bool ok = file_read(path, FILE_LIMIT, packed, err);
    free(path);
    /* The path is left out, since knowing it is what lets a node's user read the set. */
    return ok || FAIL_ERRNO(err, "cannot read the job's stored values");
}

bool value_set_load(const char *folder, struct value_set *set, struct error *err)
{
    struct buf packed = {0};
    bool ok =
        value_file_load(folder, SET_INDEX, &packed, err) && value_set_unpack(&packed, set, err);
    buf_free(&packed);
    return ok;
}

char *value_set_fault_path(const char *folder)
{
    return text_format("%s.fault", folder);
}

static bool is_on_its_way(const char *folder, struct error *err)
{
    char *path = value_set_fault_path(folder);
    struct buf fault = {0};
    bool ok =
        !file_read(path, sizeof err->text, &fault, err) ||
        FAIL(err, ERR_STORE, "the job's values did not reach this node: %s", buf_text(&fault));
    buf_free(&fault);
    free(path);
    return ok;
}

bool value_set_await(const char *folder, struct value_set *set, struct error *err)
{
    int64_t deadline = clock_steady_ms() + LONGEST_WAIT_MS;
    for (int pause_ms = 1; access(folder, F_OK) != 0; pause_ms += pause_ms < LONGEST_PAUSE_MS) {
        if (!is_on_its_way(folder, err))
            return false;
        if (clock_steady_ms() > deadline)
            return FAIL(err, ERR_UNREACHABLE,
                        "the job's values have not reached this node: check the server");
        poll(NULL, 0, pause_ms);
    }
    return value_set_load(folder, set, err);
}

bool value_read(const char *folder, const struct value_entry *entry, struct buf *text,
                struct error *err)
{
    if (!entry->hash) {
        buf_add_text(text, entry->text);
        return true;
    }
    struct buf packed = {0};
    bool ok = value_file_load(folder, entry->hash, &packed, err) &&
              value_unpack(&packed, text, err) &&
              (text->size == (size_t)entry->size || damaged(err));
    buf_free(&packed);
    return ok;
}
