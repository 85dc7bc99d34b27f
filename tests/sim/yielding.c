/* Preemption: what people ask of it, how shepherds obey it, and what must hold of it. */

#include "core/jobs.h"
#include "world.h"

#define PICK(world, list) (list)[world_pick(world, COUNT_OF(list))]

void yielding_draw_job(struct world *world, struct job *job)
{
    static const char *const queues[] = {"workq", "workq", "workq", "middle", "express"};
    job->queue = text_copy(PICK(world, queues));
    job->suspendable = world_pick(world, 5) != 0;
    job->outlives_nodes = world_pick(world, 4) == 0;
    job->checkpoint = world_pick(world, 5) ? CHECKPOINT_ALLOWED : CHECKPOINT_NEVER;
    if (world_pick(world, 25) == 0)
        job->intrudes = (enum method)(METHOD_SHARE + world_pick(world, 3));
}

void yielding_draw_change(struct world *world, struct config_change *change)
{
    static const char *const orders[] = {"H",   "L",  "S",   "G",    "C",  "R",      "D",
                                         "LSR", "HC", "SCR", "GCRD", "CS", "R 50 S", "LHSGCRD"};
    static const char *const released[] = {"ncpus", "mem", "licence", "mem,licence"};
    static const char *const seconds[] = {"0", "0", "2"};
    change->kind = CONFIG_SCHED;
    if (world_pick(world, 2)) {
        edits_add(&change->edits, "preempt_order", EDIT_SET, PICK(world, orders));
        edits_add(&change->edits, "preempt_exempt_time", EDIT_SET, PICK(world, seconds));
    } else if (world_pick(world, 2)) {
        change->kind = CONFIG_QUEUE;
        strings_add(&change->names, "workq");
        edits_add(&change->edits, "preempt_grace", EDIT_SET, PICK(world, seconds));
    } else {
        change->kind = CONFIG_SERVER;
        edits_add(&change->edits, "restrict_res_to_release_on_suspend", EDIT_SET,
                  PICK(world, released));
    }
}

bool yielding_obey(struct world *world, struct shepherd *shepherd)
{
    const struct yield_order *wish = &shepherd->steering.yield;
    struct part_status *status = &shepherd->status;
    bool fails = world->is_stormy && world_pick(world, 8) == 0;
    if (status->yielded < wish->serial) {
        fails = fails && wish->restraint > MAX_OF(shepherd->restraint, METHOD_SHARE);
        status->yielded = wish->serial;
        status->checkpointed = false;
        text_set(&status->yield_fault, fails ? "it cannot" : NULL);
        shepherd->restraint = fails ? shepherd->restraint : wish->restraint;
        return true;
    }
    if (wish->eviction != METHOD_CHECKPOINT || !shepherd->leads || status->yield_fault ||
        status->checkpointed)
        return false;
    status->checkpointed = !fails;
    text_set(&status->yield_fault, fails ? "it cannot" : NULL);
    return true;
}

/* Sharing needs nothing of a shepherd, so the server does not wait for it to hear. */
static bool has_shared(const struct world *world, const struct shepherd *shepherd)
{
    VEC_EACH (incident, &world->jobs[shepherd->status.job_id].stored.incidents)
        if (incident->method == METHOD_SHARE)
            return true;
    return false;
}

void check_slots_are_free(struct world *world, const struct host *host,
                          const struct shepherd *starting)
{
    if (world->jobs[starting->status.job_id].stored.intrudes ||
        starting->steering.yield.restraint || has_shared(world, starting))
        return;
    VEC_EACH (other, &host->shepherds)
        if (other != starting && other->marked && !other->has_result && !other->restraint &&
            !has_shared(world, other))
            CHECK(world, !spans_overlap(&other->status.slots, &starting->status.slots));
}

static bool may_share(const struct world *world, const struct tenant *lower,
                      const struct tenant *upper)
{
    const struct live_job *job = job_find(engine_core(world->engine), lower->job);
    bool is_stray = !job || job->job.run.number != lower->run || job->job.state == JOB_FINISHED ||
                    job->job.state == JOB_PENDING;
    const struct truth *later = &world->jobs[upper->job];
    bool is_disturbed = later->disturbed || world->jobs[later->stored.array.id].disturbed;
    return !lower->run || !upper->run || lower->restraint || upper->restraint == METHOD_SUSPEND ||
           is_stray || is_disturbed || job->job.state == JOB_ENDING;
}

/* The stock counts each slot once, and two runs work on one only if the lower has yielded. */
void check_node_counts(struct world *world, struct live_node *live)
{
    const struct node *node = &live->node;
    struct spans held = {0};
    struct spans active = {0};
    int64_t strays_mem = 0; /* which they may have released before they were abandoned */
    VEC_EACH (lodger, &live->lodgers)
        strays_mem += lodger->job ? 0 : lodger->mem;
    VEC_EACH (tenant, &node->tenants) {
        if (tenant->restraint != METHOD_SUSPEND || !tenant->keeper)
            spans_unite(&held, &tenant->slots);
        if (tenant->run && tenant->restraint != METHOD_SUSPEND)
            spans_unite(&active, &tenant->slots);
        VEC_EACH (other, &node->tenants)
            if (other != tenant && other->layer >= tenant->layer &&
                spans_overlap(&other->slots, &tenant->slots))
                CHECK(world, may_share(world, tenant, other));
    }
    CHECK(world, spans_size(&active) == node->used_cpus && node->used_mem - strays_mem <= NODE_MEM);
    CHECK(world, spans_size(&held) == stock_level(&live->stock, RESOURCE_CPUS)->used);
    CHECK(world,
          spans_size(&held) + spans_size(&live->free_slots) == node_cpus(node) || !node_cpus(node));
    CHECK(world, !spans_overlap(&held, &live->free_slots));
    VEC_EACH (level, &live->stock.levels)
        CHECK(world, level->relief == 0 && level->kept >= 0 &&
                         (node->tenants.count || level->used + level->kept == 0));
    VEC_FREE(&held);
    VEC_FREE(&active);
}

/* A claim is on its nodes exactly while its job waits for it. */
void check_claim(struct world *world, const struct core *core, const struct live_job *live)
{
    const struct job *job = &live->job;
    CHECK(world, live->has_claim == (job->claim.parts.count && job->state != JOB_RUNNING));
    CHECK(world, live->supposed == SPARED);
    VEC_EACH (part, &job->claim.parts)
        CHECK(world, live->has_claim == (lodgers_find(cluster_node(&core->cluster, part->node),
                                                      job->id, 0) != SIZE_MAX));
}

bool yielding_lost_a_run(const struct job *job)
{
    VEC_EACH (incident, &job->incidents)
        if (incident->kind == INCIDENT_YIELDED && incident->method >= METHOD_CHECKPOINT)
            return true;
    return false;
}
