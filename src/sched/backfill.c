#include "sched/backfill.h"

#include "sched/form.h"
#include "sched/line.h"
#include "sched/plan.h"

#define FORM_OF(link, member) CONTAINER_OF(link, struct form, member)

enum { FORM_WORK = 2 };

static bool wishes_are_alike(const struct wish *a, const struct wish *b)
{
    return a->cpus == b->cpus && a->chunk_cpus == b->chunk_cpus && a->per_node == b->per_node;
}

/* One count of the nodes serves all the forms that differ only in how many they want. */
static bool has_nodes_enough(struct backfill *backfill, const struct trial *trial)
{
    const struct cluster *cluster = trial->cluster;
    const struct demand *demand = &trial->shape->demand;
    if (demand->chunks.count > 1 || demand_chunks(demand) < FEW_NODES)
        return true;
    struct wish wish = vacancy_wish(trial, 0);
    if (backfill->counted != cluster->version)
        backfill->counts.count = 0;
    backfill->counted = cluster->version;
    VEC_EACH (count, &backfill->counts) {
        bool meets = supply_meets(count->supply, demand);
        if (wishes_are_alike(&count->wish, &wish) &&
            (meets ? count->wish.end >= wish.end : count->wish.end <= wish.end))
            return meets;
    }
    struct supply supply = vacancy_count(cluster, &wish, NULL);
    *VEC_ADD(&backfill->counts) = (struct head_count){wish, supply};
    return supply_meets(supply, demand);
}

static struct trial trial_for(const struct cluster *cluster, const struct shape *like,
                              int64_t seconds, int64_t now)
{
    return (struct trial){cluster,
                          like,
                          .view = VIEW_CALENDAR,
                          .end = plan_end(like, now, seconds),
                          .past_limits = true,
                          .duration = seconds};
}

static bool fits(const struct cluster *cluster, struct backfill *backfill, const struct form *form,
                 int64_t seconds, int64_t now)
{
    struct trial trial = trial_for(cluster, form->like, seconds, now);
    if (form->like->cpus > cluster->free_cpus || !has_nodes_enough(backfill, &trial))
        return false;
    VEC_EACH (queue, &form->like->queues) {
        trial.queue = *queue;
        if (place_would_fit(&trial))
            return true;
    }
    return false;
}

static void offer_all(struct cluster *cluster, struct backfill *backfill, int64_t now)
{
    for (const struct tree_link *link = tree_first(&cluster->planning->forms); link;
         link = tree_next(link)) {
        struct form *form = FORM_OF(link, by_key);
        int64_t shortest = form_shortest(form);
        if (form->like->cpus > cluster->free_cpus)
            return;
        planning_spend(cluster, FORM_WORK);
        form->too_long = UNLIMITED;
        if (shortest == UNLIMITED)
            continue;
        struct trial trial = trial_for(cluster, form->like, shortest, now);
        if (has_nodes_enough(backfill, &trial))
            form_offer(cluster, form,
                       &CONTAINER_OF(tree_first(&form->listed), struct shape, in_form)->rank);
    }
}

static void begin(struct cluster *cluster, struct backfill *backfill, const struct rank *after,
                  int64_t now)
{
    struct planning *planning = cluster->planning;
    /* One that is so far ahead has changed the bookings. */
    planning->all_are_due |= cluster->has_newcomer && rank_compare(&cluster->newcomer, after) <= 0;
    if (planning->all_are_due && !planning->is_midway) {
        offer_all(cluster, backfill, now);
        planning->all_are_due = false;
    }
    backfill->has_begun = true;
    backfill->began = planning->work;
}

/* It gets some of each turn, whatever the jobs ahead have taken. */
static bool pause(struct cluster *cluster, const struct backfill *backfill)
{
    struct planning *planning = cluster->planning;
    if (planning_is_spent(cluster) && 2 * (planning->work - backfill->began) >= planning->slice)
        planning->is_midway = planning->is_paused = true;
    return planning->is_paused;
}

struct live_job *backfill_next(struct cluster *cluster, struct backfill *backfill,
                               const struct rank *after, int64_t now)
{
    struct tree *to_try = &cluster->planning->to_try;
    if (!backfill->has_begun)
        begin(cluster, backfill, after, now);
    for (struct tree_link *link; (link = tree_first(to_try));) {
        struct form *form = FORM_OF(link, to_try);
        if (form->next.reservation < after->reservation)
            break;
        const struct shape *shape = form_seek(form, after);
        planning_spend(cluster, FORM_WORK);
        if (!shape || rank_compare(&shape->rank, &form->next) != 0) {
            tree_remove(to_try, link);
            if (shape)
                form_offer(cluster, form, &shape->rank);
        } else if (fits(cluster, backfill, form, form_shortest_run(shape), now)) {
            return line_seek(cluster, &shape->rank);
        } else {
            form->too_long = form_shortest_run(shape);
        }
        if (pause(cluster, backfill))
            break;
    }
    return NULL;
}
