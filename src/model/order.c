#include "model/order.h"

static const char *const order_words[] = {"none",    "launch",  "steer", "forget", "leave",
                                          "discard", "hooks",   "node",  "copy",   "step",
                                          "checkup", "hang_up", NULL};
static const char *const report_words[] = {"none", "hello", "status", NULL};

static const struct attr yield_attrs[] = {
    {ATTR(struct yield_order, 1, serial, INT)},
    {ATTR(struct yield_order, 2, restraint, ENUM), .words = method_words},
    {ATTR(struct yield_order, 3, eviction, ENUM), .words = method_words},
    {ATTR(struct yield_order, 4, job, INT)},
    {ATTR(struct yield_order, 5, deadline, TIME)},
};
static const struct schema yield_schema = SCHEMA("yield", struct yield_order, yield_attrs);

static const struct attr steering_attrs[] = {
    {ATTR(struct steering, 1, walltime, DURATION)},
    {ATTR(struct steering, 2, kill_delay, DURATION)},
    {ATTR(struct steering, 3, stop, ENUM), .words = outcome_words},
    {ATTR(struct steering, 4, signal, OBJECT), .schema = &job_signal_schema},
    {ATTR(struct steering, 5, signal_serial, INT)},
    {ATTR(struct steering, 6, yield, OBJECT), .schema = &yield_schema},
    {ATTR(struct steering, 7, checkpoint_action, TEXT)},
    {ATTR(struct steering, 8, gated, BOOL)},
    {ATTR(struct steering, 9, ask_stop, INT)},
    {ATTR(struct steering, 70, hosts, STRINGS)},
};
const struct schema steering_schema = SCHEMA("steering", struct steering, steering_attrs);

static const struct attr order_attrs[] = {
    {ATTR(struct order, 1, kind, ENUM), .words = order_words},
    {ATTR(struct order, 2, job_id, INT)},
    {ATTR(struct order, 3, run, INT)},
    {ATTR(struct order, 4, server, TEXT)},
    {ATTR(struct order, 81, cluster, TEXT)},
    {ATTR(struct order, 5, rank, INT)},
    {ATTR(struct order, 6, job, OBJECT), .schema = &job_schema},
    {ATTR(struct order, 7, files, OBJECT), .schema = &job_files_schema},
    {ATTR(struct order, 8, steering, OBJECT), .schema = &steering_schema},
    {ATTR(struct order, 9, text, TEXT)},
    {ATTR(struct order, 10, hooks, OBJECTS), .schema = &hook_schema},
    {ATTR(struct order, 11, hooks_hash, TEXT)},
    {ATTR(struct order, 12, answers_hello, BOOL)},
    {ATTR(struct order, 20, node, OBJECT), .schema = &node_schema},
    {ATTR(struct order, 21, withheld, STRINGS)},
    {ATTR(struct order, 80, private_tmp, BOOL)},
    {ATTR(struct order, 50, copying, OBJECT), .schema = &copy_rules_schema},
    {ATTR(struct order, 51, ticket, INT)},
    {ATTR(struct order, 30, step, OBJECT), .schema = &step_order_schema},
    {ATTR(struct order, 40, gpus, OBJECTS), .schema = &gpu_schema},
    {ATTR(struct order, 41, bind_memory, BOOL)},
    {ATTR(struct order, 42, most_processes, INT)},
    {ATTR(struct order, 43, launch_timeout, INT)},
    {ATTR(struct order, 60, checkup, OBJECT), .schema = &checkup_schema},
    {ATTR(struct order, 61, now, TIME)},
    {ATTR(struct order, 70, epoch, INT)},
};
const struct schema order_schema = SCHEMA("order", struct order, order_attrs);

static const struct attr status_attrs[] = {
    {ATTR(struct part_status, 1, job_id, INT)},
    {ATTR(struct part_status, 2, run, INT)},
    {ATTR(struct part_status, 3, slots, OBJECTS), .schema = &span_schema},
    {ATTR(struct part_status, 4, mem, SIZE), .max = MOST_MEM},
    {ATTR(struct part_status, 5, pid, INT)},
    {ATTR(struct part_status, 6, usage, OBJECT), .schema = &usage_schema},
    {ATTR(struct part_status, 7, outcome, ENUM), .words = outcome_words},
    {ATTR(struct part_status, 8, ended, TIME)},
    {ATTR(struct part_status, 9, has_status, BOOL)},
    {ATTR(struct part_status, 10, exit_code, INT)},
    {ATTR(struct part_status, 11, exit_signal, INT)},
    {ATTR(struct part_status, 12, note, TEXT)},
    {ATTR(struct part_status, 13, yielded, INT)},
    {ATTR(struct part_status, 14, yield_fault, TEXT)},
    {ATTR(struct part_status, 15, checkpointed, BOOL)},
    {ATTR(struct part_status, 16, output, TEXT)},
    {ATTR(struct part_status, 17, resident, SIZE), .max = MOST_MEM},
    {ATTR(struct part_status, 18, prepared, BOOL)},
    {ATTR(struct part_status, 19, started, TIME)},
    {ATTR(struct part_status, 20, stop_asked, INT)},
    {ATTR(struct part_status, 70, listed_nodes, INT)},
    {ATTR(struct part_status, 21, hook_results, OBJECTS), .schema = &hook_result_schema},
    {ATTR(struct part_status, 50, copy_fault, TEXT)},
    {ATTR(struct part_status, 30, steps, OBJECTS), .schema = &step_status_schema},
    {ATTR(struct part_status, 31, rank, INT)},
    {ATTR(struct part_status, 60, began_ms, INT)},
    {ATTR(struct part_status, 61, lasted_ms, INT)},
    {ATTR(struct part_status, 62, node_fault, BOOL)},
};
const struct schema part_status_schema = SCHEMA("status", struct part_status, status_attrs);

static const struct attr report_attrs[] = {
    {ATTR(struct report, 1, kind, ENUM), .words = report_words},
    {ATTR(struct report, 2, node, TEXT)},
    {ATTR(struct report, 3, facts, OBJECT), .schema = &host_facts_schema},
    {ATTR(struct report, 4, load_percent, INT)},
    {ATTR(struct report, 5, free_mem, SIZE)},
    {ATTR(struct report, 6, parts, OBJECTS), .schema = &part_status_schema},
    {ATTR(struct report, 7, hooks_hash, TEXT)},
    {ATTR(struct report, 8, hook_results, OBJECTS), .schema = &hook_result_schema},
    {ATTR(struct report, 60, vitals, OBJECT), .schema = &vitals_schema},
};
const struct schema report_schema = SCHEMA("report", struct report, report_attrs);

const struct part *order_part(const struct order *order)
{
    const struct parts *parts = &order->job.run.parts;
    size_t index = parts->count > 1 ? (size_t)order->rank : 0;
    return index < parts->count ? &parts->items[index] : NULL;
}
