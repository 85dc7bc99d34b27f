/* #PBS -l, as options of sbatch. */

#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

#include "base/units.h"
#include "cli/pbs/resource_list.h"
#include "cli/pbs/select.h"
#include "cli/pbs/values.h"
#include "cli/slurm/sbatch_pbs.h"

static void say_count(struct translation *t, const char *name, int64_t count)
{
    if (count > 0)
        pbs_say(t, name, "%" PRId64, count);
}

static void say_flag(struct translation *t, const char *name)
{
    pbs_say(t, name, "%s", "");
}

static void say_size(struct translation *t, const char *name, int64_t bytes)
{
    say_count(t, name, (bytes + MIB - 1) / MIB);
}

static int64_t gpus_of(struct translation *t, const struct chunk *chunk)
{
    VEC_EACH (resource, &chunk->resources)
        if (!gpu_is_resource(resource->name))
            pbs_pass_over(t, 'l', resource->name);
    return gres_gpus(&chunk->resources);
}

/* Each chunk becomes a node, as large as the largest. */
static void say_nodes(struct translation *t, const struct demand *demand)
{
    struct chunk largest = {0};
    struct buf hosts = {0};
    int64_t tasks = 0;
    int64_t gpus = 0;
    VEC_EACH (chunk, &demand->chunks) {
        int64_t own_gpus = gpus_of(t, chunk);
        gpus = MAX_OF(gpus, own_gpus);
        largest.cpus = MAX_OF(largest.cpus, chunk->cpus);
        largest.procs = MAX_OF(largest.procs, chunk->procs);
        largest.mem = MAX_OF(largest.mem, chunk->mem);
        tasks += chunk->count * MAX_OF(chunk->procs, 1);
        if (chunk->host) {
            buf_separate(&hosts, ",");
            buf_add_text(&hosts, chunk->host);
        }
    }
    say_count(t, "nodes", demand_chunks(demand));
    say_count(t, "ntasks", largest.procs ? tasks : 0);
    say_count(t, "ntasks-per-node", largest.procs);
    if (largest.procs && largest.cpus > largest.procs && largest.cpus % largest.procs == 0)
        say_count(t, "cpus-per-task", largest.cpus / largest.procs);
    else if (largest.cpus != largest.procs)
        say_count(t, "mincpus", largest.cpus);
    say_size(t, "mem", largest.mem);
    say_count(t, "gpus-per-node", gpus);
    if (hosts.size)
        pbs_say(t, "nodelist", "%s", hosts.data);
    if (demand->constraint)
        pbs_say(t, "constraint", "%s", demand->constraint);
    if (demand->exclusive)
        say_flag(t, "exclusive");
    buf_free(&hosts);
}

static void say_place(struct translation *t, const char *value)
{
    struct demand demand = {0};
    if (place_parse(value, &demand, &t->fault) && (demand.max_nodes || demand.group))
        pbs_pass_over(t, 'l', "place");
    if (demand.exclusive)
        say_flag(t, "exclusive");
    object_free(&demand_schema, &demand);
}

static void say_amount(struct translation *t, const char *name, const struct job *job)
{
    const struct demand *demand = &job->demand;
    say_count(t, "time", (job->walltime + 59) / 60);
    if (job->qos)
        pbs_say(t, "qos", "%s", job->qos);
    if (!strcasecmp(name, "select") || !strcasecmp(name, "nodes"))
        say_nodes(t, demand);
    else if (!strcasecmp(name, "procs"))
        say_count(t, "ntasks", demand_cpus(demand));
    else if (!strcasecmp(name, "ncpus"))
        say_count(t, "mincpus", demand_cpus(demand));
    else
        say_size(t, demand->mem_per_cpu ? "mem-per-cpu" : "mem", demand_mem(demand));
}

/* Each resource is read alone, as a job of its own. */
static void say_resource(struct translation *t, char *pair)
{
    static const char *const known[] = {"select", "nodes", "procs",    "ncpus",
                                        "mem",    "pmem",  "walltime", "qos"};
    char *whole = text_copy(pair);
    const char *value = text_or(pair_cut(pair), "");
    struct strings asked = {0};
    struct job job;
    bool is_known = false;
    object_init(&job_schema, &job);
    for (size_t i = 0; i < COUNT_OF(known); i++)
        is_known |= !strcasecmp(pair, known[i]);
    if (!strcasecmp(pair, "place"))
        say_place(t, value);
    else if (*value && (!strcasecmp(pair, "ngpus") || !strcasecmp(pair, "gpus")))
        pbs_say(t, "gpus-per-node", "%s", value);
    else if (!is_known)
        pbs_pass_over(t, 'l', pair);
    else if (resource_list_add(&asked, whole, &t->fault) &&
             resource_list_submit(&asked, &job, t->pbs.context, &t->fault))
        say_amount(t, pair, &job);
    VEC_EACH (part, &job.no_effect)
        pbs_pass_over(t, 'l', text_or(text_after(*part, "-l "), *part));
    object_free(&job_schema, &job);
    strings_free(&asked);
    free(whole);
}

void pbs_say_resources(struct translation *t)
{
    struct strings pairs = {0};
    list_split(t->value, ",", &pairs, &t->fault);
    VEC_EACH (pair, &pairs)
        if (!t->fault.code)
            say_resource(t, *pair);
    strings_free(&pairs);
}
