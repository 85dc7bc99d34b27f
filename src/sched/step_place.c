#include "sched/step_place.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/tree.h"
#include "sched/step_site.h"

struct placing {
    const struct step_demand *demand;
    struct step_sites sites;
    struct {
        VEC_FIELDS(struct step_site *);
    } chosen;
    int64_t tasks; /* 0 until it is known */
    int64_t least_nodes;
    int64_t most_nodes;
    bool only_named;
    bool all_named;
};

static int64_t tasks_each(const struct placing *placing)
{
    return placing->tasks ? 1 : MAX_OF(placing->demand->per_node, 1);
}

static bool bound_nodes(struct placing *placing, struct error *err)
{
    const struct step_demand *demand = placing->demand;
    int64_t named = 0;
    int64_t open = 0;
    VEC_EACH (site, &placing->sites) {
        named += site->named > 0;
        open += !site->excluded;
    }
    int64_t most = demand->max_nodes ? demand->max_nodes : open;
    if (named && !demand->min_nodes && !demand->max_nodes)
        most = named;
    if (placing->tasks && demand->per_node)
        most = MIN_OF(most, (placing->tasks + demand->per_node - 1) / demand->per_node);
    most = placing->tasks ? MIN_OF(most, placing->tasks) : most;
    most = demand->gpus ? MIN_OF(most, demand->gpus) : most;
    most = MAX_OF(most, demand->min_nodes);
    placing->all_named = named <= most;
    placing->only_named = named >= most && named;
    placing->most_nodes = MIN_OF(most, open);
    /* With no count of tasks, the number of nodes must not depend on what else is running. */
    placing->least_nodes = placing->tasks ? 1 : MAX_OF(placing->most_nodes, 1);
    if (demand->min_nodes)
        placing->least_nodes = demand->min_nodes;
    if (placing->tasks && placing->tasks < placing->least_nodes)
        return FAIL_ABOUT(err, ERR_UNFIT, "nodes",
                          "%" PRId64 " tasks cannot use %" PRId64 " nodes; ask for fewer nodes",
                          placing->tasks, placing->least_nodes);
    return placing->least_nodes <= open ||
           FAIL_ABOUT(err, ERR_UNFIT, "nodes",
                      "the step needs %" PRId64 " nodes, and may use only %" PRId64
                      " of the job's; ask for fewer",
                      placing->least_nodes, open);
}

#define SITE_AT(item) (*(struct step_site *const *)(item))

static int by_rank(const void *a, const void *b)
{
    return compare_ints(SITE_AT(a)->rank, SITE_AT(b)->rank);
}

static int named_first(const void *a, const void *b)
{
    int order = compare_ints(SITE_AT(b)->named > 0, SITE_AT(a)->named > 0);
    return order ? order : by_rank(a, b);
}

static int roomiest_first(const void *a, const void *b)
{
    int order = compare_ints(SITE_AT(b)->named > 0, SITE_AT(a)->named > 0);
    order = order ? order : compare_ints(SITE_AT(b)->room, SITE_AT(a)->room);
    return order ? order : named_first(a, b);
}

static int most_gpus_first(const void *a, const void *b)
{
    int order = compare_ints(SITE_AT(b)->named > 0, SITE_AT(a)->named > 0);
    order = order ? order : compare_ints(SITE_AT(b)->gpus, SITE_AT(a)->gpus);
    return order ? order : roomiest_first(a, b);
}

static void sort_chosen(struct placing *placing, int (*compare)(const void *, const void *))
{
    qsort(placing->chosen.items, placing->chosen.count, sizeof(struct step_site *), compare);
}

static bool gather(struct placing *placing, struct error *err)
{
    const struct step_site *short_one = NULL;
    VEC_EACH (site, &placing->sites) {
        int64_t needed = MAX_OF(site->count, tasks_each(placing));
        if (site->excluded || (placing->only_named && !site->named))
            continue;
        if (site->room >= needed)
            *VEC_ADD(&placing->chosen) = site;
        else if (site->named && placing->all_named)
            return step_site_refuse(site, placing->demand, needed, err);
        else if (!short_one)
            short_one = site;
    }
    if ((int64_t)placing->chosen.count >= placing->least_nodes)
        return true;
    return short_one ? step_site_refuse(short_one, placing->demand, tasks_each(placing), err)
                     : FAIL_ABOUT(err, ERR_UNFIT, "nodes", "the step names too few nodes");
}

/* What the first `nodes` that are chosen have between them. */
static struct step_site total_of(const struct placing *placing, size_t nodes)
{
    struct step_site total = {0};
    for (size_t i = 0; i < nodes; i++) {
        total.room += placing->chosen.items[i]->room;
        total.cpus += placing->chosen.items[i]->cpus;
        total.gpus += placing->chosen.items[i]->gpus;
    }
    return total;
}

static bool refuse_total(const struct placing *placing, size_t nodes, struct error *err)
{
    const struct step_demand *demand = placing->demand;
    struct step_site total = total_of(placing, nodes);
    int64_t cpus = placing->tasks * MAX_OF(demand->cpus_per_task, 1);
    int64_t gpus = MAX_OF(demand->gpus, placing->tasks * demand->gpus_per_task);
    bool lacks_cpus = cpus > total.cpus && !demand->overcommit;
    if (lacks_cpus || gpus > total.gpus) {
        char *words = lacks_cpus ? text_copy("CPUs") : step_gpu_words(demand);
        error_set(err, ERR_UNFIT, lacks_cpus ? "ncpus" : "ngpus",
                  "the step needs %" PRId64 " %s, and the job has %" PRId64
                  " on the %zu node%s that it could use; ask for fewer",
                  lacks_cpus ? cpus : gpus, words, lacks_cpus ? total.cpus : total.gpus, nodes,
                  nodes == 1 ? "" : "s");
        free(words);
        return false;
    }
    const struct step_site *first = placing->chosen.items[0];
    step_site_refuse(first, demand, first->room + 1, err);
    error_prefix(err, "only %" PRId64 " of %" PRId64 " tasks fit the job's nodes: with one more, ",
                 total.room, placing->tasks);
    return false;
}

static bool choose(struct placing *placing, struct error *err)
{
    static int (*const orders[])(const void *, const void *) = {named_first, most_gpus_first,
                                                                roomiest_first};
    size_t nodes = MIN_OF(placing->chosen.count, (size_t)placing->most_nodes);
    if (!placing->tasks)
        placing->tasks = (int64_t)nodes * tasks_each(placing);
    if (placing->tasks > MOST_STEP_TASKS)
        return FAIL(err, ERR_TOO_LARGE, "a step may have %d tasks at most", MOST_STEP_TASKS);
    for (size_t i = 0; i < COUNT_OF(orders); i++) {
        sort_chosen(placing, orders[i]);
        struct step_site total = total_of(placing, nodes);
        if (total.room >= placing->tasks && total.gpus >= placing->demand->gpus) {
            placing->chosen.count = nodes;
            sort_chosen(placing, by_rank);
            return true;
        }
    }
    return refuse_total(placing, nodes, err);
}

/* Deals `each` to one site after another, but keeps a task for every site that has none yet. */
static void deal_rounds(struct placing *placing, int64_t each, bool shares_cpus, int64_t *next)
{
    for (int64_t before = UNSET; before < *next && *next < placing->tasks;) {
        int64_t after = *next ? 0 : (int64_t)placing->chosen.count;
        before = *next;
        VEC_EACH (item, &placing->chosen) {
            struct step_site *site = *item;
            int64_t room = shares_cpus ? site->room : MAX_OF(site->easy_room, 1);
            after -= after > 0;
            for (int64_t i = 0; i < each && site->count < room && *next < placing->tasks - after;
                 i++)
                step_site_deal(site, (*next)++);
        }
    }
}

/* A block distribution has the counts of a cyclic one. */
static void deal_tasks(struct placing *placing)
{
    const struct step_demand *demand = placing->demand;
    int64_t each = demand->distribution == DISTRIBUTE_PLANE ? MAX_OF(demand->plane, 1) : 1;
    int64_t next = 0;
    deal_rounds(placing, each, false, &next);
    deal_rounds(placing, each, true, &next);
    if (demand->distribution != DISTRIBUTE_BLOCK)
        return;
    next = 0;
    VEC_EACH (item, &placing->chosen) {
        VEC_FREE(&(*item)->tasks);
        spans_add_run(&(*item)->tasks, next, next + (*item)->count - 1);
        next += (*item)->count;
    }
}

static void deal_gpus(struct placing *placing)
{
    const struct step_demand *demand = placing->demand;
    int64_t left = demand->gpus;
    VEC_EACH (item, &placing->chosen) {
        (*item)->dealt_gpus = MAX_OF(demand->gpus_per_node, (*item)->count * demand->gpus_per_task);
        left -= (*item)->dealt_gpus;
    }
    while (left > 0)
        VEC_EACH (item, &placing->chosen)
            if (left > 0 && (*item)->dealt_gpus < (*item)->gpus) {
                (*item)->dealt_gpus++;
                left--;
            }
}

static void take_free(const struct spans *all, const struct spans *used, int64_t count,
                      struct spans *taken)
{
    struct spans free = {0};
    spans_unite(&free, all);
    if (used)
        spans_subtract(&free, used);
    spans_take(&free, count, taken);
    VEC_FREE(&free);
}

static void add_part(struct step *step, struct step_site *site, const struct step_use *use)
{
    const struct step_demand *demand = &step->demand;
    struct step_part *part = objects_add(&step_part_schema, &step->parts);
    int64_t cpus = site->count * MAX_OF(demand->cpus_per_task, 1);
    part->node = text_copy(site->part->node);
    part->rank = site->rank;
    part->tasks = site->tasks;
    site->tasks = (struct spans){0};
    part->mem = MAX_OF(demand->mem_per_node, demand->mem_per_cpu * cpus);
    take_free(&site->part->slots, use ? &use->slots : NULL, demand->exact ? cpus : site->cpus,
              &part->slots);
    if (!demand->no_gpus)
        spans_take(&site->free_gpus, step_asks_for_gpus(demand) ? site->dealt_gpus : site->gpus,
                   &part->gpus);
}

static bool check_arbitrary(struct placing *placing, struct error *err)
{
    const struct step_demand *demand = placing->demand;
    int64_t named = (int64_t)demand->hosts.count;
    if (!named || (demand->tasks && demand->tasks != named))
        return FAIL_ABOUT(
            err, ERR_UNFIT, "host",
            "an arbitrary distribution needs a node's name for each task, and %" PRId64
            " are given",
            named);
    placing->tasks = named;
    placing->least_nodes = 1;
    placing->most_nodes = named;
    placing->all_named = placing->only_named = true;
    return true;
}

bool step_place(struct step *step, const struct cluster *cluster, const struct job *job,
                const struct step_use *uses, struct error *err)
{
    const struct step_demand *demand = &step->demand;
    struct placing placing = {demand, .tasks = demand->tasks};
    bool is_dealt = demand->distribution == DISTRIBUTE_ARBITRARY;
    bool ok = step_sites_survey(&placing.sites, demand, cluster, job, uses, err) &&
              (is_dealt ? check_arbitrary(&placing, err) : bound_nodes(&placing, err)) &&
              gather(&placing, err) && choose(&placing, err);
    if (ok) {
        if (!is_dealt)
            deal_tasks(&placing);
        deal_gpus(&placing);
        step->tasks = placing.tasks;
        VEC_EACH (site, &placing.chosen)
            add_part(step, *site, uses ? &uses[(*site)->rank] : NULL);
    }
    VEC_EACH (site, &placing.sites) {
        VEC_FREE(&site->tasks);
        VEC_FREE(&site->free_gpus);
    }
    VEC_FREE(&placing.sites);
    VEC_FREE(&placing.chosen);
    return ok;
}

void step_take_room(const struct step *step, struct step_use *uses)
{
    if (step->demand.overlap)
        return;
    VEC_EACH (part, &step->parts) {
        spans_unite(&uses[part->rank].slots, &part->slots);
        uses[part->rank].mem += part->mem;
        if (step_asks_for_gpus(&step->demand))
            spans_unite(&uses[part->rank].gpus, &part->gpus);
    }
}

void step_give_room(const struct step *step, struct step_use *uses)
{
    if (step->demand.overlap)
        return;
    VEC_EACH (part, &step->parts) {
        spans_subtract(&uses[part->rank].slots, &part->slots);
        uses[part->rank].mem -= part->mem;
        if (step_asks_for_gpus(&step->demand))
            spans_subtract(&uses[part->rank].gpus, &part->gpus);
    }
}
