#include "hooks/input.h"

#define INPUT(number, field, kind) ATTR(struct hook_input, number, field, kind)

static const struct attr input_attrs[] = {
    {INPUT(1, event, ENUM), .words = hook_event_words},
    {INPUT(2, server, TEXT)},
    {INPUT(3, node, TEXT)},
    {INPUT(4, requestor, OBJECT), .schema = &identity_schema},
    {INPUT(5, job, OBJECT), .schema = &job_schema},
    {INPUT(6, old_job, OBJECT), .schema = &job_schema},
    {INPUT(7, context, BYTES)},
    {INPUT(8, values_path, TEXT)},
    {INPUT(9, used, STRINGS)},
    {INPUT(10, rank, INT)},
    {INPUT(11, jobs, OBJECTS), .schema = &job_schema},
    {INPUT(12, nodes, OBJECTS), .schema = &node_schema},
    {INPUT(13, reservation, OBJECT), .schema = &reservation_schema},
    {INPUT(14, old_reservation, OBJECT), .schema = &reservation_schema},
    {INPUT(15, resources, OBJECTS), .schema = &resource_def_schema},
    {INPUT(16, progname, TEXT)},
    {INPUT(17, argv, STRINGS)},
    {INPUT(18, env, STRINGS)},
    {INPUT(19, pid, INT)},
    {INPUT(20, change, OBJECT), .schema = &config_change_schema},
    {INPUT(21, variables, STRINGS)},
    {INPUT(30, withheld, STRINGS)},
    {INPUT(31, values_paths, STRINGS)},
};
const struct schema hook_input_schema = SCHEMA("event", struct hook_input, input_attrs);

static const struct attr task_attrs[] = {
    {ATTR(struct hook_task, 1, hook, OBJECT), .schema = &hook_schema},
    {ATTR(struct hook_task, 2, check_only, BOOL)},
    {ATTR(struct hook_task, 3, input, OBJECT), .schema = &hook_input_schema},
};
const struct schema hook_task_schema = SCHEMA("task", struct hook_task, task_attrs);
