/* One request's changes to accounts, users and QoS. Each is made in place, after a copy is taken of
 * what it touches. The whole is then checked, and either committed or put back.
 *
 * Until the commit, an account's `parent` pointer is the old one, and only `def.parent` is new. */
#pragma once

#include "core/call.h"
#include "sched/account_tree.h"

struct entry_type {
    const struct schema *schema;
    enum record_kind record;
    enum error_code unknown;
    size_t tree; /* its offset in struct accounts */
    size_t def;  /* and that of the model's object in an entry */
};

extern const struct entry_type member_entries, person_entries, qos_entries;

/* An entry's `mark` is one more than the index of its touch. */
struct touch {
    const struct entry_type *type;
    struct entry *entry;
    void *before;
    bool existed;
    bool is_reset; /* its usage is to be cleared, */
    int64_t usage; /* and for an association, replaced by these seconds of billing */
    bool is_rooted;
    size_t change; /* the last that touched it */
};

struct account_batch {
    struct call *call;
    struct accounts *accounts;
    struct resource_defs defs; /* a shallow copy, with billing */
    struct {
        VEC_FIELDS(struct touch);
    } touches;
    size_t change; /* the one in hand, or at fault */
    struct error *err;
};

static inline void *entry_def(const struct entry_type *type, struct entry *entry)
{
    return (char *)entry + type->def;
}

bool batch_apply(struct account_batch *batch, const struct config_change *change, const char *name);
bool batch_check(struct account_batch *batch);
/* Whether a caller who is not an operator keeps within what the accounts above allow. */
bool batch_check_coordinator(struct account_batch *batch, const struct touch *touch);

/* By the names as they are now. NULL for the root, or if there is no such account. */
struct member *batch_parent(const struct account_batch *batch, const struct member *member);
/* Whether the caller coordinates that account, or one above it. */
bool batch_coordinates(const struct account_batch *batch, const char *account);
