/* The amounts among a job's values: its nodes, CPUs, tasks and memory. */

#include <inttypes.h>

#include "base/units.h"
#include "cli/slurm/gres.h"
#include "cli/slurm/job_values.h"

int64_t job_nodes(const struct row *row)
{
    struct parts parts = row->run->parts;
    return parts.count ? (int64_t)parts.count : demand_nodes(&row->job->demand);
}

/* A waiting job counts the nodes of its estimate, which may be more than it has to ask for. */
int64_t job_planned_node_count(const struct row *row)
{
    size_t planned = row->job->state == JOB_PENDING ? row->job->estimate.parts.count : 0;
    return planned ? (int64_t)planned : job_nodes(row);
}

int64_t job_max_nodes(const struct row *row)
{
    return row->job->demand.max_nodes;
}

int64_t job_cpus(const struct row *row)
{
    struct parts parts = row->run->parts;
    int64_t total = 0;
    VEC_EACH (part, &parts)
        total += spans_size(&part->slots);
    return parts.count ? total : demand_cpus(&row->job->demand);
}

int64_t job_memory(const struct row *row)
{
    struct parts parts = row->run->parts;
    int64_t total = 0;
    VEC_EACH (part, &parts)
        total += part->mem;
    return parts.count ? total : demand_mem(&row->job->demand);
}

int64_t job_tasks(const struct row *row)
{
    int64_t total = 0;
    VEC_EACH (part, &row->run->parts)
        total += part_chunks(part);
    return row->step ? row->step->tasks : total ? total : demand_chunks(&row->job->demand);
}

int64_t job_cpus_per_task(const struct row *row)
{
    int64_t most = 1;
    VEC_EACH (chunk, &row->job->demand.chunks)
        most = MAX_OF(most, chunk->cpus);
    return most;
}

int64_t job_tasks_per_node(const struct row *row)
{
    const struct job *job = row->job;
    return pairs_get(&job->spellings, "demand.ntasks-per-node") ? job->demand.per_node : 0;
}

int64_t job_min_cpus(const struct row *row)
{
    int64_t for_tasks = job_cpus_per_task(row) * MAX_OF(job_tasks_per_node(row), 1);
    return MAX_OF(for_tasks, row->job->demand.min_node_cpus);
}

int64_t job_mem_per_cpu(const struct row *row)
{
    return row->job->demand.mem_per_cpu ? row->job->demand.mem_per_cpu : UNSET;
}

/* A PBS job asks by the chunk, and a node needs room for at least the largest. */
int64_t job_mem_per_node(const struct row *row)
{
    const struct demand *demand = &row->job->demand;
    int64_t most = demand->mem_per_node;
    VEC_EACH (chunk, &demand->chunks)
        most = MAX_OF(most, chunk->mem);
    return demand->mem_per_cpu ? UNSET : most;
}

int64_t job_min_memory(const struct row *row)
{
    return row->job->demand.mem_per_cpu ? job_mem_per_cpu(row) : job_mem_per_node(row);
}

void job_cpus_per_gpu(const struct row *row, struct buf *out)
{
    if (row->job->demand.cpus_per_gpu)
        buf_printf(out, "gres:gpu:%" PRId64, row->job->demand.cpus_per_gpu);
}

void job_mem_per_gpu(const struct row *row, struct buf *out)
{
    if (row->job->demand.mem_per_gpu)
        buf_printf(out, "gres:gpu:%" PRId64, row->job->demand.mem_per_gpu / MIB);
}

int64_t job_billing(const struct row *row)
{
    int64_t price = row->run->parts.count ? row->run->billing : UNSET;
    return price == UNSET ? job_cpus(row) : price / FLOAT_UNIT;
}

void tres_format(int64_t cpus, int64_t mem, int64_t nodes, struct buf *out)
{
    buf_printf(out, "cpu=%" PRId64, cpus);
    if (mem) {
        buf_add_text(out, ",mem=");
        style_memory(mem, out);
    }
    if (nodes)
        buf_printf(out, ",node=%" PRId64, nodes);
}

void job_tres(const struct row *row, struct buf *out)
{
    tres_format(job_cpus(row), job_memory(row), job_nodes(row), out);
    buf_printf(out, ",billing=%" PRId64, job_billing(row));
    job_tres_tail(row, out);
}

void job_sharing(const struct row *row, struct buf *out)
{
    buf_add_text(out, row->job->demand.exclusive ? "NO" : "OK");
}
