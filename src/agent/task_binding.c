/* Which of its step's CPUs a task may use. */

#include <inttypes.h>

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "agent/enclosure.h"
#include "agent/task.h"
#include "base/ranges.h"
#include "model/topology.h"

void task_slots(const struct task_start *start, struct spans *own)
{
    static const enum tier tiers[BIND_LIST + 1] = {
        [BIND_CORES] = TIER_CORE, [BIND_SOCKETS] = TIER_SOCKET, [BIND_NUMA] = TIER_NUMA};
    const struct site *site = start->launch->site;
    const struct spans *all = &start->order->part.slots;
    enum cpu_binding binding = start->plan->binding;
    int64_t tasks = spans_size(&start->order->part.tasks);
    int64_t each = MAX_OF(start->order->cpus_per_task, 1);
    bool is_loose = binding == BIND_NONE || binding == BIND_LIST || !all->count ||
                    (binding == BIND_AUTO && tasks * each != spans_size(all));
    if (is_loose) {
        spans_unite(own, all);
        return;
    }
    topology_deal(all, start->index, tasks, each, own);
    topology_widen(&site->facts.topology, tiers[binding], all, own);
}

static void keep_a_thread_of_each_core(const struct topology *topology, struct spans *own)
{
    struct ints slots = {0};
    int64_t covered = -1;
    spans_expand(own, &slots);
    VEC_FREE(own);
    VEC_EACH (slot, &slots) {
        if (*slot > covered)
            spans_add(own, *slot);
        covered = topology_block(topology, TIER_CORE, *slot).last;
    }
    VEC_FREE(&slots);
}

static void deal(const struct task_start *start, struct ints *cpus)
{
    struct spans own = {0};
    task_slots(start, &own);
    enum cpu_binding binding = start->plan->binding;
    if (start->plan->core_threads > 1 && (binding == BIND_AUTO || binding == BIND_THREADS))
        keep_a_thread_of_each_core(&start->launch->site->facts.topology, &own);
    site_cores(start->launch->site, &own, cpus);
    ranges_normalise(cpus);
    VEC_FREE(&own);
}

/* Replaces the step's CPUs by those that the list gives this task. */
static bool take_listed(const struct task_start *start, struct ints *cpus, struct error *err)
{
    const struct strings *lists = &start->plan->cpu_lists;
    const char *list = lists->count ? lists->items[(size_t)start->index % lists->count] : "";
    struct spans allowed = {0};
    struct buf text = {0};
    spans_set(&allowed, cpus);
    spans_format(&allowed, &text);
    VEC_FREE(cpus);
    bool ok = ranges_parse(list, MOST_NODE_CPUS, cpus, err);
    VEC_EACH (cpu, cpus)
        ok = ok &&
             (spans_contain(&allowed, *cpu) ||
              FAIL(err, ERR_USAGE, "cannot bind to CPU %" PRId64 ": the step has %s on this node",
                   *cpu, buf_text(&text)));
    buf_free(&text);
    VEC_FREE(&allowed);
    return ok;
}

static void show(const struct task_start *start, const struct ints *cpus)
{
    size_t digits = cpus->count ? (size_t)cpus->items[cpus->count - 1] / 4 + 1 : 1;
    unsigned char *mask = mem_alloc(digits, 1);
    struct buf text = {0};
    VEC_EACH (cpu, cpus)
        mask[*cpu / 4] |= (unsigned char)(1U << *cpu % 4);
    while (digits)
        buf_printf(&text, "%x", mask[--digits]);
    dprintf(STDERR_FILENO, "cpu-bind=%s - %s, task %2" PRId64 " %2" PRId64 " [%d]: mask 0x%s set\n",
            start->plan->binding == BIND_NONE ? "NONE" : "MASK", start->order->part.node,
            start->number, start->index, getpid(), buf_text(&text));
    buf_free(&text);
    free(mask);
}

bool task_bind(const struct task_start *start, struct error *err)
{
    struct ints cpus = {0};
    deal(start, &cpus);
    bool ok = (start->plan->binding != BIND_LIST || take_listed(start, &cpus, err)) &&
              enclosure_set_affinity(&cpus, err);
    if (ok && start->plan->show_binding)
        show(start, &cpus);
    VEC_FREE(&cpus);
    return ok;
}
