/* Every counter and index of the core, against a recount from the jobs' own records. */

#include "../recount.h"
#include "core/array.h"
#include "core/tenants.h"
#include "sched/explain.h"
#include "world.h"

static void check_parts(struct world *world, const struct core *core, const struct job *job)
{
    bool started = job->state == JOB_RUNNING || job->state == JOB_ENDING;
    int64_t holding = 0;
    VEC_EACH (part, &job->run.parts) {
        if (part->released)
            continue;
        const struct live_node *node = cluster_node(&core->cluster, part->node);
        CHECK(world, CONSISTENT, node && node_tenant(node, job->id, job->run.number));
        holding++;
    }
    CHECK(world, CONSISTENT, started == (holding > 0));
    CHECK(world, CONSISTENT, (job->state <= JOB_RUNNING) == (job->run.outcome == OUTCOME_NONE));
}

static void check_array(struct world *world, const struct live_job *array)
{
    int64_t started = 0;
    EACH_TASK (task, array) {
        CHECK(world, ONCE, !spans_contain(&array->job.array.waiting, task->job.array.index));
        CHECK(world, ONCE, array_task(array, task->job.array.index) == task);
        started += task->job.state == JOB_PENDING ? task->has_claim : !job_is_suspended(&task->job);
    }
    CHECK(world, CONSISTENT, started == array->started_tasks);
}

/* A claim is on its nodes exactly while its job waits for it. */
static void check_claim(struct world *world, const struct core *core, const struct live_job *live)
{
    const struct job *job = &live->job;
    CHECK(world, CONSISTENT,
          live->has_claim == (job->claim.parts.count && job->state != JOB_RUNNING));
    CHECK(world, CONSISTENT, live->supposed == SPARED);
    VEC_EACH (part, &job->claim.parts) {
        const struct live_node *node = cluster_node(&core->cluster, part->node);
        CHECK(world, CONSISTENT, live->has_claim == (node && node_tenant(node, job->id, 0)));
    }
}

int64_t licences_held(const struct core *core)
{
    int64_t held = 0;
    EACH_JOB (live, core) {
        const struct job *job = &live->job;
        const struct yielding *yielding = &job->run.yielding;
        bool is_released =
            yielding->obeyed == METHOD_SUSPEND && strings_contain(&yielding->released, "licence");
        if (job->run.parts.count && job->state != JOB_FINISHED && !job->intrudes && !is_released)
            held += job_amount(job, "licence");
    }
    return held;
}

static void check_pool(struct world *world, const struct core *core)
{
    const struct resource_def *def = resource_def_named(&core->cluster.resources, "licence");
    int64_t offered = resources_get(&core->cluster.settings.rules.resources_available, "licence");
    int64_t used = def && offered != UNSET ? licences_held(core) : 0;
    if (!used)
        return;
    EACH_JOB (live, core)
        if (live->job.state == JOB_PENDING && live->has_claim && !live->job.intrudes)
            used += job_amount(&live->job, "licence");
    CHECK(world, CONSISTENT,
          used == stock_level((struct stock *)&core->cluster.pool, def->index)->used);
}

static bool may_share(const struct world *world, const struct tenant *lower,
                      const struct tenant *upper)
{
    if (!lower->run || !upper->run || lower->restraint || upper->restraint == METHOD_SUSPEND)
        return true;
    const struct live_job *job = job_find(world_core(world), lower->job);
    return !job || job->job.run.number != lower->run || job->job.state != JOB_RUNNING ||
           world_excuses(world, upper->job) & (DISTURBED | FORCED) ||
           world_excuses(world, lower->job) & FORCED;
}

/* The stock counts each slot once, and two runs work on one only if the lower has yielded. */
static void check_node(struct world *world, struct live_node *live)
{
    const struct node *node = &live->node;
    struct spans held = {0};
    struct spans active = {0};
    struct spans free = {0};
    VEC_EACH (tenant, &node->tenants) {
        if (tenant->restraint != METHOD_SUSPEND || !tenant->keeper)
            spans_unite(&held, &tenant->slots);
        if (tenant->run && tenant->restraint != METHOD_SUSPEND)
            spans_unite(&active, &tenant->slots);
        VEC_EACH (other, &node->tenants)
            if (other != tenant && other->layer >= tenant->layer &&
                spans_overlap(&other->slots, &tenant->slots))
                CHECK(world, WITHIN, may_share(world, tenant, other));
    }
    if (node_cpus(node))
        spans_add_run(&free, node->reserved_cpus, node_total_cpus(node) - 1);
    spans_subtract(&free, &held);
    CHECK(world, CONSISTENT, spans_size(&active) == node->used_cpus);
    CHECK(world, CONSISTENT, spans_size(&held) == stock_level(&live->stock, RESOURCE_CPUS)->used);
    CHECK(world, CONSISTENT,
          spans_size(&free) == spans_size(&live->free_slots) &&
              spans_within(&free, &live->free_slots));
    VEC_EACH (level, &live->stock.levels)
        CHECK(world, CONSISTENT,
              level->relief == 0 && level->kept >= 0 &&
                  (node->tenants.count || level->used + level->kept == 0));
    VEC_FREE(&held);
    VEC_FREE(&active);
    VEC_FREE(&free);
}

static size_t count_entries(const struct core *core)
{
    size_t count = 0;
    for (const struct job_entry *entry = index_after(&core->index, 0, NULL); entry;
         entry = index_after(&core->index, entry->stamp.id, NULL))
        count++;
    return count;
}

void check_counts(struct world *world, const struct core *core)
{
    const struct tally *tally = &core->cluster.settings.tally;
    int64_t states[JOB_FINISHED + 1] = {0};
    size_t ready = 0;
    size_t dormant = 0;
    EACH_JOB (live, core) {
        const struct job *job = &live->job;
        bool may_start = job->state == JOB_PENDING &&
                         explain_not_ready(&core->cluster, live, core->now, NULL) == REASON_NONE;
        check_parts(world, core, job);
        check_array(world, live);
        check_claim(world, core, live);
        CHECK(world, PROGRESS, may_start == (live->shape != NULL));
        states[job->state] += 1 + live->followers;
        dormant += (size_t)live->followers;
        ready += may_start;
    }
    world->met[MET_DORMANT] += dormant > 0;
    CHECK(world, CONSISTENT, core->jobs.count + dormant == count_entries(core));
    CHECK(world, CONSISTENT,
          states[JOB_PENDING] == tally->queued + tally->held + tally->waiting + tally->begun);
    CHECK(world, CONSISTENT,
          states[JOB_RUNNING] == tally->running && states[JOB_ENDING] == tally->ending);
    CHECK(world, CONSISTENT, core->cluster.ready == ready);
    CHECK(world, CONSISTENT, core->cluster.calendar.bookings.count == 0);
    CHECK(world, CONSISTENT, !recount_limits(core));
    check_pool(world, core);
    VEC_EACH (node, &core->cluster.nodes)
        check_node(world, *node);
}
