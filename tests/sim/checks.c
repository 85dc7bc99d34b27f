/* The invariants. Others are checked where they could break: at a launch, a start and a reply. */

#include <string.h>

#include "core/array.h"
#include "core/jobs.h"
#include "core/reservations.h"
#include "core/tenants.h"
#include "sched/explain.h"
#include "wire/codec.h"
#include "world.h"

static void check_job(struct world *world, const struct core *core, const struct job *job)
{
    bool started = job->state == JOB_RUNNING || job->state == JOB_ENDING;
    int64_t holding = 0;
    VEC_EACH (part, &job->run.parts) {
        const struct live_node *node = cluster_node(&core->cluster, part->node);
        CHECK(world, part->released || node_tenant(node, job->id, job->run.number));
        holding += !part->released;
    }
    CHECK(world, started == (holding > 0));
    CHECK(world, (job->state <= JOB_RUNNING) == (job->run.outcome == OUTCOME_NONE));
}

static void check_array(struct world *world, const struct live_job *array)
{
    int64_t started = 0;
    EACH_TASK (task, array) {
        CHECK(world, !spans_contain(&array->job.array.waiting, task->job.array.index));
        CHECK(world, array_task(array, task->job.array.index) == task);
        started += task->job.state == JOB_PENDING ? task->has_claim : !job_is_suspended(&task->job);
    }
    CHECK(world, started == array->started_tasks);
}

static bool holds_licence(const struct job *job)
{
    const struct yielding *yielding = &job->run.yielding;
    return job->run.parts.count && job->state != JOB_FINISHED && !job->intrudes &&
           !(yielding->obeyed == METHOD_SUSPEND && strings_contain(&yielding->released, "licence"));
}

static void check_core(struct world *world, const struct core *core)
{
    const struct tally *tally = &core->cluster.settings.tally;
    int64_t states[JOB_FINISHED + 1] = {0};
    size_t ready = 0;
    int64_t licences = 0;
    int64_t claimed = 0;
    EACH_JOB (live, core) {
        const struct job *job = &live->job;
        bool may_start = job->state == JOB_PENDING &&
                         explain_not_ready(&core->cluster, live, core->now, NULL) == REASON_NONE;
        check_job(world, core, job);
        check_array(world, live);
        check_claim(world, core, live);
        CHECK(world, may_start == (live->shape != NULL));
        states[job->state]++;
        ready += may_start;
        licences += holds_licence(job) ? job_amount(job, "licence") : 0;
        claimed += job->state == JOB_PENDING && live->has_claim && !job->intrudes
                       ? job_amount(job, "licence")
                       : 0;
    }
    CHECK(world,
          states[JOB_PENDING] == tally->queued + tally->held + tally->waiting + tally->begun);
    CHECK(world, states[JOB_RUNNING] == tally->running && states[JOB_ENDING] == tally->ending);
    CHECK(world, core->cluster.ready == ready);
    CHECK(world, licences <= LICENCES);
    CHECK(world, licences == 0 || licences + claimed ==
                                      LICENCES - calendar_room(&core->cluster.pool,
                                                               RESOURCE_FEATURES + 1, NULL, 0));
    CHECK(world, core->cluster.calendar.bookings.count == 0);
    VEC_EACH (node, &core->cluster.nodes)
        check_node_counts(world, *node);
}

void check_always(struct world *world)
{
    if (!world->engine)
        return;
    check_core(world, engine_core(world->engine));
    check_sharing(world, engine_core(world->engine));
    check_steps(world, engine_core(world->engine));
}

static void describe(const struct core *core, struct buf *out)
{
    codec_encode(&settings_schema, &core->cluster.settings, ATTR_DERIVED, out);
    VEC_EACH (queue, &core->cluster.queues)
        codec_encode(&queue_schema, &(*queue)->queue, 0, out);
    VEC_EACH (node, &core->cluster.nodes)
        codec_encode(&node_schema, &(*node)->node, ATTR_DERIVED, out);
    VEC_EACH (held, core->cluster.reservations)
        codec_encode(&reservation_schema, &(*held)->reservation, ATTR_DERIVED, out);
    EACH_JOB (live, core)
        codec_encode(&job_schema, &live->job, ATTR_DERIVED, out);
    steps_describe(core, out);
    buf_printf(out, "%zu %d", core->receipts_by_key.count, (int)core->last_job_id);
}

void check_store_matches_memory(struct world *world)
{
    step_turn(world);
    if (!world->engine || world->writing)
        return;
    struct engine *rebuilt = server_rebuild(world, &(struct engine_driver){0});
    struct buf memory = {0};
    struct buf disk = {0};
    describe(engine_core(world->engine), &memory);
    describe(engine_core(rebuilt), &disk);
    CHECK(world, memory.size == disk.size && memcmp(memory.data, disk.data, disk.size) == 0);
    buf_free(&memory);
    buf_free(&disk);
    engine_close(rebuilt);
}

bool world_is_settled(const struct world *world)
{
    if (!world->engine || world->writing || world->turn_due ||
        engine_core(world->engine)->jobs.count ||
        engine_core(world->engine)->cluster.reservations->count)
        return false;
    for (size_t i = 0; i < USERS; i++)
        if (world->users[i].request.kind != REQUEST_NONE)
            return false;
    for (size_t i = 0; i < NODES; i++)
        if (world->hosts[i].shepherds.count)
            return false;
    return true;
}

/* Whether nothing gave it cause to run other than once. */
static bool was_left_alone(const struct world *world, const struct truth *job)
{
    const struct truth *array = &world->jobs[job->stored.array.id];
    bool doomed = job->had_dependencies && job->stored.run.number == 0;
    return !job->disturbed && !array->disturbed && !doomed && !yielding_lost_a_run(&job->stored);
}

static void check_tasks(struct world *world, const struct job *array)
{
    int64_t tasks[ARRAY_TASKS] = {0};
    for (int64_t id = array->id; id <= world->last_id; id++)
        if (world->jobs[id].stored.array.id == array->id)
            tasks[world->jobs[id].stored.array.index]++;
    for (size_t index = 0; index < ARRAY_TASKS; index++)
        CHECK(world, tasks[index] == 1);
}

void check_at_end(struct world *world)
{
    int64_t submitted = 0;
    const struct core *core = engine_core(world->engine);
    CHECK(world, core->cluster.calendar.uses.count + core->cluster.strata.count == 0);
    CHECK(world, core->claimants.ids.count + core->yielders.ids.count == 0);
    CHECK(world, core->last_job_id == world->last_id);
    for (int64_t id = 1; id <= world->last_id; id++) {
        const struct truth *job = &world->jobs[id];
        const struct run *run = &job->stored.run;
        CHECK(world,
              job->acknowledged == !job->stored.array.id && job->stored.state == JOB_FINISHED);
        submitted += job->acknowledged;
        if (!was_left_alone(world, job))
            continue;
        if (job_is_array(&job->stored)) {
            check_tasks(world, &job->stored);
            continue;
        }
        CHECK(world, run->number == 1 && job->starts[1] == 1);
        CHECK(world, run->has_status && run->exit_code == job->exit_code);
        CHECK(world, run->ended - run->started == job->lasted);
        CHECK(world, run->outcome == (job->exit_code ? OUTCOME_FAILED : OUTCOME_COMPLETED));
    }
    CHECK(world, submitted == world->submits);
}
