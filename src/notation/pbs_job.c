#include "notation/pbs_job.h"

#include <inttypes.h>
#include <signal.h>

#include "base/units.h"

enum { SIGNALLED = 256, EXCEEDED_CPUT = -28 };

char *pbs_job_id(const struct job *job, const char *server)
{
    if (job->array.id)
        return text_format("%" PRId64 "[%" PRId64 "].%s", job->array.id, job->array.index, server);
    return text_format("%" PRId64 "%s.%s", job->id, job->array_indices ? "[]" : "", server);
}

const char *pbs_first_queue(const struct job *job)
{
    return text_or(pairs_get(&job->spellings, "PBS_O_QUEUE"), job->queue);
}

int64_t pbs_run_status(const struct run *run)
{
    static const int imposed[] = {
        [OUTCOME_TIMEOUT] = -29,     [OUTCOME_OUT_OF_MEMORY] = -27, [OUTCOME_LAUNCH_FAILED] = -1,
        [OUTCOME_NODE_FAILED] = -20, [OUTCOME_REQUEUED] = -11,      [OUTCOME_START_FAILED] = -3,
    };
    bool preempted = run->outcome == OUTCOME_PREEMPTED;
    enum outcome outcome = !preempted     ? run->outcome
                           : run->requeue ? OUTCOME_REQUEUED
                                          : OUTCOME_CANCELLED;
    if (run->hooks.wish == WISH_REMOVE || run->hooks.wish == WISH_NO_LAUNCH)
        return run->hooks.wish == WISH_REMOVE ? -19 : -17;
    if (outcome < COUNT_OF(imposed) && imposed[outcome])
        return imposed[outcome];
    if (run->exit_signal)
        return SIGNALLED + run->exit_signal;
    if (outcome == OUTCOME_CANCELLED) /* even if the script caught TERM and exited 0 */
        return SIGNALLED + (run->has_status ? SIGTERM : SIGKILL);
    return run->exit_code;
}

bool pbs_ran_out_of_cput(const struct job *job, const struct run *run)
{
    const char *written = pairs_get(&job->spellings, SPELT_RESOURCE "cput");
    int64_t limit;
    if (run->outcome != OUTCOME_TIMEOUT || !written || !run->parts.count ||
        !duration_parse(written, &limit))
        return false;
    const struct usage *used = &run->parts.items[0].usage;
    return limit && (used->user_ms + used->system_ms) / 1000 > limit;
}

int64_t pbs_exit_of(const struct job *job, const struct run *run)
{
    return pbs_ran_out_of_cput(job, run) ? EXCEEDED_CPUT : pbs_run_status(run);
}

static void format_resources(const struct resources *list, struct buf *out)
{
    VEC_EACH (resource, list) {
        buf_printf(out, ":%s=", resource->name);
        resource_format(resource, out);
    }
}

static void format_chunk(const struct chunk *chunk, struct buf *out)
{
    buf_printf(out, "%" PRId64 ":ncpus=%" PRId64, chunk->count, chunk->cpus);
    if (chunk->mem) {
        buf_add_text(out, ":mem=");
        size_format(chunk->mem, out);
    }
    if (chunk->host)
        buf_printf(out, ":host=%s", chunk->host);
    if (chunk->procs != UNSET)
        buf_printf(out, ":mpiprocs=%" PRId64, chunk->procs);
    if (chunk->threads != UNSET)
        buf_printf(out, ":ompthreads=%" PRId64, chunk->threads);
    format_resources(&chunk->resources, out);
}

void pbs_select(const struct demand *demand, struct buf *out)
{
    int64_t chunks = MAX_OF(demand_chunks(demand), 1);
    int64_t node_share = demand->mem_per_node * demand_nodes(demand) / chunks / KIB * KIB;
    VEC_EACH (chunk, &demand->chunks) {
        struct chunk shown = *chunk;
        shown.count = chunk->count ? chunk->count : chunks;
        shown.cpus = MAX_OF(chunk->cpus, 1);
        shown.mem += node_share + shown.cpus * demand->mem_per_cpu;
        buf_add_text(out, chunk == demand->chunks.items ? "" : "+");
        format_chunk(&shown, out);
    }
}

void pbs_place(const struct demand *demand, struct buf *out)
{
    bool one_each = demand->per_node == 1 ||
                    (demand->min_nodes > 1 && demand->min_nodes == demand_chunks(demand));
    buf_add_text(out, demand->max_nodes == 1 ? "pack" : one_each ? "scatter" : "free");
    buf_add_text(out, demand->exclusive ? ":excl" : "");
    if (demand->group)
        buf_printf(out, ":group=%s", demand->group);
}

/* One item of exec_host or exec_vnode. */
struct share {
    const char *node;
    int64_t slot; /* its first CPU */
    int64_t cpus;
    int64_t mem;
    const struct resources *asked;
    const struct resources *held; /* on its node, which tells which of them are counted */
};

typedef void share_writer(const struct share *share, struct buf *out);

static void write_share(const struct share *share, share_writer *write, struct buf *list)
{
    buf_separate(list, "+");
    write(share, list);
}

static void write_chunks(const struct job *job, const struct part *part, share_writer *write,
                         struct buf *list)
{
    struct ints slots = {0};
    size_t used = 0;
    spans_expand(&part->slots, &slots);
    for (size_t group = 0; group < MIN_OF(part->chunks.count, job->demand.chunks.count); group++) {
        const struct chunk *chunk = &job->demand.chunks.items[group];
        struct share share = {part->node, .cpus = chunk->cpus,
                              .mem = chunk->mem + chunk->cpus * job->demand.mem_per_cpu,
                              .asked = &chunk->resources, .held = &part->resources};
        for (int64_t i = 0; i < part->chunks.items[group]; i++, used += (size_t)chunk->cpus) {
            share.slot = used < slots.count ? slots.items[used] : 0;
            write_share(&share, write, list);
        }
    }
    VEC_FREE(&slots);
}

/* Slurm's tasks have no memory of their own, so such a job has one item for each node. */
static void write_shares(const struct job *job, const struct parts *parts, share_writer *write,
                         struct buf *out)
{
    struct buf list = {0};
    VEC_EACH (part, parts) {
        struct share whole = {part->node,
                              part->slots.count ? part->slots.items[0].first : 0,
                              part->slots.count ? spans_size(&part->slots)
                                                : part_asked_cpus(part, &job->demand),
                              part->mem,
                              &part->resources,
                              &part->resources};
        if (job->dialect == DIALECT_PBS)
            write_chunks(job, part, write, &list);
        else
            write_share(&whole, write, &list);
    }
    buf_add_text(out, buf_text(&list));
    buf_free(&list);
}

static void write_host(const struct share *share, struct buf *out)
{
    buf_printf(out, "%s/%" PRId64, share->node, share->slot);
    if (share->cpus > 1)
        buf_printf(out, "*%" PRId64, share->cpus);
}

static void write_vnode(const struct share *share, struct buf *out)
{
    buf_printf(out, "(%s:ncpus=%" PRId64, share->node, share->cpus);
    if (share->mem)
        buf_printf(out, ":mem=%" PRId64 "kb", (share->mem + KIB - 1) / KIB);
    VEC_EACH (resource, share->asked) {
        if (!resources_find(share->held, resource->name))
            continue;
        buf_printf(out, ":%s=", resource->name);
        resource_format(resource, out);
    }
    buf_add_char(out, ')');
}

void pbs_exec_host(const struct job *job, struct buf *out)
{
    write_shares(job, &job->run.parts, write_host, out);
}

void pbs_exec_vnode(const struct job *job, const struct parts *parts, struct buf *out)
{
    write_shares(job, parts, write_vnode, out);
}
