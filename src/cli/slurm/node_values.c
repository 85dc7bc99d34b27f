#include "cli/slurm/node_values.h"

#include <inttypes.h>
#include <pwd.h>

#include "cli/slurm/gres.h"
#include "cli/slurm/job_values.h"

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

void node_arch(const struct row *row, struct buf *out)
{
    buf_add_text(out, row->node->facts.arch);
}

void node_os(const struct row *row, struct buf *out)
{
    buf_add_text(out, row->node->facts.os);
}

int64_t node_used_cpus(const struct row *row)
{
    return row->node->used_cpus;
}

int64_t node_usable_cpus(const struct row *row)
{
    return node_cpus(row->node);
}

int64_t node_kept_memory(const struct row *row)
{
    return row->node->reserved_mem ? row->node->reserved_mem : UNSET;
}

int64_t node_boot_time(const struct row *row)
{
    return row->node->facts.booted ? row->node->facts.booted : UNSET;
}

int64_t node_agent_start(const struct row *row)
{
    return row->node->facts.agent_started ? row->node->facts.agent_started : UNSET;
}

void node_partitions(const struct row *row, struct buf *out)
{
    size_t start = out->size;
    VEC_EACH (queue, &row->reply->queues)
        if (!queue->reservation && queue_uses_node(queue, row->node))
            buf_printf(out, "%s%s", out->size > start ? "," : "", queue->name);
}

void node_offered_tres(const struct row *row, struct buf *out)
{
    tres_format(node_cpus(row->node), node_total_mem(row->node), 0, out);
    buf_printf(out, ",billing=%" PRId64, node_cpus(row->node));
    nodes_tres_tail(&row->nodes, false, out);
}

void node_used_tres(const struct row *row, struct buf *out)
{
    if (row->node->used_cpus)
        tres_format(row->node->used_cpus, row->node->used_mem, 0, out);
    nodes_tres_tail(&row->nodes, true, out);
}

/* On a node that was taken out of use, the comment is its reason. */
void node_comment(const struct row *row, struct buf *out)
{
    buf_add_text(out, was_taken_out(row->node) ? NULL : row->node->comment);
}
