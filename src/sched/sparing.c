/* Candidates of one worth and distance are a class. The highest class is settled first, while all
 * below it still yield, so none of it is taken where lower ones would do.
 *
 * Within a class this is a covering knapsack. Sparing greedily, in any order, gives a minimal set;
 * three orders are tried. A bounded search then improves on the best, and is exact in small cases.
 */

#include "sched/sparing.h"

#include <stdlib.h>

enum { MOST_SEARCHED = 32, SEARCH_WORK = 20000 };

struct class
{
    struct scene *scene;
    struct candidate **members;
    size_t count;
    double best_cost;
    int64_t give_up_at;
};

#define CANDIDATE(pointer) (*(const struct candidate *const *)(pointer))

/* Each order puts first those that are to be spared first. Of equals, the youngest yields. */

static int by_age(const void *left, const void *right)
{
    const struct job *a = &CANDIDATE(left)->job->job;
    const struct job *b = &CANDIDATE(right)->job->job;
    return a->run.started != b->run.started ? compare_ints(a->run.started, b->run.started)
                                            : compare_ints(a->id, b->id);
}

static int by_falling(double a, double b, const void *left, const void *right)
{
    if (a == b)
        return by_age(left, right);
    return a > b ? -1 : 1;
}

static int by_size(const void *left, const void *right)
{
    return by_falling((double)CANDIDATE(left)->job->exposure.cpus,
                      (double)CANDIDATE(right)->job->exposure.cpus, left, right);
}

static int by_rate(const void *left, const void *right)
{
    return by_falling(CANDIDATE(left)->rate, CANDIDATE(right)->rate, left, right);
}

static int by_cost(const void *left, const void *right)
{
    const struct candidate *a = CANDIDATE(left);
    const struct candidate *b = CANDIDATE(right);
    return by_falling(a->cost[a->prospect.top], b->cost[b->prospect.top], left, right);
}

static int by_spot(const void *left, const void *right)
{
    int order = compare_ints((int64_t)CANDIDATE(right)->spot, (int64_t)CANDIDATE(left)->spot);
    return order ? order : by_rate(left, right);
}

static int by_promise(const void *left, const void *right)
{
    int order = (CANDIDATE(left)->best != SPARED) - (CANDIDATE(right)->best != SPARED);
    return order ? order : by_rate(left, right);
}

static int by_class(const void *left, const void *right)
{
    const struct candidate *a = CANDIDATE(left);
    const struct candidate *b = CANDIDATE(right);
    if (a->prospect.worth != b->prospect.worth)
        return compare_ints(b->prospect.worth, a->prospect.worth);
    return compare_ints(b->distance, a->distance);
}

static void sort(struct candidate **members, size_t count, int (*order)(const void *, const void *))
{
    if (members)
        qsort(members, count, sizeof(struct candidate *), order);
}

static bool can_be_at(const struct candidate *candidate, enum strength strength)
{
    return strength == SPARED || candidate->prospect.method[strength];
}

static void lighten(struct scene *scene, struct candidate *candidate)
{
    enum strength was = candidate->job->supposed;
    for (enum strength strength = SPARED; strength < was; strength++) {
        if (!can_be_at(candidate, strength))
            continue;
        scene_suppose(scene, candidate, strength);
        if (scene_fits(scene))
            return;
    }
    scene_suppose(scene, candidate, was);
}

static void keep_if_better(struct class *class)
{
    double cost = 0;
    for (size_t i = 0; i < class->count; i++)
        cost += class->members[i]->cost[class->members[i]->job->supposed];
    if (class->best_cost >= 0 && cost >= class->best_cost)
        return;
    class->best_cost = cost;
    for (size_t i = 0; i < class->count; i++)
        class->members[i]->best = class->members[i]->job->supposed;
}

static void suppose_all(struct class *class, bool at_top)
{
    for (size_t i = 0; i < class->count; i++) {
        struct candidate *member = class->members[i];
        scene_suppose(class->scene, member, at_top ? member->prospect.top : member->best);
    }
}

static void lighten_all(struct class *class)
{
    for (size_t i = 0; i < class->count; i++)
        lighten(class->scene, class->members[i]);
}

static void try_order(struct class *class, int (*order)(const void *, const void *))
{
    sort(class->members, class->count, order);
    suppose_all(class, true);
    lighten_all(class);
    keep_if_better(class);
}

/* Those from `at` on are at their top, and the job fits. */
static void search(struct class *class, size_t at, double cost) // NOLINT(*recursion)
{
    if (at == class->count) {
        keep_if_better(class);
        return;
    }
    struct candidate *member = class->members[at];
    for (enum strength strength = SPARED; strength <= member->prospect.top; strength++) {
        if (cost + member->cost[strength] >= class->best_cost ||
            class->scene->work > class->give_up_at)
            break;
        if (!can_be_at(member, strength))
            continue;
        scene_suppose(class->scene, member, strength);
        if (strength == member->prospect.top || scene_fits(class->scene))
            search(class, at + 1, cost + member->cost[strength]);
    }
    scene_suppose(class->scene, member, member->prospect.top);
}

/* Among the best set so far and the cheapest of the rest. */
static void improve(struct class *class)
{
    size_t left_out = class->count > MOST_SEARCHED ? class->count - MOST_SEARCHED : 0;
    struct class few = {class->scene, class->members + left_out, class->count - left_out,
                        class->best_cost};
    sort(class->members, class->count, by_promise);
    suppose_all(class, false);
    if (left_out && class->members[left_out - 1]->best != SPARED)
        return;
    sort(few.members, few.count, by_cost);
    suppose_all(&few, true);
    few.give_up_at = class->scene->work + SEARCH_WORK;
    search(&few, 0, 0);
    suppose_all(&few, false);
    lighten_all(&few);
}

static void settle(struct class *class)
{
    enum preempt_sort preferred = class->scene->hunt->cluster->settings.sched.preempt_sort;
    if (preferred != SORT_LEAST_LOST) {
        try_order(class, preferred == SORT_YOUNGEST ? by_age : by_size);
        return;
    }
    try_order(class, by_spot);
    if (class->best_cost == 0 || class->count == 1)
        return;
    if (class->scene->nodes.count > 1)
        try_order(class, by_rate);
    try_order(class, by_cost);
    improve(class);
}

void sparing_choose(struct scene *scene)
{
    struct candidate **all = scene->candidates.items;
    size_t count = scene->candidates.count;
    sort(all, count, by_class);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && by_class(&all[first], &all[end]) == 0)
            end++;
        settle(&(struct class){scene, all + first, end - first, -1});
    }
}
