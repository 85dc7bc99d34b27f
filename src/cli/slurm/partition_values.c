#include "cli/slurm/partition_values.h"

#include <inttypes.h>

#include "cli/slurm/gres.h"
#include "cli/slurm/job_values.h"
#include "cli/slurm/node_values.h"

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

int64_t partition_cpus(const struct row *row)
{
    int64_t total = 0;
    VEC_EACH (node, &row->nodes)
        total += node_total_cpus(*node);
    return total;
}

void partition_tres(const struct row *row, struct buf *out)
{
    int64_t mem = 0;
    VEC_EACH (node, &row->nodes)
        mem += node_total_mem(*node);
    tres_format(partition_cpus(row), mem, nodes_count(row), out);
    buf_printf(out, ",billing=%" PRId64, partition_cpus(row));
    nodes_tres_tail(&row->nodes, false, out);
}

void partition_qos(const struct row *row, struct buf *out)
{
    buf_add_text(out, row->queue->qos);
}

static void add_access_list(bool enabled, const struct strings *list, struct buf *out)
{
    if (enabled && list->count == 0)
        buf_add_text(out, "NONE");
    else if (enabled)
        strings_join(list, ",", out);
}

void partition_groups(const struct row *row, struct buf *out)
{
    add_access_list(row->queue->rules.acl_group_enable, &row->queue->rules.acl_groups, out);
}

void partition_submit_hosts(const struct row *row, struct buf *out)
{
    add_access_list(row->queue->rules.acl_host_enable, &row->queue->rules.acl_hosts, out);
}

static void add_signed(const struct strings *list, bool denied, struct buf *out)
{
    size_t start = out->size;
    if (!denied && strings_contain(list, "*"))
        return;
    VEC_EACH (entry, list)
        if ((**entry == '-') == denied)
            buf_printf(out, "%s%s", out->size > start ? "," : "", *entry + denied);
}

void partition_accounts(const struct row *row, struct buf *out)
{
    add_signed(&row->queue->acl_accounts, false, out);
}

void partition_denied_accounts(const struct row *row, struct buf *out)
{
    add_signed(&row->queue->acl_accounts, true, out);
}

void partition_qos_list(const struct row *row, struct buf *out)
{
    add_signed(&row->queue->acl_qos, false, out);
}

void partition_denied_qos(const struct row *row, struct buf *out)
{
    add_signed(&row->queue->acl_qos, true, out);
}

bool partition_is_for_root(const struct queue *queue)
{
    const struct job_rules *rules = &queue->rules;
    return rules->acl_user_enable && rules->acl_users.count == 1 &&
           text_equal(rules->acl_users.items[0], ROOT_USER);
}
