#include "core/tenants.h"

#include <stdlib.h>

#include "core/restore.h"
#include "sched/vacancy.h"

/* A run that someone has suspended has no call on its slots until they resume it. */
static bool holds_slots(const struct tenant *tenant)
{
    return tenant->restraint != METHOD_SUSPEND || tenant->keeper == KEEPER_NONE;
}

static bool is_active(const struct tenant *tenant)
{
    return tenant->run && tenant->restraint != METHOD_SUSPEND;
}

void node_find_free_slots(struct live_node *node)
{
    VEC_FREE(&node->free_slots);
    spans_add_run(&node->free_slots, 0, node_total_cpus(&node->node));
    slots_keep_offered(node, &node->free_slots);
    VEC_EACH (tenant, &node->node.tenants)
        if (holds_slots(tenant))
            spans_subtract(&node->free_slots, &tenant->slots);
}

/* Gives the lodger its use, of that many CPUs and of whatever else it has not released. */
static void charge(struct cluster *cluster, struct live_node *node, size_t index, int64_t cpus,
                   int64_t end)
{
    const struct tenant *tenant = &node->node.tenants.items[index];
    struct lodger *lodger = &node->lodgers.items[index];
    struct amounts amounts = {0};
    *VEC_ADD(&amounts) = (struct amount){RESOURCE_CPUS, cpus};
    *VEC_ADD(&amounts) = (struct amount){RESOURCE_MEM, tenant->mem};
    cluster_amounts(cluster, &tenant->resources, RESOURCE_COUNTED, &amounts);
    for (size_t i = RESOURCE_MEM; tenant->restraint == METHOD_SUSPEND && i < amounts.count; i++) {
        struct amount *amount = &amounts.items[i];
        if (!cluster_releases(cluster, &lodger->job->job.run.yielding.released, amount->resource))
            continue;
        level_keep(stock_level(&node->stock, amount->resource), amount->quantity,
                   lodger->job->returns);
        amount->quantity = 0;
    }
    lodger->use = calendar_use(&cluster->calendar, &node->stock, &amounts, end);
    lodger->use->job = lodger->job;
    lodger->cpus = holds_slots(tenant) ? spans_size(&tenant->slots) : 0;
    VEC_FREE(&amounts);
}

static int compare_leaving(const void *left, const void *right, void *lodgers)
{
    int64_t a = *(const int64_t *)left;
    int64_t b = *(const int64_t *)right;
    const struct lodger *all = lodgers;
    int order = compare_ints(all[b].use->end, all[a].use->end);
    return order ? order : compare_ints(a, b);
}

static void recharge(struct cluster *cluster, struct live_node *node)
{
    struct spans taken = {0};
    VEC_EACH (level, &node->stock.levels)
        level->kept = 0;
    if (node->tangled.items)
        qsort_r(node->tangled.items, node->tangled.count, sizeof(int64_t), compare_leaving,
                node->lodgers.items);
    VEC_EACH (index, &node->tangled) {
        const struct tenant *tenant = &node->node.tenants.items[*index];
        struct use *old = node->lodgers.items[*index].use;
        int64_t end = old->end;
        int64_t cpus = 0;
        if (holds_slots(tenant)) {
            cpus = spans_size(&tenant->slots) - spans_subtract(&taken, &tenant->slots);
            spans_unite(&taken, &tenant->slots);
        }
        calendar_drop(&cluster->calendar, old);
        charge(cluster, node, (size_t)*index, cpus, end);
        spans_unite(&node->free_slots, &tenant->slots);
    }
    spans_subtract(&node->free_slots, &taken);
    slots_keep_offered(node, &node->free_slots);
    VEC_FREE(&taken);
}

/* What listings show, and how many CPUs only suspended runs have. */
static void count_use(struct live_node *node)
{
    struct spans active = {0};
    struct spans idle = {0};
    int64_t cpus = stock_level(&node->stock, RESOURCE_CPUS)->used;
    int64_t mem = stock_level(&node->stock, RESOURCE_MEM)->used;
    node->node.in_maintenance = false;
    VEC_EACH (index, &node->tangled) {
        const struct tenant *tenant = &node->node.tenants.items[*index];
        cpus -= use_amount(node->lodgers.items[*index].use, RESOURCE_CPUS);
        mem -= tenant->run ? 0 : tenant->mem;
        if (tenant->run && holds_slots(tenant))
            spans_unite(is_active(tenant) ? &active : &idle, &tenant->slots);
        node->node.in_maintenance |= tenant->keeper == KEEPER_MAINTENANCE;
    }
    spans_subtract(&idle, &active);
    node->idle_cpus = spans_size(&idle);
    node->node.used_cpus = cpus + spans_size(&active);
    node->node.used_mem = mem;
    VEC_FREE(&active);
    VEC_FREE(&idle);
}

static bool is_tangled(const struct tenant *tenant, const struct spans *shared)
{
    return !is_active(tenant) || tenant->keeper || spans_overlap(shared, &tenant->slots);
}

static void untangle(struct live_node *node)
{
    struct spans seen = {0};
    struct spans shared = {0};
    VEC_EACH (index, &node->tangled) {
        const struct spans *slots = &node->node.tenants.items[*index].slots;
        struct spans fresh = {0};
        spans_unite(&fresh, slots);
        spans_subtract(&fresh, &seen);
        spans_unite(&shared, slots);
        spans_subtract(&shared, &fresh);
        spans_unite(&seen, slots);
        VEC_FREE(&fresh);
    }
    for (size_t i = node->tangled.count; i-- > 0;) {
        int64_t index = node->tangled.items[i];
        if (is_tangled(&node->node.tenants.items[index], &shared))
            continue;
        node->lodgers.items[index].is_tangled = false;
        VEC_REMOVE(&node->tangled, i);
    }
    VEC_FREE(&seen);
    VEC_FREE(&shared);
}

/* `tangles` if a tangled lodger has come, gone or changed. */
static void recount(struct core *core, struct live_node *node, bool tangles)
{
    bool was_in_maintenance = node->node.in_maintenance;
    lodgers_changed(node);
    if (tangles) {
        VEC_EACH (index, &node->tangled)
            restore_rouse(core, node->lodgers.items[*index].job);
        recharge(&core->cluster, node);
        untangle(node);
    }
    count_use(node);
    if (node->node.in_maintenance == was_in_maintenance) {
        cluster_refile_node(&core->cluster, node);
        return;
    }
    node->node.state_changed = core->now;
    cluster_measure_node(&core->cluster, node);
}

static void entangle(struct live_node *node, size_t index)
{
    const struct tenant *tenants = node->node.tenants.items;
    for (size_t i = 0; i < node->lodgers.count; i++) {
        struct lodger *lodger = &node->lodgers.items[i];
        if (lodger->is_tangled ||
            (i != index && !spans_overlap(&tenants[i].slots, &tenants[index].slots)))
            continue;
        lodger->is_tangled = true;
        *VEC_ADD(&node->tangled) = (int64_t)i;
    }
}

/* Doubling would leave a third of these empty, on every node. */
static void make_room_for_one(struct live_node *node)
{
    size_t count = node->lodgers.count;
    if (count < node->lodgers.capacity)
        return;
    VEC_RESERVE(&node->lodgers, count + 1 + count / 8);
    VEC_RESERVE(&node->node.tenants, node->lodgers.capacity);
}

void node_admit(struct core *core, struct live_node *node, const struct tenant *tenant,
                struct live_job *job, int64_t end)
{
    size_t index = node->lodgers.count;
    int64_t cpus = spans_size(&tenant->slots);
    bool tangles = spans_subtract(&node->free_slots, &tenant->slots) < cpus || !tenant->run;
    VEC_EACH (other, &node->tangled)
        tangles = tangles || spans_overlap(&node->node.tenants.items[*other].slots, &tenant->slots);
    make_room_for_one(node);
    object_copy(&tenant_schema, VEC_ADD(&node->node.tenants), tenant);
    *VEC_ADD(&node->lodgers) =
        (struct lodger){.job = job, .mem = tenant->mem, .is_exclusive = tenant->exclusive};
    charge(&core->cluster, node, index, cpus, end);
    core->gpus_taken |=
        tenant->gpus.count && (node->node.cpus_per_idle_gpu || node->node.mem_per_idle_gpu);
    if (tangles)
        entangle(node, index);
    recount(core, node, tangles);
}

void node_admit_part(struct core *core, struct live_job *job, int64_t run, const struct part *part,
                     int64_t end)
{
    struct tenant tenant = {
        .job = job->job.id,
        .run = run,
        .slots = part->slots,
        .asked_cpus = part_asked_cpus(part, &job->job.demand),
        .mem = part->mem,
        .exclusive = job->job.demand.exclusive,
        .resources = part->resources,
        .layer = job->job.run.yielding.layer,
        .gpus = part->gpus,
    };
    struct live_node *node = cluster_node(&core->cluster, part->node);
    node_admit(core, node, &tenant, job, end);
    if (run)
        node->lodgers.items[node->lodgers.count - 1].part =
            (size_t)(part - job->job.run.parts.items);
}

struct tenant *node_tenant(const struct live_node *node, int64_t job, int64_t run)
{
    size_t index = lodgers_find(node, job, run);
    return index == SIZE_MAX ? NULL : &node->node.tenants.items[index];
}

void node_vacate(struct core *core, struct live_node *node, int64_t job, int64_t run)
{
    size_t index = lodgers_find(node, job, run);
    if (index == SIZE_MAX)
        return;
    struct tenant *tenant = &node->node.tenants.items[index];
    bool tangles = node->lodgers.items[index].is_tangled;
    spans_unite(&node->free_slots, &tenant->slots);
    slots_keep_offered(node, &node->free_slots);
    calendar_drop(&core->cluster.calendar, node->lodgers.items[index].use);
    object_free(&tenant_schema, tenant);
    VEC_REMOVE(&node->node.tenants, index);
    VEC_REMOVE(&node->lodgers, index);
    for (size_t i = node->tangled.count; i-- > 0;) {
        if (node->tangled.items[i] == (int64_t)index)
            VEC_REMOVE(&node->tangled, i);
        else
            node->tangled.items[i] -= node->tangled.items[i] > (int64_t)index;
    }
    recount(core, node, tangles);
    core->releases += run != 0;
    core->needs_pass = true;
}

void node_disown(struct core *core, struct live_node *node, int64_t job, int64_t run)
{
    size_t index = lodgers_find(node, job, run);
    if (index == SIZE_MAX)
        return;
    struct lodger *lodger = &node->lodgers.items[index];
    node->node.tenants.items[index].restraint = METHOD_NONE;
    node->node.tenants.items[index].keeper = KEEPER_NONE;
    lodger->use->job = lodger->job = NULL;
    lodger->exposure = (struct exposure){0};
    lodger->idle_until = 0;
    calendar_move_end(&core->cluster.calendar, lodger->use, core->now);
    recount(core, node, lodger->is_tangled);
}

static void update(struct core *core, struct live_node *node, const struct live_job *job)
{
    const struct yielding *yielding = &job->job.run.yielding;
    size_t index = lodgers_find(node, job->job.id, job->job.run.number);
    if (index == SIZE_MAX)
        return;
    struct tenant *tenant = &node->node.tenants.items[index];
    struct lodger *lodger = &node->lodgers.items[index];
    bool held_slots = holds_slots(tenant);
    tenant->restraint = yielding->obeyed;
    tenant->keeper = yielding->keeper;
    core->releases += held_slots && !holds_slots(tenant);
    lodger->exposure = job->exposure;
    lodgers_changed(node);
    lodger->idle_until = yielding->obeyed == METHOD_SUSPEND ? job->returns : 0;
    if (lodger->use->end != job->expected_end) {
        calendar_move_end(&core->cluster.calendar, lodger->use, job->expected_end);
        vacancy_update(&core->cluster, node);
    }
    if (!lodger->is_tangled && (!is_active(tenant) || tenant->keeper))
        entangle(node, index);
    if (lodger->is_tangled)
        recount(core, node, true);
}

void tenants_update(struct core *core, const struct live_job *job)
{
    VEC_EACH (part, &job->job.run.parts)
        if (!part->released)
            update(core, cluster_node(&core->cluster, part->node), job);
    core->cluster.is_stuck = false;
    core->needs_pass = true;
}

int64_t tenants_layer(const struct core *core, const struct parts *parts)
{
    int64_t layer = 0;
    VEC_EACH (part, parts) {
        const struct live_node *node = cluster_node(&core->cluster, part->node);
        if (node->tangled.count == 0 && spans_within(&part->slots, &node->free_slots))
            continue;
        VEC_EACH (tenant, &node->node.tenants)
            if (tenant->run && spans_overlap(&tenant->slots, &part->slots))
                layer = MAX_OF(layer, tenant->layer + 1);
    }
    return layer;
}
