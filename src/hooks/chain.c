#include "hooks/chain.h"

#include <stdlib.h>

#include "base/clock.h"
#include "hooks/pool.h"
#include "hooks/total.h"

/* So that one slow hook leaves workers for the others. */
enum { MOST_OF_ONE_HOOK = MOST_WORKERS / 2 };

struct hook_chain {
    struct hook_pool *pool;
    struct hook_chain_owner owner;
    struct hooks hooks;
    size_t at;
    bool check_only;
    struct hook_input input;
    struct hook_result total;
    struct lane *lane;
    struct hook_chain *behind; /* in its lane, while it has no call */
    struct hook_call *call;
    uv_poll_t *watch;
    uv_timer_t timer;
};

/* The calls of one hook: how many run, and those that wait for their turn. */
struct lane {
    char *hook;
    size_t running;
    struct hook_chain *first;
    struct hook_chain *last;
    struct lane *next;
};

static struct lane *lanes;
static size_t running;

static void step(struct hook_chain *chain);

static void on_readable(uv_poll_t *watch, int status, int events)
{
    step(watch->data);
}

static void on_deadline(uv_timer_t *timer)
{
    step(timer->data);
}

static void arm(struct hook_chain *chain)
{
    int64_t left = hook_call_deadline(chain->call) - clock_steady_ms();
    uv_timer_start(&chain->timer, on_deadline, (uint64_t)MAX_OF(left, 0) + 1, 0);
}

static void begin_call(struct hook_chain *chain)
{
    running++;
    chain->lane->running++;
    chain->call = hook_call_start(chain->pool, &chain->hooks.items[chain->at],
                                  chain->check_only ? NULL : &chain->input);
    uv_poll_t *watch = mem_alloc(1, sizeof *watch);
    watch->data = chain;
    if (hook_call_fd(chain->call) >= 0 &&
        uv_poll_init(chain->timer.loop, watch, hook_call_fd(chain->call)) == 0) {
        chain->watch = watch;
        uv_poll_start(watch, UV_READABLE, on_readable);
    } else {
        free(watch);
    }
    arm(chain);
}

/* The lane with the fewest calls goes first, and one that is empty is dropped. */
static void admit(void)
{
    for (;;) {
        struct lane *best = NULL;
        for (struct lane **link = &lanes, *lane; (lane = *link);) {
            if (!lane->first && !lane->running) {
                *link = lane->next;
                free(lane->hook);
                free(lane);
                continue;
            }
            if (lane->first && (!best || lane->running < best->running))
                best = lane;
            link = &lane->next;
        }
        if (!best || best->running >= MOST_OF_ONE_HOOK || running >= MOST_WORKERS)
            return;
        struct hook_chain *chain = best->first;
        best->first = chain->behind;
        begin_call(chain);
    }
}

static void line_up(struct hook_chain *chain)
{
    const char *name = chain->hooks.items[chain->at].name;
    struct lane *lane = lanes;
    while (lane && !text_equal(lane->hook, name))
        lane = lane->next;
    if (!lane) {
        lane = mem_alloc(1, sizeof *lane);
        *lane = (struct lane){.hook = text_copy(name), .next = lanes};
        lanes = lane;
    }
    chain->lane = lane;
    chain->behind = NULL;
    *(lane->first ? &lane->last->behind : &lane->first) = chain;
    lane->last = chain;
    admit();
}

static void leave_line(struct hook_chain *chain)
{
    struct hook_chain *ahead = NULL;
    struct hook_chain **link = &chain->lane->first;
    for (; *link != chain; link = &ahead->behind)
        ahead = *link;
    *link = chain->behind;
    if (!chain->behind)
        chain->lane->last = ahead;
}

static void free_watch(uv_handle_t *watch)
{
    free(watch);
}

static void end_call(struct hook_chain *chain)
{
    if (chain->watch)
        uv_close((uv_handle_t *)chain->watch, free_watch);
    uv_timer_stop(&chain->timer);
    hook_call_free(chain->call);
    chain->watch = NULL;
    chain->call = NULL;
    chain->lane->running--;
    running--;
}

static void free_chain(uv_handle_t *timer)
{
    struct hook_chain *chain = timer->data;
    hooks_free(&chain->hooks);
    object_free(&hook_input_schema, &chain->input);
    object_free(&hook_result_schema, &chain->total);
    free(chain);
}

static void step(struct hook_chain *chain)
{
    const struct hook *hook = &chain->hooks.items[chain->at];
    const struct hook_result *result = hook_call_step(chain->call);
    if (!result) {
        arm(chain);
        return;
    }
    if (!chain->check_only)
        hook_result_log(result);
    if (chain->owner.ran)
        chain->owner.ran(chain->owner.data, hook, result);
    total_add(&chain->total, result, &chain->input);
    end_call(chain);
    if (chain->total.ending == ENDING_ACCEPTED && ++chain->at < chain->hooks.count) {
        line_up(chain);
        return;
    }
    chain->owner.done(chain->owner.data, hook, &chain->total, &chain->input);
    uv_close((uv_handle_t *)&chain->timer, free_chain);
    admit();
}

struct hook_chain *hook_chain_start(uv_loop_t *loop, struct hook_pool *pool,
                                    const struct hook *hooks, size_t count,
                                    const struct hook_input *input, struct hook_chain_owner owner)
{
    struct hook_chain *chain = mem_alloc(1, sizeof *chain);
    *chain = (struct hook_chain){.pool = pool, .owner = owner, .check_only = !input};
    for (size_t i = 0; i < count; i++)
        object_copy(&hook_schema, VEC_ADD(&chain->hooks), &hooks[i]);
    if (input)
        object_copy(&hook_input_schema, &chain->input, input);
    object_init(&hook_result_schema, &chain->total);
    uv_timer_init(loop, &chain->timer);
    chain->timer.data = chain;
    line_up(chain);
    return chain;
}

void hook_chain_cancel(struct hook_chain *chain)
{
    if (chain->call)
        end_call(chain);
    else
        leave_line(chain);
    uv_close((uv_handle_t *)&chain->timer, free_chain);
    admit();
}
