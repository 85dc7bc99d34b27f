/* What maintenance costs. A trace's jobs ask only for cores, on any nodes, so to fit is to find
 * enough that stay free of maintenance for the whole walltime. */

#include <stdlib.h>

#include "core/jobs.h"
#include "sched/reserved.h"
#include "sim/maintenance.h"

/* Cores that no job has, and when maintenance takes them. */
struct spare {
    int64_t cpus;
    int64_t until;
};

struct spares {
    VEC_FIELDS(struct spare); /* the longest-lasting first */
    int64_t idle;             /* those on nodes that are not having their turn */
};

static int compare_spares(const void *a, const void *b)
{
    return compare_ints(((const struct spare *)b)->until, ((const struct spare *)a)->until);
}

/* A roll's window may open before there is a place for its node, and that wait is not its turn. */
static void add_node(const struct live_node *node, struct spares *spares)
{
    const struct live_job *first = node->lodgers.count ? node->lodgers.items[0].job : NULL;
    bool has_turn = first && first->job.intrudes;
    struct spare spare = {node_cpus(&node->node) - (has_turn ? 0 : node->node.used_cpus), FOREVER};
    VEC_EACH (holding, &node->stock.holdings) {
        const struct reservation *window = &(*holding)->of->reservation;
        spare.until = MIN_OF(spare.until, window->start);
        has_turn |= window->all_hosts && window->state == RESERVATION_OPEN;
    }
    spares->idle += has_turn ? 0 : spare.cpus;
    if (spare.cpus > 0)
        *VEC_ADD(spares) = spare;
}

/* The last moment at which maintenance lets it start; FOREVER if it is not what stops it. */
static int64_t last_start(const struct spares *spares, const struct job *job)
{
    int64_t lacking = job_amount(job, "ncpus");
    VEC_EACH (spare, spares)
        if ((lacking -= spare->cpus) <= 0)
            return spare->until < FOREVER ? spare->until - job->walltime : FOREVER;
    return FOREVER;
}

double maintenance_waste(const struct core *core, int64_t seconds)
{
    struct spares spares = {0};
    int64_t from = FOREVER;
    if (seconds == 0 || core->cluster.reservations->count == 0)
        return 0;
    VEC_EACH (node, &core->cluster.nodes)
        if (node_takes_jobs(&(*node)->node))
            add_node(*node, &spares);
    if (spares.count == 0)
        return 0;
    qsort(spares.items, spares.count, sizeof *spares.items, compare_spares);
    EACH_JOB (job, core) {
        int64_t last = job->shape ? last_start(&spares, &job->job) : FOREVER;
        from = MIN_OF(from, last);
    }
    VEC_FREE(&spares);
    return (double)spares.idle * (double)MAX_OF(core->now + seconds - MAX_OF(from, core->now), 0);
}
