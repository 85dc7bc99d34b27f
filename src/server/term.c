#include "server/term.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/home.h"
#include "base/log.h"
#include "base/units.h"
#include "link/heap.h"
#include "link/link.h"
#include "server/fence.h"
#include "server/hooks.h"
#include "server/listen.h"
#include "server/location.h"
#include "server/mail.h"
#include "server/upgrade.h"
#include "server/values.h"
#include "store/reserve.h"

#define AMPLE_ROOM (4 * GIB)

enum { RETRY_MS = 1000, LONGEST_REST_MS = 32000, SOUND_AFTER_MS = 60000, FOLLOW_EVERY_MS = 10000 };

static void advance(struct term *term);

static bool is_shared(const struct term *term)
{
    return term->keeper.location;
}

static bool only_reads(const struct term *term)
{
    return term->fault.code != ERR_NONE;
}

/* A disk that had ample room is not asked again in the same second. */
bool daemon_disk_is_full(const struct daemon *daemon, size_t needed)
{
    static int64_t ample_at;
    struct term *term = daemon->term;
    const char *path = is_shared(term) ? daemon->store_folder : daemon->location;
    if (ample_at == daemon_now())
        return false;
    if (!reserve_is_at_risk(path, 0, AMPLE_ROOM))
        ample_at = daemon_now();
    bool is_short = reserve_is_at_risk(path, term->spare, 0);
    if (is_short != term->is_short)
        log_line(is_short ? "the disk of %s is nearly full: refusing new work until it has room"
                          : "the disk of %s has room again",
                 daemon->store_folder);
    term->is_short = is_short;
    return is_short || reserve_is_at_risk(path, term->spare, needed);
}

/* For commands, and unless it was the last thing said, for the log. */
static void explain(struct term *term, const char *text, bool is_logged)
{
    error_set(&term->daemon->absence, ERR_UNREACHABLE, "", "%s", text);
    if (!is_logged || text_equal(text, term->last_said))
        return;
    log_line("%s", text);
    text_set(&term->last_said, text);
}

static void stop_leading(struct daemon *daemon)
{
    peers_close_all(daemon);
    server_hooks_cancel(daemon);
    fences_cancel();
    daemon->engine = NULL;
    daemon->epoch = 0;
}

static void drop(struct term *term, const char *cause)
{
    if (term->daemon->engine) {
        log_line("%s; no longer leading, and dropping what was not stored", cause);
        stop_leading(term->daemon);
        text_set(&term->last_said, cause);
    }
    explain(term, cause, true);
    term->give_up = true;
}

static void end(struct term *term, const char *cause)
{
    drop(term, cause);
    if (is_shared(term)) {
        uv_timer_stop(&term->retry);
        keeper_resign(&term->keeper, term->epoch);
    }
    advance(term);
}

/* After one failure the store is opened afresh. After more, it is left alone for a while. */
static void end_in_failure(struct term *term, const struct error *failure)
{
    bool is_repeated = term->failed_ms && clock_steady_ms() - term->failed_ms < SOUND_AFTER_MS;
    term->failed_ms = clock_steady_ms();
    term->rest_ms = is_repeated ? MIN_OF(2 * term->rest_ms, LONGEST_REST_MS) : RETRY_MS / 2;
    uv_timer_stop(&term->retry);
    /* No other server could write either, so this one keeps the lease, to answer queries. */
    if (text_equal(failure->subject, STORE_DISK_FULL) && !only_reads(term)) {
        term->fault = *failure;
        drop(term, failure->text);
        advance(term);
        return;
    }
    if (is_repeated && !is_shared(term))
        term->fault = *failure;
    end(term, failure->text);
}

static void write_batch(void *context)
{
    struct term *term = context;
    uint64_t began = uv_hrtime();
    if (only_reads(term))
        store_write(term->store, term->batch);
    else
        accounting_log_write(&term->accounting, term->store, term->batch);
    term->batch->micros = (int64_t)(uv_hrtime() - began) / 1000;
}

static void on_written(void *context)
{
    struct term *term = context;
    const struct error failure = term->batch->error;
    term->batch = NULL;
    term_check(term);
    if (!term->daemon->engine)
        advance(term);
    else if (failure.code != ERR_NONE)
        end_in_failure(term, &failure);
    else
        engine_written(term->engine, daemon_now());
    links_flush();
}

static void start_write(void *daemon, struct batch *batch)
{
    struct term *term = ((struct daemon *)daemon)->term;
    term->batch = batch;
    if (!term->writer.work)
        writer_run(&term->writer, write_batch, on_written);
}

/* Opening it for writing makes a commit. */
static void try_writing(void *context)
{
    struct term *term = context;
    term->error = (struct error){0};
    store_close(store_open(term->daemon->location, STORE_WRITE, &term->error));
}

static void on_retry(uv_timer_t *timer);

static void on_tried(void *context)
{
    struct term *term = context;
    if (term->error.code == ERR_NONE) {
        log_line("the store can be written again");
        stop_leading(term->daemon);
        term->fault = (struct error){0};
        term->batch = NULL;
        uv_timer_stop(&term->retry);
        advance(term);
    } else if (term->batch) {
        writer_run(&term->writer, write_batch, on_written);
    }
}

/* A small write to a shared store may fit where real ones do not, so its trial is the next term. */
static void on_retry(uv_timer_t *timer)
{
    struct term *term = timer->data;
    if (!term->daemon->engine)
        advance(term);
    else if (is_shared(term))
        end(term, "seeing whether the database's disk has room again");
    else if (!term->writer.work)
        writer_run(&term->writer, try_writing, on_tried);
}

static void log_for_core(void *daemon, const char *line)
{
    log_line("%s", line);
}

static struct store *open_store(struct term *term)
{
    const struct daemon *daemon = term->daemon;
    struct store_options how = {daemon->location, STORE_WRITE,  term->epoch,    0,
                                &term->give_up,   &term->spare, is_shared(term)};
    struct store *store = only_reads(term) ? NULL : store_connect(&how, &term->error);
    if (store && !(upgrade_store(store, daemon->store_folder, &term->error) &&
                   store_check_blobs(store, &term->error))) {
        store_close(store);
        return NULL;
    }
    if (store || (is_shared(term) && !only_reads(term)))
        return store;
    if (!only_reads(term))
        term->fault = term->error;
    term->error = term->fault;
    how.access = STORE_READ;
    store = store_connect(&how, &(struct error){0});
    if (store && upgrade_is_done(store))
        return store;
    store_close(store);
    return NULL;
}

static void load(void *context)
{
    struct term *term = context;
    struct daemon *daemon = term->daemon;
    const struct engine_driver driver = {
        .context = daemon,
        .send = peers_send,
        .write = start_write,
        .log = log_for_core,
        .raise = server_hooks_raise,
        .raise_stored = server_hooks_raise_stored,
        .fence = fence_start,
        .mail = mail_post,
    };
    struct core_options options = {daemon->host, geteuid(), daemon->closing,
                                   .feed_from = 1000 * clock_wall_ms(), .slice = SERVER_SLICE};
    options.is_system = daemon->is_system;
    term->store = open_store(term);
    options.store_fault = only_reads(term) ? term->fault.text : NULL;
    if (term->store &&
        (is_shared(term) || store_read_epoch(term->store, &term->epoch, &term->error)))
        term->engine = engine_load(options, &driver, term->store, term->now, &term->error);
    if (term->engine && !only_reads(term))
        accounting_log_open(&term->accounting, term->store);
}

static void begin(struct term *term)
{
    struct daemon *daemon = term->daemon;
    daemon->engine = term->engine;
    daemon->epoch = term->epoch;
    engine_start(term->engine, term->epoch);
    server_hooks_warm(daemon);
    values_refresh(daemon->values);
    peers_lead(daemon);
    text_set(&term->last_said, NULL);
    if (only_reads(term)) {
        log_line("%s; only answering queries until the store can be written", term->fault.text);
        uv_timer_start(&term->retry, on_retry, (uint64_t)MAX_OF(term->rest_ms, RETRY_MS), RETRY_MS);
    }
}

static void on_loaded(void *context)
{
    struct term *term = context;
    if (!term->engine) {
        term->fault = (struct error){0};
        if (!is_shared(term))
            uv_timer_start(&term->retry, on_retry, RETRY_MS, 0);
        end(term, term->error.text);
    } else if (is_shared(term) && !keeper_holds(&term->keeper, term->epoch)) {
        end(term, "the lease was lost while the store loaded");
    } else if (is_shared(term)) {
        log_line("leading in epoch %" PRId64, term->epoch);
        begin(term);
    } else {
        log_line("rebuilt the state from the store");
        begin(term);
    }
}

static void close_store(void *context)
{
    struct term *term = context;
    store_close(term->store);
    term->store = NULL;
}

/* A failure shows again when the lease is next looked at. */
static void follow_accounting(void *context)
{
    struct term *term = context;
    struct store_options how = {term->daemon->location, STORE_READ, .give_up = &term->give_up};
    struct store *store = store_connect(&how, &term->error);
    if (store)
        accounting_log_follow(&term->accounting, store);
    store_close(store);
}

static void on_idle(void *term)
{
    advance(term);
}

/* Between terms: clears away the last, then loads the next if it may. */
static void advance(struct term *term)
{
    if (term->writer.work || term->daemon->engine)
        return;
    engine_close(term->engine);
    term->engine = NULL;
    term->give_up = false;
    if (term->store) {
        writer_run(&term->writer, close_store, on_idle);
    } else if (is_shared(term) ? keeper_holds(&term->keeper, term->offered)
                               : !uv_is_active((uv_handle_t *)&term->retry)) {
        if (is_shared(term) && term->offered != term->epoch)
            term->fault = (struct error){0};
        term->epoch = term->offered;
        term->now = daemon_now();
        writer_run(&term->writer, load, on_loaded);
    }
}

void term_check(struct term *term)
{
    const struct engine *engine = term->daemon->engine;
    if (is_shared(term) && !keeper_holds(&term->keeper, engine ? term->epoch : 0) && engine)
        end(term, "the database is away, or this server was paused: its lease has run out");
}

static void stand_by(struct term *term, const struct lease_news *news)
{
    const struct lease_holder *leader = &news->leader;
    char *text =
        leader->address
            ? text_format("standing by: %s leads, at %s", leader->host, leader->address)
            : text_format("standing by: %s leads, and has no --listen to relay commands to",
                          leader->host);
    explain(term, text, true);
    free(text);
    if (term->writer.work || clock_steady_ms() < term->follow_at_ms)
        return;
    term->follow_at_ms = clock_steady_ms() + FOLLOW_EVERY_MS;
    writer_run(&term->writer, follow_accounting, on_idle);
}

/* A database that turns a new server away is set up wrongly; twice, since it may be starting. */
static void judge_first_contact(struct term *term, const struct error *trouble)
{
    struct error err;
    if (trouble->code == ERR_NONE) {
        term->refusals = -1;
        if (!location_remember(term->daemon->store_folder, term->daemon->location, &err))
            log_line("%s", err.text);
    } else if (trouble->code != ERR_UNREACHABLE && ++term->refusals > 1) {
        term->daemon->has_failed = true;
        uv_stop(&term->daemon->loop);
    }
}

static void on_news(struct lease_keeper *keeper, const struct lease_news *news)
{
    struct term *term = CONTAINER_OF(keeper, struct term, keeper);
    struct daemon *daemon = term->daemon;
    bool is_troubled = news->trouble.code != ERR_NONE;
    /* Whatever the writer is waiting for is of no use now. */
    if (news->epoch != term->offered && term->writer.work)
        term->give_up = true;
    term->offered = news->epoch;
    if (term->refusals >= 0)
        judge_first_contact(term, &news->trouble);
    if (daemon->engine && news->epoch != term->epoch)
        end(term, is_troubled ? news->trouble.text : "the lease was lost");
    if (daemon->engine)
        return;
    /* A leader that still answers has the database, even if this server has not. */
    if (!is_troubled || !peers_is_following(daemon))
        peers_follow(daemon, news->leader.address, news->authority.key ? &news->authority : NULL);
    advance(term);
    if (is_troubled)
        explain(term, news->trouble.text, true);
    else if (news->leader.host)
        stand_by(term, news);
    else
        explain(term, "a server is taking the lead", false);
}

static bool lead_alone(struct term *term, struct error *err)
{
    term->now = daemon_now();
    load(term);
    *err = term->error;
    if (!term->engine ||
        !location_remember(term->daemon->store_folder, term->daemon->location, err))
        return false;
    begin(term);
    return true;
}

bool term_open(struct daemon *daemon, int64_t lease_ms, struct error *err)
{
    struct term *term = daemon->term = mem_alloc(1, sizeof *term);
    term->daemon = daemon;
    term->accounting.folder = HOME_ACCOUNTING;
    term->accounting.mark_path = HOME_STORE "/accounted";
    term->accounting.is_shared = store_is_shared(daemon->location);
    uv_timer_init(&daemon->loop, &term->retry);
    term->retry.data = term;
    if (term->accounting.is_shared)
        heap_share(); /* its jobs are loaded on the writing thread */
    if (!writer_start(&term->writer, &daemon->loop, term, err))
        return false;
    if (!store_is_shared(daemon->location))
        return lead_alone(term, err);
    struct lease_holder self = {daemon->host, (char *)peers_address(daemon)};
    term->keeper =
        (struct lease_keeper){daemon->location, self, lease_ms, on_news,
                              location_is_remembered(daemon->store_folder, daemon->location)};
    explain(term, "the database has not answered yet", false);
    return keeper_start(&term->keeper, &daemon->loop, err);
}

/* The lease goes first, so that a standby takes over at once and a hung write is not waited for. */
void term_close(struct term *term)
{
    term->give_up = true;
    if (is_shared(term))
        keeper_stop(&term->keeper);
    writer_stop(&term->writer);
    stop_leading(term->daemon);
    engine_close(term->engine);
    if (term->store && !is_shared(term) && !only_reads(term))
        accounting_log_settle(&term->accounting, term->store);
    close_store(term);
}
