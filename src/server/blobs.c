#include "server/blobs.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { SLOTS = 2048, LARGEST = 16384, HASH_SIZE = 44 };

struct slot {
    char *name;
    struct buf bytes;
};

struct blobs {
    struct slot slots[SLOTS];
    int64_t stamp;
};

struct blobs *blobs_new(void)
{
    return mem_alloc(1, sizeof(struct blobs));
}

void blobs_free(struct blobs *blobs)
{
    for (size_t i = 0; i < SLOTS; i++) {
        free(blobs->slots[i].name);
        buf_free(&blobs->slots[i].bytes);
    }
    free(blobs);
}

static const char *hash_in(const char *name)
{
    size_t size = strlen(name);
    return name + size - MIN_OF(size, HASH_SIZE);
}

static size_t slot_of(const char *name)
{
    size_t mixed = 0;
    const char *hash = hash_in(name);
    for (size_t i = 0; i < 4 && hash[i]; i++)
        mixed = mixed * 131 + (unsigned char)hash[i];
    return mixed % SLOTS;
}

char *blobs_name(struct blobs *blobs, const struct buf *bytes, int64_t now)
{
    char *hash = blob_hash(bytes);
    if (!hash || bytes->size > LARGEST)
        return hash;
    const char *known = blobs->slots[slot_of(hash)].name;
    if (known && text_equal(hash_in(known), hash)) {
        free(hash);
        return text_copy(known);
    }
    blobs->stamp = MAX_OF(blobs->stamp + 1, now << 16);
    char *name = text_format("%012" PRIx64 "%s", blobs->stamp, hash);
    blobs_remember(blobs, name, bytes);
    free(hash);
    return name;
}

const struct buf *blobs_find(const struct blobs *blobs, const char *name)
{
    const struct slot *slot = &blobs->slots[slot_of(name)];
    return text_equal(slot->name, name) ? &slot->bytes : NULL;
}

void blobs_remember(struct blobs *blobs, const char *name, const struct buf *bytes)
{
    struct slot *slot = &blobs->slots[slot_of(name)];
    if (bytes->size == 0 || bytes->size > LARGEST || text_equal(slot->name, name))
        return;
    text_set(&slot->name, name);
    buf_clear(&slot->bytes);
    buf_add(&slot->bytes, bytes->data, bytes->size);
}
