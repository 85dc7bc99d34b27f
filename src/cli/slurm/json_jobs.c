/* A job in the JSON of squeue and scontrol. */

#include "base/units.h"
#include "cli/shared/json.h"
#include "cli/slurm/depend.h"
#include "cli/slurm/gres.h"
#include "cli/slurm/job_status.h"
#include "cli/slurm/job_values.h"
#include "cli/slurm/json_rows.h"
#include "cli/slurm/sacct_values.h"

static json_t *nice_value(const struct row *row)
{
    return row->job->nice ? json_integer(row->job->nice) : json_null();
}

static json_t *held_resources(const struct row *row)
{
    struct buf hosts = {0};
    if (!row->run->parts.count)
        return json_object();
    json_t *nodes = json_array();
    VEC_EACH (part, &row->run->parts)
        json_array_append_new(nodes, json_pack("{so sI sI}", "nodename", json_from_text(part->node),
                                               "cpus_used", (json_int_t)spans_size(&part->slots),
                                               "memory_allocated", (json_int_t)(part->mem / MIB)));
    job_node_list(row, &hosts);
    json_t *all = json_pack("{so sI sI so}", "nodes", json_from_text(hosts.data), "allocated_cores",
                            (json_int_t)job_cpus(row), "allocated_hosts",
                            (json_int_t)job_nodes(row), "allocated_nodes", nodes);
    buf_free(&hosts);
    return all;
}

static json_t *held_gres(const struct row *row)
{
    json_t *list = json_array();
    VEC_EACH (part, &row->run->parts) {
        struct buf text = {0};
        gres_format_part(part, &text);
        if (text.size)
            json_array_append_new(list, json_from_text(text.data));
        buf_free(&text);
    }
    return list;
}

static void held_tres(const struct row *row, struct buf *out)
{
    if (row->run->parts.count)
        job_tres(row, out);
}

#define OR_0(function) .number = (function), .absent = "0"

const struct json_member job_members[] = {
    {"account", JOB_TEXT(account)},
    {"accrue_time eligible_time", OR_0(job_eligible_time)},
    {"admin_comment", JOB_TEXT(admin_comment)},
    {"array_job_id", OR_0(job_array_number)},
    {"array_task_id", .number = job_task_index},
    {"array_max_tasks", OR_0(job_array_limit)},
    {"array_task_string", .text = job_waiting_tasks},
    {"batch_flag", .number = job_has_script, .is_flag = true},
    {"batch_host", .text = job_batch_host},
    {"billable_tres", .number = job_billing},
    {"cluster", .text = row_cluster},
    {"command", JOB_TEXT(command)},
    {"comment", JOB_TEXT(comment)},
    {"cpus", .number = job_cpus},
    {"cpus_per_task", .number = job_cpus_per_task},
    {"cpus_per_tres", .text = job_cpus_per_gpu},
    {"current_working_directory", JOB_TEXT(workdir)},
    {"deadline", OR_0(job_deadline)},
    {"dependency", .text = job_dependency},
    {"derived_exit_code", .number = job_derived_status},
    {"end_time", OR_0(job_planned_end)},
    {"excluded_nodes", .text = job_excluded_nodes},
    {"exit_code", .number = job_wait_status},
    {"features", JOB_TEXT(demand.constraint)},
    {"gres_detail", held_gres},
    {"group_id", .number = job_gid},
    {"group_name", JOB_TEXT(owner.group)},
    {"job_id", .number = job_number},
    {"job_resources", held_resources},
    {"job_state", .text = job_state},
    {"licenses", .text = job_licenses},
    {"max_nodes", .number = job_max_nodes},
    {"memory_per_cpu", .number = job_mem_per_cpu, .unit = MIB},
    {"memory_per_node", .number = job_mem_per_node, .unit = MIB},
    {"memory_per_tres", .text = job_mem_per_gpu},
    {"minimum_cpus_per_node", .number = job_min_cpus},
    {"name", .text = job_title},
    {"nice", nice_value},
    {"node_count", .number = job_nodes},
    {"nodes", .text = job_node_list},
    {"partition", .text = job_partition},
    {"pre_sus_time", .number = job_time_before_suspend},
    {"preempt_time", OR_0(job_preempt_time)},
    {"priority", .number = job_priority},
    {"qos", JOB_TEXT(qos)},
    {"requeue", .number = job_rerunnable, .is_flag = true},
    {"required_nodes", .text = job_required_nodes},
    {"resize_time", OR_0(job_shrink_time)},
    {"restart_cnt", .number = job_restarts},
    {"resv_name", JOB_TEXT(reservation)},
    {"standard_error", .text = job_stderr},
    {"standard_input", .text = job_stdin},
    {"standard_output", .text = job_stdout},
    {"start_time", OR_0(job_planned_start)},
    {"state_description system_comment", .text = job_explanation},
    {"state_reason", .text = job_reason},
    {"submit_time", .number = job_submit_time},
    {"suspend_time", OR_0(job_suspend_time)},
    {"tasks", .number = job_tasks},
    {"tasks_per_node", .number = job_tasks_per_node},
    {"time_limit", .number = job_time_limit, .unit = 60},
    {"time_minimum", OR_0(job_time_min), .unit = 60},
    {"tres_alloc_str", .text = held_tres},
    {"tres_per_node", .text = job_gres_per_node},
    {"tres_per_task", .text = job_gres_per_task},
    {"tres_req_str", .text = sacct_asked_tres},
    {"user_id", .number = job_uid},
    {"user_name", JOB_TEXT(owner.user)},
    {"wckey", JOB_TEXT(wckey)},

    /* As Slurm has those of features that are not in use. */
    {"batch_features burst_buffer burst_buffer_state cluster_features container federation_origin "
     "federation_siblings_active federation_siblings_viable het_job_id_set mcs_label prefer "
     "tres_bind tres_freq tres_per_job tres_per_socket"},
    {"association_id delay_boot het_job_id het_job_offset last_sched_evaluation max_cpus "
     "minimum_tmp_disk_per_node sockets_per_board tasks_per_board",
     .absent = "0"},
    {"core_spec cores_per_socket cpu_frequency_governor cpu_frequency_maximum "
     "cpu_frequency_minimum profile shared sockets_per_node tasks_per_core tasks_per_socket "
     "thread_spec threads_per_core",
     .absent = "null"},
    {"contiguous reboot", .absent = "false"},
    {"flags show_flags", .absent = "[]"},
    {0},
};
