#include "core/run.h"

#include <inttypes.h>
#include <stdlib.h>

#include "core/array.h"
#include "core/call.h"
#include "core/claim.h"
#include "core/depend.h"
#include "core/hold.h"
#include "core/hook.h"
#include "core/jobs.h"
#include "core/nodes.h"
#include "core/reservations.h"
#include "core/stage.h"
#include "core/steps.h"
#include "core/tenants.h"
#include "core/usage.h"
#include "core/withhold.h"
#include "model/deadline.h"
#include "sched/policy.h"

enum { MOST_NODE_FAILURES = 5, MOST_START_FAILURES = 21, MOST_EARLIER_RUNS = 1000 };

static struct live_node *node_of(const struct core *core, const struct part *part)
{
    return cluster_node(&core->cluster, part->node);
}

void run_start(void *context, struct live_job *job, const struct plan *plan)
{
    struct core *core = context;
    struct parts parts = {0};
    /* Before the job leaves the line, which may take the plan's shape with it. */
    int64_t shrunk = plan->duration < plan->shape->duration ? plan->duration : 0;
    VEC_EACH (share, &plan->placement)
        share_assign(&core->cluster, share, plan->shape, core->now + plan->duration,
                     objects_add(&part_schema, &parts));
    if (job_is_array(&job->job))
        job = array_split_next(core, job);
    if (job->has_claim)
        claim_drop(core, job);
    text_set(&job->job.queue, plan->queue->queue.name);
    run_begin(core, job, parts, shrunk);
}

void run_begin(struct core *core, struct live_job *job, struct parts parts, int64_t walltime)
{
    struct run *run = &job->job.run;
    job->job.walltime = walltime ? walltime : job->job.walltime;
    job->job.walltime = deadline_walltime(&job->job, core->now);
    run->number++;
    run->started = core->now;
    run->parts = parts;
    run->yielding.layer = tenants_layer(core, &parts);
    /* Its key is about to change, and the job that wakes behind it adds a timer of its own. */
    tree_remove(&core->timed, &job->timer);
    job->expected_end = job_expected_end(core, job);
    VEC_EACH (part, &run->parts)
        node_admit_part(core, job, run->number, part, job->expected_end);
    job_move(core, job, JOB_RUNNING);
    hooks_start_run(core, job);
}

void run_launch(struct core *core, struct live_job *job)
{
    job_announce(core, job, NEWS_STARTED);
    VEC_EACH (part, &job->job.run.parts)
        run_order_launch(core, job, part);
    depend_job_started(core, job);
}

bool run_restore(struct core *core, struct live_job *job)
{
    if (!cluster_queue(&core->cluster, job->job.queue))
        return false;
    VEC_EACH (part, &job->job.run.parts) {
        if (part->released)
            continue;
        if (!node_of(core, part))
            return false;
        node_admit_part(core, job, job->job.run.number, part, 0);
    }
    VEC_EACH (part, &job->job.claim.parts)
        if (job->job.state != JOB_RUNNING && !node_of(core, part))
            return false;
    if (job->job.array.id)
        array_link(core, job);
    return true;
}

static bool is_on(const struct part *part, const struct live_node *node)
{
    return !part->released && text_equal(part->node, node->node.name);
}

struct part *run_part(const struct live_job *job, int64_t run, const struct live_node *node)
{
    if (!job || job->job.run.number != run)
        return NULL;
    const struct parts *parts = &job->job.run.parts;
    size_t index = parts->count > 1 ? lodgers_find(node, job->job.id, run) : SIZE_MAX;
    size_t unused = 0;
    size_t *at = index == SIZE_MAX ? &unused : &node->lodgers.items[index].part;
    if (*at < parts->count && is_on(&parts->items[*at], node))
        return &parts->items[*at];
    for (*at = 0; *at < parts->count; ++*at)
        if (is_on(&parts->items[*at], node))
            return &parts->items[*at];
    return NULL;
}

static bool is_awaited(const struct parts *parts, size_t at, int64_t serial)
{
    return at < parts->count && !parts->items[at].released && parts->items[at].yielded < serial;
}

bool run_awaits_part(const struct run *run, const struct part *near, int64_t serial)
{
    size_t from = (size_t)(near - run->parts.items);
    for (size_t step = 0; step <= from || from + step < run->parts.count; step++)
        if (is_awaited(&run->parts, from + step, serial) ||
            (step <= from && is_awaited(&run->parts, from - step, serial)))
            return true;
    return false;
}

static struct order order_for(const struct core *core, enum order_kind kind,
                              const struct live_job *job, const struct part *part)
{
    const struct run *run = &job->job.run;
    struct order order;
    object_init(&order_schema, &order);
    order.kind = kind;
    order.job_id = job->job.id;
    order.run = run->number;
    order.rank = part - run->parts.items;
    order.steering = (struct steering){job->job.walltime, job->queue->queue.kill_delay,
                                       run->outcome, run->signal, run->signal_serial};
    order.steering.yield =
        (struct yield_order){run->yielding.serial, run->yielding.restraint, run->yielding.eviction,
                             run->yielding.job, run->yielding.deadline};
    if (job->job.checkpoint != CHECKPOINT_NEVER)
        order.steering.checkpoint_action = core->cluster.settings.sched.checkpoint_action;
    hooks_steer(core, job, part, &order.steering);
    return order;
}

static bool job_has_custom_resources(const struct resource_defs *defs, const struct job *job)
{
    VEC_EACH (def, defs)
        if (!def->built_in && demand_find(&job->demand, def->name))
            return true;
    return !object_is_blank(&stored_values_schema, &job->values);
}

void run_order_launch(struct core *core, const struct live_job *job, const struct part *part)
{
    struct order order = order_for(core, ORDER_LAUNCH, job, part);
    order.server = core->cluster.settings.name;
    order.cluster = core->cluster.settings.cluster_name;
    order.copying = stage_rules(core, &job->job, part->node);
    order.private_tmp = core->cluster.settings.private_tmp;
    order.most_processes = core->cluster.settings.nodes.max_job_processes;
    order.launch_timeout = core->cluster.settings.nodes.launch_timeout;
    order.job = job->job;
    order.job.checkpoint_dir = core->cluster.settings.sched.checkpoint_dir;
    order.job.earlier_runs = (struct runs){0};
    order.job.incidents = (struct incidents){0};
    order.job.claim = (struct claim){0};
    order.gpus = node_of(core, part)->node.devices;
    order.bind_memory = node_of(core, part)->node.bind_memory;
    bool whole = order.rank == 0 || hooks_run_on_nodes(core);
    if (!whole)
        order.job.run.parts = (struct parts){.items = (struct part *)part, .count = 1};
    bool is_copied = job_has_custom_resources(&core->cluster.resources, &order.job);
    if (is_copied)
        order.job = job_for_node(&core->cluster.resources, &order.job);
    node_order(core, node_of(core, part), &order, whole ? &job->job : NULL);
    if (is_copied)
        object_free(&job_schema, &order.job);
    steps_remind(core, job, part);
}

void run_order_steering(struct core *core, const struct live_job *job, const struct part *part)
{
    struct order order = order_for(core, ORDER_STEER, job, part);
    if (job->job.run.given_up.count && (order.rank == 0 || hooks_run_on_nodes(core)))
        run_hosts(&job->job.run, &order.steering.hosts);
    node_order(core, node_of(core, part), &order, NULL);
    strings_free(&order.steering.hosts);
}

void run_steer(struct core *core, const struct live_job *job)
{
    VEC_EACH (part, &job->job.run.parts)
        if (!part->released)
            run_order_steering(core, job, part);
}

static void run_kill_stray(struct core *core, const struct live_node *node, int64_t job,
                           int64_t run)
{
    struct order order;
    object_init(&order_schema, &order);
    order.kind = ORDER_STEER;
    order.job_id = job;
    order.run = run;
    order.steering.stop = OUTCOME_CANCELLED;
    node_order(core, node, &order, NULL);
}

void run_stop(struct core *core, struct live_job *job, enum outcome outcome,
              const struct identity *by)
{
    job->job.run.outcome = outcome;
    job->job.run.stopped_at = core->now;
    job->job.run.requeue |= outcome == OUTCOME_START_FAILED;
    job->returns = 0;
    if (by)
        object_copy(&identity_schema, &job->job.run.stopped_by, by);
    job_move(core, job, JOB_ENDING);
    hooks_run_stopped(core, job);
    run_steer(core, job);
}

/* A job that takes its node or its shepherd down each time must not go round for ever. */
static bool keeps_failing(const struct job *job)
{
    size_t failures = 1;
    for (size_t i = job->earlier_runs.count; i-- > 0; failures++)
        if (job->earlier_runs.items[i].outcome != OUTCOME_NODE_FAILED)
            break;
    return failures >= MOST_NODE_FAILURES;
}

/* An urgent job has fewer tries, since its victims wait, and it takes no more of them. */
static void count_start(struct core *core, struct live_job *live)
{
    struct job *job = &live->job;
    bool has_failed = job->run.outcome == OUTCOME_START_FAILED;
    job->claim_spent = has_failed && (job->claim_spent || job->claim.victims.count);
    job->start_failures = has_failed ? job->start_failures + 1 : 0;
    if (job->start_failures <
        (job->claim_spent ? core->cluster.settings.sched.preempt_tries : MOST_START_FAILURES))
        return;
    char *by = text_format("the server, after %" PRId64 " failed starts: %s", job->start_failures,
                           text_or(job->run.note, "no cause was given"));
    core_log(core, "job %" PRId64 " is held by %s", job->id, by);
    job_hold(core, job, HOLD_SYSTEM, by);
    if (live->array) {
        job_hold(core, &live->array->job, HOLD_SYSTEM, by);
        job_changed(core, live->array);
    }
    free(by);
}

void run_fail(struct core *core, struct live_job *job, const char *note)
{
    core_log(core, "job %" PRId64 " lost a node: %s", job->job.id, note);
    text_set(&job->job.run.note, note);
    job->job.run.requeue = job->job.rerunnable;
    if (job->job.rerunnable && keeps_failing(&job->job))
        job_hold(core, &job->job, HOLD_SYSTEM, "the server, after repeated node failures");
    run_stop(core, job, OUTCOME_NODE_FAILED, NULL);
}

void run_requeue(struct core *core, struct live_job *job)
{
    struct runs *earlier = &job->job.earlier_runs;
    struct run *run = &job->job.run;
    int64_t number = run->number;
    steps_end_run(core, job);
    if (earlier->count == MOST_EARLIER_RUNS) {
        object_free(&run_schema, &earlier->items[0]);
        VEC_REMOVE(earlier, 0);
    }
    *VEC_ADD(earlier) = *run;
    object_init(&run_schema, run);
    run->number = number;
    job->job.eligible = 0;
    /* It was run out of turn, past what it waited for. */
    if (dependencies_status(&job->job.depend) != DEPEND_MET)
        object_free(&dependencies_schema, &job->job.depend);
    if (job->job.min_walltime)
        job->job.walltime = job->job.max_walltime;
    job_move(core, job, JOB_PENDING);
}

/* The node that saved them, in case no other sees its folder; failing that, any. */
static const struct live_node *discarder(const struct core *core, const struct job *job)
{
    const struct run *last = job->run.parts.count || !job->earlier_runs.count
                                 ? &job->run
                                 : &job->earlier_runs.items[job->earlier_runs.count - 1];
    const struct live_node *node =
        last->parts.count ? cluster_node(&core->cluster, last->parts.items[0].node) : NULL;
    return node && node->link ? node : CONTAINER_OF(core->agents.root, struct live_node, by_link);
}

/* A run that ends its job removes them itself. Any node can reach them. */
static void discard_checkpoints(struct core *core, const struct job *job)
{
    bool ended_well =
        job->run.number == 0 || (job->run.has_status && job->run.outcome <= OUTCOME_FAILED);
    if (ended_well || !core->cluster.settings.sched.checkpoint_action || !core->agents.root)
        return;
    struct order order;
    object_init(&order_schema, &order);
    order.kind = ORDER_DISCARD;
    order.job.id = job->id;
    order.job.submitted = job->submitted;
    order.job.owner = job->owner;
    order.job.checkpoint_dir = core->cluster.settings.sched.checkpoint_dir;
    node_order(core, discarder(core, job), &order, NULL);
}

void run_finish(struct core *core, struct live_job *job)
{
    discard_checkpoints(core, &job->job);
    policy_learn(&core->cluster, &job->job);
    job_move(core, job, JOB_FINISHED);
    steps_end_run(core, job);
    job_announce(core, job, NEWS_FINISHED);
    waiters_answer(core, job);
}

/* Once every part is released. */
static void end(struct core *core, struct live_job *job)
{
    struct run *run = &job->job.run;
    if (!run->ended)
        run->ended = MAX_OF(core->now, run->started);
    if (hooks_end_run(core, job)) {
        usage_charge(core, job);
        job_announce(core, job, NEWS_RUN_ENDED);
    }
    count_start(core, job);
    if (!run->requeue) {
        run_finish(core, job);
        return;
    }
    run_requeue(core, job);
    reservation_review_requeued(core, job);
}

void run_release(struct core *core, struct live_job *job, struct part *part)
{
    part->released = true;
    steps_lose_part(core, job, part);
    node_vacate(core, node_of(core, part), job->job.id, job->job.run.number);
    bool is_last = !run_awaits_part(&job->job.run, part, INT64_MAX);
    (is_last || job->job.state == JOB_RUNNING ? job_changed : job_touch)(core, job);
    if (is_last)
        end(core, job);
}

void run_disown(struct core *core, const struct live_job *job, struct part *part)
{
    struct live_node *node = node_of(core, part);
    part->released = true;
    node_disown(core, node, job->job.id, job->job.run.number);
    if (node->link && !job->job.run.hooks.vetting)
        run_kill_stray(core, node, job->job.id, job->job.run.number);
    else
        node_vacate(core, node, job->job.id, job->job.run.number);
}

void run_abandon(struct core *core, struct live_job *job)
{
    VEC_EACH (part, &job->job.run.parts)
        if (!part->released)
            run_disown(core, job, part);
    end(core, job);
}
