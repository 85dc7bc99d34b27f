#include "core/admit.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/hostlist.h"
#include "base/ranges.h"
#include "core/access.h"
#include "sched/explain.h"
#include "sched/limits.h"

static bool unknown_queue(const struct cluster *cluster, const char *name, struct error *err)
{
    struct buf names = {0};
    VEC_EACH (queue, &cluster->queues) {
        buf_separate(&names, ", ");
        buf_add_text(&names, (*queue)->name);
    }
    error_set(err, ERR_UNKNOWN_QUEUE, name, "there is no queue '%.80s': choose from %s", name,
              buf_text(&names));
    buf_free(&names);
    return false;
}

static bool list_admits(const struct call *call, const struct job_rules *rules,
                        const struct job *job)
{
    bool repairs = call->caller->uid == 0 || call->caller->uid == call->core->options.owner;
    return repairs || !rules->acl_user_enable || access_list_allows(&rules->acl_users, &job->owner);
}

bool admit_to_queue(const struct call *call, struct job *job, struct error *err)
{
    const struct cluster *cluster = &call->core->cluster;
    if (!job->queue)
        job->queue = text_copy(cluster->settings.default_queue);
    if (!job->queue)
        return FAIL(err, ERR_NO_DEFAULT_QUEUE, "the server has no default queue: name a queue");
    const struct queue *queue = cluster_queue(cluster, job->queue);
    if (!queue)
        return unknown_queue(cluster, job->queue, err);
    if (!queue->enabled)
        return FAIL_ABOUT(err, ERR_QUEUE_DISABLED, queue->name,
                          "queue %s is not taking jobs: use another, or try later", queue->name);
    if (!list_admits(call, &cluster->settings.rules, job) || !list_admits(call, &queue->rules, job))
        return FAIL(err, ERR_DENIED,
                    "%s may not use queue %s: ask a manager to add you to acl_users",
                    job->owner.user, queue->name);
    return true;
}

/* A queue's rules, then the server's. */
struct rules {
    const struct job_rules *level[2];
};

#define RULE(rules, list, name) first_set(rules, offsetof(struct job_rules, list), name)

static int64_t first_set(const struct rules *rules, size_t offset, const char *name)
{
    int64_t amount = UNSET;
    for (size_t i = 0; amount == UNSET && i < COUNT_OF(rules->level); i++)
        amount = resources_get((const void *)((const char *)rules->level[i] + offset), name);
    return amount;
}

static void default_cpus(const struct rules *rules, struct demand *demand)
{
    int64_t cpus = demand_chunks(demand) == 1 ? RULE(rules, resources_default, "ncpus") : UNSET;
    if (cpus == UNSET)
        cpus = RULE(rules, default_chunk, "ncpus");
    VEC_EACH (chunk, &demand->chunks)
        if (chunk->cpus == UNSET)
            chunk->cpus = MAX_OF(cpus, 1);
}

static void default_mem(const struct rules *rules, struct demand *demand)
{
    if (demand->all_mem || demand->mem_per_node || demand->mem_per_cpu)
        return;
    int64_t each = RULE(rules, default_chunk, "mem");
    int64_t whole = RULE(rules, resources_default, "mem");
    if (each == UNSET && whole != UNSET && demand_mem(demand) == 0)
        each = whole / MAX_OF(demand_chunks(demand), 1);
    VEC_EACH (chunk, &demand->chunks)
        if (chunk->mem == 0 && each != UNSET)
            chunk->mem = each;
    for (size_t i = 0; i < COUNT_OF(rules->level) && demand_mem(demand) == 0; i++)
        demand->mem_per_cpu = rules->level[i]->default_mem_per_cpu;
}

static void default_walltime(const struct rules *rules, struct job *job)
{
    int64_t walltime = RULE(rules, resources_default, "walltime");
    if (walltime == UNSET)
        walltime = RULE(rules, resources_max, "walltime");
    if (job->walltime == 0 && walltime != UNSET)
        job->walltime = walltime;
}

static bool check_hosts(const struct cluster *cluster, const struct strings *hosts,
                        struct error *err)
{
    VEC_EACH (host, hosts)
        if (!cluster_node(cluster, *host))
            return FAIL_ABOUT(err, ERR_UNKNOWN_NODE, *host,
                              "there is no node '%.80s': 'berth status' lists them", *host);
    return true;
}

/* Naming a host twice means the same as once. */
static bool check_host_lists(const struct cluster *cluster, struct demand *demand,
                             struct error *err)
{
    struct strings *required = &demand->required_hosts;
    if (!check_hosts(cluster, required, err) || !check_hosts(cluster, &demand->excluded_hosts, err))
        return false;
    hostlist_sort_unique(required);
    VEC_EACH (host, required)
        if (strings_contain(&demand->excluded_hosts, *host))
            return FAIL_ABOUT(err, ERR_UNKNOWN_NODE, *host,
                              "%s is both required and excluded: drop it from one list", *host);
    return true;
}

static bool check_array(const struct rules *rules, const struct job *job, struct error *err)
{
    if (!job->array_indices)
        return true;
    int64_t limit = rules->level[0]->max_array_size;
    if (limit == UNSET)
        limit = rules->level[1]->max_array_size;
    struct ints indices = {0};
    bool ok = ranges_parse(job->array_indices, (size_t)limit, &indices, err);
    VEC_FREE(&indices);
    if (!ok && err->code == ERR_TOO_LARGE)
        return FAIL(err, ERR_ARRAY_TOO_LARGE, "an array may have %" PRId64 " tasks here: split it",
                    limit);
    return ok || FAIL_ABOUT(err, err->code, "array_indices", "%s", err->text);
}

bool admit_request(const struct call *call, struct job *job, struct error *err)
{
    const struct cluster *cluster = &call->core->cluster;
    const struct queue *queue = cluster_queue(cluster, job->queue);
    const struct rules rules = {{&queue->rules, &cluster->settings.rules}};
    default_cpus(&rules, &job->demand);
    default_mem(&rules, &job->demand);
    default_walltime(&rules, job);
    return check_host_lists(cluster, &job->demand, err) && demand_check(&job->demand, err) &&
           check_array(&rules, job, err) &&
           (call->request->wait_over_limit || limits_allow(cluster, queue, job, err)) &&
           (!call->request->refuse_unfit || explain_fits_nodes(cluster, &job->demand, err));
}

bool admit_nice(const struct call *call, int64_t nice, int64_t before, struct error *err)
{
    return nice >= 0 || nice == before || call->role >= ROLE_OPERATOR ||
           FAIL_ABOUT(err, ERR_DENIED, "nice",
                      "only an operator or a manager may make nice negative: give 0 or more");
}
