#include "sched/form.h"

#include <stdlib.h>

#include "sched/budget.h"
#include "sched/line.h"

#define FORM_OF(link, member) CONTAINER_OF(link, struct form, member)
#define SHAPE_OF(link) CONTAINER_OF(link, struct shape, in_form)

static int compare_keys(const struct tree_link *left, const struct tree_link *right)
{
    const struct shape *a = FORM_OF(left, by_key)->like;
    const struct shape *b = FORM_OF(right, by_key)->like;
    return a->cpus != b->cpus ? compare_ints(a->cpus, b->cpus) : shape_compare(a, b);
}

static int compare_turns(const struct tree_link *a, const struct tree_link *b)
{
    return rank_compare(&FORM_OF(a, to_try)->next, &FORM_OF(b, to_try)->next);
}

static int compare_ranks(const struct tree_link *a, const struct tree_link *b)
{
    return rank_compare(&SHAPE_OF(a)->rank, &SHAPE_OF(b)->rank);
}

void forms_init(struct planning *planning)
{
    planning->forms.compare = compare_keys;
    planning->to_try.compare = compare_turns;
}

int64_t form_shortest_run(const struct shape *shape)
{
    int64_t seconds = shape->min_duration ? shape->min_duration : shape->duration;
    return shape->likely_duration ? MIN_OF(seconds, shape->likely_duration) : seconds;
}

static int64_t shortest_from(const struct tree_link *link)
{
    return link ? SHAPE_OF(link)->shortest : UNLIMITED;
}

static void summarise(struct tree_link *link)
{
    int64_t own = form_shortest_run(SHAPE_OF(link));
    int64_t below = MIN_OF(shortest_from(link->child[0]), shortest_from(link->child[1]));
    SHAPE_OF(link)->shortest = MIN_OF(own, below);
}

int64_t form_shortest(const struct form *form)
{
    return shortest_from(form->listed.root);
}

static bool limits_a_gpu_type(const struct cluster *cluster, const struct budget *budget)
{
    for (size_t i = 0; budget && i < budget->count; i++)
        if (budget->items[i]->resource >= 0 &&
            gpu_resource_type(cluster_resource_at(cluster, budget->items[i]->resource)->name))
            return true;
    return false;
}

/* They bound how far a range of nodes spreads, and which types of GPU are open. */
static bool budgets_bear(const struct cluster *cluster, const struct shape *shape)
{
    const struct demand *demand = &shape->demand;
    VEC_EACH (budget, &shape->budgets)
        if ((demand->min_nodes && demand->max_nodes > demand->min_nodes) ||
            (shape->dimensions > RESOURCE_MEM + 1 && limits_a_gpu_type(cluster, *budget)))
            return true;
    return false;
}

void form_join(const struct cluster *cluster, struct shape *shape)
{
    struct tree *forms = &cluster->planning->forms;
    struct shape key = {shape->demand, .queues = shape->queues, .intrudes = shape->intrudes,
                        .inside = shape->inside, .cpus = shape->cpus};
    if (budgets_bear(cluster, shape)) {
        key.budgets = shape->budgets;
        key.duration = shape->duration;
    }
    struct form probe = {&key};
    struct tree_link *found = tree_find(forms, &probe.by_key);
    struct form *form = found ? FORM_OF(found, by_key) : mem_alloc(1, sizeof *form);
    if (!found) {
        form->like = shape_new(cluster, &key);
        form->listed = (struct tree){compare_ranks, summarise};
        form->too_long = UNLIMITED;
        tree_add(forms, &form->by_key);
    }
    form->members++;
    shape->form = form;
}

void form_leave(const struct cluster *cluster, struct shape *shape)
{
    struct form *form = shape->form;
    shape->form = NULL;
    if (--form->members)
        return;
    tree_remove(&cluster->planning->forms, &form->by_key);
    tree_remove(&cluster->planning->to_try, &form->to_try);
    shape_free(form->like);
    buf_free(&form->room.text);
    VEC_EACH (verdict, &form->reserved)
        buf_free(&verdict->text);
    VEC_FREE(&form->reserved);
    free(form);
}

void form_list(struct shape *shape)
{
    tree_add(&shape->form->listed, &shape->in_form);
}

void form_unlist(struct shape *shape)
{
    tree_remove(&shape->form->listed, &shape->in_form);
}

void form_offer(const struct cluster *cluster, struct form *form, const struct rank *from)
{
    struct tree *to_try = &cluster->planning->to_try;
    if (tree_is_linked(&form->to_try) && rank_compare(&form->next, from) <= 0)
        return;
    tree_remove(to_try, &form->to_try);
    form->next = *from;
    tree_add(to_try, &form->to_try);
}

static bool has_a_short_one(const struct tree_link *link, const void *form)
{
    return shortest_from(link) < ((const struct form *)form)->too_long;
}

struct shape *form_seek(const struct form *form, const struct rank *after)
{
    const struct tree_link *found = NULL;
    if (form_shortest(form) >= form->too_long)
        return NULL;
    bool is_past = rank_compare(&form->next, after) > 0;
    for (const struct tree_link *link = form->listed.root; link;) {
        const struct rank *rank = &SHAPE_OF(link)->rank;
        bool before =
            is_past ? rank_compare(rank, &form->next) < 0 : rank_compare(rank, after) <= 0;
        found = before ? found : link;
        link = link->child[before];
    }
    while (found && form_shortest_run(SHAPE_OF(found)) >= form->too_long)
        found = tree_next_where(found, has_a_short_one, form);
    return found ? SHAPE_OF(found) : NULL;
}
