/* Storing and loading the decayed usage of associations and QoS. An account's is their sum. */

#include <math.h>

#include "core/usage.h"
#include "sched/fair_share.h"

enum { MILLISECONDS = 1000 };

void balance_changed(struct core *core, const struct entry *owner, struct spending *spending)
{
    if (!spending->unsaved)
        *VEC_ADD(&core->meter->balances) = (struct unsaved_balance){owner, spending};
    spending->unsaved = true;
}

/* A stored balance decays by the half-life that is set when it is loaded, so a new one has them
 * all stored again. */
void balances_advance(struct core *core)
{
    struct accounts *accounts = core->cluster.accounts;
    int64_t before = accounts->half_life;
    fair_share_advance(accounts, core->now, core->cluster.settings.sched.fairshare_half_life);
    if (accounts->half_life == before)
        return;
    ENTRY_EACH (member, member, &accounts->members)
        if (member->person && member->spending.count)
            balance_changed(core, &member->entry, &member->spending);
    ENTRY_EACH (live_qos, qos, &accounts->qos)
        if (qos->spending.count)
            balance_changed(core, &qos->entry, &qos->spending);
}

void balance_load(struct core *core, const struct balance *balance)
{
    struct accounts *accounts = core->cluster.accounts;
    struct spending *spending = association_user(balance->name)
                                    ? &member_at(accounts, balance->name)->spending
                                    : &qos_at(accounts, balance->name)->spending;
    double factor = 1.0 / MILLISECONDS;
    balances_advance(core);
    if (accounts->half_life && !spending->lasts && core->now > balance->at)
        factor *= pow(2, (double)(balance->at - core->now) / (double)accounts->half_life);
    VEC_EACH (figure, &balance->milliseconds) {
        const struct resource_def *def = resource_def_named(&core->cluster.resources, figure->name);
        bool is_billing = text_equal(figure->name, BILLING);
        if (def || is_billing)
            spending_add(accounts, spending,
                         (struct spent){is_billing ? COUNTED_BILLING : def->index,
                                        (double)figure->amount * factor});
    }
}

/* NULL if the resource has been deleted. */
static const char *name_of(const struct cluster *cluster, int64_t resource)
{
    if (resource == COUNTED_BILLING)
        return BILLING;
    /* The built-in ones come first, in order. */
    if (resource <= RESOURCE_WALLTIME)
        return cluster->resources.items[resource].name;
    VEC_EACH (def, &cluster->resources)
        if (def->index == resource)
            return def->name;
    return NULL;
}

/* They borrow their names, and last until the next call. */
static struct figure_list figures_of(const struct core *core, const struct spending *spending,
                                     double factor)
{
    struct figure_list *figures = &core->meter->figures;
    figures->count = 0;
    VEC_RESERVE(figures, spending->count);
    factor /= spending_scale(core->cluster.accounts, spending);
    VEC_EACH (spent, spending) {
        const char *name = name_of(&core->cluster, spent->resource);
        double amount = spent->seconds * factor;
        if (name && amount >= 0.5)
            figures->items[figures->count++] =
                (struct figure){(char *)name, (int64_t)MIN_OF(amount + 0.5, (double)UNLIMITED)};
    }
    return *figures;
}

void balance_show(const struct core *core, const struct spending *spending,
                  struct figure_list *seconds)
{
    struct figure_list figures = figures_of(core, spending, 1);
    VEC_EACH (figure, &figures)
        figures_add(seconds, figure->name, figure->amount);
}

void balances_save(struct core *core)
{
    VEC_EACH (unsaved, &core->meter->balances) {
        struct balance balance = {unsaved->owner->name, core->cluster.accounts->scaled_at,
                                  figures_of(core, unsaved->spending, MILLISECONDS)};
        if (balance.milliseconds.count)
            core_save(core, RECORD_BALANCE, &balance);
        else
            core_delete(core, RECORD_BALANCE, &balance);
        unsaved->spending->unsaved = false;
    }
    core->meter->balances.count = 0;
}
