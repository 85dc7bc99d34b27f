#include "core/core.h"

#include <stdlib.h>

#include "base/version.h"
#include "core/accounts.h"
#include "core/call.h"
#include "core/claim.h"
#include "core/configure.h"
#include "core/depend.h"
#include "core/dormant.h"
#include "core/event_feed.h"
#include "core/hook.h"
#include "core/jobs.h"
#include "core/metrics.h"
#include "core/nodes.h"
#include "core/receipts.h"
#include "core/reports.h"
#include "core/reservations.h"
#include "core/restore.h"
#include "core/roll.h"
#include "core/run.h"
#include "core/shun.h"
#include "core/silence.h"
#include "core/steps.h"
#include "core/trust.h"
#include "core/usage.h"
#include "core/web_tokens.h"
#include "core/yield.h"
#include "sched/pass.h"
#include "sched/planning.h"

#define FIRST_QUEUE "workq"

/* A command that waits for its job must still find it, however short history is. */
enum { PRUNE_EVERY = 60, SHORTEST_HISTORY = 2 * RETRY_LIMIT };

const struct schema *const record_schemas[] = {
    [RECORD_SETTINGS] = &settings_schema,
    [RECORD_QUEUE] = &queue_schema,
    [RECORD_NODE] = &node_schema,
    [RECORD_JOB] = &job_schema,
    [RECORD_RECEIPT] = &receipt_schema,
    [RECORD_RESOURCE] = &resource_def_schema,
    [RECORD_QOS] = &qos_schema,
    [RECORD_ACCOUNT] = &account_schema,
    [RECORD_USER] = &user_schema,
    [RECORD_BALANCE] = &balance_schema,
    [RECORD_USAGE] = &usage_row_schema,
    [RECORD_HOOK] = &hook_schema,
    [RECORD_RESERVATION] = &reservation_schema,
    [RECORD_ROLL] = &roll_schema,
    [RECORD_STEP] = &step_schema,
    [RECORD_AUTHORITY] = &authority_schema,
    [RECORD_TOKEN] = &token_schema,
    [RECORD_CREDENTIAL] = &credential_schema,
    [RECORD_JOURNAL] = &journal_entry_schema,
    [RECORD_API_TOKEN] = &api_token_schema,
};

void core_emit(struct core *core, struct effect effect)
{
    if (core->options.store_fault && effect.kind != EFFECT_REPLY)
        return;
    feed_note(core, &effect);
    metrics_note(core, &effect);
    core->options.emit(core->options.context, &effect);
}

int64_t core_save(struct core *core, enum record_kind kind, const void *object)
{
    core->last_serial++;
    core_emit(core, (struct effect){EFFECT_SAVE, kind, object, .serial = core->last_serial});
    return core->last_serial;
}

void core_delete(struct core *core, enum record_kind kind, const void *object)
{
    core_emit(core, (struct effect){EFFECT_DELETE, kind, object});
}

void core_log(struct core *core, const char *format, ...)
{
    struct buf line = {0};
    va_list args;
    va_start(args, format);
    buf_vprintf(&line, format, args);
    va_end(args);
    core_emit(core, (struct effect){EFFECT_LOG, .object = buf_text(&line)});
    buf_free(&line);
}

void core_reply(struct core *core, int64_t link, struct reply *reply, const struct job *files_of)
{
    reply->server = core->cluster.settings.name;
    reply->cluster = core->cluster.settings.cluster_name;
    reply->now = core->now;
    core_emit(core,
              (struct effect){EFFECT_REPLY, .object = reply, .link = link, .files_of = files_of});
    reply->server = reply->cluster = NULL;
}

struct core *core_new(const struct core_options *options, int64_t now)
{
    struct core *core = mem_alloc(1, sizeof *core);
    core->options = *options;
    core->now = now;
    core->next_prune = now;
    cluster_init(&core->cluster, options->slice);
    jobs_init(core);
    nodes_init(core);
    receipts_init(core);
    trust_init(core);
    hooks_init(core);
    steps_init(core);
    accounts_open(core);
    return core;
}

static struct live_job *load_job(struct core *core, const struct job *stored)
{
    struct live_job *job = job_add(core, stored);
    depend_watch(core, job->entry, &job->job.depend);
    return run_restore(core, job) ? job : NULL;
}

bool core_load_job(struct core *core, const void *record, size_t size, struct error *err)
{
    struct job stored;
    if (dormant_load(core, record, size))
        return true;
    object_init(&job_schema, &stored);
    if (!codec_decode(&job_schema, &stored, record, size, err)) {
        object_free(&job_schema, &stored);
        return FAIL(err, ERR_STORE, "a job cannot be read");
    }
    struct live_job *job = load_job(core, &stored);
    if (job)
        dormant_join(core, job);
    return job || FAIL(err, ERR_STORE, "a job's queue or node is missing");
}

bool core_load(struct core *core, enum record_kind kind, void *object)
{
    switch (kind) {
    case RECORD_SETTINGS: core->cluster.settings = *(struct settings *)object; break;
    case RECORD_RESOURCE: resource_add(core, object); break;
    case RECORD_QUEUE: queue_add(core, object); break;
    case RECORD_NODE: node_add(core, object); break;
    case RECORD_RECEIPT: receipt_add(core, object); break;

    case RECORD_QOS:
    case RECORD_ACCOUNT:
    case RECORD_USER:
    case RECORD_BALANCE: accounts_load(core, kind, object); break;
    case RECORD_HOOK: hook_add(core, object); break;
    case RECORD_RESERVATION: return reservation_load(core, object);
    case RECORD_ROLL: roll_load(core, object); break;
    case RECORD_STEP: step_load(core, object); break;
    case RECORD_AUTHORITY:
    case RECORD_TOKEN:
    case RECORD_CREDENTIAL: trust_load(core, kind, object); break;
    case RECORD_API_TOKEN: api_tokens_load(core, object); break;
    case RECORD_JOURNAL: *VEC_ADD(&core->journal) = *(struct journal_entry *)object; break;
    case RECORD_JOB: return load_job(core, object);
    default: break;
    }
    return true;
}

static void found_cluster(struct core *core)
{
    struct settings *settings = &core->cluster.settings;
    struct queue queue;
    object_init(&queue_schema, &queue);
    queue.name = text_copy(FIRST_QUEUE);
    queue.queue_type = QUEUE_EXECUTION;
    queue.enabled = queue.started = true;
    queue_add(core, &queue);
    settings->name = text_copy(core->options.host);
    settings->default_queue = text_copy(FIRST_QUEUE);
    core_save(core, RECORD_QUEUE, &queue);
    core_save(core, RECORD_SETTINGS, settings);
}

void core_start(struct core *core, int64_t last_job_id)
{
    struct settings *settings = &core->cluster.settings;
    if (!settings->name)
        found_cluster(core);
    settings->version = text_copy(BERTH_VERSION);
    settings->leader = text_copy(core->options.host);
    settings->started = core->now;
    core->last_job_id = MAX_OF(last_job_id, settings->first_job_id - 1);
    cluster_measure_pools(&core->cluster);
    accounts_start(core);
    depend_watch_later_jobs(core);
    dormant_check_mixing(core);
    EACH_JOB (job, core) {
        /* Its start time may have come while the server was away. A member's timer sees to that. */
        if (!job->entry->cohort)
            job_note_eligible(core, job);
        job_file(core, job);
    }
    jobs_wake(core);
    steps_start(core);
    hooks_start(core);
    if (core->options.closing && !core->options.store_fault)
        cluster_close(core, NULL);
}

void core_free(struct core *core)
{
    if (!core)
        return;
    hooks_end(core);
    steps_free(core);
    jobs_free(core);
    rolls_free(core);
    reservations_free(core);
    nodes_free(core);
    receipts_free(core);
    trust_free(core);
    api_tokens_free(core);
    feed_free(core);
    metrics_free(core);
    accounts_close(core);
    while (core->cluster.queues.count)
        queue_drop(core, core->cluster.queues.items[0]);
    VEC_EACH (def, &core->cluster.resources)
        object_free(&resource_def_schema, def);
    VEC_FREE(&core->cluster.resources);
    VEC_FREE(&core->cluster.queues);
    VEC_FREE(&core->news);
    VEC_EACH (entry, &core->journal)
        object_free(&journal_entry_schema, entry);
    VEC_FREE(&core->journal);
    stock_free(&core->cluster.pool);
    cluster_end(&core->cluster);
    object_free(&settings_schema, &core->cluster.settings);
    free(core);
}

static void prune(struct core *core)
{
    int64_t life = MAX_OF(history_life(&core->cluster.settings), SHORTEST_HISTORY);
    core_emit(core, (struct effect){EFFECT_PRUNE, .before = core->now - life});
    receipts_expire(core);
    trust_prune(core);
    api_tokens_prune(core);
    core->next_prune = core->now + PRUNE_EVERY;
}

/* Were a claim made and given up for ever, the server would answer nobody. A claim's own timer
 * brings the next turn. */
static bool may_pass_again(struct core *core, int round)
{
    enum { MOST_ROUNDS = 1000 };
    if (round == MOST_ROUNDS)
        core_log(core, "the scheduler has not settled after %d passes, and goes on later", round);
    return round < MOST_ROUNDS;
}

static void on_schedule(struct core *core, const struct event *event)
{
    const struct settings *settings = &core->cluster.settings;
    struct planning *planning = core->cluster.planning;
    planning->turn_began = planning->work;
    steps_expire(core);
    hooks_settle(core);
    accounts_turn(core);
    rolls_follow(core);
    reservations_review(core);
    shuns_review(core);
    core->needs_pass |= pass_next_due(&core->cluster, core->now) <= core->now;
    /* A start can meet another job's dependency, and a claim can be ready at once. */
    for (int round = 0; core->needs_pass && may_pass_again(core, round); round++) {
        uint64_t claims_made = core->claims_made;
        yields_expire(core);
        claims_advance(core);
        restore_foresee(core);
        if (settings->scheduling && !settings->closing && !core->awaits_agents)
            pass_run(&core->cluster, core->now, run_start, claim_make, core);
        else
            pass_forgo(&core->cluster);
        core->needs_pass = core->claims_made != claims_made || core->gpus_taken;
        core->gpus_taken = false;
        restore_settle(core);

        depend_settle(core);
        rolls_plan(core);
    }
    hooks_watch(core);
    steps_turn(core);
    jobs_save(core);
    usage_save(core);
    dormant_shed(core);
    core->due_taken = 0;
    feed_turn(core);
    if (core->now >= core->next_prune || core->next_prune > core->now + PRUNE_EVERY)
        prune(core);
}

static void on_stored(struct core *core, const struct event *event)
{
    steps_retire(core, event->serial);
    jobs_retire(core, event->serial);
    usage_stored(core, event->serial);
    metrics_note_write(core, event->micros);
    if (event->more_to_prune)
        core->next_prune = core->now;
}

/* See core/store_trouble.h. */
static void stand_still(struct core *core, const struct event *event)
{
    if (event->kind == EVENT_REQUEST)
        on_request(core, event);
    else if (event->kind == EVENT_HANGUP)
        on_hangup(core, event);
    else if (event->kind == EVENT_SCHEDULE)
        feed_turn(core);
}

void core_step(struct core *core, const struct event *event)
{
    static void (*const handlers[])(struct core *, const struct event *) = {
        [EVENT_REQUEST] = on_request,       [EVENT_REPORT] = on_report,
        [EVENT_HANGUP] = on_hangup,         [EVENT_STORED] = on_stored,
        [EVENT_SCHEDULE] = on_schedule,     [EVENT_HOOK_RAN] = on_hook_ran,
        [EVENT_HOOKS_DONE] = on_hooks_done, [EVENT_TICK] = on_tick,
        [EVENT_FENCED] = on_fenced,
    };
    core->now = event->now;
    if (core->options.store_fault) {
        stand_still(core, event);
        return;
    }
    reservations_wake(core);
    jobs_wake(core);
    handlers[event->kind](core, event);
    depend_settle(core);
}

int64_t core_next_wake(const struct core *core)
{
    if (core->options.store_fault)
        return core->now + PRUNE_EVERY;
    int64_t wake = MIN_OF(jobs_next_wake(core), hooks_next_wake(core));
    wake = MIN_OF(wake, reservations_next_wake(core));
    wake = MIN_OF(wake, rolls_next_wake(core));
    wake = MIN_OF(wake, steps_next_wake(core));
    wake = MIN_OF(wake, usage_next_wake(core));
    wake = MIN_OF(wake, MAX_OF(pass_next_due(&core->cluster, core->now), core->now + 1));
    return core->options.keeps_no_history ? wake : MIN_OF(wake, core->next_prune);
}

bool core_is_behind(const struct core *core)
{
    if (core->options.store_fault)
        return false;
    return id_queue_size(&core->due) || core->cluster.planning->is_paused ||
           accounts_are_busy(core);
}
