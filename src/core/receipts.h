/* The replies to recent changes, by the caller's key. They are stored with the change itself, so a
 * command that retries after a crash gets its first answer, and nothing happens twice. */
#pragma once

#include "core/state.h"

extern const struct schema receipt_schema;

void receipts_init(struct core *core);
void receipts_free(struct core *core);

/* Takes over what `receipt` owns. */
void receipt_add(struct core *core, struct receipt *receipt);
void receipt_issue(struct core *core, int64_t uid, const char *key, const struct reply *reply);
/* It has only the reply, which is lent until the next call. */
const struct receipt *receipt_find(const struct core *core, int64_t uid, const char *key);
/* The date has been set forward, which must not age them. */
void receipts_shift(struct core *core, int64_t seconds);
/* Drops some of the old ones: few enough that the store does not pause. */
void receipts_expire(struct core *core);
/* For each second: the same, if many are old. */
void receipts_keep_up(struct core *core);
size_t receipts_count(const struct core *core);
