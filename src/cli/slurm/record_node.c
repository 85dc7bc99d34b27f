/* A node in `scontrol show`. */

#include "cli/slurm/gres.h"
#include "cli/slurm/node_values.h"
#include "cli/slurm/record_rows.h"

void add_in_capitals(row_text *value, const struct row *row, struct buf *out)
{
    size_t start = out->size;
    value(row, out);
    if (out->size > start)
        text_upper(out->data + start);
}

void node_state_in_capitals(const struct row *row, struct buf *out)
{
    add_in_capitals(node_state_flags, row, out);
}

static void node_signed_reason(const struct row *row, struct buf *out)
{
    node_reason(row, out);
    if (node_reason_time(row) == UNSET)
        return;
    buf_add_text(out, " [");
    node_reason_user(row, out);
    buf_add_char(out, '@');
    date_format(node_reason_time(row), out);
    buf_add_char(out, ']');
}

static const struct field node_fields[] = {
    {0, "NodeName", .text = node_name},
    {0, "Arch", .text = node_arch, IF_SET},
    {0, "CoresPerSocket", .text = nodes_cores, .flags = FIELD_SPACED},
    {0, "CPUAlloc", .number = node_used_cpus, LINE},
    {0, "CPUEfctv", .number = node_usable_cpus},
    {0, "CPUTot", .text = nodes_cpus},
    {0, "CPULoad", .text = nodes_load, .absent = "N/A"},
    {0, "AvailableFeatures", .text = node_features, NONE, LINE},
    {0, "ActiveFeatures", .text = node_features, NONE, LINE},
    {0, "Gres", .text = node_gres, NONE, LINE},
    {0, "GresUsed", .text = node_gres_used,
     .flags = FIELD_NEW_LINE | FIELD_OPTIONAL | FIELD_DETAIL},
    {0, "NodeAddr", .text = node_name, LINE},
    {0, "NodeHostName", .text = node_name},
    {0, "Version", .text = node_version, IF_SET},
    {0, "OS", .text = node_os, SPACED_LINE_IF_SET},
    {0, "RealMemory", .text = nodes_memory, LINE},
    {0, "AllocMem", .number = node_used_memory, .style = style_megabytes},
    {0, "FreeMem", .text = nodes_free_memory, .absent = "N/A"},
    {0, "Sockets", .text = nodes_sockets},
    {0, "Boards", .absent = "1"},
    {0, "MemSpecLimit", .number = node_kept_memory, .style = style_megabytes, LINE_IF_SET},
    {0, "State", .text = node_state_in_capitals, LINE},
    {0, "ThreadsPerCore", .text = nodes_threads},
    {0, "TmpDisk", .absent = "0"},
    {0, "Weight", .text = node_weight},
    {0, "Owner", .absent = "N/A"},
    {0, "MCS_label", .absent = "N/A"},
    {0, "Partitions", .text = node_partitions, SPACED_LINE_IF_SET},
    {0, "BootTime", DATE(node_boot_time), LINE},
    {0, "SlurmdStartTime", DATE(node_agent_start)},
    {0, "CfgTRES", .text = node_offered_tres, LINE},
    {0, "AllocTRES", .text = node_used_tres, LINE},
    {0, "Reason", .text = node_signed_reason, LINE_IF_SET},
    {0, "Comment", .text = node_comment, LINE_IF_SET},
};
const struct field_table node_record = {node_fields, COUNT_OF(node_fields)};
