#include "core/shun.h"

#include <stdlib.h>

#include "base/hostlist.h"
#include "core/jobs.h"
#include "sched/line.h"
#include "sched/place.h"

/* When more jobs than that are failing, the cause is not one node. */
enum { SHUN_SECONDS = 600, MOST_SHUNS = 256 };

struct shun {
    int64_t job;
    int64_t since;
    struct strings failed; /* the nodes, oldest first */
    struct strings hosts;  /* some of those, with its own excluded hosts */
    uint64_t judged;       /* the cluster's layout when those were chosen */
};

struct shuns {
    VEC_FIELDS(struct shun *);
};

static struct shun *find(const struct core *core, int64_t job)
{
    for (size_t i = 0; core->shuns && i < core->shuns->count; i++)
        if (core->shuns->items[i]->job == job)
            return core->shuns->items[i];
    return NULL;
}

void shun_node(struct core *core, struct live_job *job, const char *node)
{
    struct shun *shun = find(core, job->job.id);
    if (!core->shuns)
        core->shuns = mem_alloc(1, sizeof *core->shuns);
    if (!shun && core->shuns->count == MOST_SHUNS)
        return;
    if (!shun)
        shun = *VEC_ADD(core->shuns) = mem_alloc(1, sizeof *shun);
    for (size_t i = shun->failed.count; i-- > 0;) {
        if (!text_equal(shun->failed.items[i], node))
            continue;
        free(shun->failed.items[i]);
        VEC_REMOVE(&shun->failed, i);
    }
    strings_add(&shun->failed, node);
    shun->job = job->job.id;
    shun->since = core->now;
    shun->judged = 0;
}

bool shuns_other_than(const struct core *core, const struct live_job *job, const char *node)
{
    const struct shun *shun = find(core, job->job.id);
    return shun && shun->failed.count > strings_contain(&shun->failed, node);
}

static bool could_run(const struct cluster *cluster, const struct live_job *job)
{
    struct shape key = line_key(cluster, job, true);
    struct shape *shape = shape_new(cluster, &key);
    bool fits = false;
    for (size_t i = 0; shape && !fits && i < shape->queues.count; i++)
        fits = place_would_fit(&(struct trial){cluster, shape, shape->queues.items[i], VIEW_EMPTY});
    shape_free(shape);
    shape_free_key(&key);
    return fits;
}

/* Keeps away from as many of the latest as it can afford to. */
static void choose_hosts(struct core *core, struct live_job *job, struct shun *shun)
{
    job->shunned = &shun->hosts;
    for (size_t first = 0; first <= shun->failed.count; first++) {
        strings_free(&shun->hosts);
        VEC_EACH (host, &job->job.demand.excluded_hosts)
            strings_add(&shun->hosts, *host);
        for (size_t i = first; i < shun->failed.count; i++)
            strings_add(&shun->hosts, shun->failed.items[i]);
        hostlist_sort_unique(&shun->hosts);
        if (first == shun->failed.count || could_run(&core->cluster, job))
            break;
    }
    shun->judged = core->cluster.layout;
    job_file(core, job);
}

static void drop(struct core *core, size_t index)
{
    struct shun *shun = core->shuns->items[index];
    strings_free(&shun->failed);
    strings_free(&shun->hosts);
    free(shun);
    VEC_REMOVE(core->shuns, index);
}

void shuns_review(struct core *core)
{
    for (size_t i = core->shuns ? core->shuns->count : 0; i-- > 0;) {
        struct shun *shun = core->shuns->items[i];
        struct live_job *job = job_find(core, shun->job);
        bool waits = job && job->job.state == JOB_PENDING;
        if (!job || job->job.state == JOB_FINISHED ||
            llabs(core->now - shun->since) >= SHUN_SECONDS) {
            if (job)
                job->shunned = NULL;
            if (waits)
                job_file(core, job);
            drop(core, i);
        } else if (waits &&
                   (shun->judged != core->cluster.layout || tree_is_linked(&job->in_save))) {
            choose_hosts(core, job, shun);
        }
    }
}

void shuns_free(struct core *core)
{
    while (core->shuns && core->shuns->count)
        drop(core, core->shuns->count - 1);
    if (core->shuns)
        VEC_FREE(core->shuns);
    free(core->shuns);
}
