/* A node and a partition in the JSON of sinfo and scontrol. */

#include "base/units.h"
#include "cli/slurm/gres.h"
#include "cli/slurm/json_rows.h"
#include "cli/slurm/node_values.h"
#include "cli/slurm/partition_values.h"
#include "cli/slurm/preempt_mode.h"
#include "cli/slurm/record_rows.h"

static json_t *base_state(const struct row *row)
{
    json_t *words = json_row_list(node_state_flags, row, "+");
    json_t *first = json_incref(json_array_get(words, 0));
    json_decref(words);
    return first;
}

static json_t *state_flags(const struct row *row)
{
    json_t *words = json_row_list(node_state_in_capitals, row, "+");
    json_array_remove(words, 0);
    return words;
}

static json_t *partitions(const struct row *row)
{
    return json_row_list(node_partitions, row, ",");
}

static int64_t idle_cpus(const struct row *row)
{
    return MAX_OF(node_usable_cpus(row) - node_used_cpus(row), 0);
}

/* Of one node, each of these reads as a plain number. */
#define NUMBER_FROM(function, text) \
    static json_t *function(const struct row *row) \
    { \
        struct buf digits = {0}; \
        int64_t number; \
        text(row, &digits); \
        bool known = number_parse(buf_text(&digits), &number); \
        buf_free(&digits); \
        return known ? json_integer(number) : json_null(); \
    }
NUMBER_FROM(sockets, nodes_sockets)
NUMBER_FROM(cores, nodes_cores)
NUMBER_FROM(threads, nodes_threads)
NUMBER_FROM(free_memory, nodes_free_memory)
NUMBER_FROM(weight, node_weight)
NUMBER_FROM(tier, partition_priority)

static int64_t load_percent(const struct row *row)
{
    return row->node->connected ? row->node->load_percent : UNSET;
}

const struct json_member node_members[] = {
    {"name address hostname", .text = node_name},
    {"alloc_cpus", .number = node_used_cpus},
    {"alloc_memory", .number = node_used_memory, .unit = MIB},
    {"architecture", .text = node_arch},
    {"boards", .absent = "1"},
    {"boot_time", .number = node_boot_time, .absent = "0"},
    {"comment", .text = node_comment},
    {"cores", cores},
    {"cpu_load", .number = load_percent},
    {"cpus", .number = nodes_least_cpus},
    {"features active_features", .text = node_features},
    {"free_memory", free_memory},
    {"gres", .text = node_gres},
    {"gres_used", .text = node_gres_used},
    {"idle_cpus", .number = idle_cpus},
    {"operating_system", .text = node_os},
    {"partitions", partitions},
    {"real_memory", .number = nodes_least_memory, .unit = MIB},
    {"reason", .text = node_reason},
    {"reason_changed_at", .number = node_reason_time, .absent = "0"},
    {"reason_set_by_user", .text = node_reason_user, .absent = "null"},
    {"slurmd_start_time", .number = node_agent_start, .absent = "0"},
    {"slurmd_version", .text = node_version},
    {"sockets", sockets},
    {"state", base_state},
    {"state_flags", state_flags},
    {"threads", threads},
    {"tres", .text = node_offered_tres},
    {"tres_used", .text = node_used_tres, .absent = "null"},
    {"weight", weight},

    /* As Slurm has those of features that are not in use. */
    {"burstbuffer_network_address extra mcs_label"},
    {"cpu_binding last_busy port temporary_disk", .absent = "0"},
    {"gres_drained", .absent = "\"N/A\""},
    {"next_state_after_reboot", .absent = "\"invalid\""},
    {"next_state_after_reboot_flags", .absent = "[]"},
    {"owner", .absent = "null"},
    {0},
};

static json_t *partition_flags(const struct row *row)
{
    return partition_is_default(row) ? json_pack("[s]", "default") : json_array();
}

static json_t *preempt_modes(const struct row *row)
{
    return json_row_list(preempt_mode, row, ",");
}

const struct json_member partition_members[] = {
    {"name", .text = partition_name},
    {"allowed_accounts", .text = partition_accounts},
    {"allowed_allocation_nodes", .text = partition_submit_hosts},
    {"allowed_groups", .text = partition_groups},
    {"allowed_qos", .text = partition_qos_list},
    {"default_time_limit", .number = partition_default_time, .unit = 60},
    {"denied_accounts", .text = partition_denied_accounts},
    {"denied_qos", .text = partition_denied_qos},
    {"flags", partition_flags},
    {"max_time_limit", .number = partition_max_time, .unit = 60, .absent = "-1"},
    {"maximum_nodes_per_job", .number = partition_max_nodes, .absent = "-1"},
    {"min_nodes_per_job", .number = partition_min_nodes, .absent = "0"},
    {"nodes", .text = nodes_list},
    {"preemption_grace_time", .number = preempt_grace_time},
    {"preemption_mode", preempt_modes},
    {"priority_tier", tier},
    {"qos", .text = partition_qos},
    {"state", .text = partition_state_in_capitals},
    {"total_cpus", .number = partition_cpus},
    {"total_nodes", .number = nodes_count},
    {"tres", .text = partition_tres},
    {0},
};
