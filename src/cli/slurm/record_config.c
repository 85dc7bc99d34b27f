/* `scontrol show config`: the settings that have a name in slurm.conf. */

#include <inttypes.h>

#include "base/version.h"
#include "cli/slurm/job_values.h"
#include "cli/slurm/preempt_mode.h"
#include "cli/slurm/program.h"
#include "cli/slurm/record_rows.h"
#include "cli/slurm/selection.h"
#include "model/gpu.h"

static void style_seconds(int64_t seconds, struct buf *out)
{
    buf_printf(out, "%" PRId64 " sec", seconds);
}

#define NUMBER_SETTING(function, member) \
    static int64_t function(const struct row *row) \
    { \
        return row->reply->settings.member; \
    }
NUMBER_SETTING(server_start, started)
NUMBER_SETTING(server_mem_per_cpu, rules.default_mem_per_cpu)
NUMBER_SETTING(server_array_size, rules.max_array_size)
NUMBER_SETTING(half_life, sched.fairshare_half_life)
NUMBER_SETTING(share_weight, sched.fairshare_weight)
NUMBER_SETTING(qos_weight, sched.qos_weight)

#define TEXT_SETTING(function, member) \
    static void function(const struct row *row, struct buf *out) \
    { \
        buf_add_text(out, row->reply->member); \
    }
TEXT_SETTING(server_host, server)
TEXT_SETTING(health_program, settings.nodes.health_check_program)
TEXT_SETTING(mail_domain, settings.mail_domain)
TEXT_SETTING(mailer, settings.mailer)
TEXT_SETTING(reboot_program, settings.reboot_program)

static int64_t first_job_id(const struct row *row)
{
    return MAX_OF(row->reply->settings.first_job_id, 1);
}

static void gres_types(const struct row *row, struct buf *out)
{
    size_t start = out->size;
    VEC_EACH (def, &row->reply->resources) {
        bool is_gres = def->flag & RESOURCE_HOST && def->flag & RESOURCE_COUNTED;
        if (is_gres && !def->built_in && !gpu_resource_type(def->name))
            buf_printf(out, "%s%s", out->size > start ? "," : "",
                       gpu_is_resource(def->name) ? "gpu" : def->name);
    }
}

static void scheduler_type(const struct row *row, struct buf *out)
{
    bool in_order = row->reply->settings.sched.policy == POLICY_FCFS;
    buf_add_text(out, in_order ? "sched/builtin" : "sched/backfill");
}

/* Each queue has its own, so this is the default queue's. */
static int64_t server_kill_delay(const struct row *row)
{
    VEC_EACH (queue, &row->reply->queues)
        if (text_equal(queue->name, row->reply->settings.default_queue))
            return queue->kill_delay;
    return schema_find(&queue_schema, "kill_delay")->initial;
}

static void server_enforcement(const struct row *row, struct buf *out)
{
    buf_add_text(out, row->reply->settings.require_association ? "associations,limits,qos"
                                                               : "limits,qos");
}

static void server_private_data(const struct row *row, struct buf *out)
{
    buf_add_text(out, row->reply->settings.query_other_jobs ? "none" : "jobs,usage");
}

static int64_t listed_age(const struct row *row)
{
    return MIN_JOB_AGE;
}

static int64_t health_interval(const struct row *row)
{
    const struct node_policy *policy = &row->reply->settings.nodes;
    return policy->health_check_program ? policy->health_check_interval : 0;
}

static int64_t silence_limit(const struct row *row)
{
    return node_policy_timeout(&row->reply->settings.nodes);
}

/* Toil polls at 1.2 times the larger of AcctGatherNodeFreq and SchedulerTimeSlice, and fails
 * without them. Berth has no time slice, and can answer every second. Other programs choose sacct
 * by AccountingStorageType. */
static const struct field config_fields[] = {
    {0, "AccountingStorageEnforce", .text = server_enforcement},
    {0, "AccountingStorageType", .absent = "accounting_storage/slurmdbd"},
    {0, "AccountingStoreFlags", .absent = "job_comment,job_env,job_script"},
    {0, "AcctGatherNodeFreq", .absent = "0 sec"},
    {0, "BERTH_VERSION", .absent = BERTH_VERSION},
    {0, "BOOT_TIME", DATE(server_start)},
    {0, "ClusterName", .text = row_cluster},
    {0, "DefMemPerCPU", .number = server_mem_per_cpu, .style = style_megabytes},
    {0, "EnforcePartLimits", .absent = "NO"},
    {0, "FirstJobId", .number = first_job_id},
    {0, "GresTypes", .text = gres_types, NONE},
    {0, "HealthCheckInterval", .number = health_interval, .style = style_seconds},
    {0, "HealthCheckNodeState", .absent = "ANY"},
    {0, "HealthCheckProgram", .text = health_program, .absent = "(null)"},
    {0, "JobRequeue", .absent = "1"},
    {0, "KillWait", .number = server_kill_delay, .style = style_seconds},
    {0, "MailDomain", .text = mail_domain, NONE},
    {0, "MailProg", .text = mailer, NONE},
    {0, "MaxArraySize", .number = server_array_size},
    {0, "MinJobAge", .number = listed_age, .style = style_seconds},
    {0, "PreemptMode", .text = preempt_mode},
    {0, "PreemptType", .absent = "preempt/partition_prio,preempt/qos"},
    {0, "PreemptExemptTime", SPAN(preempt_exempt_time)},
    {0, "PriorityDecayHalfLife", SPAN(half_life)},
    {0, "PriorityType", .absent = "priority/multifactor"},
    {0, "PriorityWeightFairShare", .number = share_weight},
    {0, "PriorityWeightQOS", .number = qos_weight},
    {0, "PrivateData", .text = server_private_data},
    {0, "RebootProgram", .text = reboot_program, NONE},
    {0, "SchedulerTimeSlice", .absent = "1 sec"},
    {0, "SchedulerType", .text = scheduler_type},
    {0, "SelectType", .absent = "select/cons_tres"},
    {0, "SelectTypeParameters", .absent = "CR_CORE_MEMORY"},
    {0, "SLURM_VERSION", .absent = SLURM_RELEASE},
    {0, "SlurmctldHost[0]", .text = server_host},
    {0, "SlurmdTimeout", .number = silence_limit, .style = style_seconds},
};
const struct field_table config_record = {config_fields, COUNT_OF(config_fields)};
