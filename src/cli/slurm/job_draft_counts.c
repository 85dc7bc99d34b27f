/* The options that only imply a count of nodes, tasks or GPUs, and the demand that all come to. */

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/units.h"
#include "cli/slurm/gres.h"
#include "cli/slurm/job_draft.h"
#include "cli/slurm/job_draft_values.h"
#include "cli/slurm/setters.h"

/* COUNT, LEAST-MOST or *. */
bool set_least_count(void *count, const char *value, struct error *err)
{
    int64_t *least = count;
    int64_t most;
    const char *c = value;
    *least = 0;
    return text_equal(value, "*") ||
           (number_scan(&c, least) && *least > 0 && *least <= MOST_NODE_CPUS &&
            (!*c || (*c == '-' && number_parse(c + 1, &most) && most >= *least))) ||
           FAIL(err, ERR_BAD_VALUE,
                "Invalid numeric value \"%.80s\" for sockets, cores or threads.\n"
                "give a whole number above 0, or *",
                value);
}

/* SOCKETS[:CORES[:THREADS]] */
bool set_node_form(void *form, const char *value, struct error *err)
{
    struct node_form *asked = form;
    int64_t *counts[] = {&asked->sockets, &asked->cores, &asked->threads};
    struct strings words = {0};
    strings_split(&words, value, ":");
    bool ok = (words.count && words.count <= COUNT_OF(counts)) ||
              FAIL(err, ERR_BAD_VALUE, "Invalid --extra-node-info specification");
    for (size_t i = 0; ok && i < MIN_OF(words.count, COUNT_OF(counts)); i++)
        ok = set_least_count(counts[i], words.items[i], err);
    strings_free(&words);
    return ok;
}

bool set_tasks_per_gpu(void *count, const char *value, struct error *err)
{
    int64_t *tasks = count;
    return (number_parse(value, tasks) && *tasks > 0 && *tasks <= MOST_NODE_TASKS) ||
           FAIL(err, ERR_BAD_VALUE,
                "Invalid numeric value \"%.80s\" for --ntasks-per-gpu.\ngive a number from 1 to %d",
                value, MOST_NODE_TASKS);
}

/* cpu=4, gres/gpu:a100=1 or gres/NAME=2. Some releases write a colon for = or for /. */
static bool add_task_item(struct job_draft *draft, char *item, struct buf *others,
                          struct error *err)
{
    for (char *c = item; (c = strpbrk(c, "=/"));)
        *c = ':';
    const char *gres = text_after(item, "gres:");
    if (text_after(item, "cpu:"))
        return set_cpus_per_task(&draft->shape, text_after(item, "cpu:"), err);
    if (!gres)
        return FAIL(err, ERR_BAD_VALUE,
                    "Invalid --tres-per-task specification\na task may ask for cpu and for "
                    "gres/NAME; use --mem-per-cpu and --licenses for the others");
    if (text_equal(gres, "gpu") || text_after(gres, "gpu:"))
        return set_gpu_count(&draft->gpus.per_task, text_or(text_after(gres, "gpu:"), "1"), err);
    buf_separate(others, ",");
    buf_add_text(others, gres);
    return true;
}

bool set_tres_per_task(void *draft, const char *value, struct error *err)
{
    struct chunk *task = ((struct job_draft *)draft)->request.job.demand.chunks.items;
    struct strings items = {0};
    struct buf others = {0};
    bool ok = true;
    strings_split(&items, value, ",");
    VEC_EACH (item, &items)
        ok = ok && add_task_item(draft, *item, &others, err);
    ok = ok && set_gres(&task->resources, buf_text(&others), err);
    buf_free(&others);
    strings_free(&items);
    return ok;
}

static bool count_socket_gpus(struct job_draft *draft, struct error *err)
{
    struct gpu_wish *wish = &draft->gpus;
    int64_t on_node = wish->per_socket.count * draft->form.sockets;
    if (!wish->per_socket.count)
        return true;
    if (!on_node)
        return FAIL(err, ERR_BAD_VALUE,
                    "--gpus-per-socket option requires --sockets-per-node specification");
    if (wish->per_node.count && wish->per_node.count != on_node)
        return FAIL(err, ERR_BAD_VALUE,
                    INVALID_GRES "\n--gpus-per-socket and --gpus-per-node differ: keep one");
    wish->per_node = wish->per_socket;
    wish->per_node.count = on_node;
    return true;
}

/* Either count gives the other. */
static bool count_gpu_tasks(struct job_draft *draft, struct error *err)
{
    struct gpu_wish *wish = &draft->gpus;
    struct shape *shape = &draft->shape;
    int64_t each = wish->tasks_per_gpu;
    int64_t on_node =
        MAX_OF(gres_gpus(&draft->request.job.demand.node_resources), wish->per_node.count);
    if (!each)
        return true;
    if (wish->per_task.count)
        return FAIL(
            err, ERR_BAD_VALUE,
            "--ntasks-per-gpu is mutually exclusive with --gpus-per-task: keep one of them");
    int64_t *tasks = on_node || (shape->tasks_per_node && !shape->tasks && !wish->total.count)
                         ? &shape->tasks_per_node
                         : &shape->tasks;
    int64_t *gpus = tasks == &shape->tasks ? &wish->total.count : &wish->per_node.count;
    int64_t count = on_node ? on_node : *gpus ? *gpus : *tasks / each;
    if (!count || (*tasks && *tasks != count * each))
        return FAIL(err, ERR_BAD_VALUE,
                    INVALID_GRES "\n--ntasks-per-gpu needs a count of GPUs, or a count of tasks "
                                 "that is a multiple of it; if both are given they must agree");
    *tasks = count * each;
    *gpus = on_node ? *gpus : count;
    return true;
}

/* With a count of nodes and none of tasks, there is a task for each thread that is asked for. */
static bool count_thread_tasks(struct job_draft *draft, struct error *err)
{
    static const char *const names[] = {"--sockets-per-node", "--cores-per-socket",
                                        "--threads-per-core", "--extra-node-info"};
    const struct node_form *form = &draft->form;
    struct shape *shape = &draft->shape;
    int64_t threads = MAX_OF(form->sockets, 1) * MAX_OF(form->cores, 1) * MAX_OF(form->threads, 1);
    bool counts = threads > 1 && !shape->tasks && !shape->tasks_per_node &&
                  (shape->min_nodes || pairs_get(&draft->given, "extra-node-info"));
    if (counts)
        shape->tasks_per_node = threads;
    for (size_t i = draft->gpus.per_socket.count > 0; !counts && i < COUNT_OF(names); i++)
        if (pairs_get(&draft->given, names[i] + strlen("--")) &&
            !(job_draft_wants_cores(draft) && text_equal(names[i], "--threads-per-core")))
            draft_note_no_effect(draft, names[i]);
    return true;
}

/* Given a range, a job takes as many nodes as are free. */
static bool count_nodes(struct job_draft *draft, struct error *err)
{
    struct shape *shape = &draft->shape;
    if (draft->spread && !draft->gpus.total.count)
        shape_spread(shape);
    if (draft->spread && draft->gpus.total.count && !shape->max_nodes)
        draft_note_no_effect(draft, "--spread-job");
    if (!draft->fewest_nodes || shape->min_nodes == shape->max_nodes)
        return true;
    if (shape->tasks && !shape->tasks_per_node && shape->tasks > shape->min_nodes)
        draft_note_no_effect(draft, "--use-min-nodes");
    else
        shape->max_nodes =
            MIN_OF(shape->max_nodes, MAX_OF(shape->min_nodes, shape_nodes_for_tasks(shape)));
    return true;
}

/* [a|b] asks that all nodes agree, which one node does. */
static bool simplify_constraint(struct job_draft *draft, struct error *err)
{
    const struct shape *shape = &draft->shape;
    const struct demand *demand = &draft->request.job.demand;
    bool is_one_node = shape->max_nodes == 1 || shape->tasks == 1 ||
                       (!shape->max_nodes && !shape->tasks && !draft->gpus.total.count &&
                        demand->required_hosts.count <= 1);
    if (!strpbrk(text_or(demand->constraint, ""), "[*"))
        return true;
    if (!is_one_node || strchr(demand->constraint, '*'))
        return FAIL(err, ERR_BAD_VALUE,
                    "%sInvalid feature specification\nevery node is tested alone, so counts and "
                    "square brackets cannot be met: name one kind of node, or write (a|b)",
                    draft->command->refused);
    for (char *c = demand->constraint; (c = strpbrk(c, "[]"));)
        *c = *c == '[' ? '(' : ')';
    return true;
}

static void spell(struct job *job, const char *name, const char *value)
{
    if (value)
        strings_give(&job->spellings, text_format("demand.%s=%s", name, value));
}

/* For notation/slurm_variables.c. */
static void spell_the_rest(struct job_draft *draft, int64_t threads)
{
    static const char *const echoed[] = {
        "gpu-bind",          "gpus-per-socket",  "ntasks-per-core", "ntasks-per-gpu",
        "ntasks-per-socket", "threads-per-core", "tres-bind",       "tres-per-task",
    };
    struct job *job = &draft->request.job;
    for (size_t i = 0; i < COUNT_OF(echoed); i++)
        spell(job, echoed[i], pairs_get(&draft->given, echoed[i]));
    if (job_draft_wants_cores(draft)) {
        pairs_set(&job->spellings, "demand.threads-per-core", "1");
        variable_set_count(&job->spellings, "demand.core-threads", threads);
    }
    if (draft->overcommit)
        shape_spell_overcommit(&draft->shape, job);
    pairs_set(&job->spellings, SPELT_SPREAD, draft->spread ? "set" : NULL);
}

int job_draft_settle(struct job_draft *draft)
{
    static bool (*const steps[])(struct job_draft *, struct error *) = {
        count_socket_gpus, count_gpu_tasks, count_thread_tasks, count_nodes, simplify_constraint,
    };
    struct error err;
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        if (!steps[i](draft, &err))
            return complain("%s", err.text);
    struct shape shape = draft->overcommit ? shape_overcommitted(&draft->shape) : draft->shape;
    int64_t threads = job_draft_core_threads(draft, NULL);
    job_draft_widen(draft, &shape, threads);
    if (!gpu_wish_apply(&draft->gpus, shape, &draft->request.job, &err))
        return complain("%s", err.text);
    if (draft->spread)
        demand_spread_evenly(&draft->request.job.demand);
    spell_the_rest(draft, threads);
    return GO_ON;
}
