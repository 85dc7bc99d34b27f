#include "server/engine.h"

#include <stdlib.h>

#include "core/state.h"
#include "server/accounting.h"
#include "server/letter.h"
#include "server/parked.h"
#include "server/recur.h"
#include "wire/frame.h"

enum { FULL_BATCH = 500 }; /* changes */

/* A batch, and the messages and events that wait for it. */
struct parcel {
    struct batch batch;
    struct letters letters;
    struct {
        VEC_FIELDS(struct parked *);
    } parked;
};

struct engine {
    struct engine_driver driver;
    struct core *core;
    struct blobs *blobs;
    int64_t epoch;
    int64_t last_job_id; /* as loaded */
    struct parcel open;
    struct parcel writing; /* its batch is the driver's, which may add to it on another thread */
    bool is_writing;
    bool needs_turn;
};

static void keep_files(struct engine *engine, const struct job *job, const struct job_files *files)
{
    batch_keep_blob(&engine->open.batch, job->script_hash, &files->script);
    batch_keep_blob(&engine->open.batch, job->context_hash, &files->context);
}

static void post(struct engine *engine, const struct effect *effect)
{
    *VEC_ADD(&engine->open.letters) =
        letter_write(effect, engine->epoch, engine->blobs, &engine->open.batch);
}

static void raise_event(struct engine *engine, const struct occasion *occasion)
{
    if (engine->driver.raise(engine->driver.context, occasion))
        VEC_ADD(&engine->open.letters)->kind = LETTER_RAISE;
}

static void post_fence(struct engine *engine, const char *node)
{
    struct letter *letter = VEC_ADD(&engine->open.letters);
    letter->kind = LETTER_FENCE;
    buf_add_text(&letter->frame, node);
}

static void take_news(struct engine *engine, const struct effect *news)
{
    struct mail *mail = engine->driver.mail ? mail_compose(news) : NULL;
    accounting_record(news, &engine->open.batch.lines);
    if (mail)
        *VEC_ADD(&engine->open.letters) = (struct letter){LETTER_MAIL, .mail = mail};
}

static void on_effect(void *context, const struct effect *effect)
{
    struct engine *engine = context;
    if (effect->kind == EFFECT_REPLY || effect->kind == EFFECT_ORDER)
        post(engine, effect);
    else if (effect->kind == EFFECT_KEEP_FILES)
        keep_files(engine, effect->files_of, effect->object);
    else if (effect->kind == EFFECT_LOG)
        engine->driver.log(engine->driver.context, effect->object);
    else if (effect->kind == EFFECT_NEWS || effect->kind == EFFECT_RESERVATION)
        take_news(engine, effect);
    else if (effect->kind == EFFECT_FENCE)
        post_fence(engine, effect->object);
    else if (effect->kind == EFFECT_HOOK)
        raise_event(engine, effect->object);
    else
        batch_add(&engine->open.batch, effect);
}

struct engine *engine_load(struct core_options options, const struct engine_driver *driver,
                           struct store *store, int64_t now, struct error *err)
{
    struct engine *engine = mem_alloc(1, sizeof *engine);
    options.emit = on_effect;
    options.context = engine;
    options.recur = recur_more;
    *engine = (struct engine){*driver, core_new(&options, now), blobs_new(), .needs_turn = true};
    if (store_load(store, engine->core, &engine->last_job_id, err))
        return engine;
    engine_close(engine);
    return NULL;
}

void engine_start(struct engine *engine, int64_t epoch)
{
    engine->epoch = epoch;
    core_start(engine->core, engine->last_job_id);
}

static void parcel_free(struct parcel *parcel)
{
    batch_free(&parcel->batch);
    letters_free(&parcel->letters);
    VEC_EACH (parked, &parcel->parked)
        parked_free(*parked);
    VEC_FREE(&parcel->parked);
}

void engine_close(struct engine *engine)
{
    if (!engine)
        return;
    core_free(engine->core);
    blobs_free(engine->blobs);
    parcel_free(&engine->open);
    parcel_free(&engine->writing);
    free(engine);
}

static void step(struct engine *engine, const struct event *event)
{
    /* An order of no kind tells an agent at once whether to trust this server. */
    if (engine->epoch && event->kind == EVENT_REPORT && event->report->kind == REPORT_HELLO) {
        struct order order;
        object_init(&order_schema, &order);
        post(engine, &(struct effect){EFFECT_ORDER, .object = &order, .link = event->link});
    }
    core_step(engine->core, event);
    engine->needs_turn = true;
}

static bool has_parked(const struct parcel *parcel, int64_t link)
{
    VEC_EACH (parked, &parcel->parked)
        if ((*parked)->event.link == link)
            return true;
    return false;
}

void engine_step(struct engine *engine, struct event event)
{
    static const struct history no_history;
    bool is_behind = event.link && (has_parked(&engine->open, event.link) ||
                                    has_parked(&engine->writing, event.link));
    event.history = &no_history;
    if (!is_behind && !parked_is_needed(engine->core, &event)) {
        step(engine, &event);
        return;
    }
    struct parked *parked = *VEC_ADD(&engine->open.parked) = parked_new(&event);
    *VEC_ADD(&engine->open.batch.lookups) = &parked->lookup;
    engine->needs_turn = true;
}

void engine_reply(struct engine *engine, int64_t link, const struct reply *reply)
{
    post(engine, &(struct effect){EFFECT_REPLY, .object = reply, .link = link});
    engine->needs_turn = true;
}

void engine_refuse(struct engine *engine, int64_t link, const struct error *err)
{
    struct reply refusal;
    object_init(&reply_schema, &refusal);
    refusal.error = *err;
    engine_reply(engine, link, &refusal);
}

/* A change to an array may give a task an id. */
static bool may_take_an_id(const struct request *request)
{
    return request->kind == REQUEST_SUBMIT ||
           (request_is_change(request->kind) && request->targets.count);
}

/* The command tries again by itself. */
static void put_off(struct engine *engine, int64_t link)
{
    static const struct error why = {
        ERR_UNREACHABLE, .text = "the cluster has just been restored, and waits for its nodes"};
    struct letter *letter = VEC_ADD(&engine->open.letters);
    *letter = (struct letter){LETTER_FRAME, link};
    frame_encode(FRAME_AWAY, &why, &letter->frame);
    engine->needs_turn = true;
}

void engine_request(struct engine *engine, struct event event, struct request *request)
{
    struct error err;
    if (engine->core->awaits_agents && may_take_an_id(request)) {
        put_off(engine, event.link);
        return;
    }
    text_give(&request->job.script_hash,
              blobs_name(engine->blobs, &request->files.script, event.now));
    text_give(&request->job.context_hash,
              blobs_name(engine->blobs, &request->files.context, event.now));
    event.kind = EVENT_REQUEST;
    event.request = request;
    if (recur_expand(&request->reservation, &err))
        engine_step(engine, event);
    else
        engine_refuse(engine, event.link, &err);
}

/* Any other event goes on without its history: the log still tells of a hook's failure. */
static void resume(struct engine *engine, struct parked *parked, int64_t now)
{
    bool failed = parked->lookup.error.code != ERR_NONE;
    parked->event.now = now;
    if (failed)
        lookup_free(&parked->lookup);
    if (failed && parked->event.kind == EVENT_REQUEST)
        engine_refuse(engine, parked->event.link, &parked->lookup.error);
    else
        step(engine, &parked->event);
}

void engine_written(struct engine *engine, int64_t now)
{
    struct parcel done = engine->writing;
    engine->writing = (struct parcel){0};
    engine->is_writing = false;
    if (done.batch.count)
        engine_step(engine, (struct event){EVENT_STORED, now, .serial = done.batch.serial,
                                           .more_to_prune = done.batch.more_to_prune,
                                           .micros = done.batch.micros});
    VEC_EACH (parked, &done.parked)
        resume(engine, *parked, now);
    VEC_EACH (blob, &done.batch.wanted)
        blobs_remember(engine->blobs, blob->hash, &blob->bytes);
    letters_complete(&done.letters, &done.batch);
    engine->needs_turn = true;
    letters_send(&done.letters, &engine->driver);
    parcel_free(&done);
}

bool engine_is_holding(const struct engine *engine)
{
    const struct parcel *open = &engine->open;
    VEC_EACH (letter, &open->letters)
        if (!letter->can_wait)
            return false;
    return open->letters.count && open->batch.count && open->batch.count < FULL_BATCH &&
           !open->parked.count && !engine->is_writing;
}

static void dispatch(struct engine *engine)
{
    struct parcel *open = &engine->open;
    bool has_work = !batch_is_empty(&open->batch);
    bool busy = engine->is_writing;
    if (has_work && !busy) {
        engine->is_writing = true;
        open->batch.history_size = engine->core->cluster.settings.job_history_size;
        engine->writing = *open;
        *open = (struct parcel){0};
        engine->driver.write(engine->driver.context, &engine->writing.batch);
    } else if (!has_work && busy) {
        VEC_EACH (letter, &open->letters)
            *VEC_ADD(&engine->writing.letters) = *letter;
        VEC_FREE(&open->letters);
    } else if (!busy) {
        letters_send(&open->letters, &engine->driver);
    }
}

/* Jobs that started now would only wait for the disk, and crowd others out of the CPU's cache. */
static bool is_ahead_of_store(const struct engine *engine)
{
    return engine->is_writing && engine->open.batch.count >= FULL_BATCH;
}

int64_t engine_turn(struct engine *engine, int64_t now, bool may_hold)
{
    if (is_ahead_of_store(engine))
        return now + 1;
    engine->needs_turn |= core_is_behind(engine->core) || (!may_hold && engine_is_holding(engine));
    while (engine->needs_turn || now >= core_next_wake(engine->core)) {
        engine->needs_turn = false;
        core_step(engine->core, &(struct event){EVENT_SCHEDULE, now});
        if (!may_hold || !engine_is_holding(engine))
            dispatch(engine);
    }
    return core_is_behind(engine->core) ? now : core_next_wake(engine->core);
}

const struct core *engine_core(const struct engine *engine)
{
    return engine->core;
}
