#include "model/step_plan.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/hostlist.h"
#include "base/units.h"
#include "model/pattern.h"

enum { WIDEST_NUMBER = 10 };

static const char *const route_words[] = {"client", "none", "file", NULL};
static const char *const binding_words[] = {"auto",    "none", "threads", "cores",
                                            "sockets", "numa", "list",    NULL};

static const char *const gpu_way_words[] = {"as_asked", "all",    "closest", "each",
                                            "shared",   "listed", NULL};

static const struct attr gpu_binding_attrs[] = {
    {ATTR(struct gpu_binding, 1, way, ENUM), .words = gpu_way_words},
    {ATTR(struct gpu_binding, 2, count, INT), .max = MOST_NODE_TASKS},
    {ATTR(struct gpu_binding, 3, lists, STRINGS)},
    {ATTR(struct gpu_binding, 4, show, BOOL)},
};
static const struct schema gpu_binding_schema =
    SCHEMA("gpu_binding", struct gpu_binding, gpu_binding_attrs);

static const struct attr route_attrs[] = {
    {ATTR(struct route, 1, kind, ENUM), .words = route_words},
    {ATTR(struct route, 2, pattern, TEXT)},
    {ATTR(struct route, 3, task, INT), .initial = UNSET},
};
static const struct schema route_schema = SCHEMA("route", struct route, route_attrs);

static const struct attr program_attrs[] = {
    {ATTR(struct step_program, 1, tasks, OBJECTS), .schema = &span_schema},
    {ATTR(struct step_program, 2, args, STRINGS)},
};
const struct schema step_program_schema = SCHEMA("program", struct step_program, program_attrs);

static const struct attr block_attrs[] = {
    {ATTR(struct task_block, 1, first, INT), .max = MOST_STEP_TASKS},
    {ATTR(struct task_block, 2, nodes, INT), .min = 1, .max = MOST_STEP_TASKS},
    {ATTR(struct task_block, 3, each, INT), .min = 1, .max = MOST_NODE_TASKS},
    {ATTR(struct task_block, 4, repeats, INT), .min = 1, .max = MOST_NODE_TASKS},
};
static const struct schema block_schema = SCHEMA("block", struct task_block, block_attrs);

static const struct attr plan_attrs[] = {
    {ATTR(struct step_plan, 1, context, OBJECT), .schema = &context_schema},
    {ATTR(struct step_plan, 2, variables, STRINGS)},
    {ATTR(struct step_plan, 3, programs, OBJECTS), .schema = &step_program_schema},
    {ATTR(struct step_plan, 4, workdir, TEXT)},
    {ATTR(struct step_plan, 5, task_prolog, TEXT)},
    {ATTR(struct step_plan, 6, task_epilog, TEXT)},
    {ATTR(struct step_plan, 7, input, OBJECT), .schema = &route_schema},
    {ATTR(struct step_plan, 8, output, OBJECT), .schema = &route_schema},
    {ATTR(struct step_plan, 9, error, OBJECT), .schema = &route_schema},
    {ATTR(struct step_plan, 10, append, BOOL)},
    {ATTR(struct step_plan, 11, label, BOOL)},
    {ATTR(struct step_plan, 12, pty, BOOL)},
    {ATTR(struct step_plan, 13, rows, INT), .max = UINT16_MAX},
    {ATTR(struct step_plan, 14, columns, INT), .max = UINT16_MAX},
    {ATTR(struct step_plan, 15, termios, BYTES)},
    {ATTR(struct step_plan, 16, binding, ENUM), .words = binding_words},
    {ATTR(struct step_plan, 17, cpu_lists, STRINGS)},
    {ATTR(struct step_plan, 18, show_binding, BOOL)},
    {ATTR(struct step_plan, 19, mpi, ENUM), .words = pmi_kind_words},
    {ATTR(struct step_plan, 22, mpi_key, TEXT)},
    {ATTR(struct step_plan, 23, unbuffered, BOOL)},
    {ATTR(struct step_plan, 24, preserve_env, BOOL)},
    {ATTR(struct step_plan, 25, gpu_binding, OBJECT), .schema = &gpu_binding_schema},
    {ATTR(struct step_plan, 26, core_threads, INT), .max = MOST_NODE_CPUS},
    {ATTR(struct step_plan, 20, hosts, TEXT)},
    {ATTR(struct step_plan, 21, blocks, OBJECTS), .schema = &block_schema},
};
const struct schema step_plan_schema = SCHEMA("plan", struct step_plan, plan_attrs);

enum route_kind route_for(const struct route *route, int64_t task)
{
    return route->task == UNSET || route->task == task ? route->kind : ROUTE_NONE;
}

/* False if the letter is not one of a step's own. */
static bool expand_letter(char letter, int width, const struct job *job, struct task_place place,
                          struct buf *pattern)
{
    if (letter == 'N')
        pattern_add_literal(pattern, place.node);
    else if (letter == 'J')
        buf_printf(pattern, "%0*" PRId64 ".%" PRId64, width, job->id, place.step);
    else if (letter == 's' || letter == 't' || letter == 'n')
        buf_printf(pattern, "%0*" PRId64, width,
                   letter == 's'   ? place.step
                   : letter == 't' ? place.task
                                   : place.index);
    else
        return false;
    return true;
}

void route_expand(const char *pattern, const struct job *job, struct task_place place,
                  struct buf *path)
{
    struct buf rest = {0};
    for (const char *c = text_or(pattern, ""); *c;) {
        const char *letter = c + 1;
        int64_t width = 0;
        if (*c != '%') {
            buf_add_char(&rest, *c++);
            continue;
        }
        number_scan(&letter, &width);
        const char *end = *letter ? letter + 1 : letter;
        if (!expand_letter(*letter, (int)MIN_OF(width, WIDEST_NUMBER), job, place, &rest))
            buf_add(&rest, c, (size_t)(end - c));
        c = end;
    }
    pattern_expand(buf_text(&rest), job, NULL, path);
    buf_free(&rest);
}

/* A block is whole once the next one begins, and may then prove to repeat the one before. */
static void fold_last(struct task_blocks *blocks)
{
    if (!blocks->items || blocks->count < 2)
        return;
    struct task_block *last = &blocks->items[blocks->count - 1];
    struct task_block *before = last - 1;
    if (last->first == before->first && last->nodes == before->nodes &&
        last->each == before->each) {
        before->repeats++;
        blocks->count--;
    }
}

static void add_run(struct task_blocks *blocks, int64_t node, int64_t tasks)
{
    struct task_block *last = blocks->count ? &blocks->items[blocks->count - 1] : NULL;
    if (last && last->each == tasks && last->first + last->nodes == node) {
        last->nodes++;
        return;
    }
    fold_last(blocks);
    *VEC_ADD(blocks) = (struct task_block){node, 1, tasks, 1};
}

void step_plan_lay_out(struct step_plan *plan, const struct step *step)
{
    int64_t *node_of = mem_alloc((size_t)step->tasks, sizeof *node_of);
    VEC_EACH (part, &step->parts)
        VEC_EACH (span, &part->tasks)
            for (int64_t task = span->first; task <= span->last; task += span->step)
                node_of[task] = part - step->parts.items;
    VEC_FREE(&plan->blocks);
    for (int64_t first = 0, next = 0; first < step->tasks; first = next) {
        while (next < step->tasks && node_of[next] == node_of[first])
            next++;
        add_run(&plan->blocks, node_of[first], next - first);
    }
    fold_last(&plan->blocks);
    free(node_of);

    struct strings hosts = {0};
    struct buf list = {0};
    step_hosts(step, &hosts);
    hostlist_format(&hosts, &list);
    text_give(&plan->hosts, buf_take(&list));
    strings_free(&hosts);
}

bool step_plan_task_nodes(const struct step_plan *plan, int64_t tasks, int64_t node_count,
                          struct ints *nodes)
{
    VEC_EACH (block, &plan->blocks) {
        int64_t size = block->nodes * block->each * block->repeats;
        if (size > tasks - (int64_t)nodes->count || block->first + block->nodes > node_count)
            return false;
        for (int64_t i = 0; i < size; i++)
            *VEC_ADD(nodes) = block->first + i / block->each % block->nodes;
    }
    return (int64_t)nodes->count == tasks;
}
