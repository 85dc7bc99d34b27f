#include <stdlib.h>

#include "core/state.h"
#include "store/store.h"
#include "unit.h"

static int open_store(void **state)
{
    struct error err;
    *state = store_open(":memory:", STORE_WRITE, &err);
    return *state ? 0 : -1;
}

static int close_store(void **state)
{
    store_close(*state);
    return 0;
}

/* Frees the batch, and says whether there is more to prune. */
static bool write_batch(struct store *store, struct batch *batch)
{
    assert_true(store_write(store, batch));
    bool more = batch->more_to_prune;
    batch_free(batch);
    return more;
}

/* Job N finishes at time N, and belongs to user N % 3. */
static void add_finished(struct batch *batch, int64_t id, const char *hash)
{
    struct job job = {.id = id,
                      .state = JOB_FINISHED,
                      .owner.uid = id % 3,
                      .run.ended = id,
                      .script_hash = (char *)hash};
    batch_keep_blob(batch, hash, &(struct buf){(char *)"script", 6});
    batch_add(batch, &(struct effect){EFFECT_SAVE, RECORD_JOB, &job});
}

static bool prune(struct store *store, int64_t before)
{
    struct batch batch = {0};
    batch_add(&batch, &(struct effect){EFFECT_PRUNE, .before = before});
    return write_batch(store, &batch);
}

static bool has_blob(struct store *store, const char *hash)
{
    struct buf bytes = {0};
    struct error err;
    assert_true(store_read_blob(store, hash, &bytes, &err));
    bool found = bytes.size;
    buf_free(&bytes);
    return found;
}

static void a_blob_goes_with_the_last_job_that_names_it(void **state)
{
    struct batch batch = {0};
    add_finished(&batch, 1, "shared");
    add_finished(&batch, 2, "own");
    add_finished(&batch, 3, "shared");
    write_batch(*state, &batch);
    prune(*state, 3);
    assert_true(has_blob(*state, "shared"));
    assert_false(has_blob(*state, "own"));
    prune(*state, 4);
    assert_false(has_blob(*state, "shared"));
}

static void ignore_effect(void *context, const struct effect *effect)
{
}

static void pruning_is_done_in_slices_and_frees_no_id(void **state)
{
    struct batch batch = {0};
    struct error err;
    for (int64_t id = 1; id <= 1500; id++)
        add_finished(&batch, id, NULL);
    write_batch(*state, &batch);
    assert_true(prune(*state, 2000));
    assert_false(prune(*state, 2000));
    struct core *core = core_new(&(struct core_options){"head", .emit = ignore_effect}, 0);
    assert_true(store_load(*state, core, &err));
    assert_int_equal(core->last_job_id, 1500);
    core_free(core);
}

static int64_t count_matches(struct store *store, struct job_filter filter)
{
    int64_t count = 0;
    int64_t last = 0;
    do {
        struct history page = {0};
        struct error err;
        assert_true(store_read_history(store, &filter, &page, &err));
        VEC_EACH (job, &page.jobs) {
            assert_true(job->id > last && job_filter_matches(&filter, job));
            last = job->id;
            count++;
            object_free(&job_schema, job);
        }
        VEC_FREE(&page.jobs);
        filter.after = page.more_after;
    } while (filter.after);
    return count;
}

static void each_way_of_paging_gives_every_match_once(void **state)
{
    struct batch batch = {0};
    int64_t uids[] = {1, 2};
    for (int64_t id = 1; id <= 24000; id++)
        add_finished(&batch, id, NULL);
    write_batch(*state, &batch);
    assert_int_equal(count_matches(*state, (struct job_filter){0}), 24000);
    assert_int_equal(count_matches(*state, (struct job_filter){.uids = {uids, 1}}), 8000);
    assert_int_equal(count_matches(*state, (struct job_filter){0, {uids, 2}, 301}), 15800);
    assert_int_equal(count_matches(*state, (struct job_filter){.finished_since = 23001}), 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_blob_goes_with_the_last_job_that_names_it, open_store,
                                        close_store),
        cmocka_unit_test_setup_teardown(pruning_is_done_in_slices_and_frees_no_id, open_store,
                                        close_store),
        cmocka_unit_test_setup_teardown(each_way_of_paging_gives_every_match_once, open_store,
                                        close_store),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
