#include <string.h>

#include "../random.h"
#include "rig.h"
#include "values/set.h"
#include "wire/frame.h"

static bool order_has(const struct order *order, const char *text)
{
    struct buf frame = {0};
    frame_encode(FRAME_ORDER, order, &frame);
    bool found = memmem(frame.data, frame.size, text, strlen(text));
    buf_free(&frame);
    return found;
}

static struct request with_set(struct rig *rig, struct request request, const char *resource,
                               const char *set)
{
    request.job.values = (struct stored_values){text_copy(set), .given = true};
    spans_add(&request.job.values.defs,
              resource_def_named(&rig->core->cluster.resources, resource)->number);
    return request;
}

static void no_order_carries_a_value_without_flag_m(void **state)
{
    struct rig *rig = *state;
    assert_created(rig, CONFIG_RESOURCE, "open", "flag=m");
    assert_created(rig, CONFIG_RESOURCE, "closed", "");
    assert_created(rig, CONFIG_RESOURCE, "stored", "");
    assert_created(rig, CONFIG_RESOURCE, "counted", "type=long flag=nh");
    assert_set(rig, CONFIG_NODE, "n1,n2", "resources_available.counted", "987654");
    struct request request = with_set(rig, request_for(2, 1, 0), "stored", "SET");
    resources_ask(&request.job.demand.resources, "open", "VISIBLE");
    resources_ask(&request.job.demand.resources, "closed", "SECRET");
    resources_ask(&request.job.demand.chunks.items->resources, "counted", "987654");
    strings_add(&request.job.spellings, "demand.select=2:counted=987654");
    request.job.submit_line = text_copy("-l closed=SECRET");
    int64_t id = rig_submit(rig, request);
    assert_int_equal(rig->orders.count, 2);
    VEC_EACH (order, &rig->orders) {
        struct buf names = {0};
        assert_true(order_has(order, "VISIBLE"));
        assert_false(order_has(order, "SECRET") || order_has(order, "987654") ||
                     order_has(order, "SET"));
        strings_join(&order->job.values.withheld, " ", &names);
        assert_built(&names, "closed stored counted");
    }
    assert_set(rig, CONFIG_RESOURCE, "closed,stored", "flag", "m");
    assert_int_equal(rig_do(rig, &as_root, REQUEST_REQUEUE, id), ERR_NONE);
    rig_end(rig, id, OUTCOME_REQUEUED);
    const struct order *launch = &rig->orders.items[rig->orders.count - 1];
    assert_true(order_has(launch, "SECRET"));
    assert_string_equal(launch->job.values.set, "SET");
    assert_string_equal(launch->job.values.shown.items[0], "stored");
}

static void a_change_to_a_set_that_is_no_longer_the_jobs_is_refused(void **state)
{
    struct rig *rig = *state;
    assert_created(rig, CONFIG_RESOURCE, "notes", "");
    int64_t id = rig_submit(rig, with_set(rig, request_for(99, 1, 0), "notes", "first"));
    for (int round = 0; round < 2; round++) {
        struct request alter =
            with_set(rig, request_for(99, 1, 0), "notes", round ? "late" : "new");
        alter.kind = REQUEST_ALTER;
        alter.job.values.replaces = text_copy("first");
        VEC_ADD(&alter.targets)->id = id;
        strings_add(&alter.changed, "demand");
        assert_int_equal(rig_ask(rig, &as_one, &alter), round ? ERR_BUSY : ERR_NONE);
    }
    assert_string_equal(rig_job(rig, id)->values.set, "new");
    assert_null(rig_look(rig, &as_two, id)->values.set);
    assert_int_equal(rig_set(rig, CONFIG_RESOURCE, "notes", "flag", "h"), ERR_BUSY);
}

static int64_t submit_asking(struct rig *rig, int64_t chunks, const char *name, const char *text)
{
    struct request request = request_for(chunks, 1, 0);
    resources_ask(&request.job.demand.resources, name, text);
    return rig_submit(rig, request);
}

static void placing_flags_change_under_jobs_and_apply_to_later_starts(void **state)
{
    struct rig *rig = *state;
    assert_created(rig, CONFIG_RESOURCE, "disk", "type=long flag=q");
    assert_set(rig, CONFIG_SERVER, "", "resources_available.disk", "6");
    int64_t first = submit_asking(rig, 2, "disk", "6");
    int64_t second = submit_asking(rig, 2, "disk", "4");
    assert_set(rig, CONFIG_RESOURCE, "disk", "flag", "nh");
    assert_set(rig, CONFIG_NODE, "n3,n4", "resources_available.disk", "2");
    assert_placed(rig, first, "n1:2");
    assert_placed(rig, second, "");
    rig_end(rig, first, OUTCOME_COMPLETED);
    assert_placed(rig, second, "n3:1 n4:1");

    int64_t third = submit_asking(rig, 2, "disk", "2");
    assert_int_equal(rig_set(rig, CONFIG_RESOURCE, "disk", "flag", NULL), ERR_BUSY);
    assert_set(rig, CONFIG_NODE, "n3,n4", "resources_available.disk", NULL);
    assert_placed(rig, third, "");
    assert_set(rig, CONFIG_RESOURCE, "disk", "flag", NULL);
    assert_int_equal(rig_job(rig, third)->state, JOB_RUNNING);
    assert_int_equal(resources_get(&rig_job(rig, third)->demand.resources, "disk"), 2);
    rig_end(rig, second, OUTCOME_COMPLETED);
    assert_int_equal(rig_job(rig, second)->state, JOB_FINISHED);
}

static void definitions_and_entries_are_found_after_any_changes(void **state)
{
    struct resource_defs defs = {0};
    struct value_set set = {0};
    bool present[100] = {0};
    uint64_t seed = 1;
    for (int step = 0; step < 5000; step++) {
        int64_t number = random_below(&seed, COUNT_OF(present));
        char *name = text_format("r%d", (int)(number * 37 % 100));
        struct resource_def *def = (struct resource_def *)resource_def_named(&defs, name);
        assert_int_equal(def != NULL, present[number]);
        assert_int_equal(value_set_find(&set, name) != NULL, present[number]);
        if (def) {
            assert_int_equal(def->number, number);
            resource_defs_remove(&defs, def);
            value_set_remove(&set, name);
        } else {
            resource_defs_add(&defs, &(struct resource_def){text_copy(name), .number = number});
            value_set_put(&set, (struct value_entry){text_copy(name)});
        }
        present[number] = !present[number];
        free(name);
    }
    while (defs.count)
        resource_defs_remove(&defs, defs.items);
    VEC_FREE(&defs);
    object_free(&value_set_schema, &set);
}

static void values_are_compressed_only_when_that_helps(void **state)
{
    static char bytes[100000];
    uint64_t seed = 2;
    for (int64_t letters = 2; letters <= 256; letters *= 128) {
        struct buf packed = {0};
        struct buf back = {0};
        struct error err;
        for (size_t i = 0; i < sizeof bytes; i++)
            bytes[i] = (char)random_below(&seed, letters);
        value_pack(bytes, sizeof bytes, &packed);
        assert_true(letters == 2 ? packed.size < sizeof bytes / 3
                                 : packed.size == sizeof bytes + 1);
        assert_true(value_unpack(&packed, &back, &err));
        assert_int_equal(back.size, sizeof bytes);
        assert_memory_equal(back.data, bytes, sizeof bytes);
        packed.data[letters == 2 ? packed.size / 2 : 0] ^= 1;
        assert_false(value_unpack(&packed, &back, &err));
        buf_free(&packed);
        buf_free(&back);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(no_order_carries_a_value_without_flag_m),
        RIG_TEST(a_change_to_a_set_that_is_no_longer_the_jobs_is_refused),
        RIG_TEST(placing_flags_change_under_jobs_and_apply_to_later_starts),
        cmocka_unit_test(definitions_and_entries_are_found_after_any_changes),
        cmocka_unit_test(values_are_compressed_only_when_that_helps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
