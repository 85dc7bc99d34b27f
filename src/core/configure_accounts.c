/* REQUEST_CONFIGURE_ACCOUNTS, and REQUEST_CONFIGURE for an account, a user or a QoS. */

#include <stdlib.h>

#include "core/account_batch.h"
#include "core/accounts.h"
#include "core/configure.h"
#include "core/usage.h"
#include "sched/fair_share.h"

/* A larger batch is logged by its size. */
enum { MOST_LOGGED = 100 };

static void put_back(struct account_batch *batch)
{
    VEC_EACH (touch, &batch->touches) {
        config_replace(touch->type->schema, entry_def(touch->type, touch->entry), touch->before);
        object_init(touch->type->schema, touch->before);
        touch->entry->exists = touch->existed;
    }
}

static void store(struct core *core, const struct touch *touch)
{
    if (touch->entry->exists)
        core_save(core, touch->type->record, entry_def(touch->type, touch->entry));
    else if (touch->existed)
        core_delete(core, touch->type->record, touch->before);
}

/* True if usage has moved with it. */
static bool relink(struct account_batch *batch, struct member *member)
{
    struct member *before = member->parent;
    if (member->entry.exists)
        member->parent = batch_parent(batch, member);
    return member->spending.count && (member->parent != before || !member->entry.exists);
}

static bool is_reset(const struct account_batch *batch, const struct member *member)
{
    for (; member; member = member->parent)
        if (member->entry.mark && batch->touches.items[member->entry.mark - 1].is_reset)
            return true;
    return false;
}

/* What a deleted account has used still counts above it, under a guest with no name. */
static void bequeath(struct account_batch *batch, const struct member *member)
{
    struct accounts *accounts = batch->accounts;
    const struct member *account = member->parent;
    while (account && !account->entry.exists)
        account = account->parent;
    char *name = association_name((account ? account : accounts->root)->entry.name, "");
    struct member *heir = member_at(accounts, name);
    VEC_EACH (spent, &member->spending)
        spending_add(accounts, &heir->spending,
                     (struct spent){spent->resource,
                                    spending_get(accounts, &member->spending, spent->resource)});
    balance_changed(batch->call->core, &heir->entry, &heir->spending);
    free(name);
}

static void move_usage(struct account_batch *batch)
{
    ENTRY_EACH (member, member, &batch->accounts->members) {
        if (!member->person || member->spending.count == 0)
            continue;
        bool clears = is_reset(batch, member);
        if (!clears && member->parent->entry.exists)
            continue;
        if (!clears)
            bequeath(batch, member);
        VEC_FREE(&member->spending);
        balance_changed(batch->call->core, &member->entry, &member->spending);
    }
    VEC_EACH (touch, &batch->touches) {
        struct member *member = (struct member *)touch->entry;
        if (!touch->usage || !touch->entry->exists)
            continue;
        spending_add(batch->accounts, &member->spending,
                     (struct spent){COUNTED_BILLING, (double)touch->usage});
        balance_changed(batch->call->core, &member->entry, &member->spending);
    }
    fair_share_recount(batch->accounts);
}

static void settle_qos(struct account_batch *batch, struct live_qos *qos, bool clears)
{
    if (clears || qos->spending.count)
        balance_changed(batch->call->core, &qos->entry, &qos->spending);
    if (clears)
        VEC_FREE(&qos->spending);
    spending_set_lasting(batch->accounts, &qos->spending, qos->def.flags & QOS_NO_DECAY);
}

static void commit(struct account_batch *batch)
{
    struct core *core = batch->call->core;
    bool moves_usage = false;
    balances_advance(core);
    VEC_EACH (touch, &batch->touches) {
        store(core, touch);
        if (touch->type == &member_entries)
            moves_usage |= relink(batch, (struct member *)touch->entry) || touch->is_reset;
        if (touch->type == &qos_entries)
            settle_qos(batch, (struct live_qos *)touch->entry, touch->is_reset);
    }
    if (moves_usage)
        move_usage(batch);
    accounts_review(batch->accounts);
    config_took_effect(core);
}

static bool apply_all(struct account_batch *batch, const struct config_changes *changes)
{
    for (; batch->change < changes->count; batch->change++) {
        const struct config_change *change = &changes->items[batch->change];
        VEC_EACH (name, &change->names) {
            if (!batch_apply(batch, change, *name)) {
                text_set(&batch->call->reply.object, *name);
                return false;
            }
        }
    }
    return true;
}

static void log_changes(struct call *call, const struct config_changes *changes)
{
    if (changes->count > MOST_LOGGED) {
        core_log(call->core, "%s made %zu changes to accounts", call->caller->user, changes->count);
        return;
    }
    VEC_EACH (change, changes) {
        const char *noun = change->kind == CONFIG_USER ? "user" : "account";
        VEC_EACH (name, &change->names)
            config_log(call, change, change->kind == CONFIG_QOS ? "qos" : noun, *name);
    }
}

bool on_configure_accounts(struct call *call, struct error *err)
{
    const struct request *request = call->request;
    struct core *core = call->core;
    struct config_changes one = {(struct config_change *)&request->change, 1};
    const struct config_changes *changes =
        request->kind == REQUEST_CONFIGURE ? &one : &request->changes;
    struct account_batch batch = {call, core->cluster.accounts, .err = err};
    VEC_EACH (def, &core->cluster.resources)
        *VEC_ADD(&batch.defs) = *def;
    resource_defs_add(&batch.defs, &(struct resource_def){(char *)BILLING, RESOURCE_FLOAT,
                                                          RESOURCE_POOLED, INT64_MAX});
    /* So that what has run is charged at the old prices, and to the old accounts. */
    if (call->role >= ROLE_OPERATOR && !request->dry_run)
        accounts_catch_up(core);
    bool ok = apply_all(&batch, changes) && batch_check(&batch);
    call->reply.failed_change = ok ? 0 : (int64_t)batch.change;
    if (ok && !request->dry_run) {
        log_changes(call, changes);
        commit(&batch);
    } else {
        put_back(&batch);
    }
    VEC_EACH (touch, &batch.touches) {
        object_free(touch->type->schema, touch->before);
        free(touch->before);
        touch->entry->mark = 0;
    }
    VEC_FREE(&batch.touches);
    VEC_FREE(&batch.defs);
    return ok;
}
