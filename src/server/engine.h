/* The core joined to a store, under one rule: store, then tell.
 *
 * Effects gather in an open batch, and the replies and orders among them wait with it. Whenever no
 * write is under way, the open batch is handed over to be written; so a lone request waits for no
 * timer, and requests that come during a sync share the next. A message that needs no write of its
 * own still waits for the one under way, since it may reflect it. Only results that nobody awaits
 * are held back: see engine_is_holding().
 *
 * Reads go with a batch too. An event that is about something in history is parked until the next
 * batch has been written and its lookup answered. No write is under way at that moment, so each job
 * is either in memory or in the answer. Later events of the same link wait behind it.
 *
 * The engine has no sockets, threads or clock. The server and the fault simulation both drive it.
 */
#pragma once

#include "core/hook_driver.h"
#include "server/mail_text.h"
#include "store/store.h"

struct engine_driver {
    void *context;
    /* Takes the contents of `frame`. The link may have closed since. */
    void (*send)(void *context, int64_t link, struct buf *frame);
    /* Starts store_write(). Answer later with engine_written(). */
    void (*write)(void *context, struct batch *batch);
    void (*log)(void *context, const char *line);
    /* For an EFFECT_HOOK. If it returns true, `raise_stored` follows once that is stored. */
    bool (*raise)(void *context, const struct occasion *occasion);
    void (*raise_stored)(void *context);
    void (*fence)(void *context, const char *node); /* for an EFFECT_FENCE, once it is stored */
    /* Takes over the message. May be NULL. */
    void (*mail)(void *context, struct mail *mail);
};

/* Rebuilds the core from the store, on any thread. Sets the options' `emit` itself. */
struct engine *engine_load(struct core_options options, const struct engine_driver *driver,
                           struct store *store, int64_t now, struct error *err);
/* Its orders carry the epoch. */
void engine_start(struct engine *engine, int64_t epoch);
/* Drops all that is unwritten or unsent. No write may be under way. */
void engine_close(struct engine *engine);

/* Delivers a report or a hang-up, or a request, to which it adds what the core needs from the
 * store. */
void engine_step(struct engine *engine, struct event event);
void engine_request(struct engine *engine, struct event event, struct request *request);
/* Answers a request that the core has not seen. */
void engine_reply(struct engine *engine, int64_t link, const struct reply *reply);
void engine_refuse(struct engine *engine, int64_t link, const struct error *err);
/* The batch is on disk. After a write that failed, close the engine instead, and open another. */
void engine_written(struct engine *engine, int64_t now);

/* Call after the events that were ready, and by the time that it returns, which is `now` if work is
 * left. It may send. */
int64_t engine_turn(struct engine *engine, int64_t now, bool may_hold);
/* With `may_hold`, jobs' results that nobody waits for are kept back, to share the next sync. Their
 * agents still have them. While this is true, soon turn again without it. */
bool engine_is_holding(const struct engine *engine);

/* For checking invariants. */
const struct core *engine_core(const struct engine *engine);
