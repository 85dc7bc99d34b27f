/* The feed of events, metrics and API tokens, through the core. */

#include "../random.h"
#include "core/event_feed.h"
#include "core/web_tokens.h"
#include "rig.h"

#define FIRST INT64_C(1000000000)
#define HASH "0123456789abcdef0123"

static int set_up(void **state)
{
    rig_set_up(state);
    struct core *core = ((struct rig *)*state)->core;
    feed_free(core);
    core->feed = NULL;
    core->options.feed_from = FIRST;
    return 0;
}

static const struct feed_page *read_feed(struct rig *rig, const struct identity *who, int64_t after,
                                         bool wait)
{
    struct request request = request_about(REQUEST_READ_FEED, 0);
    request.feed = (struct feed_query){after, .wait = wait};
    object_free(&reply_schema, &rig->reply);
    assert_int_equal(rig_ask(rig, who, &request), ERR_NONE);
    return &rig->reply.feed;
}

static void a_reader_gets_each_event_once_or_is_told(void **state)
{
    struct rig *rig = *state;
    struct job job = {.id = 1};
    int64_t last = FIRST;
    int64_t after = FIRST;
    int gaps = 0;
    uint64_t seed = 13;
    for (int round = 0; round < 60; round++) {
        for (int64_t n = random_below(&seed, round % 20 ? FEED_PAGE : 3 * FEED_LENGTH); n > 0;
             n--, last++)
            feed_note_job(rig->core, &job, FEED_JOB_HELD);
        bool is_behind = last - after > FEED_LENGTH;
        const struct feed_page *page = read_feed(rig, &as_one, after, false);
        VEC_EACH (item, &page->items) {
            bool is_gap = is_behind && item == page->items.items;
            assert_int_equal(item->kind, is_gap ? FEED_MISSED : FEED_JOB_HELD);
            assert_int_equal(item->id, is_gap ? last - FEED_LENGTH : after + 1);
            after = item->id;
            gaps += is_gap;
        }
        assert_int_equal(page->last, after);
        assert_int_equal(page->more, after < last);
    }
    assert_true(gaps > 0);
    assert_int_equal(read_feed(rig, &as_one, last + 1, true)->items.items[0].kind, FEED_MISSED);
}

static void a_reader_waits_for_news_or_a_few_seconds(void **state)
{
    struct rig *rig = *state;
    read_feed(rig, &as_one, FIRST, true);
    rig_wait(rig, FEED_LONGEST_WAIT - 1);
    assert_null(rig->reply.server);
    rig_wait(rig, 1);
    assert_non_null(rig->reply.server);
    assert_false(rig->reply.feed.more);
    read_feed(rig, &as_one, FIRST, true);
    rig_hang_up(rig, "n1");
    assert_true(rig->reply.feed.more);
    assert_string_equal(read_feed(rig, &as_one, FIRST, true)->items.items[0].state, "down");
}

static void a_waiter_for_a_job_is_forgotten_when_it_hangs_up(void **state)
{
    struct rig *rig = *state;
    int64_t id = rig_submit(rig, request_for(1, 1, 0));
    const struct ints *waiters = &job_find(rig->core, id)->waiters;
    rig_do(rig, &as_two, REQUEST_WAIT, id);
    rig_step(rig, (struct event){EVENT_HANGUP, 0, RIG_CLIENT + 1, .awaited = id});
    assert_int_equal(waiters->count, 1);
    rig_step(rig, (struct event){EVENT_HANGUP, 0, RIG_CLIENT, .awaited = id});
    assert_int_equal(waiters->count, 0);
}

static void a_preemption_is_counted_and_its_cause_kept_private(void **state)
{
    struct rig *rig = *state;
    assert_created(rig, CONFIG_QUEUE, "urgent",
                   "queue_type=execution priority=200 enabled=true started=true");
    assert_set(rig, CONFIG_SCHED, "", "preempt_order", "R");
    assert_set(rig, CONFIG_SERVER, "", "query_other_jobs", "false");
    int64_t victim = rig_submit(rig, request_for(4, 4, 0));
    rig_wait(rig, 100);
    struct request urgent = request_for(4, 4, 0);
    urgent.job.queue = text_copy("urgent");
    assert_int_equal(rig_ask(rig, &as_two, &urgent), ERR_NONE);
    int64_t urgent_id = rig->reply.job_id;
    rig_wait(rig, 20);
    rig_end(rig, victim, OUTCOME_PREEMPTED);

    int64_t causes = 0;
    const struct feed_page *all = read_feed(rig, &as_root, 0, false);
    VEC_EACH (item, &all->items)
        causes += item->for_job;
    assert_int_equal(causes, urgent_id);
    const struct feed_page *own = read_feed(rig, &as_one, 0, false);
    assert_int_equal(own->items.count, 4);
    VEC_EACH (item, &own->items)
        assert_true(item->job == victim && !item->for_job);

    assert_int_equal(rig_do(rig, &as_two, REQUEST_READ_METRICS, 0), ERR_NONE);
    const struct metric_counts *counts = &rig->reply.metrics.counters;
    assert_int_equal(counts_get(&counts->preemptions, METHOD_REQUEUE), 1);
    assert_int_equal(counts_get(&counts->lost, METHOD_REQUEUE), 16 * 100);
    assert_int_equal(counts->waits.sum, 20);
    assert_int_equal(rig->reply.metrics.used_cpus, 16);
}

static enum error_code token_do(struct rig *rig, const struct identity *who,
                                enum api_token_verb verb, const char *text)
{
    struct request request = request_about(REQUEST_API_TOKEN, 0);
    request.api_token =
        (struct api_token_request){verb, text_copy(text), NULL, 60, text_copy(text)};
    return rig_ask(rig, who, &request);
}

/* Root carries it, and lends it none of root's rights. */
static enum error_code bear(struct rig *rig, const char *hash, enum request_kind kind)
{
    struct request request = request_about(kind, 0);
    request.bearer = text_copy(hash);
    return rig_ask(rig, &as_root, &request);
}

static void a_token_only_reads_and_only_while_it_lasts(void **state)
{
    struct rig *rig = *state;
    int allowed = 0;
    assert_int_equal(token_do(rig, &as_one, API_TOKEN_MAKE, HASH), ERR_NONE);
    assert_null(rig->reply.api_tokens.items[0].hash);
    for (enum request_kind kind = REQUEST_SUBMIT; kind <= REQUEST_API_TOKEN; kind++) {
        bool is_denied = bear(rig, HASH, kind) == ERR_DENIED;
        assert_true(is_denied || !request_is_change(kind));
        assert_int_equal(rig->reply.role, ROLE_NONE);
        allowed += !is_denied;
    }
    assert_int_equal(allowed, 6);
    assert_int_equal(bear(rig, "0123456789abcdef0124", REQUEST_LIST_JOBS), ERR_DENIED);
    assert_int_equal(bear(rig, "", REQUEST_LIST_JOBS), ERR_DENIED);
    assert_set(rig, CONFIG_SERVER, "", "operators", "one");
    assert_int_equal(bear(rig, HASH, REQUEST_LIST_JOBS), ERR_NONE);
    assert_int_equal(rig->reply.role, ROLE_OPERATOR);
    rig_wait(rig, 60);
    assert_int_equal(bear(rig, HASH, REQUEST_LIST_JOBS), ERR_DENIED);
    rig_wait(rig, 2 * 86400);
    assert_int_equal(rig->core->api_tokens.count, 0);
}

static void tokens_are_their_makers_and_few(void **state)
{
    struct rig *rig = *state;
    for (int i = 0; i <= MOST_API_TOKENS; i++) {
        char *hash = text_format("%012d-rest", i);
        assert_int_equal(token_do(rig, &as_one, API_TOKEN_MAKE, hash),
                         i < MOST_API_TOKENS ? ERR_NONE : ERR_OVER_LIMIT);
        free(hash);
    }
    assert_int_equal(token_do(rig, &as_one, API_TOKEN_MAKE, "000000000007-rest"), ERR_NONE);
    assert_int_equal(token_do(rig, &as_two, API_TOKEN_MAKE, "000000000007-rest"), ERR_EXISTS);
    assert_int_equal(token_do(rig, &as_two, API_TOKEN_LIST, NULL), ERR_NONE);
    assert_int_equal(rig->reply.api_tokens.count, 0);
    assert_int_equal(token_do(rig, &as_two, API_TOKEN_REVOKE, "000000000007"), ERR_BAD_VALUE);
    assert_int_equal(token_do(rig, &as_root, API_TOKEN_REVOKE, "000000000007"), ERR_NONE);
    assert_int_equal(bear(rig, "000000000007-rest", REQUEST_LIST_JOBS), ERR_DENIED);
    assert_int_equal(bear(rig, "000000000008-rest", REQUEST_LIST_JOBS), ERR_NONE);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, rig_tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_reader_gets_each_event_once_or_is_told),
        TEST(a_reader_waits_for_news_or_a_few_seconds),
        TEST(a_waiter_for_a_job_is_forgotten_when_it_hangs_up),
        TEST(a_preemption_is_counted_and_its_cause_kept_private),
        TEST(a_token_only_reads_and_only_while_it_lasts),
        TEST(tokens_are_their_makers_and_few),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
