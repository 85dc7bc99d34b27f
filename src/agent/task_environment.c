#include "agent/task_environment.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "agent/environment.h"
#include "agent/gpu_access.h"
#include "agent/scratch.h"
#include "agent/task.h"
#include "base/text_sets.h"

#define VARIABLE_STEP_MARK "BERTH_STEP"

char *task_mark(const char *token, int64_t step)
{
    return text_format(VARIABLE_STEP_MARK "=%s.%" PRId64, token, step);
}

/* With repeats folded: 4,3,1(x2). */
static void format_counts(const struct ints *task_nodes, size_t nodes, struct buf *text)
{
    int64_t *counts = mem_alloc(nodes, sizeof *counts);
    VEC_EACH (node, task_nodes)
        counts[*node]++;
    for (size_t first = 0, next = 0; first < nodes; first = next) {
        while (next < nodes && counts[next] == counts[first])
            next++;
        buf_separate(text, ",");
        buf_printf(text, "%" PRId64, counts[first]);
        if (next - first > 1)
            buf_printf(text, "(x%zu)", next - first);
    }
    free(counts);
}

static void add_lists(const struct step_plan *plan, const struct step_order *order,
                      const struct ints *task_nodes, struct strings *env)
{
    struct buf text = {0};
    format_counts(task_nodes, (size_t)order->nodes, &text);
    pairs_set(env, "SLURM_STEP_TASKS_PER_NODE", buf_text(&text));
    if (!plan->preserve_env)
        pairs_set(env, "SLURM_TASKS_PER_NODE", buf_text(&text));
    buf_clear(&text);
    VEC_EACH (span, &order->part.tasks)
        for (int64_t task = span->first; task <= span->last; task += span->step) {
            buf_separate(&text, ",");
            buf_printf(&text, "%" PRId64, task);
        }
    pairs_set(env, "SLURM_GTIDS", buf_text(&text));
    pairs_set(env, "SLURM_STEP_NODELIST", plan->hosts);
    buf_free(&text);
}

static void add_numbers(const struct step_plan *plan, const struct step_order *order,
                        struct strings *env)
{
    const struct {
        const char *name;
        int64_t value;
        bool wanted;
    } numbers[] = {
        {"SLURM_CPUS_ON_NODE", spans_size(&order->part.slots), true},
        {"SLURM_CPUS_PER_TASK", order->cpus_per_task,
         order->cpus_per_task > 0 && plan->core_threads <= 1},
        {"SLURM_NNODES", order->nodes, !plan->preserve_env},
        {"SLURM_NODEID", order->index, true},
        {"SLURM_NPROCS", order->tasks, !plan->preserve_env},
        {"SLURM_NTASKS", order->tasks, !plan->preserve_env},
        {"SLURM_STEPID", order->id, true},
        {"SLURM_STEP_ID", order->id, true},
        {"SLURM_STEP_NUM_NODES", order->nodes, true},
        {"SLURM_STEP_NUM_TASKS", order->tasks, true},
    };
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (numbers[i].wanted)
            environment_set_number(env, numbers[i].name, numbers[i].value);
    strings_give(env, text_format("SLURM_UMASK=%04o", (unsigned)plan->context.umask));
    strings_give(env, text_format("BERTH_UMASK=%04o", (unsigned)plan->context.umask));
}

bool task_step_variables(const struct step_plan *plan, const struct step_order *order,
                         struct strings *variables, struct error *err)
{
    struct ints task_nodes = {0};
    bool ok = step_plan_task_nodes(plan, order->tasks, order->nodes, &task_nodes) ||
              FAIL(err, ERR_PROTOCOL, "the client's layout is not the step's");
    if (ok) {
        add_lists(plan, order, &task_nodes, variables);
        add_numbers(plan, order, variables);
    }
    VEC_FREE(&task_nodes);
    return ok;
}

/* One that the job's script chose is meant for its tasks too. */
static void keep_chosen_tmpdir(const struct strings *given, struct strings *env)
{
    const char *token = pairs_get(given, VARIABLE_MARK);
    const char *tmpdir = pairs_get(given, "TMPDIR");
    if (token && tmpdir && !text_after(tmpdir, SCRATCH_ROOT "/berth."))
        pairs_set(env, "TMPDIR", tmpdir);
}

/* The script is a PBS job's task 1, and no two tasks of its steps have the same number. */
static void add_pbs(const struct task_start *start, struct strings *env)
{
    environment_set_number(env, "PBS_NODENUM", start->order->part.rank);
    environment_set_number(env, "PBS_VNODENUM", start->number);
    environment_set_number(env, "PBS_TASKNUM",
                           2 + start->order->id * MOST_STEP_TASKS + start->number);
}

void task_add_variables(const struct task_start *start, const struct spans *gpus,
                        struct strings *env)
{
    const struct job *job = &start->launch->order->job;
    char *mark = task_mark(start->launch->record->token, start->order->id);
    pairs_set_all(env, &(struct strings){&mark, 1});
    free(mark);
    keep_chosen_tmpdir(&start->plan->context.env, env);
    if (job->dialect == DIALECT_PBS)
        add_pbs(start, env);
    pairs_set_all(env, &start->plan->variables);
    gpu_environment(start->launch->site, start->launch->order, gpus, env);
    if (job->dialect != DIALECT_SLURM && !pairs_get(&start->plan->variables, "SLURM_JOB_NODELIST"))
        return;
    pairs_set_all(env, start->variables);
    environment_set_number(env, "SLURM_PROCID", start->number);
    environment_set_number(env, "SLURM_LOCALID", start->index);
    pairs_set(env, "SLURMD_NODENAME", start->order->part.node);
    pairs_set(env, "SLURM_TOPOLOGY_ADDR", start->order->part.node);
}
