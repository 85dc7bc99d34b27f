#include "server/engine.h"

#include <stdlib.h>

#include "base/ranges.h"
#include "server/accounting.h"
#include "server/recur.h"
#include "wire/frame.h"

struct letter {
    int64_t link;
    struct buf frame;
    bool raises; /* in place of those, an event for hooks */
    bool fences; /* or the node that `frame` names is to be fenced */
};

struct letters {
    VEC_FIELDS(struct letter);
};

/* Changes, and the messages that wait for them. */
struct parcel {
    struct batch batch;
    struct letters letters;
};

struct engine {
    struct engine_driver driver;
    struct core *core;
    struct store *reader;
    struct parcel open;
    struct parcel writing; /* its batch is empty unless a write is under way */
    bool needs_turn;
    struct error fault;
};

static void read_blob(struct engine *engine, const char *hash, struct buf *bytes)
{
    if (!hash)
        return;
    const struct buf *unwritten = batch_blob(&engine->open.batch, hash);
    if (!unwritten)
        unwritten = batch_blob(&engine->writing.batch, hash);
    if (unwritten)
        buf_add(bytes, unwritten->data, unwritten->size);
    else
        store_read_blob(engine->reader, hash, bytes, &engine->fault);
}

static struct job_files read_files(struct engine *engine, const struct job *job)
{
    struct job_files files = {0};
    if (job) {
        read_blob(engine, job->script_hash, &files.script);
        read_blob(engine, job->context_hash, &files.context);
    }
    return files;
}

static void keep_files(struct engine *engine, const struct effect *effect)
{
    const struct job *job = effect->files_of;
    struct job_files stored = read_files(engine, effect->object ? NULL : job);
    const struct job_files *files = effect->object ? effect->object : &stored;
    batch_keep_blob(&engine->open.batch, job->script_hash, &files->script);
    batch_keep_blob(&engine->open.batch, job->context_hash, &files->context);
    object_free(&job_files_schema, &stored);
}

static void post(struct engine *engine, const struct effect *effect)
{
    struct letter letter = {.link = effect->link};
    struct job_files files = read_files(engine, effect->files_of);
    if (effect->kind == EFFECT_REPLY) {
        struct reply reply = *(const struct reply *)effect->object;
        reply.files = files;
        frame_encode(FRAME_REPLY, &reply, &letter.frame);
    } else {
        struct order order = *(const struct order *)effect->object;
        order.files = files;
        frame_encode(FRAME_ORDER, &order, &letter.frame);
    }
    *VEC_ADD(&engine->open.letters) = letter;
    object_free(&job_files_schema, &files);
}

static void raise_event(struct engine *engine, const struct occasion *occasion)
{
    if (engine->driver.raise(engine->driver.context, occasion))
        *VEC_ADD(&engine->open.letters) = (struct letter){.raises = true};
}

static void post_fence(struct engine *engine, const char *node)
{
    struct letter *letter = VEC_ADD(&engine->open.letters);
    letter->fences = true;
    buf_add_text(&letter->frame, node);
}

static void on_effect(void *context, const struct effect *effect)
{
    struct engine *engine = context;
    if (effect->kind == EFFECT_REPLY || effect->kind == EFFECT_ORDER)
        post(engine, effect);
    else if (effect->kind == EFFECT_KEEP_FILES)
        keep_files(engine, effect);
    else if (effect->kind == EFFECT_LOG)
        engine->driver.log(engine->driver.context, effect->object);
    else if (effect->kind == EFFECT_NEWS || effect->kind == EFFECT_RESERVATION)
        accounting_record(effect, &engine->open.batch.lines);
    else if (effect->kind == EFFECT_FENCE)
        post_fence(engine, effect->object);
    else if (effect->kind == EFFECT_HOOK)
        raise_event(engine, effect->object);
    else
        batch_add(&engine->open.batch, effect);
}

struct engine *engine_open(struct core_options options, const struct engine_driver *driver,
                           struct store *reader, int64_t now, struct error *err)
{
    struct engine *engine = mem_alloc(1, sizeof *engine);
    options.emit = on_effect;
    options.context = engine;
    options.recur = recur_more;
    *engine = (struct engine){*driver, core_new(&options, now), reader, .needs_turn = true};
    if (store_load(reader, engine->core, err))
        return engine;
    engine_close(engine);
    return NULL;
}

static void parcel_free(struct parcel *parcel)
{
    batch_free(&parcel->batch);
    VEC_EACH (letter, &parcel->letters)
        buf_free(&letter->frame);
    VEC_FREE(&parcel->letters);
}

void engine_close(struct engine *engine)
{
    if (!engine)
        return;
    core_free(engine->core);
    parcel_free(&engine->open);
    parcel_free(&engine->writing);
    free(engine);
}

static void step(struct engine *engine, struct event event)
{
    core_step(engine->core, &event);
    engine->needs_turn = true;
}

static void forget(struct history *history)
{
    VEC_EACH (job, &history->jobs)
        object_free(&job_schema, job);
    VEC_FREE(&history->jobs);
    VEC_EACH (row, &history->usage)
        object_free(&usage_row_schema, row);
    VEC_FREE(&history->usage);
}

static bool recall_ids(struct engine *engine, struct ints *ids, size_t most,
                       struct history *history, struct error *err)
{
    bool ok = true;
    ranges_normalise(ids);
    forget(history);
    for (size_t i = 0; ok && i < ids->count && i < most; i++)
        ok = store_read_finished(engine->reader, ids->items[i], &history->jobs, err);
    return ok;
}

static void note_job(const struct hook_result *result, struct ints *ids)
{
    if (hook_result_makes_history(result))
        *VEC_ADD(ids) = result->job_id;
}

/* A hook may fail after its job has finished. If that cannot be read, the log still tells. */
void engine_step(struct engine *engine, struct event event)
{
    struct history history = {0};
    struct ints ids = {0};
    struct error ignored;
    if (event.kind == EVENT_HOOK_RAN)
        note_job(event.hook_result, &ids);
    if (event.kind == EVENT_REPORT)
        VEC_EACH (result, &event.report->hook_results)
            note_job(result, &ids);
    if (ids.count && !recall_ids(engine, &ids, SIZE_MAX, &history, &ignored))
        forget(&history);
    event.history = &history;
    step(engine, event);
    forget(&history);
    VEC_FREE(&ids);
}

static bool recall(struct engine *engine, const struct request *request, struct history *history,
                   struct error *err)
{
    bool listing = request->kind == REQUEST_LIST_JOBS;
    if (request->kind == REQUEST_LIST_ACCOUNTS && request->account_query.topic == TOPIC_USAGE)
        return store_read_usage(engine->reader, &request->account_query, &history->usage, err);
    if (listing && request->targets.count == 0)
        return request->filter.finished_since == UNSET ||
               store_read_history(engine->reader, &request->filter, history, err);
    struct ints ids = {0};
    VEC_EACH (target, &request->targets)
        if (!listing || target->id > request->filter.after)
            *VEC_ADD(&ids) = target->id;
    VEC_EACH (dependency, &request->job.depend.list)
        *VEC_ADD(&ids) = dependency->job;
    bool ok = recall_ids(engine, &ids, listing ? HISTORY_PAGE : SIZE_MAX, history, err);
    if (ok && request->revive) {
        /* A task brings its array back with it. */
        VEC_EACH (job, &history->jobs)
            if (job->array.id)
                *VEC_ADD(&ids) = job->array.id;
        ok = recall_ids(engine, &ids, SIZE_MAX, history, err);
    }
    VEC_FREE(&ids);
    return ok;
}

void engine_reply(struct engine *engine, int64_t link, const struct reply *reply)
{
    post(engine, &(struct effect){EFFECT_REPLY, .object = reply, .link = link});
    engine->needs_turn = true;
}

void engine_request(struct engine *engine, struct event event, struct request *request)
{
    struct history history = {0};
    struct reply refusal;
    object_init(&reply_schema, &refusal);
    text_give(&request->job.script_hash, blob_hash(&request->files.script));
    text_give(&request->job.context_hash, blob_hash(&request->files.context));
    event.kind = EVENT_REQUEST;
    event.request = request;
    event.history = &history;
    if (recur_expand(&request->reservation, &refusal.error) &&
        recall(engine, request, &history, &refusal.error))
        step(engine, event);
    else
        engine_reply(engine, event.link, &refusal);
    forget(&history);
}

/* Sending may deliver new events, so the letters are taken out of their parcel first. */
static void send_letters(struct engine *engine, struct letters *letters)
{
    struct letters taken = *letters;
    *letters = (struct letters){0};
    VEC_EACH (letter, &taken) {
        if (letter->fences) {
            engine->driver.fence(engine->driver.context, letter->frame.data);
            buf_free(&letter->frame);
        } else if (!letter->raises)
            engine->driver.send(engine->driver.context, letter->link, &letter->frame);
        else
            engine->driver.raise_stored(engine->driver.context);
    }
    VEC_FREE(&taken);
}

void engine_written(struct engine *engine, int64_t now)
{
    struct batch *batch = &engine->writing.batch;
    engine_step(engine, (struct event){EVENT_STORED, now, .serial = batch->serial,
                                       .more_to_prune = batch->more_to_prune});
    batch_free(batch);
    send_letters(engine, &engine->writing.letters);
}

static void dispatch(struct engine *engine)
{
    struct parcel *open = &engine->open;
    bool busy = engine->writing.batch.count != 0;
    if (open->batch.count && !busy) {
        engine->writing = *open;
        *open = (struct parcel){0};
        engine->driver.write(engine->driver.context, &engine->writing.batch);
    } else if (!open->batch.count && busy) {
        VEC_EACH (letter, &open->letters)
            *VEC_ADD(&engine->writing.letters) = *letter;
        VEC_FREE(&open->letters);
    } else if (!busy) {
        send_letters(engine, &open->letters);
    }
}

int64_t engine_turn(struct engine *engine, int64_t now)
{
    while (!engine_fault(engine) && (engine->needs_turn || now >= core_next_wake(engine->core))) {
        engine->needs_turn = false;
        core_step(engine->core, &(struct event){EVENT_SCHEDULE, now});
        if (!engine_fault(engine))
            dispatch(engine);
    }
    return core_next_wake(engine->core);
}

const struct error *engine_fault(const struct engine *engine)
{
    return engine->fault.code == ERR_NONE ? NULL : &engine->fault;
}

const struct core *engine_core(const struct engine *engine)
{
    return engine->core;
}
