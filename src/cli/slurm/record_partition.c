/* A partition in `scontrol show`. */

#include "cli/slurm/billing.h"
#include "cli/slurm/node_values.h"
#include "cli/slurm/partition_values.h"
#include "cli/slurm/preempt_mode.h"
#include "cli/slurm/record_rows.h"

static void partition_default(const struct row *row, struct buf *out)
{
    buf_add_text(out, partition_is_default(row) ? "YES" : "NO");
}

static void root_only(const struct row *row, struct buf *out)
{
    buf_add_text(out, partition_is_for_root(row->queue) ? "YES" : "NO");
}

/* A list of those denied stands in place of ALL. */
static void add_allowed(row_text *allowed, const struct strings *list, const struct row *row,
                        struct buf *out)
{
    bool denies = false;
    size_t start = out->size;
    VEC_EACH (entry, list)
        denies = denies || **entry == '-';
    allowed(row, out);
    buf_add_text(out, denies || out->size > start ? NULL : "ALL");
}

static void allowed_accounts(const struct row *row, struct buf *out)
{
    add_allowed(partition_accounts, &row->queue->acl_accounts, row, out);
}

static void allowed_qos(const struct row *row, struct buf *out)
{
    add_allowed(partition_qos_list, &row->queue->acl_qos, row, out);
}

void partition_state_in_capitals(const struct row *row, struct buf *out)
{
    add_in_capitals(partition_state, row, out);
    buf_add_text(out, row->queue->enabled || row->queue->started ? NULL : "IVE");
}

static int64_t partition_mem_per_cpu(const struct row *row)
{
    int64_t mem = row->queue->rules.default_mem_per_cpu;
    return mem ? mem : UNSET;
}

static void partition_mem_per_node(const struct row *row, struct buf *out)
{
    int64_t mem = resources_get(&row->queue->rules.resources_default, "mem");
    if (mem != UNSET)
        style_megabytes(mem, out);
    else if (partition_mem_per_cpu(row) == UNSET)
        buf_add_text(out, "UNLIMITED");
}

static void partition_billing(const struct row *row, struct buf *out)
{
    billing_weights_format(text_or(row->queue->billing_weights, ""), &row->reply->resources, out);
}

static const struct field partition_fields[] = {
    {0, "PartitionName", .text = partition_name},
    {0, "AllowGroups", .text = partition_groups, .absent = "ALL", LINE},
    {0, "AllowAccounts", .text = allowed_accounts, IF_SET},
    {0, "DenyAccounts", .text = partition_denied_accounts, IF_SET},
    {0, "AllowQos", .text = allowed_qos, IF_SET},
    {0, "DenyQos", .text = partition_denied_qos, IF_SET},
    {0, "AllocNodes", .text = partition_submit_hosts, .absent = "ALL", LINE},
    {0, "Default", .text = partition_default},
    {0, "QoS", .text = partition_qos, .absent = "N/A"},
    {0, "DefaultTime", SPAN(partition_default_time), .absent = "NONE", LINE},
    {0, "DisableRootJobs", .absent = "NO"},
    {0, "ExclusiveUser", .absent = "NO"},
    {0, "GraceTime", .number = preempt_grace_time},
    {0, "Hidden", .absent = "NO"},
    {0, "MaxNodes", .number = partition_max_nodes, .absent = "UNLIMITED", LINE},
    {0, "MaxTime", SPAN(partition_max_time), .absent = "UNLIMITED"},
    {0, "MinNodes", .number = partition_min_nodes, .absent = "0"},
    {0, "LLN", .absent = "NO"},
    {0, "MaxCPUsPerNode", .absent = "UNLIMITED"},
    {0, "Nodes", .text = nodes_list, NONE, LINE},
    {0, "PriorityJobFactor", .absent = "1", LINE},
    {0, "PriorityTier", .text = partition_priority},
    {0, "RootOnly", .text = root_only},
    {0, "ReqResv", .absent = "NO"},
    {0, "OverSubscribe", .absent = "NO"},
    {0, "OverTimeLimit", .absent = "NONE", LINE},
    {0, "PreemptMode", .text = preempt_mode},
    {0, "PreemptExemptTime", SPAN(preempt_exempt_time), IF_SET},
    {0, "State", .text = partition_state_in_capitals, LINE},
    {0, "TotalCPUs", .number = partition_cpus},
    {0, "TotalNodes", .number = nodes_count},
    {0, "SelectTypeParameters", .absent = "NONE"},
    {0, "JobDefaults", NONE, LINE},
    {0, "DefMemPerCPU", .number = partition_mem_per_cpu, .style = style_megabytes, LINE_IF_SET},
    {0, "DefMemPerNode", .text = partition_mem_per_node, LINE_IF_SET},
    {0, "MaxMemPerNode", .absent = "UNLIMITED"},
    {0, "TRES", .text = partition_tres, LINE},
    {0, "TRESBillingWeights", .text = partition_billing, LINE_IF_SET},
};
const struct field_table partition_record = {partition_fields, COUNT_OF(partition_fields)};
