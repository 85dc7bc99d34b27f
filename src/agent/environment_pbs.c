/* The variables and the node file of a job that came through qsub. */

#include "agent/environment_pbs.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "agent/environment.h"
#include "notation/pbs_job.h"

enum { MOST_NODE_FILE_LINES = 10000000 };

static int64_t chunk_processes(const struct chunk *chunk)
{
    return chunk->procs == UNSET ? chunk->cpus != 0 : chunk->procs;
}

/* The lines that one group of chunks has on one node. */
static int64_t lines_for(const struct job *job, const struct part *part, size_t group)
{
    int64_t chunks = group < part->chunks.count ? part->chunks.items[group] : 0;
    return chunks * chunk_processes(&job->demand.chunks.items[group]);
}

static int64_t count_lines(const struct job *job)
{
    int64_t lines = 0;
    for (size_t group = 0; group < job->demand.chunks.count; group++)
        VEC_EACH (part, &job->run.parts)
            lines += lines_for(job, part, group);
    return lines;
}

bool environment_node_file(const struct job *job, struct buf *out, struct error *err)
{
    if (count_lines(job) > MOST_NODE_FILE_LINES)
        return FAIL(err, ERR_TOO_LARGE, "PBS_NODEFILE would have over %d lines; lower mpiprocs",
                    MOST_NODE_FILE_LINES);
    for (size_t group = 0; group < job->demand.chunks.count; group++)
        VEC_EACH (part, &job->run.parts)
            for (int64_t left = lines_for(job, part, group); left > 0; left--)
                buf_printf(out, "%s\n", part->node);
    return true;
}

void environment_gpu_file(const struct job *job, struct buf *out)
{
    VEC_EACH (part, &job->run.parts)
        VEC_EACH (span, &part->gpus)
            for (int64_t index = span->first; index <= span->last; index += MAX_OF(span->step, 1))
                buf_printf(out, "%s-gpu%" PRId64 "\n", part->node, index);
}

/* The counts describe the chunk of the first MPI process. */
static void add_counts(const struct job *job, struct strings *env)
{
    const struct chunk *first = NULL;
    VEC_EACH (chunk, &job->demand.chunks)
        if (!first || (!chunk_processes(first) && chunk_processes(chunk)))
            first = chunk;
    if (!first)
        return;
    int64_t threads = first->threads == UNSET ? MAX_OF(first->cpus, 1) : first->threads;
    environment_set_number(env, "NCPUS", threads);
    environment_set_number(env, "OMP_NUM_THREADS", threads);
    environment_set_number(env, "PBS_NUM_PPN", chunk_processes(first));
    environment_set_number(env, "PBS_NUM_NODES", (int64_t)job->run.parts.count);
    environment_set_number(env, "PBS_NP", count_lines(job));
}

/* A task is known by its array's id and its index, never by its own number. */
static void add_ids(const struct job *job, const char *server, struct strings *env)
{
    const struct array *array = &job->array;
    char *whole = array->id ? text_format("%" PRId64 "[].%s", array->id, server) : NULL;
    char *index = array->id ? text_format("%" PRId64, array->index) : NULL;
    char *id = index ? text_format("%" PRId64 "[%s].%s", array->id, index, server)
                     : text_format("%" PRId64 ".%s", job->id, server);
    pairs_set(env, "PBS_JOBID", id);
    if (index) {
        pairs_set(env, "PBS_ARRAY_ID", whole);
        pairs_set(env, "PBS_ARRAY_INDEX", index);
        pairs_set(env, "PBS_ARRAYID", index);
    }
    free(whole);
    free(index);
    free(id);
}

static void add_gpu_file(const struct setting *setting, struct strings *env)
{
    const char *nodes = setting->node_file;
    struct buf text = {0};
    environment_gpu_file(&setting->order->job, &text);
    if (text.size && nodes)
        strings_give(env, text_format("PBS_GPUFILE=%.*s" GPU_FILE_NAME,
                                      (int)(basename(nodes) - nodes), nodes));
    buf_free(&text);
}

void environment_add_pbs(const struct setting *setting, struct strings *env)
{
    const struct job *job = &setting->order->job;
    const char *const pairs[][2] = {
        {"PBS_ACCOUNT", job->account},
        {"PBS_ENVIRONMENT", "PBS_BATCH"},
        {"PBS_JOBCOOKIE", setting->token},
        {"PBS_JOBDIR", setting->workdir},
        {"PBS_JOBNAME", job->name},
        {"PBS_NODEFILE", setting->node_file},
        {"PBS_NODENUM", "0"},
        {"PBS_O_HOST", job->owner.host},
        {"PBS_O_QUEUE", pbs_first_queue(job)},
        {"PBS_O_SERVER", setting->order->server},
        {"PBS_QUEUE", job->queue},
        {"PBS_SERVER", setting->order->server},
        {"PBS_TASKNUM", "1"},
        {"PBS_VERSION", PBS_VERSION},
        {"PBS_VNODENUM", "0"},
    };
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        pairs_set(env, pairs[i][0], pairs[i][1]);
    add_ids(job, text_or(setting->order->server, ""), env);
    add_counts(job, env);
    add_gpu_file(setting, env);
    if (job->walltime)
        environment_set_number(env, "PBS_WALLTIME", job->walltime);
}
