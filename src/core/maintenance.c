#include "core/maintenance.h"

#include <stdlib.h>

#include "base/hostlist.h"
#include "base/ranges.h"
#include "core/jobs.h"
#include "core/nodes.h"
#include "core/run.h"
#include "core/yield.h"

static bool check_list(const struct cluster *cluster, struct strings *hosts, struct error *err)
{
    hostlist_sort(hosts);
    VEC_EACH (host, hosts) {
        if (!node_check_known(cluster, *host, err))
            return false;
        if (host != hosts->items && text_equal(host[-1], *host))
            return FAIL_ABOUT(err, ERR_EXISTS, *host, "%s is named twice: name it once", *host);
    }
    return true;
}

bool maintenance_check_hosts(const struct cluster *cluster, struct reservation *draft,
                             struct error *err)
{
    if (!check_list(cluster, &draft->hosts, err) || !check_list(cluster, &draft->except, err))
        return false;
    maintenance_measure(cluster, draft);
    return draft->parts.count ||
           FAIL_ABOUT(err, ERR_BAD_VALUE, "hosts", "it would have no host: name at least one");
}

static void set_demand(struct reservation *maintenance)
{
    struct demand *demand = &maintenance->demand;
    object_free(&demand_schema, demand);
    struct chunk *chunk = objects_add(&chunk_schema, &demand->chunks);
    chunk->count = (int64_t)maintenance->parts.count;
    chunk->cpus = 1;
    demand->per_node = 1;
    demand->exclusive = true;
}

static void cut_parts(struct reserved_parts *parts, size_t count)
{
    while (parts->count > count)
        object_free(&reserved_part_schema, &parts->items[--parts->count]);
}

bool maintenance_measure(const struct cluster *cluster, struct reservation *maintenance)
{
    struct reserved_parts *parts = &maintenance->parts;
    size_t hosts = maintenance->all_hosts ? cluster->nodes.count : maintenance->hosts.count;
    size_t count = 0;
    bool changed = false;
    for (size_t i = 0; i < hosts; i++) {
        const struct live_node *live = maintenance->all_hosts
                                           ? cluster->nodes.items[i]
                                           : cluster_node(cluster, maintenance->hosts.items[i]);
        if (!live || hostlist_sorted_has(&maintenance->except, live->node.name))
            continue;
        int64_t cpus = node_cpus(&live->node);
        const struct reserved_part *old = count < parts->count ? &parts->items[count] : NULL;
        if (!old || old->cpus != cpus || !text_equal(old->node, live->node.name)) {
            cut_parts(parts, count);
            struct reserved_part *part = VEC_ADD(parts);
            *part = (struct reserved_part){text_copy(live->node.name), .cpus = cpus};
            *VEC_ADD(&part->chunks) = 1;
            changed = true;
        }
        count++;
    }
    changed = changed || count < parts->count;
    cut_parts(parts, count);
    set_demand(maintenance);
    return changed;
}

/* ---- What it hits ---- */

/* The job, unless the tenant is a claim, or is leaving, or is the maintenance's own. */
static struct live_job *occupant(const struct core *core, const struct tenant *tenant,
                                 const struct reservation *maintenance)
{
    struct live_job *job = job_find(core, tenant->job);
    bool runs = job && job->job.state == JOB_RUNNING && job->job.run.number == tenant->run;
    bool is_own = runs && job->reservation && job->reservation->reservation.id == maintenance->id;
    return runs && !is_own ? job : NULL;
}

/* FOREVER if nothing ends it. */
static int64_t last_moment(const struct core *core, const struct live_job *job)
{
    int64_t end = reserved_job_limit(job, core->now);
    return MIN_OF(MAX_OF(end, core->now + 1), FOREVER);
}

static struct ints jobs_hit(const struct core *core, const struct reservation *maintenance)
{
    struct ints ids = {0};
    VEC_EACH (part, &maintenance->parts) {
        const struct live_node *node = reserved_node(&core->cluster, maintenance, part);
        for (size_t i = 0; node && i < node->node.tenants.count; i++) {
            const struct live_job *job = occupant(core, &node->node.tenants.items[i], maintenance);
            if (job && !job->job.intrudes && last_moment(core, job) > maintenance->start)
                *VEC_ADD(&ids) = job->job.id;
        }
    }
    ranges_normalise(&ids);
    return ids;
}

/* A job that cannot be run again stays, since to requeue it would be to lose it. */
static bool can_go(const struct reservation *maintenance, const struct live_job *job)
{
    return maintenance->running == OVERLAP_PREEMPT ? job->exposure.method[LEAVES] != METHOD_NONE
                                                   : job->job.rerunnable;
}

static int compare_hit(const void *id, const void *hit)
{
    return compare_ints(*(const int64_t *)id, ((const struct hit_job *)hit)->id);
}

static void name_node(const struct node *node, struct impact *impact)
{
    VEC_EACH (tenant, &node->tenants) {
        struct hit_job *hit =
            bsearch(&tenant->job, impact->jobs.items, impact->jobs.count, sizeof *hit, compare_hit);
        if (hit)
            strings_add(&hit->nodes, node->name);
    }
}

void maintenance_list_jobs(const struct core *core, const struct reservation *maintenance,
                           struct impact *impact)
{
    struct ints ids = jobs_hit(core, maintenance);
    VEC_EACH (id, &ids) {
        const struct live_job *live = job_find(core, *id);
        const struct job *job = &live->job;
        int64_t end = last_moment(core, live);
        *VEC_ADD(&impact->jobs) = (struct hit_job){
            job->id,
            job->array.id,
            job->array.index,
            text_copy(job->owner.user),
            .end = end < FOREVER ? end : 0,
            .can_go = can_go(maintenance, live),
            .is_kept = job->run.yielding.keeper == KEEPER_MAINTENANCE,
        };
    }
    for (size_t i = 0; ids.count && i < maintenance->parts.count; i++) {
        const struct live_node *node =
            reserved_node(&core->cluster, maintenance, &maintenance->parts.items[i]);
        if (node)
            name_node(&node->node, impact);
    }
    VEC_FREE(&ids);
}

/* Returns when the node's last job ends. */
static int64_t assess_node(const struct core *core, const struct reservation *maintenance,
                           const struct node *node, struct impact *impact)
{
    int64_t lead = MAX_OF(maintenance->start - core->now, 0);
    double idle = node_takes_jobs(node) ? (double)node_cpus(node) * (double)lead : 0;
    int64_t clear = core->now;
    VEC_EACH (tenant, &node->tenants) {
        const struct live_job *job = occupant(core, tenant, maintenance);
        if (!job)
            continue;
        int64_t end = last_moment(core, job);
        idle -= (double)spans_size(&tenant->slots) * (double)MIN_OF(end - core->now, lead);
        clear = MAX_OF(clear, end);
    }
    impact->idle = (int64_t)MIN_OF((double)impact->idle + MAX_OF(idle, 0), (double)UNLIMITED);
    return clear;
}

/* The ids of the ordinary reservations on its hosts, at any time. */
static struct ints neighbours(const struct cluster *cluster, const struct reservation *maintenance)
{
    struct ints ids = {0};
    VEC_EACH (part, &maintenance->parts) {
        const struct live_node *node = reserved_node(cluster, maintenance, part);
        for (size_t i = 0; node && i < node->stock.holdings.count; i++) {
            const struct reservation *other = &node->stock.holdings.items[i]->of->reservation;
            if (!other->maintenance)
                *VEC_ADD(&ids) = other->id;
        }
    }
    ranges_normalise(&ids);
    return ids;
}

struct ints maintenance_overlaps(const struct cluster *cluster,
                                 const struct reservation *maintenance)
{
    struct ints ids = neighbours(cluster, maintenance);
    for (size_t i = ids.count; i-- > 0;)
        if (!reserved_overlap(maintenance, &reserved_by_id(cluster, ids.items[i])->reservation))
            VEC_REMOVE(&ids, i);
    return ids;
}

static int64_t first_gap(const struct cluster *cluster, const struct reservation *maintenance,
                         int64_t start)
{
    struct ints ids = neighbours(cluster, maintenance);
    for (int64_t tried = 0; tried != start;) {
        tried = start;
        VEC_EACH (id, &ids) {
            struct period next;
            while (reserved_period(&reserved_by_id(cluster, *id)->reservation, start, &next) &&
                   next.start < start + maintenance->duration)
                start = next.end;
        }
    }
    VEC_FREE(&ids);
    return start;
}

void maintenance_assess(const struct core *core, const struct reservation *maintenance,
                        struct impact *impact)
{
    int64_t clear = core->now;
    VEC_EACH (part, &maintenance->parts) {
        const struct live_node *node = reserved_node(&core->cluster, maintenance, part);
        int64_t end = node ? assess_node(core, maintenance, &node->node, impact) : 0;
        clear = MAX_OF(clear, end);
    }
    impact->clear_start = clear < FOREVER ? first_gap(&core->cluster, maintenance, clear) : 0;
}

/* A job that an admin has suspended is to sit out the work, and so stays. */
void maintenance_clear(struct core *core, const struct reservation *maintenance)
{
    if (maintenance->running == OVERLAP_LEAVE || maintenance->running == OVERLAP_REFUSE)
        return;
    struct ints ids = jobs_hit(core, maintenance);
    VEC_EACH (id, &ids) {
        struct live_job *job = job_find(core, *id);
        if (job->job.run.yielding.keeper == KEEPER_MAINTENANCE)
            continue;
        if (maintenance->running == OVERLAP_PREEMPT) {
            yield_banish(core, job);
        } else if (job->job.rerunnable) {
            job->job.run.requeue = true;
            text_give(&job->job.run.note, text_format("requeued for maintenance reservation %s",
                                                      reservation_label(maintenance)));
            run_stop(core, job, OUTCOME_REQUEUED, &maintenance->owner);
        }
    }
    VEC_FREE(&ids);
}

void maintenance_relent(struct core *core, const struct reservation *maintenance)
{
    if (maintenance->running != OVERLAP_PREEMPT || maintenance->state != RESERVATION_OPEN)
        return;
    struct ints ids = jobs_hit(core, maintenance);
    VEC_EACH (id, &ids)
        yield_pardon(core, job_find(core, *id));
    VEC_FREE(&ids);
}
