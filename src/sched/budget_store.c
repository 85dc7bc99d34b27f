#include "sched/budget_store.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

#define LIMIT_OF(link) CONTAINER_OF(link, struct limit, by_source)
#define BUDGET_OF(link) CONTAINER_OF(link, struct budget, by_limits)

enum { BLOCK_SIZE = 16384 };

/* These orders follow addresses. They only serve to find things, so no outcome depends on them. */
static int compare_pointers(const void *a, const void *b)
{
    return compare_ints((intptr_t)a, (intptr_t)b);
}

static int compare_sources(const struct tree_link *left, const struct tree_link *right)
{
    const struct limit *a = LIMIT_OF(left);
    const struct limit *b = LIMIT_OF(right);
    int order = compare_pointers(a->source, b->source);
    return order || !a->who ? order : strcmp(a->who, b->who);
}

static int compare_lists(const struct limits *a, const struct limits *b)
{
    int order = compare_ints((int64_t)a->count, (int64_t)b->count);
    for (size_t i = 0; order == 0 && i < a->count; i++)
        order = compare_pointers(a->items[i], b->items[i]);
    return order;
}

static int compare_budgets(const struct tree_link *left, const struct tree_link *right)
{
    const struct budget *a = BUDGET_OF(left);
    const struct budget *b = BUDGET_OF(right);
    int order = compare_lists((const struct limits *)a, (const struct limits *)b);
    order = order ? order : compare_lists(&a->intake, &b->intake);
    order = order ? order : compare_pointers(a->prices, b->prices);
    return order ? order
                 : (a->usage_factor > b->usage_factor) - (a->usage_factor < b->usage_factor);
}

struct budgets *budgets_of(struct accounts *accounts)
{
    if (!accounts->budgets) {
        accounts->budgets = mem_alloc(1, sizeof *accounts->budgets);
        accounts->budgets->by_limits.compare = compare_budgets;
    }
    return accounts->budgets;
}

struct budgets *budgets_renew(struct cluster *cluster)
{
    struct budgets *old = cluster->accounts->budgets;
    cluster->accounts->budgets = NULL;
    cluster->accounts->generation++;
    return old;
}

void budgets_free(struct budgets *budgets)
{
    if (!budgets)
        return;
    VEC_EACH (tariff, &budgets->tariffs)
        VEC_FREE(tariff->prices);
    VEC_EACH (block, &budgets->blocks)
        free(*block);
    VEC_FREE(&budgets->tariffs);
    VEC_FREE(&budgets->blocks);
    VEC_FREE(&budgets->spending);
    VEC_FREE(&budgets->totals);
    VEC_FREE(&budgets->draft.intake);
    VEC_FREE(&budgets->draft);
    free(budgets);
}

bool budgets_remeasure(struct cluster *cluster)
{
    bool has_room = false;
    VEC_EACH (limit, &budgets_of(cluster->accounts)->spending)
        has_room |= limit_remeasure(cluster, *limit);
    return has_room;
}

void *budgets_keep(struct budgets *budgets, const void *bytes, size_t size)
{
    size_t taken = (size + alignof(max_align_t) - 1) & -alignof(max_align_t);
    if (size == 0)
        return NULL;
    if (taken > budgets->spare) {
        budgets->spare = MAX_OF(taken, (size_t)BLOCK_SIZE);
        *VEC_ADD(&budgets->blocks) = mem_resize(NULL, 1, budgets->spare);
    }
    budgets->spare -= taken;
    return memcpy((char *)budgets->blocks.items[budgets->blocks.count - 1] + budgets->spare, bytes,
                  size);
}

const char *budgets_keep_text(struct budgets *budgets, const char *text)
{
    return text ? budgets_keep(budgets, text, strlen(text) + 1) : NULL;
}

struct counters *counters_now(const struct accounts *accounts, struct counters *counters)
{
    if (counters->generation != accounts->generation)
        *counters = (struct counters){accounts->generation, {compare_sources}};
    return counters;
}

const struct prices *budget_prices(const struct cluster *cluster, const struct live_queue *queue)
{
    static const struct prices none;
    struct budgets *budgets = budgets_of(cluster->accounts);
    struct error checked_when_set;
    if (!queue->queue.billing_weights)
        return &none;
    VEC_EACH (tariff, &budgets->tariffs)
        if (text_equal(tariff->queue, queue->queue.name))
            return tariff->prices;
    struct tariff tariff = {budgets_keep_text(budgets, queue->queue.name),
                            budgets_keep(budgets, &none, sizeof none)};
    prices_parse(queue->queue.billing_weights, &cluster->resources, tariff.prices,
                 &checked_when_set);
    *VEC_ADD(&budgets->tariffs) = tariff;
    return tariff.prices;
}

void budgets_draft(struct cluster *cluster, struct counters *counters, const struct limit *like)
{
    struct budgets *budgets = cluster->accounts->budgets;
    struct tree *limits = &counters_now(cluster->accounts, counters)->limits;
    struct tree_link *found = tree_find(limits, &like->by_source);
    struct limit *limit = found ? LIMIT_OF(found) : budgets_keep(budgets, like, sizeof *like);
    if (!found) {
        limit->who = budgets_keep_text(budgets, like->who);
        tree_add(limits, &limit->by_source);
    }
    if (!found && limit->timing == TIMING_SPENT)
        limit_remeasure(cluster, *VEC_ADD(&budgets->spending) = limit);
    if (limit->counting == COUNTING_STARTED)
        *VEC_ADD(&budgets->draft) = limit;
    else
        *VEC_ADD(&budgets->draft.intake) = limit;
}

const struct budget *budgets_finish(struct budgets *budgets)
{
    struct budget *draft = &budgets->draft;
    if (draft->count + draft->intake.count == 0)
        return NULL;
    struct tree_link *found = tree_find(&budgets->by_limits, &draft->by_limits);
    struct budget *budget = found ? BUDGET_OF(found) : budgets_keep(budgets, draft, sizeof *draft);
    if (!found) {
        size_t size = sizeof(struct limit *);
        budget->items = budgets_keep(budgets, draft->items, draft->count * size);
        budget->intake.items =
            budgets_keep(budgets, draft->intake.items, draft->intake.count * size);
        tree_add(&budgets->by_limits, &budget->by_limits);
        VEC_EACH (limit, budget)
            budget->is_timed |= (*limit)->timing != TIMING_NONE;
    }
    draft->count = draft->intake.count = 0;
    return budget;
}
