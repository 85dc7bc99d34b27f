/* A QoS's settings for preemption, as they are edited. */

#include "account_rig.h"

static void a_refused_change_leaves_the_order_as_it_was(void **state)
{
    struct rig *rig = *state;
    assert_changed(rig, "create qos low preempt_order=R; create qos high preempt=low");
    assert_int_equal(rig_change(rig, &as_root, "set qos low preempt_order=D preempt=high"),
                     ERR_BAD_VALUE);
    int64_t low = rig_submit_as(rig, &as_root, request_in(NULL, "low", 16));
    rig_submit_as(rig, &as_root, request_in(NULL, "high", 1));
    assert_int_equal(rig_job(rig, low)->run.yielding.eviction, METHOD_REQUEUE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(a_refused_change_leaves_the_order_as_it_was),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
