/* What a node makes of a launch order's files. */

#include <string.h>

#include "agent/launch.h"
#include "unit.h"

static void a_job_whose_script_did_not_come_is_not_started(void **state)
{
    struct order order;
    struct launch launch = {.order = &order};
    struct error err;
    object_init(&order_schema, &order);
    order.job.script_hash = text_copy("named");
    assert_false(launch_read_context(&launch, &err));
    assert_non_null(strstr(err.text, "lost this job's script"));

    buf_add_text(&order.files.script, "true\n");
    assert_true(launch_read_context(&launch, &err));
    order.job.context_hash = text_copy("named");
    assert_false(launch_read_context(&launch, &err));

    order.rank = 1; /* which is sent no script */
    assert_true(launch_read_context(&launch, &err));
    object_free(&context_schema, &launch.context);
    object_free(&order_schema, &order);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_job_whose_script_did_not_come_is_not_started),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
