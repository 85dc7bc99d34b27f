#include "sim/replay.h"

#include <stdlib.h>

#include "base/tree.h"
#include "core/core.h"
#include "model/value.h"
#include "sim/progress.h"

/* To the core, a time of 0 means never, and user 0 is root; a trace has both. */
enum { TIME_OFFSET = 86400, USER_OFFSET = 2 };
enum { CLIENT_LINK = 1 };

static const struct identity root = {0, 0, (char *)"root", (char *)"root", (char *)"sim"};

/* One part of a run, which its node will report as ended. */
struct ending {
    struct tree_link by_time;
    int64_t time;
    int64_t link;
    int64_t job_id;
    int64_t run;
};

#define ENDING_OF(link) CONTAINER_OF(link, struct ending, by_time)

struct replay {
    const struct workload *workload;
    struct schedule *schedule;
    struct core *core;
    int64_t now; /* in the workload's seconds */
    size_t arrived;
    size_t started;
    struct ints admitted; /* indices of arrivals, by the core's job id less one */
    struct tree endings;
    int64_t saved;
    struct error refusal;  /* of the last request */
    struct reply *listing; /* if not NULL, gets a copy of the reply */
};

static int compare_endings(const struct tree_link *a, const struct tree_link *b)
{
    return compare_ints(ENDING_OF(a)->time, ENDING_OF(b)->time);
}

static void launch(struct replay *replay, const struct order *order, int64_t link)
{
    int64_t index = replay->admitted.items[order->job_id - 1];
    struct stay *stay = &replay->schedule->stays[index];
    if (order->rank == 0) {
        int64_t run = replay->workload->arrivals.items[index].run;
        if (order->job.walltime)
            run = MIN_OF(run, order->job.walltime);
        *stay = (struct stay){replay->now, replay->now + run, job_amount(&order->job, "ncpus")};
        replay->started++;
    }
    struct ending *ending = mem_alloc(1, sizeof *ending);
    *ending = (struct ending){{0}, stay->end, link, order->job_id, order->run};
    tree_add(&replay->endings, &ending->by_time);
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
    if (effect->kind == EFFECT_REPLY)
        replay->refusal = reply->error;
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

static bool configure(struct replay *replay, const struct changes *changes, const char *policy)
{
    VEC_EACH (change, changes) {
        if (!ask(replay, &root, change)) {
            error_prefix(&replay->refusal, "--set: ");
            return false;
        }
    }
    struct request request;
    object_init(&request_schema, &request);
    request.kind = REQUEST_CONFIGURE;
    request.change.kind = CONFIG_SCHED;
    edits_add(&request.change.edits, "policy", EDIT_SET, policy);
    bool ok = !policy || ask(replay, &root, &request);
    object_free(&request_schema, &request);
    return ok;
}

/* The core is asked for its nodes, since a change may have added some. */
static void connect_nodes(struct replay *replay)
{
    struct request request;
    struct reply cluster;
    struct buf policy = {0};
    int64_t link = CLIENT_LINK;
    object_init(&request_schema, &request);
    object_init(&reply_schema, &cluster);
    request.kind = REQUEST_LIST_CLUSTER;
    replay->listing = &cluster;
    ask(replay, &root, &request);
    replay->listing = NULL;
    replay->schedule->procs = 0;
    VEC_EACH (node, &cluster.nodes) {
        struct report hello = {REPORT_HELLO, node->name, node->facts};
        step(replay, (struct event){EVENT_REPORT, 0, ++link, &root, .report = &hello});
        node->connected = true;
        replay->schedule->procs += node_takes_jobs(node) ? node_cpus(node) : 0;
    }
    attr_format(schema_find(&sched_settings_schema, "policy"), &cluster.settings.sched, &policy);
    replay->schedule->label = buf_take(&policy);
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
}

/* `blank` is an initialised request, which is cheaper to copy than to make. */
static void submit(struct replay *replay, const struct request *blank, size_t index)
{
    const struct arrival *arrival = &replay->workload->arrivals.items[index];
    struct identity user = {arrival->user + USER_OFFSET, 0, (char *)"user", root.group, root.host};
    struct chunk chunk = {1, arrival->procs, .procs = UNSET, .threads = UNSET};
    struct request request = *blank;
    request.kind = REQUEST_SUBMIT;
    request.job.walltime = arrival->estimate;
    request.job.demand.chunks = (struct chunks){.items = &chunk, .count = 1};
    if (arrival->record)
        describe(arrival->record, &request.job);
    if (ask(replay, arrival->record ? &arrival->record->owner : &user, &request))
        *VEC_ADD(&replay->admitted) = (int64_t)index;
}

static int64_t next_end(const struct replay *replay)
{
    const struct tree_link *first = tree_first(&replay->endings);
    return first ? ENDING_OF(first)->time : INT64_MAX;
}

static int64_t next_arrival(const struct replay *replay)
{
    const struct workload *workload = replay->workload;
    return replay->arrived < workload->arrivals.count
               ? workload->arrivals.items[replay->arrived].submit
               : INT64_MAX;
}

static void end_first(struct replay *replay)
{
    struct ending *ending = ENDING_OF(tree_first(&replay->endings));
    struct part_status status = {ending->job_id, ending->run, .outcome = OUTCOME_COMPLETED,
                                 .has_status = true};
    struct report report = {REPORT_STATUS, .parts = {&status, 1}};
    tree_remove(&replay->endings, &ending->by_time);
    step(replay, (struct event){EVENT_REPORT, 0, ending->link, &root, .report = &report});
    free(ending);
}

/* With nothing left to arrive or end, a job that still waits will never start. */
static void play(struct replay *replay)
{
    struct progress progress = progress_start(replay->schedule->label);
    struct request blank;
    object_init(&request_schema, &blank);
    for (int64_t next; (next = MIN_OF(next_end(replay), next_arrival(replay))) < INT64_MAX;) {
        replay->now = MIN_OF(next, core_next_wake(replay->core) - TIME_OFFSET);
        while (next_end(replay) == replay->now)
            end_first(replay);
        while (next_arrival(replay) == replay->now)
            submit(replay, &blank, replay->arrived++);
        step(replay, (struct event){EVENT_SCHEDULE});
        step(replay, (struct event){EVENT_STORED, .serial = replay->saved});
        progress_show(&progress, replay->started, replay->workload->arrivals.count);
    }
    progress_end(&progress);
}

bool replay_run(const struct workload *workload, const struct changes *changes, const char *policy,
                struct schedule *schedule, struct error *err)
{
    struct replay replay = {workload, schedule, .endings.compare = compare_endings};
    struct core_options options = {root.host, .keeps_no_history = true, .emit = take_effect,
                                   .context = &replay};
    replay.core = core_new(&options, TIME_OFFSET);
    load_cluster(&replay);
    bool ok = configure(&replay, changes, policy);
    if (ok) {
        connect_nodes(&replay);
        play(&replay);
    } else {
        *err = replay.refusal;
    }
    core_free(replay.core);
    VEC_FREE(&replay.admitted);
    return ok;
}
