/* The order of siblings is kept up by small steps. It must always be that of a full sort. */

#include <math.h>

#include "../random.h"
#include "account_rig.h"
#include "core/usage.h"
#include "sched/fair_share.h"

/* So many in one account that insertion gives way to qsort. */
enum { SEEDS = 6, TURNS = 250, ACCOUNTS = 6, USERS = 20, CROWD = 90, HOUR = 3600 };

struct trial {
    struct rig *rig;
    uint64_t seed;
};

static int64_t below(struct trial *trial, int64_t bound)
{
    return random_below(&trial->seed, bound);
}

/* A change that makes no sense is refused, which is part of the test. */
__attribute__((format(printf, 2, 3))) static void change(struct trial *trial, const char *format,
                                                         ...)
{
    struct buf text = {0};
    va_list args;
    va_start(args, format);
    buf_vprintf(&text, format, args);
    va_end(args);
    rig_change(trial->rig, &as_root, text.data);
    buf_free(&text);
}

static struct member *any_member(struct trial *trial, bool is_association)
{
    struct accounts *accounts = trial->rig->core->cluster.accounts;
    struct member *chosen = NULL;
    int64_t seen = 0;
    ENTRY_EACH (member, member, &accounts->members)
        if (!member->person != is_association && random_one_in(&trial->seed, ++seen))
            chosen = member;
    return chosen;
}

/* Few amounts, so that there are ties. */
static void charge(struct trial *trial)
{
    struct core *core = trial->rig->core;
    double seconds = (double)(1 + below(trial, 3)) * (random_one_in(&trial->seed, 5) ? -60 : 60);
    struct spent amounts[] = {{COUNTED_BILLING, seconds}, {RESOURCE_WALLTIME, seconds}};
    size_t is_free = random_one_in(&trial->seed, 10);
    balances_advance(core);
    fair_share_charge(core->cluster.accounts, any_member(trial, true),
                      core->cluster.accounts->normal,
                      &(struct spending){amounts + is_free, COUNT_OF(amounts) - is_free});
}

static void reconfigure(struct trial *trial)
{
    const char *name = any_member(trial, random_one_in(&trial->seed, 2))->entry.name;
    int number = (int)below(trial, ACCOUNTS);
    switch (below(trial, 7)) {
    case 0: change(trial, "set account %s shares=%d", name, number); break;
    case 1: change(trial, "set account %s shares_of_parent=%d", name, number % 2); break;
    case 2: change(trial, "set account %s parent=a%d", name, number); break;
    case 3: change(trial, "set account %s raw_usage=0", name); break;
    case 4: change(trial, "delete account a%d/u%d", number, (int)below(trial, USERS)); break;
    case 5: change(trial, "create account a%d/u%d", number, (int)below(trial, USERS)); break;
    default: change(trial, "set sched fairshare_half_life=%d", number * HOUR);
    }
}

static double burden(const struct member *member)
{
    if (member->def.shares_of_parent)
        return 0;
    if (member->def.shares == 0)
        return HUGE_VAL;
    VEC_EACH (spent, &member->spending)
        if (spent->resource == COUNTED_BILLING)
            return spent->seconds / (double)member->def.shares;
    return 0;
}

/* The ancestor of `member`, or itself, that competes directly beneath `account`; NULL if none. */
static const struct member *competitor(const struct member *member, const struct member *account)
{
    const struct member *found = member;
    for (member = member->parent; member && member != account; member = member->parent)
        found = member->def.shares_of_parent ? found : member;
    return member ? found : NULL;
}

static bool goes_before(const struct member *one, const struct member *other)
{
    for (const struct member *up = one->parent;; up = up->parent)
        if ((!up->parent || !up->def.shares_of_parent) && competitor(other, up))
            return burden(competitor(one, up)) < burden(competitor(other, up));
}

static void check(struct accounts *accounts, struct member *member)
{
    double ahead = 0;
    double all = 0;
    ENTRY_EACH (member, other, &accounts->members) {
        if (!other->person || !other->entry.exists)
            continue;
        all++;
        ahead += goes_before(other, member);
    }
    double factor = member->entry.exists ? 1 - ahead / all : 0;
    assert_int_equal(fair_share_of(accounts, member).factor, llround(factor * FLOAT_UNIT));
}

static void plant(struct trial *trial)
{
    change(trial, "create account a0,a1");
    for (int i = 2; i < ACCOUNTS; i++)
        change(trial, "create account a%d parent=a%d", i, (int)below(trial, i));
    for (int i = 0; i < 2 * USERS; i++)
        change(trial, "create account a%d/u%d", (int)below(trial, ACCOUNTS), i % USERS);
    for (int i = 0; i < CROWD; i++)
        change(trial, "create account a0/c%d shares=%d", i, 1 + (int)below(trial, CROWD));
    change(trial, "set sched fairshare_half_life=%d", HOUR);
}

/* Only a few are asked for, so that other accounts stay unsorted through several turns. */
static void take_turn(struct trial *trial)
{
    struct rig *rig = trial->rig;
    struct cluster *cluster = &rig->core->cluster;
    if (random_one_in(&trial->seed, 6))
        reconfigure(trial);
    rig->now += random_one_in(&trial->seed, 60) ? 700 * HOUR : below(trial, HOUR / 4);
    rig_wait(rig, 0);
    for (int64_t n = below(trial, random_one_in(&trial->seed, 25) ? 3 * CROWD : 4); n > 0; n--)
        charge(trial);
    fair_share_turn(cluster, rig->now);
    for (int64_t n = below(trial, 5); n > 0; n--)
        check(cluster->accounts, any_member(trial, true));
}

static void the_order_is_always_that_of_a_full_sort(void **state)
{
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        rig_set_up(state);
        struct trial trial = {*state, seed};
        plant(&trial);
        assert_true(trial.rig->core->cluster.accounts->members.count > CROWD + USERS);
        for (int turn = 0; turn < TURNS; turn++)
            take_turn(&trial);
        rig_tear_down(state);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_order_is_always_that_of_a_full_sort)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
