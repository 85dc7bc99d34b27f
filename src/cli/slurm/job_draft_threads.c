/* --hint=nomultithread and --threads-per-core=1. To the server a CPU is always a hardware thread,
 * so the command asks for all the threads of each core, and tasks are bound to one of them. */

#include <strings.h>

#include "base/hostlist.h"
#include "base/units.h"
#include "cli/shared/client.h"
#include "cli/slurm/job_draft.h"

bool set_hint(void *draft, const char *value, struct error *err)
{
    int64_t *threads = &((struct job_draft *)draft)->form.threads;
    if (strcasecmp(value, "nomultithread") == 0 || strcasecmp(value, "compute_bound") == 0)
        *threads = 1;
    else if (strcasecmp(value, "multithread") == 0)
        *threads = *threads == 1 ? 0 : *threads;
    else if (strcasecmp(value, "memory_bound") == 0)
        draft_note_no_effect(draft, "--hint");
    else
        return FAIL(err, ERR_BAD_VALUE,
                    "unrecognized --hint argument \"%.80s\"\ngive nomultithread, multithread, "
                    "compute_bound or memory_bound",
                    value);
    return true;
}

bool job_draft_wants_cores(const struct job_draft *draft)
{
    return draft->form.threads == 1;
}

static bool may_use(const struct job *job, const struct reply *cluster, const struct node *node)
{
    const char *name = text_or(job->queue, cluster->settings.default_queue);
    if (node->facts.login || hostlist_sorted_has(&job->demand.excluded_hosts, node->name))
        return false;
    VEC_EACH (queue, &cluster->queues)
        if ((text_equal(queue->name, name) || strings_contain(&job->queues, queue->name)) &&
            queue_uses_node(queue, node))
            return true;
    return false;
}

/* 0 if the nodes differ, or none is known. */
static int64_t common_threads(const struct job *asked, const struct job *running)
{
    struct reply cluster;
    struct strings hosts = {0};
    int64_t least = INT64_MAX;
    int64_t most = 0;
    if (running)
        run_hosts(&running->run, &hosts);
    hostlist_sort_unique(&hosts);
    client_list_cluster(true, &cluster);
    VEC_EACH (node, &cluster.nodes) {
        int64_t cpus = node_total_cpus(node);
        if (cpus <= 0 ||
            !(running ? hostlist_sorted_has(&hosts, node->name) : may_use(asked, &cluster, node)))
            continue;
        int64_t threads = cpus / topology_count(&node->facts.topology, cpus, TIER_CORE);
        least = MIN_OF(least, threads);
        most = MAX_OF(most, threads);
    }
    strings_free(&hosts);
    reply_free(&cluster);
    return least == most ? most : 0;
}

int64_t job_draft_core_threads(struct job_draft *draft, const struct job *running)
{
    const char *known = running ? pairs_get(&running->spellings, "demand.core-threads") : NULL;
    int64_t threads;
    if (!job_draft_wants_cores(draft))
        return 1;
    if (!known || !number_parse(known, &threads))
        threads = common_threads(&draft->request.job, running);
    if (threads < 1 && !running)
        draft_note_no_effect(draft,
                             pairs_get(&draft->given, "hint") ? "--hint" : "--threads-per-core");
    return MIN_OF(MAX_OF(threads, 1), MOST_NODE_CPUS);
}

void job_draft_widen(struct job_draft *draft, struct shape *shape, int64_t threads)
{
    struct demand *demand = &draft->request.job.demand;
    if (threads == 1)
        return;
    if (!demand->cpus_per_gpu)
        shape->cpus_per_task = MAX_OF(shape->cpus_per_task, 1) * threads;
    demand->cpus_per_gpu *= threads;
    demand->min_node_cpus *= threads;
    demand->mem_per_cpu = (demand->mem_per_cpu / MIB + threads - 1) / threads * MIB;
}
