/* Changes of configuration that are made together, and the record of changes. */

#include "../random.h"
#include "core/journal.h"
#include "rig.h"

static struct edits *add_change(struct request *request, enum config_verb verb,
                                enum config_kind kind, const char *name)
{
    struct config_change *change = objects_add(&config_change_schema, &request->changes);
    change->verb = verb;
    change->kind = kind;
    strings_add(&change->names, name);
    return &change->edits;
}

static void add_random_change(struct request *request, uint64_t *seed)
{
    static const struct {
        enum config_kind kind;
        const char *name, *attribute, *value;
    } choices[] = {
        {CONFIG_QUEUE, "a", "queue_type", "Execution"},
        {CONFIG_QUEUE, "a", "qos", "low"},
        {CONFIG_QUEUE, "a", "resources_max.disks", "2"},
        {CONFIG_QUEUE, "workq", "queue_type", "Route"},
        {CONFIG_RESOURCE, "disks", "type", "long"},
        {CONFIG_QOS, "low", "priority", "3"},
        {CONFIG_ACCOUNT, "art", "qos", "low"},
        {CONFIG_ACCOUNT, "art/one", "shares", "2"},
        {CONFIG_NODE, "node1", "priority", "4"},
        {CONFIG_NODE, "far", "queues", "a"},
    };
    __auto_type choice = &choices[random_below(seed, COUNT_OF(choices))];
    enum config_verb verb = random_one_in(seed, 4) ? CONFIG_DELETE : CONFIG_CREATE;
    struct edits *edits = add_change(request, verb, choice->kind, choice->name);
    if (verb == CONFIG_CREATE)
        edits_add(edits, choice->attribute, EDIT_SET, choice->value);
}

static void test_a_refused_batch_stores_nothing(void **state)
{
    struct rig *rig = *state;
    uint64_t seed = 1;
    int made = 0;
    int refused_late = 0;
    for (int i = 0; i < 12; i++)
        rig_submit(rig, request_for(1, 2, 0));
    for (int round = 0; round < 500; round++) {
        struct request request = request_about(REQUEST_CONFIGURE_ALL, 0);
        int64_t serial = rig->core->last_serial;
        for (int64_t left = 1 + random_below(&seed, 4); left--;)
            add_random_change(&request, &seed);
        enum error_code code = rig_ask(rig, &as_root, &request);
        assert_int_not_equal(code, ERR_STORE);
        if (code != ERR_NONE)
            assert_int_equal(rig->core->last_serial, serial);
        made += code == ERR_NONE;
        refused_late += rig->reply.failed_change > 0;
    }
    assert_true(made > 20 && refused_late > 20);
}

static void test_a_preview_starts_from_nothing_and_changes_nothing(void **state)
{
    struct rig *rig = *state;
    struct request request = request_about(REQUEST_PREVIEW_CONFIG, 0);
    add_change(&request, CONFIG_CREATE, CONFIG_QUEUE, "only");
    assert_int_equal(rig_ask(rig, &as_root, &request), ERR_NONE);
    assert_int_equal(rig->reply.queues.count, 1);
    assert_string_equal(rig->reply.queues.items[0].name, "only");
    assert_int_equal(rig->reply.nodes.count, 0);
    assert_null(cluster_queue(&rig->core->cluster, "only"));
}

static void test_job_ids_never_go_back(void **state)
{
    struct rig *rig = *state;
    assert_set(rig, CONFIG_SERVER, "", "first_job_id", "500");
    assert_int_equal(rig_submit(rig, request_for(1, 1, 0)), 500);
    assert_set(rig, CONFIG_SERVER, "", "first_job_id", "7");
    assert_int_equal(rig_submit(rig, request_for(1, 1, 0)), 501);
}

static void test_the_record_is_bounded_and_paged(void **state)
{
    struct rig *rig = *state;
    int64_t made = (int64_t)rig->core->journal.count + JOURNAL_LIMIT + JOURNAL_PAGE;
    struct request request = request_about(REQUEST_CONFIGURE_ACCOUNTS, 0);
    for (int i = 0; i < JOURNAL_LIMIT + JOURNAL_PAGE; i++)
        edits_add(add_change(&request, CONFIG_SET, CONFIG_ACCOUNT, "root"), "shares", EDIT_SET,
                  "2");
    assert_int_equal(rig_ask(rig, &as_root, &request), ERR_NONE);
    assert_in_range(rig->core->journal.count, JOURNAL_LIMIT, JOURNAL_LIMIT + JOURNAL_PAGE - 1);

    request = request_about(REQUEST_LIST_JOURNAL, 0);
    request.filter.after = made - JOURNAL_PAGE - 1;
    assert_int_equal(rig_ask(rig, &as_root, &request), ERR_NONE);
    assert_int_equal(rig->reply.journal.count, JOURNAL_PAGE);
    assert_int_equal(rig->reply.next, made - 1);
    assert_int_equal(rig_do(rig, &as_one, REQUEST_LIST_JOURNAL, 0), ERR_DENIED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(test_a_refused_batch_stores_nothing),
        RIG_TEST(test_a_preview_starts_from_nothing_and_changes_nothing),
        RIG_TEST(test_job_ids_never_go_back),
        RIG_TEST(test_the_record_is_bounded_and_paged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
