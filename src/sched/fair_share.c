#include "sched/fair_share.h"

#include <math.h>
#include <stdlib.h>

/* A new epoch costs by the accounts and the waiting jobs, so with many it comes less often. */
enum { ALWAYS_FRESH = 500, SIZE_PER_SECOND = 10, LONGEST_EPOCH = 300 };
enum { MOVES_EACH = 16 };
#define LARGEST_SCALE 1e30
/* A burden that must be worked out anew. */
#define UNWEIGHED (-1.0)

static void multiply(struct spending *spending, double factor)
{
    VEC_EACH (spent, spending)
        spent->seconds *= factor;
}

void fair_share_advance(struct accounts *accounts, int64_t now, int64_t half_life)
{
    if (accounts->half_life && now > accounts->scaled_at)
        accounts->scale *=
            pow(2, (double)(now - accounts->scaled_at) / (double)accounts->half_life);
    accounts->scaled_at = MAX_OF(now, accounts->scaled_at);
    accounts->half_life = half_life;
    if (accounts->scale < LARGEST_SCALE)
        return;
    ENTRY_EACH (member, member, &accounts->members)
        multiply(&member->spending, 1 / accounts->scale);
    ENTRY_EACH (live_qos, qos, &accounts->qos)
        multiply(&qos->spending, qos->spending.lasts ? 1 : 1 / accounts->scale);
    accounts->scale = 1;
    accounts->is_arranged = false;
}

static struct spent *find(const struct spending *spending, int64_t resource)
{
    VEC_EACH (spent, spending)
        if (spent->resource == resource)
            return spent;
    return NULL;
}

double spending_scale(const struct accounts *accounts, const struct spending *spending)
{
    return spending->lasts ? 1 : accounts->scale;
}

double spending_get(const struct accounts *accounts, const struct spending *spending,
                    int64_t resource)
{
    const struct spent *spent = find(spending, resource);
    return spent ? spent->seconds / spending_scale(accounts, spending) : 0;
}

/* Returns what was added, which is less if that would have taken it below zero. */
static double add(struct spending *spending, int64_t resource, double scaled)
{
    struct spent *spent = find(spending, resource);
    if (!spent)
        *(spent = VEC_ADD(spending)) = (struct spent){resource};
    scaled = MAX_OF(scaled, -spent->seconds);
    spent->seconds += scaled;
    return scaled;
}

void spending_add(const struct accounts *accounts, struct spending *spending, struct spent spent)
{
    add(spending, spent.resource, spent.seconds * spending_scale(accounts, spending));
}

void spending_set_lasting(const struct accounts *accounts, struct spending *spending, bool lasts)
{
    if (lasts != spending->lasts)
        multiply(spending, lasts ? 1 / accounts->scale : accounts->scale);
    spending->lasts = lasts;
}

/* Leaves in `charge` what was added, which is less where that would have gone below zero. */
static void add_each(struct spending *spending, struct spending *charge)
{
    VEC_RESERVE(spending, charge->count);
    VEC_EACH (more, charge)
        more->seconds = add(spending, more->resource, more->seconds);
}

/* Most charges list the same resources, in the same order, as the first did. */
static void add_all(struct spending *spending, struct spending *charge)
{
    struct spent *to = spending->items;
    struct spent *more = charge->items;
    size_t left = charge->count;
    if (left <= spending->count && more->seconds > 0)
        for (; left && to->resource == more->resource; left--)
            to++->seconds += more++->seconds;
    if (left)
        add_each(spending, &(struct spending){more, left});
}

void fair_share_charge(struct accounts *accounts, struct member *member, struct live_qos *qos,
                       struct spending *charge)
{
    bool is_refund = charge->items[0].seconds < 0;
    if (qos->spending.lasts || is_refund)
        VEC_EACH (spent, charge)
            spending_add(accounts, &qos->spending, *spent);
    multiply(charge, accounts->scale);
    if (!qos->spending.lasts && !is_refund)
        add_all(&qos->spending, charge);
    for (; member; member = member->parent) {
        add_all(&member->spending, charge);
        member->burden = UNWEIGHED;
        if (member->above)
            member->above->settled = is_refund ? 0 : MIN_OF(member->above->settled, member->place);
    }
    accounts->has_news = true;
}

void fair_share_recount(struct accounts *accounts)
{
    ENTRY_EACH (member, member, &accounts->members)
        if (!member->person)
            VEC_FREE(&member->spending);
    ENTRY_EACH (member, member, &accounts->members)
        for (struct member *up = member->parent; member->person && up; up = up->parent)
            add_each(&up->spending, &member->spending);
    accounts->is_arranged = false;
}

bool fair_share_turn(const struct cluster *cluster, int64_t now)
{
    struct accounts *accounts = cluster->accounts;
    int64_t size = (int64_t)(accounts->members.count + cluster->ready);
    int64_t length = size <= ALWAYS_FRESH ? 0 : MIN_OF(size / SIZE_PER_SECOND, LONGEST_EPOCH);
    if (!accounts->has_news || !accounts->has_tree ||
        (now >= accounts->epoch_began && now < accounts->epoch_began + length))
        return false;
    accounts->has_news = false;
    accounts->epoch++;
    accounts->epoch_began = now;
    return true;
}

static void join(struct member *member)
{
    struct member *above = member->parent;
    while (above->parent && above->def.shares_of_parent)
        above = above->parent;
    member->above = above;
    if (member->person || !member->def.shares_of_parent)
        *VEC_ADD(&above->below) = member;
    if (!member->def.shares_of_parent)
        above->shares_below += member->def.shares;
    for (struct member *up = member; member->person && up; up = up->parent)
        up->associations++;
}

static void arrange(struct accounts *accounts)
{
    if (accounts->is_arranged)
        return;
    accounts->is_arranged = true;
    ENTRY_EACH (member, member, &accounts->members) {
        member->above = NULL;
        member->below.count = 0;
        member->shares_below = member->associations = member->ahead = 0;
        member->settled = member->place = 0;
        member->sorted = 0;
        member->burden = UNWEIGHED;
    }
    ENTRY_EACH (member, member, &accounts->members)
        if (member->entry.exists && member->parent)
            join(member);
}

static int compare_burdens(const void *left, const void *right)
{
    double a = (*(struct member *const *)left)->burden;
    double b = (*(struct member *const *)right)->burden;
    return (a > b) - (a < b);
}

static double burden_of(const struct member *member)
{
    const struct spent *billing = find(&member->spending, COUNTED_BILLING);
    if (member->def.shares_of_parent)
        return 0;
    if (member->def.shares == 0)
        return HUGE_VAL;
    return billing ? billing->seconds / (double)member->def.shares : 0;
}

/* Few have moved since the last time, so insertion is the quickest, until it proves otherwise. */
static void put_in_order(struct members *members)
{
    struct member **items = members->items;
    size_t moves = MOVES_EACH * members->count;
    for (size_t i = MAX_OF(members->count, 1) - 1; i-- > 0 && moves > 0;) {
        struct member *moved = items[i];
        if (moved->burden <= items[i + 1]->burden)
            continue;
        size_t at = i;
        for (; at + 1 < members->count && items[at + 1]->burden < moved->burden; at++)
            items[at] = items[at + 1];
        items[at] = moved;
        moves -= MIN_OF(moves, at - i);
    }
    if (members->count && moves == 0)
        qsort(items, members->count, sizeof(struct member *), compare_burdens);
}

/* A charge moves a member only later, so those before the first that was charged stay put. */
static void sort_below(struct member *account)
{
    struct members *below = &account->below;
    struct members rest = {below->items + account->settled, below->count - account->settled};
    const struct member *last = account->settled ? rest.items[-1] : NULL;
    VEC_EACH (member, &rest)
        if ((*member)->burden < 0)
            (*member)->burden = burden_of(*member);
    put_in_order(&rest);
    for (; account->settled < below->count; account->settled++) {
        struct member *member = below->items[account->settled];
        member->place = account->settled;
        member->before = last ? last->before + last->associations : 0;
        member->ahead = last && last->burden == member->burden ? last->ahead : member->before;
        last = member;
    }
}

/* 0 for a guest, which has no shares. */
static double factor_of(struct accounts *accounts, const struct member *member)
{
    if (!accounts->has_tree || !member->entry.exists)
        return 0;
    arrange(accounts);
    int64_t ahead = 0;
    for (; member->above; member = member->above) {
        struct member *above = member->above;
        if (above->sorted != accounts->epoch && above->settled < above->below.count)
            sort_below(above);
        above->sorted = accounts->epoch;
        ahead += member->ahead;
    }
    return 1 - (double)ahead / (double)accounts->root->associations;
}

static int64_t rounded(double number)
{
    return (int64_t)MIN_OF(number + 0.5, (double)UNLIMITED);
}

struct factors fair_share_factors(const struct cluster *cluster, const struct live_job *job)
{
    const struct sched_settings *settings = &cluster->settings.sched;
    struct accounts *accounts = cluster->accounts;
    struct factors factors = {job->job.priority - job->job.nice};
    const struct member *giver = job->member;
    if (!giver)
        return factors;
    double share = factor_of(accounts, job->member);
    double qos = (double)job->grade->priority / (double)MAX_OF(accounts->top_priority, 1);
    while (giver->parent && giver->def.priority == UNSET)
        giver = giver->parent;
    factors.account = MAX_OF(giver->def.priority, 0);
    factors.fair_share = rounded(share * (double)settings->fairshare_weight);
    factors.qos = rounded(qos * (double)settings->qos_weight);
    factors.fair_share_factor = rounded(share * FLOAT_UNIT);
    factors.qos_factor = rounded(qos * FLOAT_UNIT);
    factors.total += factors.account + factors.fair_share + factors.qos;
    return factors;
}

static double part_of(double part, double whole)
{
    return whole > 0 ? part / whole : 0;
}

struct fair_share fair_share_of(struct accounts *accounts, struct member *member)
{
    arrange(accounts);
    const struct member *above = member->above;
    double usage = spending_get(accounts, &member->spending, COUNTED_BILLING);
    double all = spending_get(accounts, &accounts->root->spending, COUNTED_BILLING);
    struct fair_share figures = {
        .raw_usage = rounded(usage),
        .norm_usage = rounded(part_of(usage, all) * FLOAT_UNIT),
        .effective_usage = FLOAT_UNIT,
        .level = UNSET,
        .factor = member->person ? rounded(factor_of(accounts, member) * FLOAT_UNIT) : 0,
    };
    if (!above)
        return figures;
    double shares = part_of((double)member->def.shares, (double)above->shares_below);
    double effective = part_of(usage, spending_get(accounts, &above->spending, COUNTED_BILLING));
    figures.effective_usage = rounded(effective * FLOAT_UNIT);
    if (member->def.shares_of_parent)
        return figures;
    figures.norm_shares = rounded(shares * FLOAT_UNIT);
    if (effective > 0 || shares == 0)
        figures.level = rounded(part_of(shares, effective) * FLOAT_UNIT);
    return figures;
}
