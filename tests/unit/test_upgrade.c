/* Upgrading a store, with steps of the test's own. Like test_store.c, it runs on SQLite and then on
 * PostgreSQL. */

#include <stdlib.h>
#include <unistd.h>

#include "both_stores.h"
#include "server/upgrade.h"
#include "store/copy.h"
#include "store/migrate.h"
#include "store/sql.h"
#include "unit.h"

static const char *const add_column[] = {"ALTER TABLE receipts ADD COLUMN note bigint", NULL};
static const char *const fill_column[] = {"UPDATE receipts SET note = 40 + id", NULL};
static const char *const go_wrong[] = {"DELETE FROM receipts", "UPDATE nothing SET x = 1", NULL};

struct site {
    char folder[32];
    char *location;
    char *backup;
    int64_t version;
    struct migration *steps;
    struct migrations migrations; /* Berth's own, and two more */
};

static const char *shared_location;

static int64_t ask(struct store *store, const char *text)
{
    struct error err = {0};
    int64_t number = sql_number(store, (struct sql_call){SQL_OTHER, .text = text});
    sql_outcome(store, &err);
    assert_string_equal(err.text, "");
    return number;
}

static struct store *open_newer(struct site *site, const char *location, enum store_access access)
{
    struct store_options how = {location, access, .migrations = &site->migrations};
    struct store *store = store_connect(&how, &(struct error){0});
    assert_non_null(store);
    return store;
}

static int make_old_store(void **state)
{
    struct site *site = *state = mem_alloc(1, sizeof *site);
    size_t count = store_migrations.count;
    struct error err;
    assert_non_null(mkdtemp(strcpy(site->folder, "/tmp/berth-upgrade-XXXXXX")));
    site->location =
        shared_location ? text_copy(shared_location) : text_format("%s/db", site->folder);
    site->steps = mem_alloc(count + 2, sizeof *site->steps);
    for (size_t i = 0; i < count; i++)
        site->steps[i] = store_migrations.steps[i];
    site->steps[count] = (struct migration){add_column, add_column};
    site->steps[count + 1] = (struct migration){fill_column, fill_column};
    site->migrations = (struct migrations){site->steps, count + 2};

    struct store *store = store_open(site->location, STORE_WRITE, &err);
    site->version = store_wanted_version(store);
    site->backup = text_format("%s/version-%d.backup", site->folder, (int)site->version);
    SQL_RUN(store, SQL_SAVE_OBJECT, sql_int(RECORD_QUEUE), sql_name("workq"), sql_name("\x80"));
    SQL_RUN(store, SQL_SAVE_RECEIPT, sql_int(2), sql_name("\x80"));
    assert_true(sql_outcome(store, &err));
    store_close(store);
    return 0;
}

static void destroy_store(struct site *site)
{
    if (shared_location) {
        struct store *store = open_newer(site, site->location, STORE_WRITE);
        ask(store, "DROP SCHEMA berth CASCADE");
        store_close(store);
    }
    for (const char *const *end =
             (const char *[]){"", "-wal", "-shm", "-witness", "-reserve", NULL};
         *end; end++) {
        char *path = text_format("%s/db%s", site->folder, *end);
        unlink(path);
        free(path);
    }
}

static int clear_away(void **state)
{
    struct site *site = *state;
    destroy_store(site);
    remove(site->backup);
    assert_int_equal(rmdir(site->folder), 0);
    free(site->location);
    free(site->backup);
    free(site->steps);
    free(site);
    return 0;
}

static bool upgrade(struct site *site, struct error *err)
{
    struct store *store = open_newer(site, site->location, STORE_WRITE);
    bool ok = upgrade_store(store, site->folder, err);
    assert_int_equal(upgrade_is_done(store), ok);
    store_close(store);
    return ok;
}

static void assert_is_old(const struct site *site)
{
    struct store *store = store_open(site->location, STORE_WRITE, &(struct error){0});
    assert_non_null(store);
    assert_int_equal(ask(store, "SELECT id FROM receipts"), 2);
    ask(store, add_column[0]);
    store_close(store);
}

static void assert_is_new(struct site *site)
{
    struct store *store = open_newer(site, site->location, STORE_READ);
    assert_int_equal(ask(store, "SELECT note FROM receipts"), 42);
    store_close(store);
}

static void restore(struct store *from, struct store *to)
{
    struct error err = {0};
    store_restore(from, to, &(struct restore_plan){0}, &err);
    assert_string_equal(err.text, "");
    store_close(from);
    store_close(to);
}

static void the_older_berth_refuses_the_store_and_restores_the_backup(void **state)
{
    struct site *site = *state;
    struct error err;
    assert_true(upgrade(site, &err));
    assert_is_new(site);
    assert_null(store_open(site->location, STORE_WRITE, &err));
    assert_non_null(strstr(err.text, "newer"));
    destroy_store(site);
    restore(store_open(site->backup, STORE_READ, &err),
            store_open(site->location, STORE_WRITE, &err));
    assert_is_old(site);
}

static void the_newer_berth_restores_an_older_backup(void **state)
{
    struct site *site = *state;
    struct error err;
    assert_true(upgrade(site, &err));
    destroy_store(site);
    struct store *old = open_newer(site, site->backup, STORE_READ);
    restore(upgrade_backup(old, &err), open_newer(site, site->location, STORE_WRITE));
    assert_is_new(site);
}

static void a_step_that_fails_undoes_those_before_it(void **state)
{
    struct site *site = *state;
    struct error err;
    site->steps[site->migrations.count - 1] = (struct migration){go_wrong, go_wrong};
    assert_false(upgrade(site, &err));
    assert_non_null(strstr(err.text, "stays at version"));
    assert_is_old(site);
}

static void without_a_backup_nothing_is_changed(void **state)
{
    struct site *site = *state;
    struct error err;
    assert_true(folder_make(site->backup, 0700, &err));
    assert_false(upgrade(site, &err));
    assert_is_old(site);
}

static void a_new_store_takes_every_step_and_needs_no_backup(void **state)
{
    struct site *site = *state;
    destroy_store(site);
    struct store *store = open_newer(site, site->location, STORE_WRITE);
    assert_true(upgrade_is_done(store));
    assert_int_equal(ask(store, "SELECT count(note) FROM receipts"), 0);
    assert_int_not_equal(access(site->backup, F_OK), 0);
    store_close(store);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, make_old_store, clear_away)

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(the_older_berth_refuses_the_store_and_restores_the_backup),
        TEST(the_newer_berth_restores_an_older_backup),
        TEST(a_step_that_fails_undoes_those_before_it),
        TEST(without_a_backup_nothing_is_changed),
        TEST(a_new_store_takes_every_step_and_needs_no_backup),
    };
    shared_location = argv[1];
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    return failed || shared_location ? failed : run_with_postgres(argv[0]);
}
