/* What earlier versions stored and sent (tests/fixtures/make.py) must mean what it did.
 *
 * Each fixture lists its contents, as lines such as job.run.outcome=failed. This version must find
 * every one of those again. Given a fixture's folder, it prints the lines instead. */

#include <glob.h>
#include <inttypes.h>
#include <spawn.h>
#include <sys/wait.h>

#include "agent/spool.h"
#include "both_stores.h"
#include "model/codec.h"
#include "model/value.h"
#include "server/engine.h"
#include "server/upgrade.h"
#include "store/sql.h"
#include "wire/frame.h"

enum { LONGEST_SHOWN = 100, LARGEST_FILE = 16 << 20 };

static struct strings lines;
static struct error err;

static void succeed(bool ok)
{
    if (!ok)
        fail_msg("%s", err.text);
}

static void note(const char *path, const char *bytes, size_t size)
{
    struct buf line = {0};
    buf_printf(&line, "%s=", path);
    for (size_t i = 0; i < MIN_OF(size, LONGEST_SHOWN); i++)
        buf_add_char(&line, (char)(bytes[i] > ' ' && bytes[i] <= '~' ? bytes[i] : '_'));
    if (size > LONGEST_SHOWN)
        buf_printf(&line, "...%zu", size);
    strings_give(&lines, buf_take(&line));
}

static void describe(const char *path, const struct schema *schema, const void *object);

/* Numbers are bare, so that only a change of meaning shows. */
static void describe_field(const char *path, const struct attr *attr, const void *object)
{
    const struct vec *list = attr_field(attr, object);
    const struct buf *bytes = attr_field(attr, object);
    struct buf text = {0};
    if (attr->type == ATTR_OBJECT) {
        describe(path, attr->schema, list);
    } else if (attr->type == ATTR_OBJECTS || attr->type == ATTR_RESOURCES) {
        for (size_t i = 0; i < list->count; i++)
            describe(path, attr->schema, (char *)list->items + i * attr->schema->size);
    } else if (attr->type == ATTR_BYTES) {
        note(path, bytes->data, bytes->size);
    } else {
        if (attr_is_scalar(attr) && !attr->words)
            buf_printf(&text, "%" PRId64, attr_number(attr, object));
        else
            attr_format(attr, object, &text);
        note(path, text.data, text.size);
    }
    buf_free(&text);
}

/* A job's defaults are not stored, so they are a part of the format. */
static void describe(const char *path, const struct schema *schema, const void *object)
{
    bool with_defaults = text_after(path, "jobs");
    ATTR_EACH (attr, schema) {
        if (attr_is_initial(attr, object) && !(with_defaults && attr_is_scalar(attr)))
            continue;
        char *inner = text_format("%s.%s", path, attr->name);
        describe_field(inner, attr, object);
        free(inner);
    }
}

/* To lose nothing, a stored object must also be written back as long as it was. */
static void describe_bytes(const char *path, const struct schema *schema, const char *bytes,
                           size_t size)
{
    void *object = mem_alloc(1, schema->size);
    struct buf again = {0};
    object_init(schema, object);
    succeed(codec_decode(schema, object, bytes, size, &err));
    describe(path, schema, object);
    codec_encode(schema, object, 0, &again);
    if (again.size < size)
        fail_msg("a part of a %s in %s is skipped", schema->name, path);
    buf_free(&again);
    object_free(schema, object);
    free(object);
}

static void describe_row(void *table, const struct sql_value *row)
{
    const struct schema *schema = record_schemas[row[0].number];
    char *path = text_format("%s.%s", (const char *)table, schema->name);
    describe_bytes(path, schema, row[1].data, row[1].size);
    free(path);
}

static void describe_blob(void *unused, const struct sql_value *row)
{
    note("blobs", row->data, row->size);
}

static void describe_table(struct store *store, const char *table, int kind)
{
    char *text = kind == UNSET ? text_format("SELECT kind, body FROM %s", table)
                               : text_format("SELECT %d, body FROM %s", kind, table);
    sql_run(store, &(struct sql_call){SQL_OTHER, NULL, 0, describe_row, (char *)table, text});
    free(text);
}

static void read_store(struct store *store)
{
    succeed(store);
    struct engine *engine =
        engine_load((struct core_options){"head"}, &(struct engine_driver){0}, store, 0, &err);
    succeed(engine);
    engine_close(engine);
    describe_table(store, "objects", UNSET);
    describe_table(store, "jobs", RECORD_JOB);
    describe_table(store, "history", RECORD_JOB);
    describe_table(store, "steps", RECORD_STEP);
    describe_table(store, "receipts", RECORD_RECEIPT);
    sql_run(store,
            &(struct sql_call){SQL_OTHER, NULL, 0, describe_blob, NULL, "SELECT body FROM blobs"});
    succeed(sql_outcome(store, &err) && store_check_blobs(store, &err));
    store_close(store);
}

static void read_wire(void)
{
    struct buf all = {0};
    struct frame frame;
    succeed(file_read("wire", LARGEST_FILE, &all, &err));
    for (size_t at = 0; at < all.size; at += FRAME_HEADER + frame.size) {
        assert_int_equal(frame_scan(all.data + at, all.size - at, &frame), FRAME_WHOLE);
        const struct schema *schema = frame_schema(frame.type);
        char *path = text_format("wire.%s", schema->name);
        describe_bytes(path, schema, frame.body, frame.size);
        free(path);
    }
    buf_free(&all);
}

static void read_spool(const char *pattern, const char *path, const struct schema *schema)
{
    glob_t found;
    assert_int_equal(glob(pattern, 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        struct buf bytes = {0};
        succeed(file_read(found.gl_pathv[i], LARGEST_FILE, &bytes, &err));
        if (bytes.size)
            describe_bytes(path, schema, bytes.data, bytes.size);
        buf_free(&bytes);
    }
    globfree(&found);
}

static void run(const char *const *words)
{
    pid_t pid;
    int status;
    assert_int_equal(posix_spawnp(&pid, words[0], NULL, NULL, (char *const *)words, environ), 0);
    assert_true(waitpid(pid, &status, 0) == pid && status == 0);
}

static int compare_lines(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static void sort_lines(void)
{
    qsort(lines.items, lines.count, sizeof *lines.items, compare_lines);
}

/* It works in a copy, since opening a store writes to it. */
static void read_fixture(const char *folder, bool from_backup)
{
    char copy[] = "/tmp/berth-fixture-XXXXXX";
    assert_non_null(mkdtemp(copy));
    run((const char *[]){"cp", "-rT", folder, copy, NULL});
    assert_int_equal(chdir(copy), 0);
    struct store *store = from_backup ? store_open("backup", STORE_READ, &err)
                                      : store_open("store/berth.db", STORE_WRITE, &err);
    succeed(store && (from_backup || upgrade_store(store, "store", &err)));
    read_store(from_backup ? upgrade_backup(store, &err) : store);
    read_wire();
    read_spool("nodes/*/parts/*/record", "spool.record", &record_schema);
    read_spool("nodes/*/parts/*/result", "spool.result", &part_status_schema);
    read_spool("nodes/*/parts/*/order", "spool.order", &order_schema);
    run((const char *[]){"rm", "-r", copy, NULL});
    sort_lines();
}

static void check_fixture(const char *contents, bool from_backup)
{
    char *folder = mem_copy(contents, (size_t)(strrchr(contents, '/') - contents));
    struct buf text = {0};
    struct strings wanted = {0};
    succeed(file_read(contents, LARGEST_FILE, &text, &err));
    strings_split(&wanted, text.data, "\n");
    assert_true(wanted.count > 1000);
    read_fixture(folder, from_backup);
    VEC_EACH (line, &wanted)
        if (**line && !bsearch(line, lines.items, lines.count, sizeof *line, compare_lines))
            fail_msg("%s no longer gives %s", folder, *line);
    strings_free(&lines);
    strings_free(&wanted);
    buf_free(&text);
    free(folder);
}

static void every_fixture_means_what_it_did(void **state)
{
    char *folder = find_in_source("tests/fixtures");
    char *pattern = text_format("%s/*/contents", folder);
    glob_t found;
    assert_int_equal(glob(pattern, 0, NULL, &found), 0);
    for (size_t i = 0; i < 2 * found.gl_pathc; i++)
        check_fixture(found.gl_pathv[i / 2], i % 2);
    globfree(&found);
    free(pattern);
    free(folder);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_fixture_means_what_it_did)};
    if (argc == 1)
        return cmocka_run_group_tests(tests, NULL, NULL);
    read_fixture(argv[1], false);
    for (size_t i = 0; i < lines.count; i++)
        if (i == 0 || !text_equal(lines.items[i], lines.items[i - 1]))
            puts(lines.items[i]);
    return 0;
}
