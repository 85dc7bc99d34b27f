#include "core/receipts.h"

#include <stdlib.h>
#include <string.h>

struct live_receipt {
    struct receipt receipt;
    struct tree_link by_key;
    struct tree_link by_number;
};

#define RECEIPT_OF(link, member) (&CONTAINER_OF(link, struct live_receipt, member)->receipt)

static const struct attr receipt_attrs[] = {
    {ATTR(struct receipt, 1, number, INT)},
    {ATTR(struct receipt, 2, uid, INT)},
    {ATTR(struct receipt, 3, key, TEXT)},
    {ATTR(struct receipt, 4, issued, TIME)},
    {ATTR(struct receipt, 5, job_id, INT)},
    {ATTR(struct receipt, 6, failures, OBJECTS), .schema = &failure_schema},
};
const struct schema receipt_schema = SCHEMA("receipt", struct receipt, receipt_attrs);

static int compare_keys(const struct tree_link *left, const struct tree_link *right)
{
    const struct receipt *a = RECEIPT_OF(left, by_key);
    const struct receipt *b = RECEIPT_OF(right, by_key);
    return a->uid != b->uid ? compare_ints(a->uid, b->uid) : strcmp(a->key, b->key);
}

static int compare_numbers(const struct tree_link *a, const struct tree_link *b)
{
    return compare_ints(RECEIPT_OF(a, by_number)->number, RECEIPT_OF(b, by_number)->number);
}

void receipts_init(struct core *core)
{
    core->receipts_by_key.compare = compare_keys;
    core->receipts_by_number.compare = compare_numbers;
}

static void drop(struct core *core, struct tree_link *by_number)
{
    struct live_receipt *live = CONTAINER_OF(by_number, struct live_receipt, by_number);
    tree_remove(&core->receipts_by_key, &live->by_key);
    tree_remove(&core->receipts_by_number, by_number);
    object_free(&receipt_schema, &live->receipt);
    free(live);
}

void receipts_free(struct core *core)
{
    for (struct tree_link *link; (link = tree_first(&core->receipts_by_number));)
        drop(core, link);
}

void receipt_add(struct core *core, const struct receipt *receipt)
{
    struct live_receipt *live = mem_alloc(1, sizeof *live);
    live->receipt = *receipt;
    tree_add(&core->receipts_by_key, &live->by_key);
    tree_add(&core->receipts_by_number, &live->by_number);
    core->last_receipt = MAX_OF(core->last_receipt, receipt->number);
}

void receipt_issue(struct core *core, int64_t uid, const char *key, const struct reply *reply)
{
    struct receipt lent = {
        core->last_receipt + 1, uid, (char *)key, core->now, reply->job_id, reply->failures,
    };
    struct receipt owned;
    object_copy(&receipt_schema, &owned, &lent);
    receipt_add(core, &owned);
    core_save(core, RECORD_RECEIPT, &owned);
}

const struct receipt *receipt_find(const struct core *core, int64_t uid, const char *key)
{
    struct live_receipt probe = {.receipt = {.uid = uid, .key = (char *)key}};
    struct tree_link *link = tree_find(&core->receipts_by_key, &probe.by_key);
    return link ? RECEIPT_OF(link, by_key) : NULL;
}

void receipts_shift(struct core *core, int64_t seconds)
{
    for (struct tree_link *at = tree_first(&core->receipts_by_number); at; at = tree_next(at))
        RECEIPT_OF(at, by_number)->issued += seconds;
}

/* The last server's date may have been behind this one's, and its commands may still be retrying.
 */
void receipts_expire(struct core *core)
{
    struct receipt last = {0};
    if (core->now < core->cluster.settings.started + RECEIPT_LIFE)
        return;
    for (struct tree_link *link; (link = tree_first(&core->receipts_by_number));) {
        if (RECEIPT_OF(link, by_number)->issued > core->now - RECEIPT_LIFE)
            break;
        last.number = RECEIPT_OF(link, by_number)->number;
        drop(core, link);
    }
    if (last.number)
        core_delete(core, RECORD_RECEIPT, &last);
}
