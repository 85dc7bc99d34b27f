#include "sim/replay.h"

#include <stdlib.h>

#include "core/core.h"
#include "model/value.h"
#include "sim/agents.h"
#include "sim/maintenance.h"
#include "sim/progress.h"
#include "sim/urgency.h"

/* To the core, a time of 0 means never, and user 0 is root; a trace has both. */
enum { TIME_OFFSET = 86400, USER_OFFSET = 2 };
enum { CLIENT_LINK = 1 };

static const struct identity root = {0, 0, (char *)"root", (char *)"root", (char *)"sim"};

struct replay {
    const struct workload *workload;
    struct schedule *schedule;
    struct maintenance *maintenance;
    struct core *core;
    int64_t now; /* in the workload's seconds */
    size_t arrived;
    size_t started;
    struct ints admitted; /* indices of arrivals, by the core's job id less one */
    struct agents agents;
    int64_t saved;
    int64_t job_id;        /* in the last reply */
    struct error refusal;  /* of the last request */
    struct reply *listing; /* if not NULL, gets a copy of the reply */
};

static void launch(struct replay *replay, const struct order *order, int64_t link)
{
    struct maintenance *maintenance = replay->maintenance;
    if (maintenance && order->job.intrudes) {
        agents_launch(&replay->agents, order, link, maintenance->terms->duration,
                      &maintenance->commands);
        return;
    }
    int64_t index = replay->admitted.items[order->job_id - 1];
    struct stay *stay = &replay->schedule->stays[index];
    replay->started += !stay->procs;
    agents_launch(&replay->agents, order, link, replay->workload->arrivals.items[index].run, stay);
}

static void take_effect(void *context, const struct effect *effect)
{
    struct replay *replay = context;
    const struct order *order = effect->object;
    const struct reply *reply = effect->object;
    if (effect->kind == EFFECT_SAVE)
        replay->saved = effect->serial;
    if (effect->kind == EFFECT_ORDER && order->kind == ORDER_LAUNCH)
        launch(replay, order, effect->link);
    if (effect->kind == EFFECT_ORDER && order->kind == ORDER_STEER)
        agents_steer(&replay->agents, order, effect->link);
    if (effect->kind == EFFECT_REPLY) {
        replay->refusal = reply->error;
        replay->job_id = reply->job_id;
    }
    if (effect->kind == EFFECT_REPLY && replay->listing)
        object_copy(&reply_schema, replay->listing, reply);
}

static void step(struct replay *replay, struct event event)
{
    static const struct history no_history;
    event.now = replay->now + TIME_OFFSET;
    event.history = &no_history;
    core_step(replay->core, &event);
}

static bool ask(struct replay *replay, const struct identity *caller, const struct request *request)
{
    step(replay, (struct event){EVENT_REQUEST, 0, CLIENT_LINK, caller, request});
    return replay->refusal.code == ERR_NONE;
}

static bool consult(void *context, const struct request *request, struct reply *reply)
{
    struct replay *replay = context;
    replay->listing = reply;
    bool ok = ask(replay, &root, request);
    replay->listing = NULL;
    return ok;
}

static void load(struct replay *replay, enum record_kind kind, const void *object)
{
    void *copy = mem_alloc(1, record_schemas[kind]->size);
    object_copy(record_schemas[kind], copy, object);
    core_load(replay->core, kind, copy);
    free(copy);
}

static void load_cluster(struct replay *replay)
{
    const struct reply *cluster = &replay->workload->cluster;
    if (cluster->settings.name)
        load(replay, RECORD_SETTINGS, &cluster->settings);
    VEC_EACH (def, &cluster->resources)
        if (!def->built_in)
            load(replay, RECORD_RESOURCE, def);
    VEC_EACH (queue, &cluster->queues)
        load(replay, RECORD_QUEUE, queue);
    VEC_EACH (node, &cluster->nodes)
        load(replay, RECORD_NODE, node);
    core_start(replay->core, 0);
}

static bool set_sched(struct replay *replay, const char *name, const char *value)
{
    struct request request;
    object_init(&request_schema, &request);
    request.kind = REQUEST_CONFIGURE;
    request.change.kind = CONFIG_SCHED;
    edits_add(&request.change.edits, name, EDIT_SET, value);
    bool ok = !value || ask(replay, &root, &request);
    object_free(&request_schema, &request);
    return ok;
}

/* The simulated nodes stand in for the checkpoint action. */
static bool prepare_for_urgency(struct replay *replay)
{
    struct changes changes = {0};
    bool ok = changes_parse(&changes,
                            "create queue " URGENT_QUEUE " queue_type=execution, priority=200, "
                            "enabled=true, started=true",
                            &replay->refusal) &&
              ask(replay, &root, changes.items);
    changes_free(&changes);
    return ok && set_sched(replay, "checkpoint_action", "signal");
}

static bool configure(struct replay *replay, const struct variant *variant)
{
    if (replay->workload->has_urgent_queue && !prepare_for_urgency(replay))
        return false;
    VEC_EACH (change, variant->changes) {
        if (!ask(replay, &root, change)) {
            error_prefix(&replay->refusal, "--set: ");
            return false;
        }
    }
    return set_sched(replay, "policy", variant->policy) &&
           set_sched(replay, "preempt_order", variant->preempt_order);
}

static void list_cluster(struct replay *replay, struct reply *cluster)
{
    struct request request;
    object_init(&request_schema, &request);
    object_init(&reply_schema, cluster);
    request.kind = REQUEST_LIST_CLUSTER;
    consult(replay, &request, cluster);
    while (cluster->next_node) {
        struct reply page;
        object_init(&reply_schema, &page);
        request.first_node = cluster->next_node;
        consult(replay, &request, &page);
        reply_add_nodes(cluster, &page);
    }
}

/* The core is asked for its nodes, since a change may have added some. */
static void connect_nodes(struct replay *replay)
{
    struct reply cluster;
    struct buf policy = {0};
    int64_t link = CLIENT_LINK;
    list_cluster(replay, &cluster);
    replay->schedule->procs = 0;
    VEC_EACH (node, &cluster.nodes) {
        struct report hello = {REPORT_HELLO, node->name, node->facts};
        hello.facts.incarnation = (char *)"simulated";
        hello.vitals.checked = true;
        hello.vitals.checkup.program = cluster.settings.nodes.health_check_program;
        if (!node->facts.containment) /* no real agent has spoken for it */
            hello.facts.abilities = ABILITY_LOWER | ABILITY_CPU_WEIGHT;
        step(replay, (struct event){EVENT_REPORT, 0, ++link, &root, .report = &hello});
        node->connected = true;
        replay->schedule->procs += node_takes_jobs(node) ? node_cpus(node) : 0;
    }
    attr_format(schema_find(&sched_settings_schema, "policy"), &cluster.settings.sched, &policy);
    replay->schedule->label = buf_take(&policy);
    replay->schedule->preempt_order =
        text_copy(text_or(cluster.settings.sched.preempt_order, DEFAULT_PREEMPT_ORDER));
    object_free(&reply_schema, &cluster);
}

/* Lends the job what the scheduler reads of a record. */
static void describe(const struct job *record, struct job *job)
{
    job->queue = record->queue;
    job->queues = record->queues;
    job->account = record->account;
    job->project = record->project;
    job->qos = record->qos;
    job->priority = record->priority;
    job->nice = record->nice;
    job->demand = record->demand;
    job->min_walltime = record->min_walltime;
    job->soft_walltime = record->soft_walltime;
    job->rerunnable = record->rerunnable;
    job->suspendable = record->suspendable;
    job->checkpoint = record->checkpoint;
    job->checkpoint_every = record->checkpoint_every;
    job->preempt_targets = record->preempt_targets;
    job->intrudes = record->intrudes;
}

/* `blank` is an initialised request, which is cheaper to copy than to make. */
static void submit(struct replay *replay, const struct request *blank, size_t index)
{
    const struct arrival *arrival = &replay->workload->arrivals.items[index];
    struct identity user = {arrival->user + USER_OFFSET, 0, (char *)"user", root.group, root.host};
    bool is_split = replay->workload->cluster.nodes.count > 1;
    struct chunk chunk = {is_split ? arrival->procs : 1, is_split ? 1 : arrival->procs,
                          .procs = UNSET, .threads = UNSET};
    struct request request = *blank;
    request.kind = REQUEST_SUBMIT;
    request.job.walltime = arrival->estimate;
    request.job.demand.chunks = (struct chunks){.items = &chunk, .count = 1};
    if (arrival->urgent)
        request.job.queue = (char *)URGENT_QUEUE;
    if (arrival->record)
        describe(arrival->record, &request.job);
    bool ok = ask(replay, arrival->record ? &arrival->record->owner : &user, &request);
    /* A roll's jobs take ids too. */
    while (ok && (int64_t)replay->admitted.count < replay->job_id)
        *VEC_ADD(&replay->admitted) = (int64_t)index;
}

static int64_t next_arrival(const struct replay *replay)
{
    const struct workload *workload = replay->workload;
    return replay->arrived < workload->arrivals.count
               ? workload->arrivals.items[replay->arrived].submit
               : INT64_MAX;
}

/* A report may bring orders, and so more answers. */
static void deliver_answers(struct replay *replay)
{
    struct answers *answers = &replay->agents.answers;
    for (size_t i = 0; i < answers->count; i++) {
        struct answer answer = answers->items[i];
        struct report report = {REPORT_STATUS, .parts = {&answer.status, 1}};
        step(replay, (struct event){EVENT_REPORT, 0, answer.link, &root, .report = &report});
    }
    answers->count = 0;
}

/* With nothing left to arrive or end, a job that still waits will never start. */
static int64_t next_time(const struct replay *replay)
{
    const struct maintenance *maintenance = replay->maintenance;
    int64_t next = MIN_OF(agents_next_time(&replay->agents), next_arrival(replay));
    int64_t wake = core_next_wake(replay->core);
    if (maintenance)
        next = MIN_OF(next, maintenance_next_date(maintenance, replay->now));
    bool goes_on = next < INT64_MAX || (maintenance && maintenance->busy_since != UNSET);
    return goes_on && wake < INT64_MAX ? MIN_OF(next, wake - TIME_OFFSET) : next;
}

/* False if the core refuses maintenance. */
static bool play(struct replay *replay)
{
    struct progress progress = progress_start(replay->schedule->label);
    struct maintenance *maintenance = replay->maintenance;
    struct request blank;
    bool ok = true;
    object_init(&request_schema, &blank);
    for (int64_t next; ok && (next = next_time(replay)) < INT64_MAX;) {
        if (maintenance)
            maintenance->wasted += maintenance_waste(replay->core, next - replay->now);
        replay->now = next;
        agents_advance(&replay->agents, replay->now);
        deliver_answers(replay);
        while (next_arrival(replay) == replay->now)
            submit(replay, &blank, replay->arrived++);
        step(replay, (struct event){EVENT_SCHEDULE});
        step(replay, (struct event){EVENT_STORED, .serial = replay->saved});
        ok = !maintenance || maintenance_advance(maintenance, replay->core, next, consult, replay);
        if (maintenance && maintenance->busy_since == next)
            step(replay, (struct event){EVENT_SCHEDULE});
        progress_show(&progress, replay->started, replay->workload->arrivals.count);
    }
    progress_end(&progress);
    return ok;
}

bool replay_run(const struct workload *workload, const struct variant *variant,
                struct schedule *schedule, struct error *err)
{
    struct replay replay = {workload, schedule, variant->maintenance,
                            .agents = agents_start(variant->checkpoint_time)};
    struct core_options options = {root.host, .keeps_no_history = true, .emit = take_effect,
                                   .context = &replay};
    replay.core = core_new(&options, TIME_OFFSET);
    load_cluster(&replay);
    bool ok = configure(&replay, variant);
    if (ok) {
        connect_nodes(&replay);
        ok = play(&replay);
    }
    if (!ok)
        *err = replay.refusal;
    core_free(replay.core);
    agents_free(&replay.agents);
    VEC_FREE(&replay.admitted);
    return ok;
}
