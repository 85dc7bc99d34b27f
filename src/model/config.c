#include "model/config.h"

#include "base/hostlist.h"
#include "base/limits.h"

enum { DAY = 86400 };

static const char *const queue_type_words[] = {"Undefined", "Execution", "Route", NULL};
static const char *const policy_words[] = {"easy", "fcfs", "responsive", NULL};

static const char *const sort_words[] = {"least_work_lost", "min_time_since_start", "fewest_cpus",
                                         NULL};

static const struct attr tally_attrs[] = {
    {ATTR(struct tally, 1, queued, INT)},  {ATTR(struct tally, 2, held, INT)},
    {ATTR(struct tally, 3, waiting, INT)}, {ATTR(struct tally, 4, running, INT)},
    {ATTR(struct tally, 5, ending, INT)},  {ATTR(struct tally, 6, cpus, INT)},
    {ATTR(struct tally, 7, mem, SIZE)},    {ATTR(struct tally, 8, nodes, INT)},
    {ATTR(struct tally, 9, begun, INT)},   {ATTR(struct tally, 10, suspended, INT)},
};
static const struct schema tally_schema = SCHEMA("tally", struct tally, tally_attrs);

/* The rows of struct job_rules. They sit flat in both tables, as qmgr names them. */
#define RULE(owner, number, field, kind) \
    ATTR_AT(owner, number, #field, rules.field, kind), .setter = ROLE_MANAGER
#define RESOURCE_RULE(owner, number, field, level) \
    RULE(owner, number, field, RESOURCES), .schema = &resource_schema, .levels = (level)
// clang-format off
#define RULE_ROWS(owner, array_size) \
    {RULE(owner, 100, acl_user_enable, BOOL)}, \
    {RULE(owner, 101, acl_users, STRINGS)}, \
    {RULE(owner, 108, acl_group_enable, BOOL)}, \
    {RULE(owner, 109, acl_groups, STRINGS)}, \
    {RULE(owner, 110, acl_host_enable, BOOL)}, \
    {RULE(owner, 111, acl_hosts, STRINGS)}, \
    {RESOURCE_RULE(owner, 102, resources_max, RESOURCE_OF_JOB)}, \
    {RESOURCE_RULE(owner, 103, resources_min, RESOURCE_OF_JOB)}, \
    {RESOURCE_RULE(owner, 104, resources_default, RESOURCE_BY_DEFAULT)}, \
    {RESOURCE_RULE(owner, 105, default_chunk, RESOURCE_OF_NODE)}, \
    {RESOURCE_RULE(owner, 112, resources_available, RESOURCE_OF_POOL)}, \
    {ATTR_AT(owner, 113, "resources_assigned", rules.resources_assigned, RESOURCES), \
     .flags = ATTR_DERIVED, .schema = &resource_schema}, \
    {ATTR_AT(owner, 120, "quotas", rules.quotas, OBJECTS), .schema = &quota_schema}, \
    {RULE(owner, 106, default_mem_per_cpu, SIZE), .max = MOST_MEM_PER_CPU}, \
    {RULE(owner, 107, max_array_size, INT), .initial = (array_size), .max = MOST_ARRAY_TASKS}
// clang-format on

#define QUEUE(number, field, kind) ATTR(struct queue, number, field, kind)

static const struct attr queue_attrs[] = {
    {QUEUE(1, name, TEXT)},
    {QUEUE(2, number, INT)},
    {QUEUE(3, queue_type, ENUM), .setter = ROLE_MANAGER, .words = queue_type_words},
    {QUEUE(4, priority, INT), .label = "Priority", .setter = ROLE_OPERATOR, .min = -INT32_MAX,
     .max = INT32_MAX},
    {QUEUE(5, tally, OBJECT), .flags = ATTR_DERIVED, .schema = &tally_schema},
    RULE_ROWS(struct queue, UNSET),
    {QUEUE(10, route_destinations, STRINGS), .setter = ROLE_MANAGER},
    {QUEUE(11, from_route_only, BOOL), .setter = ROLE_MANAGER},
    {QUEUE(12, nodes, TEXT), .setter = ROLE_MANAGER},
    {QUEUE(13, node_names, STRINGS), .flags = ATTR_DERIVED},
    {QUEUE(14, has_own_nodes, BOOL), .flags = ATTR_DERIVED},
    {QUEUE(6, kill_delay, INT), .setter = ROLE_OPERATOR, .initial = 10, .max = DAY},
    {QUEUE(15, preempt_tier, INT), .setter = ROLE_MANAGER, .initial = 1, .max = UINT16_MAX},
    {QUEUE(16, preempt_targets, STRINGS), .setter = ROLE_MANAGER},
    {QUEUE(17, preempt_order, TEXT), .setter = ROLE_MANAGER},
    {QUEUE(18, preempt_grace, DURATION), .setter = ROLE_MANAGER, .max = MOST_SECONDS},
    {QUEUE(19, preempt_exempt_time, DURATION), .setter = ROLE_MANAGER, .initial = UNSET,
     .max = MOST_SECONDS},
    {QUEUE(20, always_suspendable, BOOL), .setter = ROLE_MANAGER},
    {QUEUE(40, qos, TEXT), .setter = ROLE_MANAGER},
    {QUEUE(41, billing_weights, TEXT), .setter = ROLE_MANAGER},
    {QUEUE(42, acl_accounts, STRINGS), .setter = ROLE_MANAGER},
    {QUEUE(43, acl_qos, STRINGS), .setter = ROLE_MANAGER},
    {QUEUE(50, reservation, INT)},
    {QUEUE(7, comment, TEXT), .setter = ROLE_OPERATOR},
    {QUEUE(8, enabled, BOOL), .setter = ROLE_OPERATOR, .flags = ATTR_ALWAYS_SHOWN},
    {QUEUE(9, started, BOOL), .setter = ROLE_OPERATOR, .flags = ATTR_ALWAYS_SHOWN},
};
const struct schema queue_schema = SCHEMA("queue", struct queue, queue_attrs);

#define SCHED(number, field, kind) \
    ATTR(struct sched_settings, number, field, kind), .setter = ROLE_MANAGER

static const struct attr sched_attrs[] = {
    {SCHED(1, policy, ENUM), .words = policy_words, .flags = ATTR_ALWAYS_SHOWN},
    {SCHED(2, max_starve, DURATION), .initial = DAY, .min = 1, .max = MOST_SECONDS},
    {SCHED(3, size_weight, INT), .min = -DAY, .max = DAY},
    {SCHED(4, preempt_queue_prio, INT), .initial = 150, .min = -INT32_MAX, .max = INT32_MAX},
    {SCHED(5, preempt_prio, TEXT)},
    {SCHED(6, preempt_order, TEXT)},
    {SCHED(7, preempt_timeout, TEXT)},
    {SCHED(8, preempt_sort, ENUM), .words = sort_words},
    {SCHED(9, preempt_exempt_time, DURATION), .max = MOST_SECONDS},
    {SCHED(10, preempt_tries, INT), .initial = 3, .min = 1, .max = 1000},
    {SCHED(11, checkpoint_action, TEXT), .max = 4096},
    {SCHED(80, checkpoint_dir, TEXT), .max = 2048},
    {SCHED(40, fairshare_weight, INT), .initial = 10000, .max = UINT32_MAX},
    {SCHED(41, qos_weight, INT), .initial = 100000, .max = UINT32_MAX},
    {SCHED(42, fairshare_half_life, DURATION), .initial = INT64_C(7) * DAY, .max = MOST_SECONDS},
};
const struct schema sched_settings_schema = SCHEMA("sched", struct sched_settings, sched_attrs);

#define SERVER(number, field, kind) ATTR(struct settings, number, field, kind)

static const struct attr settings_attrs[] = {
    {SERVER(1, name, TEXT)},
    {SERVER(2, scheduling, BOOL), .setter = ROLE_OPERATOR, .initial = true},
    {SERVER(3, tally, OBJECT), .flags = ATTR_DERIVED, .schema = &tally_schema},
    {SERVER(4, managers, STRINGS), .setter = ROLE_MANAGER},
    {SERVER(5, operators, STRINGS), .setter = ROLE_MANAGER},
    {SERVER(6, default_queue, TEXT), .setter = ROLE_OPERATOR},
    {SERVER(40, query_other_jobs, BOOL), .setter = ROLE_MANAGER, .initial = true},
    {SERVER(140, private_tmp, BOOL), .setter = ROLE_MANAGER},
    {SERVER(41, require_association, BOOL), .setter = ROLE_MANAGER},
    RULE_ROWS(struct settings, MOST_ARRAY_TASKS),
    {SERVER(13, backfill_depth, INT), .setter = ROLE_OPERATOR, .initial = 1, .max = 1000},
    {SERVER(14, job_sort_formula, TEXT), .setter = ROLE_MANAGER, .max = 4096},
    {SERVER(16, restrict_res_to_release_on_suspend, STRINGS), .setter = ROLE_MANAGER},
    {SERVER(15, sched, OBJECT), .schema = &sched_settings_schema},
    {SERVER(50, resv_enable, BOOL), .setter = ROLE_MANAGER, .initial = true},
    {SERVER(51, acl_resv_user_enable, BOOL), .setter = ROLE_MANAGER},
    {SERVER(52, acl_resv_users, STRINGS), .setter = ROLE_MANAGER},
    {SERVER(53, last_reservation, INT)},
    {SERVER(60, reboot_program, TEXT), .setter = ROLE_MANAGER},
    {SERVER(90, mailer, TEXT), .setter = ROLE_MANAGER},
    {SERVER(91, mail_from, TEXT), .setter = ROLE_MANAGER},
    {SERVER(92, mail_domain, TEXT), .setter = ROLE_MANAGER},
    {SERVER(93, mail_limit, INT), .setter = ROLE_MANAGER, .initial = 60, .max = 10000},
    {SERVER(94, copy_command, TEXT), .setter = ROLE_MANAGER},
    {SERVER(95, copy_timeout, DURATION), .setter = ROLE_MANAGER, .initial = 3600, .min = 1,
     .max = MOST_SECONDS},
    {SERVER(96, stagein_retry, DURATION), .setter = ROLE_MANAGER, .initial = 1800,
     .max = MOST_SECONDS},
    {SERVER(97, unshared_nodes, TEXT), .setter = ROLE_MANAGER},
    {SERVER(98, unshared_names, STRINGS), .flags = ATTR_DERIVED},
    {SERVER(80, certificate_lifetime, DURATION), .setter = ROLE_MANAGER,
     .initial = INT64_C(30) * DAY, .min = 2, .max = MOST_SECONDS},
    NODE_POLICY_ROWS(struct settings),
    {SERVER(170, first_job_id, INT), .setter = ROLE_MANAGER, .max = INT32_MAX},
    {SERVER(171, cluster_name, TEXT), .setter = ROLE_MANAGER, .max = 64},
    {SERVER(7, comment, TEXT), .setter = ROLE_OPERATOR},
    {SERVER(8, job_history_enable, BOOL), .setter = ROLE_MANAGER, .initial = true},
    {SERVER(190, job_history_size, INT), .setter = ROLE_MANAGER},
    {SERVER(9, job_history_duration, DURATION), .setter = ROLE_MANAGER,
     .initial = INT64_C(30) * DAY, .max = MOST_SECONDS},
    {SERVER(10, version, TEXT), .flags = ATTR_DERIVED},
    {SERVER(141, leader, TEXT), .flags = ATTR_DERIVED},
    {SERVER(11, started, TIME), .flags = ATTR_DERIVED},
    {SERVER(12, closing, BOOL), .flags = ATTR_DERIVED},
};
const struct schema settings_schema = SCHEMA("server", struct settings, settings_attrs);

bool queue_uses_node(const struct queue *queue, const struct node *node)
{
    if (node->facts.login)
        return false;
    if (node->queues.count)
        return strings_contain(&node->queues, queue->name);
    return queue->nodes ? hostlist_sorted_has(&queue->node_names, node->name)
                        : !queue->has_own_nodes;
}

int64_t tally_jobs(const struct tally *tally)
{
    return tally->queued + tally->held + tally->waiting + tally->running + tally->ending +
           tally->begun;
}

void tally_add(struct tally *total, const struct tally *part, int64_t sign)
{
    ATTR_EACH (attr, &tally_schema)
        *(int64_t *)attr_field(attr, total) += sign * attr_number(attr, part);
}

int64_t history_life(const struct settings *settings)
{
    return settings->job_history_enable ? settings->job_history_duration : 0;
}
