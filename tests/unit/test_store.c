/* One suite for both stores. Given no address, it tests SQLite, and then has e2e/postgres.py start
 * a database and run it again with the address of that. */

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "both_stores.h"
#include "core/state.h"
#include "store/copy.h"
#include "store/lease.h"
#include "store/sets.h"
#include "store/sql.h"
#include "unit.h"

enum { LONG_MS = 600000 };

static const char *location = ":memory:";
static const struct lease_holder first = {(char *)"first", (char *)"first:1"};
static const struct lease_holder second = {(char *)"second"};

static struct store *connect_again(void)
{
    struct error err = {0};
    struct store *store = store_open(location, STORE_WRITE, &err);
    assert_string_equal(err.text, "");
    return store;
}

static int open_store(void **state)
{
    struct error err;
    struct store *store = *state = connect_again();
    if (store_is_shared(location))
        assert_true(lease_take(store, &first, LONG_MS, &store->options.epoch, &err));
    return 0;
}

static int close_store(void **state)
{
    struct error err;
    store_close(*state);
    if (!store_is_shared(location))
        return 0;
    struct store *store = connect_again();
    sql_run(store, &(struct sql_call){SQL_OTHER, .text = "DROP SCHEMA berth CASCADE"});
    assert_true(sql_outcome(store, &err));
    store_close(store);
    return 0;
}

/* Frees the batch, and says whether there is more to prune. */
static bool write_batch(struct store *store, struct batch *batch)
{
    store_write(store, batch);
    assert_string_equal(batch->error.text, "");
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
    struct batch batch = {0};
    batch_want_blob(&batch, hash);
    assert_true(store_write(store, &batch));
    bool found = batch.wanted.items[0].bytes.size;
    batch_free(&batch);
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
    int64_t last_id;
    assert_true(store_load(*state, core, &last_id, &err));
    assert_int_equal(last_id, 1500);
    core_free(core);
}

static int64_t count_matches(struct store *store, struct job_filter filter)
{
    int64_t count = 0;
    int64_t last = 0;
    do {
        struct lookup lookup = {.filter = &filter};
        store_look_up(store, &lookup);
        assert_string_equal(lookup.error.text, "");
        VEC_EACH (job, &lookup.history.jobs) {
            assert_true(job->id > last && job_filter_matches(&filter, job));
            last = job->id;
            count++;
        }
        filter.after = lookup.history.more_after;
        lookup_free(&lookup);
    } while (filter.after);
    return count;
}

static void history_keeps_to_its_size(void **state)
{
    struct batch batch = {0};
    struct job revived = {.id = 3000};
    for (int64_t id = 1; id <= 3000; id++)
        add_finished(&batch, id, id == 1 ? "first" : NULL);
    add_finished(&batch, 2999, NULL);
    batch_add(&batch, &(struct effect){EFFECT_SAVE, RECORD_JOB, &revived});
    batch_add(&batch, &(struct effect){EFFECT_DELETE, RECORD_JOB, &(struct job){.id = 2998}});
    write_batch(*state, &batch);
    for (int slices = 1; slices <= 3; slices++) {
        batch.history_size = 100;
        batch_add(&batch, &(struct effect){EFFECT_PRUNE});
        assert_int_equal(write_batch(*state, &batch), slices < 3);
    }
    assert_int_equal(count_matches(*state, (struct job_filter){0}), 100);
    assert_false(has_blob(*state, "first"));

    batch.history_size = 100;
    for (int64_t id = 3001; id <= 5000; id++)
        add_finished(&batch, id, NULL);
    assert_false(write_batch(*state, &batch));
    assert_int_equal(count_matches(*state, (struct job_filter){0}), 100);
    assert_int_equal(count_matches(*state, (struct job_filter){.after = 4900}), 100);
}

static void a_batch_reads_a_blob_that_it_brings_or_lets_go(void **state)
{
    struct batch batch = {0};
    add_finished(&batch, 1, "brief");
    batch_add(&batch, &(struct effect){EFFECT_PRUNE, .before = 2});
    batch_want_blob(&batch, "brief");
    assert_true(store_write(*state, &batch));
    assert_string_equal(buf_text(&batch.wanted.items->bytes), "script");
    assert_false(has_blob(*state, "brief"));
    batch_free(&batch);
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
    int64_t odd[] = {2,  7,  2,  9,  10, 11,
                     12, 13, 14, 15, 16, 17}; /* one twice, and most with none */
    struct job_filter late = {.uids = {odd, COUNT_OF(odd)}, .finished_since = 3001};
    assert_int_equal(count_matches(*state, late), 7000);
    assert_int_equal(count_matches(*state, (struct job_filter){.finished_since = 23001}), 1000);
}

static size_t count_steps(struct store *store, struct step_filter from, size_t most)
{
    struct lookup lookup = {.most_steps = most, .steps = from};
    *VEC_ADD(&lookup.ids) = 1;
    *VEC_ADD(&lookup.ids) = 2;
    store_look_up(store, &lookup);
    assert_string_equal(lookup.error.text, "");
    size_t count = lookup.history.steps.count;
    lookup_free(&lookup);
    return count;
}

static void steps_are_paged_and_last_as_long_as_their_job(void **state)
{
    struct batch batch = {0};
    for (int64_t job = 1; job <= 2; job++) {
        add_finished(&batch, job, NULL);
        for (int64_t id = STEP_BATCH; id < 4; id++)
            batch_add(&batch, &(struct effect){EFFECT_SAVE, RECORD_STEP,
                                               &(struct step){job, 1, id, .ended = id < 3}});
    }
    write_batch(*state, &batch);
    assert_int_equal(count_steps(*state, (struct step_filter){0}, 100), 8);
    assert_int_equal(count_steps(*state, (struct step_filter){0}, 5), 5);
    assert_int_equal(count_steps(*state, (struct step_filter){1, 1, 1}, 100), 5);
    batch_add(&batch, &(struct effect){EFFECT_SAVE, RECORD_JOB, &(struct job){.id = 2}});
    write_batch(*state, &batch);
    prune(*state, 100);
    assert_int_equal(count_steps(*state, (struct step_filter){0}, 100), 4);
    assert_int_equal(count_steps(*state, (struct step_filter){.after_job = 2}, 100), 4);
}

static void a_batch_that_fails_leaves_nothing(void **state)
{
    struct batch batch = {0};
    struct effect receipt = {EFFECT_SAVE, RECORD_RECEIPT, &(struct receipt){.number = 1}};
    batch_add(&batch, &receipt);
    add_finished(&batch, 1, "kept");
    write_batch(*state, &batch);
    add_finished(&batch, 2, "lost");
    batch_add(&batch, &receipt);
    assert_false(store_write(*state, &batch));
    batch_free(&batch);
    assert_true(has_blob(*state, "kept"));
    assert_false(has_blob(*state, "lost"));
}

static void a_record_of_an_unknown_kind_is_refused(void **state)
{
    struct core *core = core_new(&(struct core_options){"head", .emit = ignore_effect}, 0);
    struct error err;
    int64_t last_id;
    SQL_RUN(*state, SQL_SAVE_OBJECT, sql_int(100000), sql_name("new"), sql_name("bytes"));
    assert_false(store_load(*state, core, &last_id, &err));
    assert_non_null(strstr(err.text, "unknown kind"));
    core_free(core);
}

static void a_backup_counts_its_history(void **state)
{
    struct batch batch = {0};
    struct error err;
    struct store *copy = store_open(":memory:", STORE_ARCHIVE, &err);
    add_finished(&batch, 1, NULL);
    write_batch(*state, &batch);
    assert_true(store_back_up(*state, copy, 1, &err));
    assert_int_equal(SQL_NUMBER(copy, SQL_HISTORY_SIZE), 1);
    store_close(copy);
}

static void an_emptied_file_is_refused(void **state)
{
    char path[] = "/tmp/berth-store-XXXXXX";
    struct error err;
    assert_int_equal(close(mkstemp(path)), 0);
    struct store *store = store_open(path, STORE_WRITE, &err);
    assert_int_equal(unlink(path), 0);
    assert_null(store);
    assert_non_null(strstr(err.text, "damaged"));
}

static void a_first_start_without_room_leaves_nothing(void **state)
{
    char folder[] = "/tmp/berth-store-XXXXXX";
    struct rlimit usual;
    struct error err;
    assert_non_null(mkdtemp(folder));
    char *path = text_format("%s/store", folder);
    signal(SIGXFSZ, SIG_IGN);
    getrlimit(RLIMIT_FSIZE, &usual);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, usual.rlim_max});
    struct store *store = store_open(path, STORE_WRITE, &err);
    setrlimit(RLIMIT_FSIZE, &usual);
    assert_null(store);
    assert_int_equal(rmdir(folder), 0);
    free(path);
}

static void a_name_may_hold_any_bytes(void **state)
{
    struct credential saved = {.name = (char *)"'; DROP TABLE jobs; -- \xff\\"};
    struct credentials found = {0};
    struct batch batch = {0};
    struct error err;
    batch_add(&batch, &(struct effect){EFFECT_SAVE, RECORD_CREDENTIAL, &saved});
    batch_add(&batch, &(struct effect){EFFECT_SAVE, RECORD_CREDENTIAL, &saved});
    write_batch(*state, &batch);
    assert_true(store_read_objects(*state, RECORD_CREDENTIAL, &found, &err));
    assert_int_equal(found.count, 1);
    assert_string_equal(found.items->name, saved.name);
    object_free(&credential_schema, found.items);
    VEC_FREE(&found);
}

static bool supply_value(void *count, const char *hash, struct buf *file, struct error *err)
{
    ++*(int *)count;
    buf_add(file, "a\0b", 3);
    return true;
}

static size_t value_size(struct store *store, const char *hash)
{
    struct buf file = {0};
    struct error err;
    assert_true(store_read_value(store, hash, &file, &err));
    size_t size = file.size;
    buf_free(&file);
    return size;
}

static void a_value_is_kept_once_and_goes_with_its_last_set(void **state)
{
    char *hashes[] = {(char *)"both", (char *)"own"};
    struct buf index = {(char *)"index", 5};
    struct error err;
    int sent = 0;
    assert_true(store_put_set(*state, "a", &index, &(struct strings){hashes, 2}, supply_value,
                              &sent, &err));
    assert_true(store_put_set(*state, "b", &index, &(struct strings){hashes, 1}, supply_value,
                              &sent, &err));
    assert_int_equal(sent, 2);
    assert_true(store_drop_set(*state, "a", &err));
    assert_int_equal(value_size(*state, "both"), 3);
    assert_int_equal(value_size(*state, "own"), 0);
    assert_true(store_drop_set(*state, "b", &err));
    assert_int_equal(value_size(*state, "both"), 0);
}

static void a_lease_that_is_held_cannot_be_taken(void **state)
{
    struct store *other = connect_again();
    struct lease_holder holder = {0};
    struct error err;
    int64_t epoch;
    assert_true(lease_take(other, &second, LONG_MS, &epoch, &err));
    assert_int_equal(epoch, 0);
    assert_true(lease_read(other, &holder, &err));
    assert_string_equal(holder.address, first.address);
    lease_holder_free(&holder);
    store_close(other);
}

/* Lets the lease run out, and takes it on a new connection. */
static struct store *depose(struct store *leader, void (*meanwhile)(struct store *))
{
    struct store *other = connect_again();
    struct error err;
    assert_true(lease_renew(leader, leader->options.epoch, -1, &err));
    if (meanwhile)
        meanwhile(leader);
    for (int tries = 0; tries < 100 && !other->options.epoch; tries++)
        assert_true(lease_take(other, &second, LONG_MS, &other->options.epoch, &err));
    assert_int_equal(other->options.epoch, leader->options.epoch + 1);
    return other;
}

static void a_former_leader_can_neither_write_nor_renew(void **state)
{
    struct store *former = *state;
    struct batch batch = {0};
    struct error err;
    *state = depose(former, NULL);
    assert_false(lease_renew(former, former->options.epoch, LONG_MS, &err));
    add_finished(&batch, 1, "late");
    assert_false(store_write(former, &batch));
    assert_string_equal(batch.error.text, SQL_DEPOSED);
    assert_false(store_drop_set(former, "any", &err));
    assert_false(has_blob(*state, "late"));
    batch_free(&batch);
    store_close(former);
}

static void pause_in_a_write(struct store *store)
{
    struct error err;
    sql_begin(store);
    SQL_RUN(store, SQL_SAVE_BLOB, sql_text("contested"), sql_name("bytes"));
    SQL_RUN(store, SQL_SAVE_BLOB, sql_text("late"), sql_name("bytes"));
    assert_true(sql_outcome(store, &err));
}

static void a_leader_paused_in_a_write_holds_no_one_up(void **state)
{
    struct store *former = *state;
    struct batch batch = {0};
    struct error err;
    *state = depose(former, pause_in_a_write);
    add_finished(&batch, 1, "contested");
    write_batch(*state, &batch);
    assert_false(sql_commit(former, &err));
    assert_false(has_blob(*state, "late"));
    store_close(former);
}

static void a_commit_after_an_error_is_not_taken_for_one(void **state)
{
    struct error err;
    sql_begin(*state);
    sql_run(*state, &(struct sql_call){SQL_OTHER, .text = "SELECT 1 / 0"});
    assert_false(sql_outcome(*state, &err));
    assert_false(sql_commit(*state, &err));
}

static void a_store_that_has_vanished_is_not_made_again(void **state)
{
    struct error err;
    sql_run(*state, &(struct sql_call){SQL_OTHER, .text = "DROP SCHEMA berth CASCADE"});
    assert_true(sql_outcome(*state, &err));
    assert_null(
        store_connect(&(struct store_options){location, STORE_WRITE, .must_exist = true}, &err));
    assert_non_null(strstr(err.text, "restore a backup"));
}

static void a_silent_database_is_given_up(void **state)
{
    struct store *store = connect_again();
    struct error err;
    store->options.patience_ms = 100;
    pause_in_a_write(*state);
    SQL_RUN(store, SQL_SAVE_BLOB, sql_text("contested"), sql_name("bytes"));
    assert_false(sql_outcome(store, &err));
    assert_int_equal(err.code, ERR_UNREACHABLE);
    assert_true(sql_commit(*state, &err));
    store_close(store);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, open_store, close_store)

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(a_blob_goes_with_the_last_job_that_names_it),
        TEST(pruning_is_done_in_slices_and_frees_no_id),
        TEST(history_keeps_to_its_size),
        TEST(a_batch_reads_a_blob_that_it_brings_or_lets_go),
        TEST(each_way_of_paging_gives_every_match_once),
        TEST(steps_are_paged_and_last_as_long_as_their_job),
        TEST(a_batch_that_fails_leaves_nothing),
        TEST(a_record_of_an_unknown_kind_is_refused),
        TEST(a_backup_counts_its_history),
        cmocka_unit_test(an_emptied_file_is_refused),
        cmocka_unit_test(a_first_start_without_room_leaves_nothing),
        TEST(a_name_may_hold_any_bytes),
        TEST(a_value_is_kept_once_and_goes_with_its_last_set),
    };
    const struct CMUnitTest leases[] = {
        TEST(a_lease_that_is_held_cannot_be_taken),
        TEST(a_former_leader_can_neither_write_nor_renew),
        TEST(a_leader_paused_in_a_write_holds_no_one_up),
        TEST(a_commit_after_an_error_is_not_taken_for_one),
        TEST(a_store_that_has_vanished_is_not_made_again),
        TEST(a_silent_database_is_given_up),
    };
    if (argc > 1)
        location = argv[1];
    if (cmocka_run_group_tests(tests, NULL, NULL))
        return 1;
    return argc > 1 ? cmocka_run_group_tests(leases, NULL, NULL) : run_with_postgres(argv[0]);
}
