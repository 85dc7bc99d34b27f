/* The variables of a job that came through sbatch. Each of its chunks is a task. */

#include <inttypes.h>
#include <stdlib.h>

#include "agent/environment.h"
#include "base/hostlist.h"
#include "base/units.h"

static bool was_given(const struct job *job, const char *spelling)
{
    return pairs_get(&job->spellings, spelling) != NULL;
}

static bool has_task_count(const struct job *job)
{
    return was_given(job, "demand.ntasks") || was_given(job, "demand.ntasks-per-node");
}

static int64_t cpus_per_task(const struct job *job)
{
    return job->demand.chunks.count ? MAX_OF(job->demand.chunks.items[0].cpus, 1) : 1;
}

static int64_t part_cpus(const struct job *job, const struct part *part)
{
    return spans_size(&part->slots);
}

/* With no count given, there are as many tasks as its CPUs have room for. */
static int64_t part_tasks(const struct job *job, const struct part *part)
{
    return has_task_count(job) ? part_chunks(part)
                               : MAX_OF(part_cpus(job, part) / cpus_per_task(job), 1);
}

/* A count for each node, with repeats folded: 4,3,1(x2). */
static void set_counts(struct strings *env, const char *name, const struct job *job,
                       int64_t (*count_of)(const struct job *, const struct part *))
{
    const struct parts *parts = &job->run.parts;
    struct buf text = {0};
    for (size_t first = 0, next = 0; first < parts->count; first = next) {
        int64_t count = count_of(job, &parts->items[first]);
        while (next < parts->count && count_of(job, &parts->items[next]) == count)
            next++;
        buf_separate(&text, ",");
        buf_printf(&text, "%" PRId64, count);
        if (next - first > 1)
            buf_printf(&text, "(x%zu)", next - first);
    }
    pairs_set(env, name, buf_text(&text));
    buf_free(&text);
}

static void add_texts(const struct setting *setting, struct strings *env)
{
    const struct job *job = &setting->order->job;
    struct strings hosts = {0};
    struct buf list = {0};
    run_hosts(&job->run, &hosts);
    hostlist_format(&hosts, &list);
    const char *const pairs[][2] = {
        {"HOSTNAME", setting->node},
        {"SLURMD_NODENAME", setting->node},
        {"SLURM_CLUSTER_NAME", CLUSTER_NAME},
        {"SLURM_GTIDS", "0"},
        {"SLURM_JOB_ACCOUNT", job->account},
        {"SLURM_JOB_DEPENDENCY", pairs_get(&job->spellings, "dependency")},
        {"SLURM_JOB_NAME", job->name},
        {"SLURM_JOB_NODELIST", buf_text(&list)},
        {"SLURM_JOB_PARTITION", job->queue},
        {"SLURM_JOB_QOS", job->qos},
        {"SLURM_JOB_USER", job->owner.user},
        {"SLURM_LOCALID", "0"},
        {"SLURM_NODEID", "0"},
        {"SLURM_NODELIST", buf_text(&list)},
        {"SLURM_NODE_ALIASES", "(null)"},
        {"SLURM_OPEN_MODE", job->open_mode == OPEN_APPEND ? "a" : NULL},
        {"SLURM_PRIO_PROCESS", "0"},
        {"SLURM_PROCID", "0"},
        {"SLURM_SUBMIT_DIR", job->submit_dir},
        {"SLURM_SUBMIT_HOST", job->owner.host},
        {"SLURM_TOPOLOGY_ADDR", setting->node},
        {"SLURM_TOPOLOGY_ADDR_PATTERN", "node"},
    };
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        pairs_set(env, pairs[i][0], pairs[i][1]);
    buf_free(&list);
    strings_free(&hosts);
}

static void add_numbers(const struct setting *setting, struct strings *env)
{
    const struct job *job = &setting->order->job;
    const struct demand *demand = &job->demand;
    int64_t nodes = (int64_t)job->run.parts.count;
    int64_t tasks = 0;
    VEC_EACH (part, &job->run.parts)
        tasks += part_chunks(part);
    int64_t gpus_here = resources_get(&order_part(setting->order)->resources, "ngpus");
    int64_t gpus_each = resources_get(&demand->node_resources, "ngpus");
    const struct {
        const char *name;
        int64_t value;
        bool wanted;
    } numbers[] = {
        {"SLURM_CPUS_ON_NODE", part_cpus(job, order_part(setting->order)), true},
        {"SLURM_CPUS_PER_TASK", cpus_per_task(job), was_given(job, "demand.cpus-per-task")},
        {"SLURM_GPUS_ON_NODE", gpus_here, gpus_here > 0},
        {"SLURM_GPUS_PER_NODE", gpus_each, gpus_each > 0},
        {"SLURM_JOBID", job->id, true},
        {"SLURM_JOB_GID", job->owner.gid, true},
        {"SLURM_JOB_ID", job->id, true},
        {"SLURM_JOB_NUM_NODES", nodes, true},
        {"SLURM_JOB_UID", job->owner.uid, true},
        {"SLURM_MEM_PER_CPU", demand->mem_per_cpu / MIB, demand->mem_per_cpu > 0},
        {"SLURM_MEM_PER_NODE", demand->mem_per_node / MIB, demand->mem_per_node > 0},
        {"SLURM_NNODES", nodes, true},
        {"SLURM_NPROCS", tasks, has_task_count(job)},
        {"SLURM_NTASKS", tasks, has_task_count(job)},
        {"SLURM_NTASKS_PER_NODE", demand->per_node, was_given(job, "demand.ntasks-per-node")},
        {"SLURM_RESTART_COUNT", setting->order->run - 1, setting->order->run > 1},
        {"SLURM_TASK_PID", setting->pid, true},
    };
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (numbers[i].wanted)
            environment_set_number(env, numbers[i].name, numbers[i].value);
        else
            pairs_set(env, numbers[i].name, NULL);
}

static void add_array(const struct array *array, struct strings *env)
{
    const struct spans *all = &array->all;
    if (!array->id || all->count == 0)
        return;
    int64_t count = spans_size(all);
    int64_t first = all->items[0].first;
    int64_t last = all->items[all->count - 1].last;
    int64_t step = count == 2 ? last - first : all->count == 1 ? all->items[0].step : 1;
    environment_set_number(env, "SLURM_ARRAY_JOB_ID", array->id);
    environment_set_number(env, "SLURM_ARRAY_TASK_ID", array->index);
    environment_set_number(env, "SLURM_ARRAY_TASK_COUNT", count);
    environment_set_number(env, "SLURM_ARRAY_TASK_MIN", first);
    environment_set_number(env, "SLURM_ARRAY_TASK_MAX", last);
    environment_set_number(env, "SLURM_ARRAY_TASK_STEP", step);
}

void environment_add_slurm(const struct setting *setting, struct strings *env)
{
    add_texts(setting, env);
    add_numbers(setting, env);
    add_array(&setting->order->job.array, env);
    set_counts(env, "SLURM_JOB_CPUS_PER_NODE", &setting->order->job, part_cpus);
    set_counts(env, "SLURM_TASKS_PER_NODE", &setting->order->job, part_tasks);
}

static void add_streams_and_times(const struct order *order, struct strings *env)
{
    const struct job *job = &order->job;
    static const char *const names[] = {"SLURM_JOB_STDIN", "SLURM_JOB_STDOUT", "SLURM_JOB_STDERR"};
    for (int stream = 0; stream < (int)COUNT_OF(names); stream++) {
        char *path = environment_stream_path(order, stream);
        pairs_set(env, names[stream], path);
        free(path);
    }
    environment_set_number(env, "SLURM_JOB_START_TIME", job->run.started);
    if (job->walltime)
        environment_set_number(env, "SLURM_JOB_END_TIME", job->run.started + job->walltime);
}

void environment_add_slurm_script(const struct setting *setting, bool is_epilog,
                                  struct strings *env)
{
    static const char *const of_tasks[] = {"SLURM_GTIDS",  "SLURM_LOCALID",  "SLURM_NODEID",
                                           "SLURM_PROCID", "SLURM_TASK_PID", "SLURM_PRIO_PROCESS"};
    const struct job *job = &setting->order->job;
    environment_add_slurm(setting, env);
    for (size_t i = 0; i < COUNT_OF(of_tasks); i++)
        pairs_set(env, of_tasks[i], NULL);
    pairs_set(env, "SLURM_SCRIPT_CONTEXT", is_epilog ? "epilog_slurmd" : "prolog_slurmd");
    pairs_set(env, "SLURM_JOB_COMMENT", job->comment);
    pairs_set(env, "SLURM_JOB_GROUP", job->owner.group);
    pairs_set(env, "SLURM_JOB_RESERVATION", job->reservation);
    pairs_set(env, "SLURM_JOB_WORK_DIR", job->workdir);
    environment_set_number(env, "SLURM_JOB_RESTART_COUNT", setting->order->run - 1);
    environment_set_number(env, "SLURM_UID", job->owner.uid);
    add_streams_and_times(setting->order, env);
    if (!is_epilog || !job->run.has_status)
        return;
    /* The first is a wait status. */
    char *pair = text_format("%" PRId64 ":%" PRId64, job->run.exit_code, job->run.exit_signal);
    environment_set_number(env, "SLURM_JOB_EXIT_CODE",
                           job->run.exit_code << 8 | job->run.exit_signal);
    pairs_set(env, "SLURM_JOB_EXIT_CODE2", pair);
    free(pair);
}
