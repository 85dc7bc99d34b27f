#include "model/node.h"

const char *const ability_words[] = {
    "memory_limit", "cpu_set", "cpu_weight",    "cgroup_kill", "switch_user",
    "lower",        "devices", "process_limit", NULL,
};

static const struct attr facts_attrs[] = {
    {ATTR(struct host_facts, 1, cpus, INT), .max = MOST_NODE_CPUS},
    {ATTR(struct host_facts, 2, mem, SIZE), .max = MOST_MEM},
    {ATTR(struct host_facts, 3, real_cpus, INT)},
    {ATTR(struct host_facts, 4, abilities, FLAGS), .words = ability_words},
    {ATTR(struct host_facts, 5, containment, TEXT)},
    {ATTR(struct host_facts, 6, arch, TEXT)},
    {ATTR(struct host_facts, 7, os, TEXT)},
    {ATTR(struct host_facts, 8, version, TEXT)},
    {ATTR(struct host_facts, 9, booted, TIME)},
    {ATTR(struct host_facts, 10, agent_started, TIME)},
    {ATTR(struct host_facts, 11, incarnation, TEXT)},
    {ATTR(struct host_facts, 80, login, BOOL)},
    {ATTR(struct host_facts, 30, topology, OBJECT), .schema = &topology_schema},
};
const struct schema host_facts_schema = SCHEMA("host", struct host_facts, facts_attrs);

static const struct attr tenant_attrs[] = {
    {ATTR(struct tenant, 1, job, INT)},
    {ATTR(struct tenant, 2, run, INT)},
    {ATTR(struct tenant, 3, slots, OBJECTS), .schema = &span_schema},
    {ATTR(struct tenant, 4, asked_cpus, INT)},
    {ATTR(struct tenant, 5, mem, SIZE)},
    {ATTR(struct tenant, 6, exclusive, BOOL)},
    {ATTR(struct tenant, 7, resources, RESOURCES), .schema = &resource_schema},
    {ATTR(struct tenant, 8, array_id, INT)},
    {ATTR(struct tenant, 9, array_index, INT)},
    {ATTR(struct tenant, 10, restraint, ENUM), .words = method_words},
    {ATTR(struct tenant, 11, keeper, ENUM), .words = keeper_words},
    {ATTR(struct tenant, 12, layer, INT)},
    {ATTR(struct tenant, 13, gpus, OBJECTS), .schema = &span_schema},
};
const struct schema tenant_schema = SCHEMA("tenant", struct tenant, tenant_attrs);

static const char *const reserved_words[] = {"none", "part", "whole", "maintenance", NULL};

static const struct attr checkup_attrs[] = {
    {ATTR(struct checkup, 1, timeout, INT), .max = INT32_MAX},
    {ATTR(struct checkup, 2, program, TEXT)},
    {ATTR(struct checkup, 3, interval, INT), .max = INT32_MAX},
    {ATTR(struct checkup, 4, limit, INT), .max = INT32_MAX},
    {ATTR(struct checkup, 5, again, BOOL)},
    {ATTR(struct checkup, 6, gpus, TEXT)},
};
const struct schema checkup_schema = SCHEMA("checkup", struct checkup, checkup_attrs);

static const struct attr vitals_attrs[] = {
    {ATTR(struct vitals, 1, mem, SIZE), .max = MOST_MEM},
    {ATTR(struct vitals, 2, checked, BOOL)},
    {ATTR(struct vitals, 3, fault, TEXT), .max = 8192},
    {ATTR(struct vitals, 4, checkup, OBJECT), .schema = &checkup_schema},
    {ATTR(struct vitals, 5, clock_ms, INT)},
    {ATTR(struct vitals, 6, gpu_fault, TEXT), .max = 8192},
    {ATTR(struct vitals, 7, date, TIME)},
    {ATTR(struct vitals, 8, free_disk, SIZE)},
    {ATTR(struct vitals, 9, disk_fault, TEXT), .max = 8192},
    {ATTR(struct vitals, 10, hung_job, INT)},
};
const struct schema vitals_schema = SCHEMA("vitals", struct vitals, vitals_attrs);

const char *const drainer_words[] = {"none",  "health", "hardware", "launches",
                                     "kills", "disk",   "hangs",    NULL};
const char *const drainer_phrases[] = {NULL,
                                       "the health check",
                                       "the hardware check",
                                       "the launch check",
                                       "the clean-up check",
                                       "the disk check",
                                       "the shepherd check"};
static const char *const fencing_words[] = {"none", "under_way", "failed", "done", NULL};

static const struct attr sighting_attrs[] = {
    {ATTR(struct sighting, 1, silence, INT)},
    {ATTR(struct sighting, 2, heard_at, TIME)},
    {ATTR(struct sighting, 3, fencing, ENUM), .words = fencing_words},
    {ATTR(struct sighting, 4, fence_after, INT)},
    {ATTR(struct sighting, 5, unproven, BOOL)},
    {ATTR(struct sighting, 6, launch_failures, INT)},
    {ATTR(struct sighting, 7, clock_skew, INT), .min = INT64_MIN, .max = INT64_MAX},
    {ATTR(struct sighting, 8, free_disk, SIZE)},
};
static const struct schema sighting_schema = SCHEMA("sighting", struct sighting, sighting_attrs);

#define NODE(number, field, kind) ATTR(struct node, number, field, kind)

static const struct attr node_attrs[] = {
    {NODE(1, name, TEXT)},
    {NODE(2, facts, OBJECT), .schema = &host_facts_schema},
    {NODE(18, priority, INT), .label = "Priority", .setter = ROLE_OPERATOR, .min = -INT32_MAX,
     .max = INT32_MAX},
    {NODE(3, resources_available, RESOURCES), .setter = ROLE_OPERATOR, .schema = &resource_schema,
     .levels = RESOURCE_OF_NODE},
    {NODE(19, queues, STRINGS), .label = "queue", .setter = ROLE_MANAGER},
    {NODE(4, reserved_cpus, INT), .setter = ROLE_MANAGER, .max = MOST_NODE_CPUS},
    {NODE(5, reserved_mem, SIZE), .setter = ROLE_MANAGER, .max = MOST_MEM},
    {NODE(6, offline, BOOL), .setter = ROLE_OPERATOR},
    {NODE(7, halted, BOOL), .setter = ROLE_OPERATOR},
    {NODE(8, comment, TEXT), .setter = ROLE_OPERATOR},
    {NODE(9, changed_by, TEXT)},
    {NODE(10, changed_at, TIME)},
    {NODE(30, drainer, ENUM), .words = drainer_words},
    {NODE(31, former_comment, TEXT)},
    {NODE(32, known_mem, SIZE)},
    {NODE(33, known_gpus, INT)},
    {NODE(34, seen, OBJECT), .flags = ATTR_DERIVED, .schema = &sighting_schema},
    {NODE(60, gpus, TEXT), .setter = ROLE_OPERATOR},
    {NODE(61, cpus_per_idle_gpu, INT), .setter = ROLE_MANAGER, .max = MOST_NODE_CPUS},
    {NODE(62, mem_per_idle_gpu, SIZE), .setter = ROLE_MANAGER, .max = MOST_MEM / MOST_NODE_GPUS},
    {NODE(63, bind_memory, BOOL), .setter = ROLE_MANAGER},
    {NODE(64, devices, OBJECTS), .schema = &gpu_schema},
    {NODE(65, devices_lag, BOOL), .flags = ATTR_DERIVED},
    {NODE(11, connected, BOOL), .flags = ATTR_DERIVED},
    {NODE(21, in_maintenance, BOOL), .flags = ATTR_DERIVED},
    {NODE(12, state_changed, TIME), .flags = ATTR_DERIVED},
    {NODE(13, load_percent, INT), .flags = ATTR_DERIVED},
    {NODE(14, free_mem, SIZE), .flags = ATTR_DERIVED},
    {NODE(15, tenants, OBJECTS), .flags = ATTR_DERIVED, .schema = &tenant_schema},
    {NODE(16, used_cpus, INT), .flags = ATTR_DERIVED},
    {NODE(17, used_mem, SIZE), .flags = ATTR_DERIVED},
    {NODE(20, resources_assigned, RESOURCES), .flags = ATTR_DERIVED, .schema = &resource_schema},
    {NODE(50, reservations, STRINGS), .flags = ATTR_DERIVED},
    {NODE(51, reserved, ENUM), .flags = ATTR_DERIVED, .words = reserved_words},
    {NODE(52, reserved_note, TEXT), .flags = ATTR_DERIVED},
};
const struct schema node_schema = SCHEMA("node", struct node, node_attrs);

static int64_t offered(const struct node *node, const char *resource, int64_t declared)
{
    int64_t set = resources_get(&node->resources_available, resource);
    return set == UNSET ? declared : set;
}

int64_t node_total_cpus(const struct node *node)
{
    return offered(node, "ncpus", node->facts.cpus);
}

int64_t node_total_mem(const struct node *node)
{
    return offered(node, "mem", node->facts.mem);
}

int64_t node_cpus(const struct node *node)
{
    int64_t cpus = node_total_cpus(node) - node->reserved_cpus;
    return MAX_OF(cpus, 0);
}

int64_t node_mem(const struct node *node)
{
    int64_t mem = node_total_mem(node) - node->reserved_mem;
    return MAX_OF(mem, 0);
}

bool node_takes_jobs(const struct node *node)
{
    return node->connected && !node->offline && !node->halted && !node->in_maintenance &&
           !node->seen.unproven && node->seen.fencing != FENCING_UNDER_WAY;
}

enum drainer node_drainer(const struct node *node)
{
    bool stands = node->offline && text_equal(node->changed_by, drainer_words[node->drainer]);
    return stands ? node->drainer : DRAINER_NONE;
}

const char *node_ailment(const struct node *node)
{
    if (node->seen.fencing == FENCING_UNDER_WAY)
        return "Not responding; being fenced";
    if (node->connected)
        return node->seen.unproven && !node->offline ? "Awaiting health check" : NULL;
    if (node->seen.fencing == FENCING_NONE)
        return "Not responding";
    return node->seen.fencing == FENCING_DONE ? "Not responding; fenced"
                                              : "Not responding; the fence failed";
}

const char *const node_condition_words[] = {"idle",    "mixed", "full",  "maintenance",
                                            "offline", "down",  "login", NULL};

enum node_condition node_condition(const struct node *node)
{
    if (node_is_down(node))
        return CONDITION_DOWN;
    if (node->facts.login)
        return CONDITION_LOGIN;
    if (node->offline)
        return CONDITION_OFFLINE;
    if (node->in_maintenance || node->reserved == RESERVED_MAINTENANCE)
        return CONDITION_MAINTENANCE;
    if (node->used_cpus == 0)
        return CONDITION_IDLE;
    return node->used_cpus < node_cpus(node) ? CONDITION_MIXED : CONDITION_FULL;
}

bool node_is_down(const struct node *node)
{
    return node->halted || node_ailment(node);
}

static bool check_program(const char *name, const char *path, struct error *err)
{
    return !path || path[0] == '/' ||
           FAIL_ABOUT(err, ERR_BAD_VALUE, name,
                      "'%.80s' is not a full path: name a program, with no arguments", path);
}

bool node_policy_check(const struct node_policy *policy, struct error *err)
{
    return check_program("node_fence_program", policy->node_fence_program, err) &&
           check_program("HealthCheckProgram", policy->health_check_program, err);
}

int64_t node_policy_timeout(const struct node_policy *policy)
{
    enum { SHORTEST_IMPLIED = 3 };
    if (!policy->node_fail_requeue)
        return policy->node_timeout;
    return MIN_OF(policy->node_timeout, MAX_OF(policy->node_fail_requeue, SHORTEST_IMPLIED));
}
