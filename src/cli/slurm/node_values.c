#include "cli/slurm/node_values.h"

#include <inttypes.h>
#include <pwd.h>

#include "base/hostlist.h"
#include "base/units.h"

static const char *const base_names[][2] = {
    [NODE_DOWN] = {"down", "down"},
    [NODE_IDLE] = {"idle", "idle"},
    [NODE_ALLOCATED] = {"alloc", "allocated"},
    [NODE_MIXED] = {"mix", "mixed"},
};

/* A claim is not one yet. */
static bool has_jobs(const struct node *node)
{
    VEC_EACH (tenant, &node->tenants)
        if (tenant->run)
            return true;
    return false;
}

unsigned node_state_of(const struct node *node)
{
    unsigned flags = (node->offline ? NODE_DRAIN : 0) | (node->connected ? 0 : NODE_SILENT);
    flags |= node->reserved ? NODE_RESERVED : 0;
    flags |= node->reserved == RESERVED_MAINTENANCE || node->in_maintenance ? NODE_MAINTENANCE : 0;
    if (node_is_down(node))
        return NODE_DOWN | flags;
    if (node->used_cpus == 0)
        return NODE_IDLE | flags;
    return (node->used_cpus >= node_cpus(node) ? NODE_ALLOCATED : NODE_MIXED) | flags;
}

int64_t node_state_rank(const struct row *row)
{
    return row->nodes.count ? node_state_of(row->node) : 0;
}

/* A node in maintenance that is also drained or down shows as that, with a mark. */
static void add_state(const struct row *row, bool in_full, struct buf *out)
{
    static const char *const drain_names[][2] = {{"drain", "drained"}, {"drng", "draining"}};
    static const char *const reserved_names[][2] = {{"resv", "reserved"}, {"maint", "maint"}};
    unsigned state = node_state_of(row->node);
    bool in_maintenance = state & NODE_MAINTENANCE;
    bool is_out = state & NODE_DRAIN || (state & NODE_BASE) == NODE_DOWN;
    bool is_kept = !is_out && (in_maintenance || state == (NODE_IDLE | NODE_RESERVED));
    if (row->nodes.count == 0)
        return;
    if (is_kept)
        buf_add_text(out, reserved_names[in_maintenance][in_full]);
    else if (state & NODE_DRAIN)
        buf_add_text(out, drain_names[has_jobs(row->node)][in_full]);
    else
        buf_add_text(out, base_names[state & NODE_BASE][in_full]);
    buf_add_text(out, in_maintenance && !is_kept ? "$" : state & NODE_SILENT ? "*" : NULL);
}

void node_state_short(const struct row *row, struct buf *out)
{
    add_state(row, false, out);
}

void node_state_long(const struct row *row, struct buf *out)
{
    add_state(row, true, out);
}

void node_state_flags(const struct row *row, struct buf *out)
{
    unsigned state = node_state_of(row->node);
    if (row->nodes.count)
        buf_printf(
            out, "%s%s%s%s%s", base_names[state & NODE_BASE][true],
            state & NODE_DRAIN ? "+drain" : "", state & NODE_MAINTENANCE ? "+maintenance" : "",
            state & NODE_RESERVED ? "+reserved" : "", state & NODE_SILENT ? "+not_responding" : "");
}

void node_name(const struct row *row, struct buf *out)
{
    buf_add_text(out, row->node->name);
}

void node_version(const struct row *row, struct buf *out)
{
    buf_add_text(out, row->node->facts.version);
}

static bool was_taken_out(const struct node *node)
{
    return node->offline || node->halted;
}

void node_reason(const struct row *row, struct buf *out)
{
    if (was_taken_out(row->node))
        buf_add_text(out, text_or(row->node->comment, "No reason given"));
    else if (row->node->reserved_note)
        buf_add_text(out, row->node->reserved_note);
    else if (row->nodes.count)
        buf_add_text(out, node_ailment(row->node));
}

void node_reason_user(const struct row *row, struct buf *out)
{
    buf_add_text(out, was_taken_out(row->node) ? row->node->changed_by : NULL);
}

void node_reason_user_and_uid(const struct row *row, struct buf *out)
{
    size_t start = out->size;
    node_reason_user(row, out);
    const struct passwd *user = out->size > start ? getpwnam(out->data + start) : NULL;
    if (user)
        buf_printf(out, "(%u)", user->pw_uid);
}

int64_t node_reason_time(const struct row *row)
{
    const struct node *node = row->node;
    int64_t when = was_taken_out(node)   ? node->changed_at
                   : !node_ailment(node) ? 0
                                         : node->state_changed;
    return when ? when : UNSET;
}

int64_t node_used_memory(const struct row *row)
{
    return row->node->used_mem;
}

void node_features(const struct row *row, struct buf *out)
{
    const struct resource *features = resources_find(&row->node->resources_available, "features");
    buf_add_text(out, features ? features->text : NULL);
}

int64_t node_weight_rank(const struct row *row)
{
    return USUAL_WEIGHT - row->node->priority;
}

void node_weight(const struct row *row, struct buf *out)
{
    style_decimal(node_weight_rank(row), out);
}

int64_t nodes_count(const struct row *row)
{
    return (int64_t)row->nodes.count;
}

void nodes_list(const struct row *row, struct buf *out)
{
    struct strings hosts = {0};
    VEC_EACH (node, &row->nodes)
        strings_add(&hosts, (*node)->name);
    hostlist_format(&hosts, out);
    strings_free(&hosts);
}

struct spread {
    int64_t least, most;
};

static struct spread spread_of(const struct row *row, int64_t (*amount)(const struct node *))
{
    struct spread spread = {amount(row->node), amount(row->node)};
    VEC_EACH (node, &row->nodes) {
        spread.least = MIN_OF(spread.least, amount(*node));
        spread.most = MAX_OF(spread.most, amount(*node));
    }
    return spread;
}

static void add_least(struct spread spread, number_style *style, struct buf *out)
{
    style(spread.least, out);
    buf_add_text(out, spread.most > spread.least ? "+" : NULL);
}

static void add_range(struct spread spread, number_style *style, struct buf *out)
{
    if (spread.most == UNSET)
        return;
    style(MAX_OF(spread.least, 0), out);
    if (spread.most > spread.least) {
        buf_add_char(out, '-');
        style(spread.most, out);
    }
}

int64_t nodes_least_cpus(const struct row *row)
{
    return spread_of(row, node_total_cpus).least;
}

int64_t nodes_least_memory(const struct row *row)
{
    return spread_of(row, node_total_mem).least;
}

void nodes_cpus(const struct row *row, struct buf *out)
{
    add_least(spread_of(row, node_total_cpus), style_decimal, out);
}

void nodes_memory(const struct row *row, struct buf *out)
{
    add_least(spread_of(row, node_total_mem), style_megabytes, out);
}

static int64_t count_of(const struct node *node, enum tier tier)
{
    return topology_count(&node->facts.topology, node_total_cpus(node), tier);
}

static int64_t sockets(const struct node *node)
{
    return count_of(node, TIER_SOCKET);
}

static int64_t cores_per_socket(const struct node *node)
{
    return count_of(node, TIER_CORE) / MAX_OF(sockets(node), 1);
}

static int64_t threads_per_core(const struct node *node)
{
    return MAX_OF(node_total_cpus(node), 1) / MAX_OF(count_of(node, TIER_CORE), 1);
}

void nodes_sockets(const struct row *row, struct buf *out)
{
    add_least(spread_of(row, sockets), style_decimal, out);
}

void nodes_cores(const struct row *row, struct buf *out)
{
    add_least(spread_of(row, cores_per_socket), style_decimal, out);
}

void nodes_threads(const struct row *row, struct buf *out)
{
    add_least(spread_of(row, threads_per_core), style_decimal, out);
}

void nodes_geometry(const struct row *row, struct buf *out)
{
    nodes_sockets(row, out);
    buf_add_char(out, ':');
    nodes_cores(row, out);
    buf_add_char(out, ':');
    nodes_threads(row, out);
}

static int64_t free_megabytes(const struct node *node)
{
    return node->connected ? node->free_mem / MIB : UNSET;
}

void nodes_free_memory(const struct row *row, struct buf *out)
{
    add_range(spread_of(row, free_megabytes), style_decimal, out);
}

static int64_t load_percent(const struct node *node)
{
    return node->connected ? node->load_percent : UNSET;
}

static void style_hundredths(int64_t number, struct buf *out)
{
    buf_printf(out, "%" PRId64 ".%02" PRId64, number / 100, number % 100);
}

void nodes_load(const struct row *row, struct buf *out)
{
    add_range(spread_of(row, load_percent), style_hundredths, out);
}

struct census {
    int64_t allocated, idle, total;
};

static struct census count_nodes(const struct row *row)
{
    struct census census = {.total = nodes_count(row)};
    VEC_EACH (node, &row->nodes) {
        census.allocated += (*node)->used_cpus > 0;
        census.idle += (*node)->used_cpus == 0 && node_takes_jobs(*node);
    }
    return census;
}

static void add_census(struct census census, struct buf *out)
{
    buf_printf(out, "%" PRId64 "/%" PRId64 "/%" PRId64 "/%" PRId64, census.allocated, census.idle,
               census.total - census.allocated - census.idle, census.total);
}

void nodes_in_use(const struct row *row, struct buf *out)
{
    struct census census = count_nodes(row);
    buf_printf(out, "%" PRId64 "/%" PRId64, census.allocated, census.idle);
}

void nodes_by_state(const struct row *row, struct buf *out)
{
    add_census(count_nodes(row), out);
}

void nodes_cpus_by_state(const struct row *row, struct buf *out)
{
    struct census census = {0};
    VEC_EACH (each, &row->nodes) {
        const struct node *node = *each;
        census.allocated += node->used_cpus;
        census.idle += node_takes_jobs(node) ? MAX_OF(node_cpus(node) - node->used_cpus, 0) : 0;
        census.total += MAX_OF(node_total_cpus(node), node->used_cpus);
    }
    add_census(census, out);
}

bool partition_is_default(const struct row *row)
{
    return text_equal(row->queue->name, row->reply->settings.default_queue);
}

void partition_name(const struct row *row, struct buf *out)
{
    buf_add_text(out, row->queue->name);
}

void partition_marked_name(const struct row *row, struct buf *out)
{
    partition_name(row, out);
    buf_add_text(out, partition_is_default(row) ? "*" : NULL);
}

void partition_state(const struct row *row, struct buf *out)
{
    static const char *const names[2][2] = {{"inact", "drain"}, {"down", "up"}};
    buf_add_text(out, names[row->queue->enabled][row->queue->started]);
}

void partition_priority(const struct row *row, struct buf *out)
{
    const struct queue *queue = row->queue;
    bool only_priority = queue->preempt_tier == 1 && queue->priority; /* as qmgr may set it */
    style_decimal(only_priority ? queue->priority : queue->preempt_tier, out);
}

int64_t partition_order(const struct row *row)
{
    return row->queue->number;
}

static int64_t rule(const struct resources *own, const struct resources *server, const char *name)
{
    int64_t amount = resources_get(own, name);
    return amount == UNSET ? resources_get(server, name) : amount;
}

#define RULE(row, list, name) \
    rule(&(row)->queue->rules.list, &(row)->reply->settings.rules.list, name)

int64_t partition_max_time(const struct row *row)
{
    return RULE(row, resources_max, "walltime");
}

int64_t partition_default_time(const struct row *row)
{
    return RULE(row, resources_default, "walltime");
}

int64_t partition_max_nodes(const struct row *row)
{
    return RULE(row, resources_max, "nodect");
}

int64_t partition_min_nodes(const struct row *row)
{
    return RULE(row, resources_min, "nodect");
}

void partition_job_size(const struct row *row, struct buf *out)
{
    int64_t least = MAX_OF(partition_min_nodes(row), 1);
    int64_t most = partition_max_nodes(row);
    style_decimal(least, out);
    if (most == UNSET)
        buf_add_text(out, "-infinite");
    else if (most != least)
        buf_printf(out, "-%" PRId64, most);
}
