/* The variables of a job that came through sbatch, as one of its nodes sets them. */

#include <inttypes.h>
#include <stdlib.h>

#include "agent/environment.h"
#include "agent/gpu_access.h"
#include "notation/slurm_variables.h"

void environment_add_slurm(const struct setting *setting, struct strings *env)
{
    const char *const pairs[][2] = {
        {"HOSTNAME", setting->node},
        {"SLURMD_NODENAME", setting->node},
        {"SLURM_GTIDS", "0"},
        {"SLURM_LOCALID", "0"},
        {"SLURM_NODEID", "0"},
        {"SLURM_PRIO_PROCESS", "0"},
        {"SLURM_PROCID", "0"},
        {"SLURM_TOPOLOGY_ADDR", setting->node},
        {"SLURM_TOPOLOGY_ADDR_PATTERN", "node"},
    };
    slurm_job_variables(&setting->order->job, env);
    slurm_cluster_variable(setting->order->cluster, env);
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        pairs_set(env, pairs[i][0], pairs[i][1]);
    environment_set_number(env, "SLURM_CPUS_ON_NODE",
                           spans_size(&order_part(setting->order)->slots));
    environment_set_number(env, "SLURM_TASK_PID", setting->pid);
    /* Profiles test this to tell a script from a person. */
    if (setting->order->job.no_script)
        pairs_set(env, "ENVIRONMENT", NULL);
}

static void add_streams(const struct order *order, struct strings *env)
{
    static const char *const names[] = {"SLURM_JOB_STDIN", "SLURM_JOB_STDOUT", "SLURM_JOB_STDERR"};
    for (int stream = 0; stream < (int)COUNT_OF(names); stream++) {
        char *path = environment_stream_path(order, stream);
        pairs_set(env, names[stream], path);
        free(path);
    }
}

void environment_add_slurm_script(const struct setting *setting, bool is_epilog,
                                  struct strings *env)
{
    static const char *const of_tasks[] = {"SLURM_GTIDS",  "SLURM_LOCALID",  "SLURM_NODEID",
                                           "SLURM_PROCID", "SLURM_TASK_PID", "SLURM_PRIO_PROCESS"};
    const struct job *job = &setting->order->job;
    environment_add_slurm(setting, env);
    gpu_environment(NULL, setting->order, NULL, env);
    for (size_t i = 0; i < COUNT_OF(of_tasks); i++)
        pairs_set(env, of_tasks[i], NULL);
    pairs_set(env, "SLURM_SCRIPT_CONTEXT", is_epilog ? "epilog_slurmd" : "prolog_slurmd");
    pairs_set(env, "SLURM_JOB_COMMENT", job->comment);
    pairs_set(env, "SLURM_JOB_GROUP", job->owner.group);
    pairs_set(env, "SLURM_JOB_WORK_DIR", job->workdir);
    environment_set_number(env, "SLURM_JOB_RESTART_COUNT", setting->order->run - 1);
    environment_set_number(env, "SLURM_UID", job->owner.uid);
    add_streams(setting->order, env);
    if (!is_epilog || !job->run.has_status)
        return;
    /* The first is a wait status. */
    char *pair = text_format("%" PRId64 ":%" PRId64, job->run.exit_code, job->run.exit_signal);
    environment_set_number(env, "SLURM_JOB_EXIT_CODE",
                           job->run.exit_code << 8 | job->run.exit_signal);
    pairs_set(env, "SLURM_JOB_EXIT_CODE2", pair);
    free(pair);
}
