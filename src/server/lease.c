#include "server/lease.h"

#include <stdlib.h>

#include "base/clock.h"

enum {
    LOOK_EVERY_MS = 200,
    RENEWALS_A_LIFE = 6,
    REST_MS = 1000,        /* after resigning */
    STUCK_LOOP_MS = 30000, /* or ten leases, if that is longer */
};

static void news_free(struct lease_news *news)
{
    if (!news)
        return;
    lease_holder_free(&news->leader);
    object_free(&authority_schema, &news->authority);
    free(news);
}

static bool read_leader(struct store *store, struct lease_news *news)
{
    struct {
        VEC_FIELDS(struct authority);
    } found = {0};
    bool ok = lease_read(store, &news->leader, &news->trouble) &&
              (!news->leader.address ||
               store_read_objects(store, RECORD_AUTHORITY, &found, &news->trouble));
    VEC_EACH (authority, &found) {
        object_free(&authority_schema, &news->authority);
        news->authority = *authority;
    }
    VEC_FREE(&found);
    return ok;
}

static bool consult(struct lease_keeper *keeper, struct store **store, struct lease_news *news)
{
    struct store_options options = {keeper->location, STORE_WRITE, .patience_ms = keeper->life_ms,
                                    .give_up = &keeper->stopping, .must_exist = keeper->must_exist};
    struct error *err = &news->trouble;
    if (!*store)
        *store = store_connect(&options, err);
    if (!*store)
        return false;
    keeper->must_exist = true;
    if (news->epoch)
        return lease_renew(*store, news->epoch, keeper->life_ms, err);
    return read_leader(*store, news) &&
           (news->leader.host ||
            lease_take(*store, &keeper->self, keeper->life_ms, &news->epoch, err));
}

/* Closing the connection is what makes the lease vacant. Its life is counted from before the
 * database was asked, so it runs out here no later than there. */
static void take_turn(struct lease_keeper *keeper, struct store **store)
{
    struct lease_news *news = mem_alloc(1, sizeof *news);
    int64_t began_ms = clock_steady_ms();
    news->epoch = keeper->epoch;
    uv_mutex_unlock(&keeper->lock);
    if (!consult(keeper, store, news)) {
        news->epoch = 0;
        lease_holder_free(&news->leader);
        store_close(*store);
        *store = NULL;
    }
    uv_mutex_lock(&keeper->lock);
    keeper->epoch = news->epoch;
    keeper->until_ms = began_ms + keeper->life_ms;
    news_free(keeper->news);
    keeper->news = news;
    uv_async_send(&keeper->wake);
}

static void rest(struct lease_keeper *keeper, int64_t ms)
{
    if (!keeper->stopping && !keeper->resigning)
        uv_cond_timedwait(&keeper->stirred, &keeper->lock, (uint64_t)ms * 1000000);
}

static void stand_aside(struct lease_keeper *keeper, struct store **store)
{
    keeper->epoch = 0;
    keeper->resigning = false;
    uv_mutex_unlock(&keeper->lock);
    store_close(*store);
    *store = NULL;
    uv_mutex_lock(&keeper->lock);
    rest(keeper, REST_MS);
}

static void keep(void *argument)
{
    struct lease_keeper *keeper = argument;
    struct store *store = NULL;
    int64_t stuck_ms = MAX_OF(STUCK_LOOP_MS, 10 * keeper->life_ms);
    uv_mutex_lock(&keeper->lock);
    while (!keeper->stopping) {
        if (keeper->resigning || clock_steady_ms() - keeper->loop_seen_ms > stuck_ms) {
            stand_aside(keeper, &store);
            continue;
        }
        take_turn(keeper, &store);
        rest(keeper,
             keeper->epoch ? MIN_OF(keeper->life_ms / RENEWALS_A_LIFE, REST_MS) : LOOK_EVERY_MS);
    }
    uv_mutex_unlock(&keeper->lock);
    store_close(store);
}

static void on_wake(uv_async_t *wake)
{
    struct lease_keeper *keeper = CONTAINER_OF(wake, struct lease_keeper, wake);
    uv_mutex_lock(&keeper->lock);
    struct lease_news *news = keeper->news;
    keeper->news = NULL;
    uv_mutex_unlock(&keeper->lock);
    if (news)
        keeper->on_news(keeper, news);
    news_free(news);
}

bool keeper_start(struct lease_keeper *keeper, uv_loop_t *loop, struct error *err)
{
    keeper->loop_seen_ms = clock_steady_ms();
    uv_mutex_init(&keeper->lock);
    uv_cond_init(&keeper->stirred);
    int status = uv_async_init(loop, &keeper->wake, on_wake);
    if (status == 0)
        status = uv_thread_create(&keeper->thread, keep, keeper);
    return status == 0 || FAIL(err, ERR_SYSTEM, "cannot start a thread: %s", uv_strerror(status));
}

bool keeper_holds(struct lease_keeper *keeper, int64_t epoch)
{
    uv_mutex_lock(&keeper->lock);
    keeper->loop_seen_ms = clock_steady_ms();
    bool holds = epoch && epoch == keeper->epoch && !keeper->resigning &&
                 keeper->loop_seen_ms < keeper->until_ms;
    uv_mutex_unlock(&keeper->lock);
    return holds;
}

void keeper_resign(struct lease_keeper *keeper, int64_t epoch)
{
    uv_mutex_lock(&keeper->lock);
    if (epoch && epoch == keeper->epoch) {
        keeper->resigning = true;
        uv_cond_signal(&keeper->stirred);
    }
    uv_mutex_unlock(&keeper->lock);
}

void keeper_stop(struct lease_keeper *keeper)
{
    uv_mutex_lock(&keeper->lock);
    keeper->stopping = true;
    uv_cond_signal(&keeper->stirred);
    uv_mutex_unlock(&keeper->lock);
    uv_thread_join(&keeper->thread);
    uv_close((uv_handle_t *)&keeper->wake, NULL);
    news_free(keeper->news);
    uv_cond_destroy(&keeper->stirred);
    uv_mutex_destroy(&keeper->lock);
}
