#include "agent/host_hooks.h"

#include <inttypes.h>
#include <stdlib.h>

#include "agent/hook_event.h"
#include "agent/value_cache.h"
#include "hooks/chain.h"

enum { SETTINGS_PATIENCE_MS = STARTUP_PATIENCE_MS + 1000 };

/* It waits `freq` seconds after each run, so runs never overlap. */
struct periodic {
    struct host_hooks *host;
    struct hook hook;
    uv_timer_t timer;
    struct hook_chain *chain; /* NULL between runs */
};

static void report(struct host_hooks *host, const struct hook_result *result)
{
    struct hook_results told = {0};
    ledger_add_result(host->ledger, hook_set_add_report(&told, result));
    ledger_report(host->ledger);
    object_free(&hook_result_schema, told.items);
    VEC_FREE(&told);
}

static void add_jobs(const struct host_hooks *host, struct hook_input *input)
{
    VEC_EACH (entry, &host->ledger->entries) {
        if (entry->status.outcome != OUTCOME_NONE)
            continue;
        struct order order;
        hook_event_recall(host->site, &entry->status, &order);
        hook_event_update_job(&order, &entry->status);
        object_copy(&job_schema, VEC_ADD(&input->jobs), &order.job);
        char *path = value_cache_path(host->site, &order.job);
        if (path)
            strings_give(&input->values_paths, text_format("%" PRId64 "=%s", order.job.id, path));
        free(path);
        object_free(&order_schema, &order);
    }
}

static struct hook_chain *run(struct host_hooks *host, enum hook_event event,
                              const struct hook *hooks, size_t count, struct hook_chain_owner owner)
{
    struct hook_input input;
    hook_event_init(host->site, event, &input);
    if (event == HOOK_EXECHOST_PERIODIC)
        add_jobs(host, &input);
    struct hook_chain *chain =
        hook_chain_start(host->loop, host->site->hooks->pool, hooks, count, &input, owner);
    object_free(&hook_input_schema, &input);
    return chain;
}

static void on_startup_ran(void *host, const struct hook *hook, const struct hook_result *result)
{
    report(host, result);
}

static void on_startup_done(void *data, const struct hook *last, struct hook_result *total,
                            struct hook_input *after)
{
    struct host_hooks *host = data;
    host->startup = NULL;
    host->started_up(host->loop);
}

/* Shallow copies. */
static struct hooks startup_hooks(const struct order *order)
{
    struct hooks chosen = {0};
    VEC_EACH (hook, &order->hooks)
        if (hook_is_on(hook, HOOK_ON(HOOK_EXECHOST_STARTUP)))
            *VEC_ADD(&chosen) = *hook;
    return chosen;
}

bool host_hooks_start_up(struct host_hooks *host)
{
    struct hooks chosen = startup_hooks(&host->site->hooks->order);
    if (host->startup)
        hook_chain_cancel(host->startup);
    host->startup = NULL;
    if (chosen.count)
        host->startup = run(host, HOOK_EXECHOST_STARTUP, chosen.items, chosen.count,
                            (struct hook_chain_owner){on_startup_ran, on_startup_done, host});
    VEC_FREE(&chosen);
    return host->startup != NULL;
}

static void on_due(uv_timer_t *timer);

static void on_periodic_ran(void *data, const struct hook *hook, const struct hook_result *result)
{
    report(((struct periodic *)data)->host, result);
}

static void on_periodic_done(void *data, const struct hook *last, struct hook_result *total,
                             struct hook_input *after)
{
    struct periodic *periodic = data;
    periodic->chain = NULL;
    uv_timer_start(&periodic->timer, on_due, (uint64_t)MAX_OF(periodic->hook.freq, 1) * 1000, 0);
}

static void on_due(uv_timer_t *timer)
{
    struct periodic *periodic = timer->data;
    periodic->chain = run(periodic->host, HOOK_EXECHOST_PERIODIC, &periodic->hook, 1,
                          (struct hook_chain_owner){on_periodic_ran, on_periodic_done, periodic});
}

static void on_closed(uv_handle_t *handle)
{
    struct periodic *periodic = handle->data;
    object_free(&hook_schema, &periodic->hook);
    free(periodic);
}

static void drop(struct host_hooks *host, size_t index)
{
    struct periodic *periodic = host->periodics.items[index];
    if (periodic->chain)
        hook_chain_cancel(periodic->chain);
    uv_close((uv_handle_t *)&periodic->timer, on_closed);
    VEC_REMOVE(&host->periodics, index);
}

static void schedule(struct host_hooks *host, const struct hook *hook)
{
    VEC_EACH (known, &host->periodics)
        if (text_equal((*known)->hook.name, hook->name))
            return;
    struct periodic *periodic = mem_alloc(1, sizeof *periodic);
    periodic->host = host;
    object_copy(&hook_schema, &periodic->hook, hook);
    uv_timer_init(host->loop, &periodic->timer);
    periodic->timer.data = periodic;
    uv_timer_start(&periodic->timer, on_due, host->has_settings ? 0 : SETTINGS_PATIENCE_MS, 0);
    *VEC_ADD(&host->periodics) = periodic;
}

void host_hooks_update(struct host_hooks *host)
{
    const struct hook_set *set = host->site->hooks;
    for (size_t i = host->periodics.count; i-- > 0;) {
        const struct hook *old = &host->periodics.items[i]->hook;
        const struct hook *now = hook_named(&set->order.hooks, old->name);
        if (!now || object_compare(&hook_schema, old, now) != 0)
            drop(host, i);
    }
    VEC_EACH (hook, &set->order.hooks)
        if (hook->kind == HOOK_PYTHON)
            hook_pool_warm(set->pool);
    if (set->order.hooks.count)
        hook_pool_open(set->pool);
    VEC_EACH (hook, &set->order.hooks)
        if (hook_is_on(hook, HOOK_ON(HOOK_EXECHOST_PERIODIC)))
            schedule(host, hook);
}

void host_hooks_replace(struct host_hooks *host, const struct order *order)
{
    struct order before = {.hooks = startup_hooks(&host->site->hooks->order)};
    struct order after = {.hooks = startup_hooks(order)};
    bool was_stale = order->answers_hello && host->hellos == 1 &&
                     object_compare(&order_schema, &before, &after) != 0;
    VEC_FREE(&before.hooks);
    VEC_FREE(&after.hooks);
    hook_set_replace(host->site->hooks, order);
    host_hooks_update(host);
    if (was_stale)
        host_hooks_start_up(host);
}

void host_hooks_take_settings(struct host_hooks *host, const struct order *order)
{
    hook_set_replace(host->site->hooks, order);
    VEC_EACH (periodic, &host->periodics)
        if (!host->has_settings && !(*periodic)->chain)
            uv_timer_start(&(*periodic)->timer, on_due, 0, 0);
    host->has_settings = true;
}

void host_hooks_release(struct host_hooks *host)
{
    if (host->startup)
        hook_chain_cancel(host->startup);
    host->startup = NULL;
    while (host->periodics.count)
        drop(host, 0);
    VEC_FREE(&host->periodics);
}
