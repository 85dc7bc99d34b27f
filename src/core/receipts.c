/* A busy server has millions, so they lie in one array, oldest first, and keep only a digest of the
 * key. Each bucket is a chain from the newest back, which ends where they have expired. */
#include "core/receipts.h"

#include <stdlib.h>
#include <string.h>

enum { FEWEST_BUCKETS = 64, EXPIRE_AT_ONCE = 20000, WORTH_A_WRITE = 1000 };

/* Only a user's own keys are compared, so nobody gains by making two that collide. */
struct digest {
    uint64_t halves[2];
    int64_t uid;
};

struct entry {
    struct digest digest;
    int64_t issued;
    int64_t job_id;
    struct failures *failures; /* mostly NULL */
    int64_t older;             /* the number of the next in its bucket */
};

struct receipts {
    VEC_FIELDS(struct entry);
    size_t expired; /* the first of those */
    int64_t last;   /* the number of the last; they have no gaps */
    int64_t *buckets;
    size_t bucket_count;
    struct receipt found;
};

static const struct attr receipt_attrs[] = {
    {ATTR(struct receipt, 1, number, INT)},
    {ATTR(struct receipt, 2, uid, INT)},
    {ATTR(struct receipt, 3, key, TEXT)},
    {ATTR(struct receipt, 4, issued, TIME)},
    {ATTR(struct receipt, 5, job_id, INT)},
    {ATTR(struct receipt, 6, failures, OBJECTS), .schema = &failure_schema},
};
const struct schema receipt_schema = SCHEMA("receipt", struct receipt, receipt_attrs);

static uint64_t stir(uint64_t bits)
{
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

static struct digest digest_of(int64_t uid, const char *key)
{
    size_t size = strlen(key);
    struct digest digest = {{(uint64_t)uid, size}, uid};
    for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, key + at, MIN_OF(sizeof word, size - at));
        digest.halves[1] += stir(digest.halves[0] ^= word);
        digest.halves[0] += stir(digest.halves[1]);
    }
    return digest;
}

size_t receipts_count(const struct core *core)
{
    return core->receipts->count - core->receipts->expired;
}

/* NULL if it has expired. */
static struct entry *numbered(const struct receipts *all, int64_t number)
{
    size_t age = (size_t)(all->last - number);
    return age < all->count - all->expired ? &all->items[all->count - 1 - age] : NULL;
}

static int64_t *bucket_of(const struct receipts *all, const struct digest *digest)
{
    return &all->buckets[digest->halves[0] & (all->bucket_count - 1)];
}

static void chain(struct receipts *all, struct entry *entry, int64_t number)
{
    int64_t *bucket = bucket_of(all, &entry->digest);
    entry->older = *bucket;
    *bucket = number;
}

static void rebuild(struct receipts *all, size_t bucket_count)
{
    free(all->buckets);
    all->buckets = mem_alloc(all->bucket_count = bucket_count, sizeof *all->buckets);
    for (size_t i = all->expired; i < all->count; i++)
        chain(all, &all->items[i], all->last - (int64_t)(all->count - 1 - i));
}

void receipts_init(struct core *core)
{
    core->receipts = mem_alloc(1, sizeof *core->receipts);
    rebuild(core->receipts, FEWEST_BUCKETS);
}

static void drop_oldest(struct receipts *all)
{
    struct failures *failures = all->items[all->expired++].failures;
    if (failures)
        VEC_FREE(failures);
    free(failures);
}

void receipts_free(struct core *core)
{
    while (receipts_count(core))
        drop_oldest(core->receipts);
    VEC_FREE(core->receipts);
    free(core->receipts->buckets);
    free(core->receipts);
}

static void remember(struct core *core, const struct receipt *receipt)
{
    struct receipts *all = core->receipts;
    struct entry *entry = VEC_ADD(all);
    *entry = (struct entry){digest_of(receipt->uid, text_or(receipt->key, "")), receipt->issued,
                            receipt->job_id};
    if (receipt->failures.count)
        entry->failures = mem_alloc(1, sizeof *entry->failures);
    VEC_EACH (failure, &receipt->failures)
        *VEC_ADD(entry->failures) = *failure;
    all->last = receipt->number;
    chain(all, entry, all->last);
    if (receipts_count(core) > 2 * all->bucket_count)
        rebuild(all, 4 * all->bucket_count);
}

void receipt_add(struct core *core, struct receipt *receipt)
{
    remember(core, receipt);
    object_free(&receipt_schema, receipt);
}

void receipt_issue(struct core *core, int64_t uid, const char *key, const struct reply *reply)
{
    struct receipt lent = {
        core->receipts->last + 1, uid, (char *)key, core->now, reply->job_id, reply->failures,
    };
    remember(core, &lent);
    core_save(core, RECORD_RECEIPT, &lent);
}

const struct receipt *receipt_find(const struct core *core, int64_t uid, const char *key)
{
    struct receipts *all = core->receipts;
    struct digest digest = digest_of(uid, key);
    const struct entry *entry = numbered(all, *bucket_of(all, &digest));
    while (entry && memcmp(&entry->digest, &digest, sizeof digest) != 0)
        entry = numbered(all, entry->older);
    if (!entry)
        return NULL;
    all->found = (struct receipt){.job_id = entry->job_id};
    if (entry->failures)
        all->found.failures = *entry->failures;
    return &all->found;
}

void receipts_shift(struct core *core, int64_t seconds)
{
    VEC_EACH (entry, core->receipts)
        entry->issued += seconds;
}

/* The last server's date may have been behind this one's, and its commands may still be retrying.
 */
static bool is_due(const struct core *core, size_t from_oldest)
{
    const struct receipts *all = core->receipts;
    return from_oldest < receipts_count(core) &&
           MAX_OF(all->items[all->expired + from_oldest].issued, core->cluster.settings.started) <=
               core->now - RECEIPT_LIFE;
}

static void close_up(struct receipts *all)
{
    all->count -= all->expired;
    memmove(all->items, all->items + all->expired, all->count * sizeof *all->items);
    all->items = mem_resize(all->items, all->capacity = all->count + 1, sizeof *all->items);
    all->expired = 0;
}

void receipts_expire(struct core *core)
{
    struct receipts *all = core->receipts;
    if (!is_due(core, 0))
        return;
    for (int i = 0; i < EXPIRE_AT_ONCE && is_due(core, 0); i++)
        drop_oldest(all);
    core_delete(core, RECORD_RECEIPT, &(struct receipt){all->last - (int64_t)receipts_count(core)});
    if (all->expired > receipts_count(core))
        close_up(all);
}

void receipts_keep_up(struct core *core)
{
    if (is_due(core, WORTH_A_WRITE))
        receipts_expire(core);
}
