#include "sched/step_site.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "sched/cluster.h"

char *step_gpu_words(const struct step_demand *demand)
{
    return demand->gpu_type ? text_format("GPUs of type %.64s", demand->gpu_type)
                            : text_copy("GPUs");
}

bool step_asks_for_gpus(const struct step_demand *demand)
{
    return demand->gpus || demand->gpus_per_node || demand->gpus_per_task;
}

void step_site_deal(struct step_site *site, int64_t task)
{
    spans_add(&site->tasks, task);
    site->count++;
}

static int64_t task_cpus(const struct step_demand *demand)
{
    return MAX_OF(demand->cpus_per_task, 1);
}

/* A step that is not exact has all the part's CPUs, or none. */
static int64_t room_by_cpus(const struct step_site *site, const struct step_demand *demand)
{
    int64_t all = spans_size(&site->part->slots);
    if (site->cpus < all && (!demand->exact || !site->cpus))
        return 0;
    return demand->overcommit ? MOST_NODE_TASKS : site->cpus / task_cpus(demand);
}

static int64_t room_by_mem(const struct step_site *site, const struct step_demand *demand)
{
    if (demand->mem_per_node > site->mem)
        return 0;
    return demand->mem_per_cpu ? site->mem / demand->mem_per_cpu / task_cpus(demand)
                               : MOST_NODE_TASKS;
}

static int64_t room_by_gpus(const struct step_site *site, const struct step_demand *demand)
{
    if (site->gpus < MAX_OF(demand->gpus_per_node, demand->gpus > 0))
        return 0;
    return demand->gpus_per_task ? site->gpus / demand->gpus_per_task : MOST_NODE_TASKS;
}

static bool is_of_type(const struct live_node *node, int64_t index, const char *type)
{
    return node && (size_t)index < node->node.devices.count &&
           text_equal(node->node.devices.items[index].type, type);
}

static void find_free_gpus(struct step_site *site, const struct step_demand *demand,
                           const struct cluster *cluster, const struct step_use *use)
{
    const char *type = demand->gpu_type;
    const struct live_node *node = type ? cluster_node(cluster, site->part->node) : NULL;
    int64_t place = 0;
    VEC_EACH (span, &site->part->gpus)
        for (int64_t index = span->first; index <= span->last; index += span->step, place++)
            if (!type || is_of_type(node, index, type))
                spans_add_run(&site->free_gpus, place, place);
    if (step_asks_for_gpus(demand))
        spans_subtract(&site->free_gpus, &use->gpus);
}

static void measure(struct step_site *site, const struct step_demand *demand,
                    const struct step_use *use)
{
    const struct part *part = site->part;
    site->cpus = spans_size(&part->slots) - spans_size(&use->slots);
    site->mem = part->mem ? part->mem - use->mem : MOST_MEM;
    site->gpus = spans_size(&site->free_gpus);
    site->room = demand->per_node ? demand->per_node : MOST_NODE_TASKS;
    site->room = MIN_OF(site->room, room_by_cpus(site, demand));
    site->room = MIN_OF(site->room, room_by_mem(site, demand));
    site->room = MIN_OF(site->room, room_by_gpus(site, demand));
    site->easy_room = MIN_OF(site->room, site->cpus / task_cpus(demand));
}

static bool refuse_mem(const struct step_site *site, const struct step_demand *demand,
                       int64_t tasks, struct error *err)
{
    int64_t asked = MAX_OF(demand->mem_per_node, demand->mem_per_cpu);
    struct buf text = {0};
    size_format(asked, &text);
    if (asked > demand->mem_per_node)
        buf_printf(&text, " for each of %" PRId64 " CPUs", tasks * task_cpus(demand));
    buf_printf(&text, " on %s, where the job has ", site->part->node);
    size_format(site->mem, &text);
    error_set(err, ERR_UNFIT, "mem", "the step needs %s; ask for less memory", buf_text(&text));
    buf_free(&text);
    return false;
}

static bool refuse_gpus(const struct step_site *site, const struct step_demand *demand,
                        int64_t tasks, struct error *err)
{
    char *words = step_gpu_words(demand);
    error_set(err, ERR_UNFIT, "ngpus",
              "the step needs %" PRId64 " %s on %s, where the job has %" PRId64 "; ask for fewer",
              MAX_OF(MAX_OF(demand->gpus_per_node, 1), tasks * demand->gpus_per_task), words,
              site->part->node, site->gpus);
    free(words);
    return false;
}

bool step_site_refuse(const struct step_site *site, const struct step_demand *demand, int64_t tasks,
                      struct error *err)
{
    const char *node = site->part->node;
    if (room_by_cpus(site, demand) < tasks && !demand->overcommit)
        return FAIL_ABOUT(err, ERR_UNFIT, "ncpus",
                          "the step needs %" PRId64 " CPUs on %s, where the job has %" PRId64
                          "; ask for fewer, or overcommit",
                          tasks * task_cpus(demand), node, site->cpus);
    if (room_by_mem(site, demand) < MIN_OF(tasks, MOST_NODE_TASKS))
        return refuse_mem(site, demand, tasks, err);
    if (room_by_gpus(site, demand) < MIN_OF(tasks, MOST_NODE_TASKS))
        return refuse_gpus(site, demand, tasks, err);
    return FAIL_ABOUT(err, ERR_UNFIT, "nodes",
                      "the step needs %" PRId64 " tasks on %s, and a node may have %" PRId64
                      "; ask for fewer",
                      tasks, node, demand->per_node ? demand->per_node : MOST_NODE_TASKS);
}

struct index {
    VEC_FIELDS(struct step_site *);
};

static int compare_name(const void *name, const void *site)
{
    return strcmp(name, (*(struct step_site *const *)site)->part->node);
}

static int compare_sites(const void *a, const void *b)
{
    return compare_name((*(struct step_site *const *)a)->part->node, b);
}

static struct step_site *find(const struct index *index, const char *name)
{
    struct step_site **found =
        bsearch(name, index->items, index->count, sizeof(struct step_site *), compare_name);
    return found && !(*found)->part->released ? *found : NULL;
}

static bool mark_named(const struct index *index, const struct step_demand *demand,
                       struct error *err)
{
    VEC_EACH (host, &demand->excluded_hosts)
        if (find(index, *host))
            find(index, *host)->excluded = true;
    VEC_EACH (host, &demand->hosts) {
        struct step_site *site = find(index, *host);
        if (!site || site->excluded)
            return FAIL_ABOUT(err, ERR_UNFIT, "host",
                              site ? "the step both names %s and leaves it out"
                                   : "the job does not have %s; name only its own nodes",
                              *host);
        site->named++;
        if (demand->distribution == DISTRIBUTE_ARBITRARY)
            step_site_deal(site, host - demand->hosts.items);
    }
    return true;
}

bool step_sites_survey(struct step_sites *sites, const struct step_demand *demand,
                       const struct cluster *cluster, const struct job *job,
                       const struct step_use *uses, struct error *err)
{
    static const struct step_use unused;
    int64_t live = 0;
    VEC_EACH (part, &job->run.parts) {
        struct step_site *site = VEC_ADD(sites);
        *site = (struct step_site){part, part - job->run.parts.items};
        site->excluded = part->released || live++ < demand->relative;
        const struct step_use *use = uses ? &uses[site->rank] : &unused;
        find_free_gpus(site, demand, cluster, use);
        measure(site, demand, use);
    }
    if (!sites->count || (!demand->hosts.count && !demand->excluded_hosts.count))
        return true;
    struct index index = {mem_alloc(sites->count, sizeof(struct step_site *)), sites->count};
    for (size_t i = 0; i < index.count; i++)
        index.items[i] = &sites->items[i];
    qsort(index.items, index.count, sizeof(struct step_site *), compare_sites);
    bool ok = mark_named(&index, demand, err);
    VEC_FREE(&index);
    return ok;
}
