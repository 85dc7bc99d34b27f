#include "sched/explain_shortage.h"

#include "model/value.h"
#include "sched/explain.h"
#include "sched/planning.h"
#include "sched/survey.h"

#define SHORT_OF "Insufficient amount of resource: "

/* What a trial's view of its queue's nodes has to offer. */
struct supply {
    struct room total;
    struct room largest;
    int64_t nodes;
};

static bool covers(const struct shape *shape, const struct room *have, const struct room *need)
{
    for (size_t i = 0; i < shape->dimensions; i++)
        if (have->of[i] < need->of[i])
            return false;
    return true;
}

/* With `enough`, it stops once the largest cover that. */
static struct supply measure(const struct trial *trial, const struct room *enough)
{
    struct supply supply = {0};
    struct obstacle why;
    VEC_EACH (node, &trial->cluster->nodes) {
        room_fetch_ahead(&trial->cluster->nodes, (size_t)(node - trial->cluster->nodes.items));
        if (!room_is_within_reach(trial, *node, &why) ||
            (trial->view != VIEW_WHOLE && !node_takes_jobs(&(*node)->node)))
            continue;
        supply.nodes++;
        for (size_t i = 0; i < trial->shape->dimensions; i++) {
            int64_t have = room_of_node(trial, *node, trial->shape->resource[i]);
            supply.total.of[i] = MIN_OF(supply.total.of[i] + MAX_OF(have, 0), UNLIMITED);
            supply.largest.of[i] = MAX_OF(supply.largest.of[i], have);
        }
        planning_spend(trial->cluster, 1);
        if (enough && covers(trial->shape, &supply.largest, enough))
            break;
    }
    return supply;
}

static struct room need_in_all(const struct shape *shape)
{
    struct room need = {{0}};
    for (size_t i = 0; i < shape->dimensions; i++)
        need.of[i] = shape->first_need.of[i] ? shape->first_need.of[i]
                                             : amounts_get(&shape->totals, shape->resource[i]);
    return need;
}

/* Requested, available and total. */
static void describe_shortage(const struct resource_def *def, const int64_t amounts[3],
                              const char *where, struct buf *text)
{
    buf_printf(text, SHORT_OF "%s (", def->name);
    for (size_t i = 0; i < 3; i++) {
        buf_printf(text, "%s%c: ", i ? " " : "", "RAT"[i]);
        resource_format_amount(def->type, amounts[i], text);
    }
    buf_printf(text, ")%s", where);
}

static bool is_short(const struct trial *trial, struct room need, const struct room *have,
                     const struct room *whole, const char *where, struct buf *text)
{
    for (size_t i = 0; i < trial->shape->dimensions; i++) {
        if (need.of[i] > have->of[i]) {
            describe_shortage(cluster_resource_at(trial->cluster, trial->shape->resource[i]),
                              (int64_t[]){need.of[i], have->of[i], whole->of[i]}, where, text);
            return true;
        }
    }
    return false;
}

bool explain_short_pool(const struct trial *trial, struct buf *text)
{
    struct obstacle why;
    if (room_in_pools(trial, &why))
        return false;
    if (why.kind == OBSTACLE_MISMATCH) {
        buf_printf(text, SHORT_OF "%s (its queue or the server offers another value)",
                   why.resource);
        return true;
    }
    int64_t in_queue = stock_capacity(&trial->queue->pool, why.index);
    int64_t in_server = stock_capacity(&trial->cluster->pool, why.index);
    int64_t amounts[] = {amounts_get(&trial->shape->totals, why.index), why.have,
                         MIN_OF(in_queue, in_server)};
    describe_shortage(cluster_resource_at(trial->cluster, why.index), amounts,
                      in_queue < in_server ? " in its queue" : " on the server", text);
    return true;
}

static bool lacks_host(const struct trial *trial, const char *host, struct buf *text)
{
    const struct live_node *node = host ? cluster_node(trial->cluster, host) : NULL;
    const char *state = NULL;
    struct obstacle why;
    if (host && !node)
        state = "is not a node";
    else if (node && !room_is_within_reach(trial, node, &why))
        state = why.kind == OBSTACLE_OUTSIDE ? "is not in its reservation" : "is not in its queue";
    else if (node && trial->view != VIEW_WHOLE && !node_takes_jobs(&node->node))
        state = "is down or offline";
    else if (node && room_of_node(trial, node, RESOURCE_CPUS) <= 0)
        state = "is busy";
    if (state)
        buf_printf(text, SHORT_OF "host (%s %s)", host, state);
    return state;
}

static void add_counts(const struct trial *trial, struct buf *text)
{
    struct why why;
    object_init(&why_schema, &why);
    survey(trial, &why);
    VEC_EACH (blockage, &why.blockages)
        buf_printf(text, "; %s", blockage->text);
    object_free(&why_schema, &why);
}

bool explain_misfit(const struct trial *trial, struct buf *text)
{
    const struct shape *shape = trial->shape;
    const struct demand *demand = &shape->demand;
    bool ever = trial->view == VIEW_WHOLE;
    VEC_EACH (host, &demand->required_hosts)
        if (lacks_host(trial, *host, text))
            return false;
    VEC_EACH (chunk, &demand->chunks)
        if (lacks_host(trial, chunk->host, text))
            return false;
    struct supply have = measure(trial, NULL);
    struct supply whole =
        measure(&(struct trial){trial->cluster, shape, trial->queue, VIEW_WHOLE}, NULL);
    bool too_few = demand_nodes(demand) > whole.nodes;
    bool named =
        !too_few && (is_short(trial, need_in_all(shape), &have.total, &whole.total, "", text) ||
                     is_short(trial, shape_need_on_one_node(shape, true), &have.largest,
                              &whole.largest, " on one node", text));
    if (!named)
        buf_printf(text, "Not enough %s nodes available", ever ? "total" : "free");
    if (!named && demand->group)
        buf_printf(text, " with one value of %s", demand->group);
    if (!ever || !(named || too_few))
        add_counts(trial, text);
    return too_few;
}

bool explain_fits_nodes(const struct cluster *cluster, const struct shape *shape, struct error *err)
{
    struct room need = shape_need_on_one_node(shape, true);
    struct room largest = {{0}};
    VEC_EACH (queue, &shape->queues) {
        struct supply supply = measure(&(struct trial){cluster, shape, *queue, VIEW_WHOLE}, &need);
        for (size_t i = 0; i < shape->dimensions; i++)
            largest.of[i] = MAX_OF(largest.of[i], supply.largest.of[i]);
    }
    size_t i = 0;
    while (i < shape->dimensions && need.of[i] <= largest.of[i])
        i++;
    if (i == shape->dimensions || largest.of[RESOURCE_CPUS] == 0)
        return true;
    const struct resource_def *def = cluster_resource_at(cluster, shape->resource[i]);
    struct buf text = {0};
    buf_printf(&text, "the job needs %s=", def->name);
    resource_format_amount(def->type, need.of[i], &text);
    buf_add_text(&text, " on one node, and the largest has ");
    resource_format_amount(def->type, largest.of[i], &text);
    error_set(err, ERR_UNFIT, def->name, "%s: ask for less, or allow more nodes", buf_text(&text));
    buf_free(&text);
    return false;
}
