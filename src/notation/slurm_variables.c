#include "notation/slurm_variables.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/hostlist.h"
#include "base/units.h"
#include "model/gpu.h"

/* A job that is submitted from another must not seem to be that one. Settings for the commands,
 * such as SLURM_CONF and PBS_DEFAULT, pass through. Each of these is the start of a variable. */
static const char *const stale[] = {
    "PBS_ACCOUNT=",         "PBS_ARRAY",      "PBS_ENVIRONMENT=", "PBS_JOB",
    "PBS_MOMPORT=",         "PBS_NODE",       "PBS_NP=",          "PBS_NUM_",
    "PBS_QUEUE=",           "PBS_TASKNUM=",   "SLURMD_NODENAME=", "SLURM_ARRAY_",
    "SLURM_CLUSTER_NAME",   "SLURM_CPUS_",    "SLURM_GTIDS=",     "SLURM_JOB",
    "SLURM_LAUNCH_",        "SLURM_LOCALID=", "SLURM_MEM_PER_",   "SLURM_NNODES=",
    "SLURM_NODE",           "SLURM_NPROCS=",  "SLURM_NTASKS",     "SLURM_OPEN_MODE=",
    "SLURM_PRIO_PROCESS",   "SLURM_PROCID=",  "SLURM_RESTART_",   "SLURM_SRUN_",
    "SLURM_STEP",           "SLURM_SUBMIT_",  "SLURM_TASK_PID=",  "SLURM_TASKS_PER_NODE=",
    "SLURM_TOPOLOGY_",      "SLURM_WORKING_", "SLURM_GPUS",       "GPU_DEVICE_ORDINAL=",
    "SLURM_TRES_PER_TASK=", "PBS_GPUFILE=",   "PBS_WALLTIME=",    "PBS_VNODENUM=",
};

bool job_variable_is_stale(const char *variable)
{
    for (size_t i = 0; i < COUNT_OF(stale); i++)
        if (text_after(variable, stale[i]))
            return true;
    return false;
}

static void set_number(struct strings *env, const char *name, int64_t number)
{
    char text[24];
    snprintf(text, sizeof text, "%" PRId64, number);
    pairs_set(env, name, text);
}

static bool was_given(const struct job *job, const char *spelling)
{
    return pairs_get(&job->spellings, spelling) != NULL;
}

/* Under --overcommit the demand has one chunk on each node, and the counts that were asked for are
 * spelt TASKS,PER_NODE. */
struct counts {
    int64_t tasks; /* 0: not given */
    int64_t per_node;
    bool overcommit;
};

static struct counts counts_of(const struct job *job)
{
    const char *text = pairs_get(&job->spellings, "demand.overcommit");
    struct counts counts = {.overcommit = text};
    if (text && number_scan(&text, &counts.tasks) && *text++ == ',')
        number_scan(&text, &counts.per_node);
    if (counts.overcommit && !counts.tasks && counts.per_node <= MOST_NODE_CPUS)
        counts.tasks = counts.per_node * (int64_t)job->run.parts.count;
    if (was_given(job, "demand.ntasks-per-node"))
        counts.per_node = job->demand.per_node;
    if (was_given(job, "demand.ntasks") || was_given(job, "demand.ntasks-per-node"))
        VEC_EACH (part, &job->run.parts)
            counts.tasks += part_chunks(part);
    return counts;
}

static int64_t cpus_per_task(const struct job *job)
{
    return job->demand.chunks.count ? MAX_OF(job->demand.chunks.items[0].cpus, 1) : 1;
}

/* How many CPUs the job took for each that it asked for, to have a core each. */
static int64_t core_threads(const struct job *job)
{
    int64_t threads;
    const char *text = pairs_get(&job->spellings, "demand.core-threads");
    return text && number_parse(text, &threads) && threads > 0 && threads <= MOST_NODE_CPUS
               ? threads
               : 1;
}

static int64_t part_cpus(const struct job *job, const struct counts *counts,
                         const struct part *part)
{
    return spans_size(&part->slots);
}

/* With no count given, there are as many tasks as its CPUs have room for. */
static int64_t part_tasks(const struct job *job, const struct counts *counts,
                          const struct part *part)
{
    int64_t nodes = (int64_t)job->run.parts.count;
    if (!counts->tasks)
        return MAX_OF(spans_size(&part->slots) / cpus_per_task(job), 1);
    if (!counts->overcommit)
        return part_chunks(part);
    return counts->tasks / nodes + (part - job->run.parts.items < counts->tasks % nodes);
}

/* A count for each node, with repeats folded: 4,3,1(x2). */
static void set_counts(struct strings *env, const char *name, const struct job *job,
                       int64_t (*count_of)(const struct job *, const struct counts *,
                                           const struct part *))
{
    const struct counts counts = counts_of(job);
    const struct parts *parts = &job->run.parts;
    struct buf text = {0};
    for (size_t first = 0, next = 0; first < parts->count; first = next) {
        int64_t count = count_of(job, &counts, &parts->items[first]);
        while (next < parts->count && count_of(job, &counts, &parts->items[next]) == count)
            next++;
        buf_separate(&text, ",");
        buf_printf(&text, "%" PRId64, count);
        if (next - first > 1)
            buf_printf(&text, "(x%zu)", next - first);
    }
    pairs_set(env, name, buf_text(&text));
    buf_free(&text);
}

static void add_texts(const struct job *job, struct strings *env)
{
    struct strings hosts = {0};
    struct buf list = {0};
    run_hosts(&job->run, &hosts);
    hostlist_format(&hosts, &list);
    const char *const pairs[][2] = {
        {"SLURM_JOB_ACCOUNT", job->account},
        {"SLURM_JOB_DEPENDENCY", pairs_get(&job->spellings, "dependency")},
        {"SLURM_JOB_NAME", job->name},
        {"SLURM_JOB_NODELIST", buf_text(&list)},
        {"SLURM_JOB_PARTITION", job->queue},
        {"SLURM_JOB_QOS", job->qos},
        {"SLURM_JOB_RESERVATION", job->reservation},
        {"SLURM_JOB_USER", job->owner.user},
        {"SLURM_NODELIST", buf_text(&list)},
        {"SLURM_NODE_ALIASES", "(null)"},
        {"SLURM_OPEN_MODE", job->open_mode == OPEN_APPEND ? "a" : NULL},
        {"SLURM_SUBMIT_DIR", job->submit_dir},
        {"SLURM_SUBMIT_HOST", job->owner.host},
    };
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        pairs_set(env, pairs[i][0], pairs[i][1]);
    buf_free(&list);
    strings_free(&hosts);
}

/* Options as they were written. A user may have set such a variable for srun, so none is removed.
 */
static void add_spellings(const struct job *job, struct strings *env)
{
    static const char *const names[][2] = {
        {"SLURM_GPUS", "demand.gpus"},
        {"SLURM_GPUS_PER_SOCKET", "demand.gpus-per-socket"},
        {"SLURM_GPUS_PER_TASK", "demand.gpus-per-task"},
        {"SLURM_GPU_BIND", "demand.gpu-bind"},
        {"SLURM_NTASKS_PER_CORE", "demand.ntasks-per-core"},
        {"SLURM_NTASKS_PER_GPU", "demand.ntasks-per-gpu"},
        {"SLURM_NTASKS_PER_SOCKET", "demand.ntasks-per-socket"},
        {"SLURM_THREADS_PER_CORE", "demand.threads-per-core"},
        {"SLURM_TRES_BIND", "demand.tres-bind"},
        {"SLURM_TRES_PER_TASK", "demand.tres-per-task"},
    };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (was_given(job, names[i][1]))
            pairs_set(env, names[i][0], pairs_get(&job->spellings, names[i][1]));
    if (was_given(job, "demand.overcommit"))
        pairs_set(env, "SLURM_OVERCOMMIT", "1");
}

static void add_numbers(const struct job *job, struct strings *env)
{
    const struct demand *demand = &job->demand;
    int64_t nodes = (int64_t)job->run.parts.count;
    struct counts counts = counts_of(job);
    int64_t gpus_each = resources_get(&demand->node_resources, GPUS);
    const struct {
        const char *name;
        int64_t value;
        bool wanted;
    } numbers[] = {
        {"SLURM_CPUS_PER_GPU", MAX_OF(demand->cpus_per_gpu / core_threads(job), 1),
         demand->cpus_per_gpu > 0},
        {"SLURM_CPUS_PER_TASK", MAX_OF(cpus_per_task(job) / core_threads(job), 1),
         was_given(job, "demand.cpus-per-task")},
        {"SLURM_GPUS_PER_NODE", gpus_each, gpus_each > 0 && !demand->gpus},
        {"SLURM_JOBID", job->id, true},
        {"SLURM_JOB_END_TIME", job->run.started + job->walltime, job->walltime > 0},
        {"SLURM_JOB_GID", job->owner.gid, true},
        {"SLURM_JOB_ID", job->id, true},
        {"SLURM_JOB_NUM_NODES", nodes, true},
        {"SLURM_JOB_START_TIME", job->run.started, true},
        {"SLURM_JOB_UID", job->owner.uid, true},
        {"SLURM_MEM_PER_CPU", demand->mem_per_cpu / MIB * core_threads(job),
         demand->mem_per_cpu > 0},
        {"SLURM_MEM_PER_GPU", demand->mem_per_gpu / MIB, demand->mem_per_gpu > 0},
        {"SLURM_MEM_PER_NODE", demand->mem_per_node / MIB,
         demand->mem_per_node > 0 && !demand->mem_per_gpu},
        {"SLURM_NNODES", nodes, true},
        {"SLURM_NPROCS", counts.tasks, counts.tasks > 0},
        {"SLURM_NTASKS", counts.tasks, counts.tasks > 0},
        {"SLURM_NTASKS_PER_NODE", counts.per_node, counts.per_node > 0},
        {"SLURM_RESTART_COUNT", job->run.number - 1, job->run.number > 1},
    };
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (numbers[i].wanted)
            set_number(env, numbers[i].name, numbers[i].value);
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
    set_number(env, "SLURM_ARRAY_JOB_ID", array->id);
    set_number(env, "SLURM_ARRAY_TASK_ID", array->index);
    set_number(env, "SLURM_ARRAY_TASK_COUNT", count);
    set_number(env, "SLURM_ARRAY_TASK_MIN", first);
    set_number(env, "SLURM_ARRAY_TASK_MAX", last);
    set_number(env, "SLURM_ARRAY_TASK_STEP", step);
}

void slurm_cluster_variable(const char *cluster, struct strings *env)
{
    pairs_set(env, "SLURM_CLUSTER_NAME", text_or(cluster, CLUSTER_NAME));
}

void slurm_job_variables(const struct job *job, struct strings *env)
{
    add_texts(job, env);
    add_spellings(job, env);
    add_numbers(job, env);
    add_array(&job->array, env);
    set_counts(env, "SLURM_JOB_CPUS_PER_NODE", job, part_cpus);
    set_counts(env, "SLURM_TASKS_PER_NODE", job, part_tasks);
}
