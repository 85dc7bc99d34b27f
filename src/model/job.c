#include "model/job.h"

#include <stdlib.h>

#include "model/shrunk.h"

static int64_t total_cpus(const struct job *job)
{
    int64_t total = 0;
    VEC_EACH (part, &job->run.parts)
        total += spans_size(&part->slots);
    return job->run.parts.count ? total : demand_cpus(&job->demand);
}

static int64_t total_mem(const struct job *job)
{
    int64_t total = 0;
    VEC_EACH (part, &job->run.parts)
        total += part->mem;
    return job->run.parts.count ? total : demand_mem(&job->demand);
}

static int64_t total_nodes(const struct job *job)
{
    return job->run.parts.count ? (int64_t)job->run.parts.count : demand_nodes(&job->demand);
}

static int64_t total_walltime(const struct job *job)
{
    return job->walltime;
}

void job_drop_demand_spellings(struct job *job)
{
    for (size_t i = job->spellings.count; i-- > 0;) {
        if (text_after(job->spellings.items[i], "demand.")) {
            free(job->spellings.items[i]);
            VEC_REMOVE(&job->spellings, i);
        }
    }
}

bool job_is_array(const struct job *job)
{
    return job->array_indices;
}

bool job_waits_by_task(const struct job *job)
{
    VEC_EACH (dependency, &job->depend.list)
        if (dependency->kind == DEPEND_AFTER_CORR && dependency->status == DEPEND_UNMET)
            return true;
    return false;
}

int64_t job_amount(const struct job *job, const char *resource)
{
    static const struct {
        const char *name;
        int64_t (*total)(const struct job *);
    } totals[] = {
        {"ncpus", total_cpus},
        {"mem", total_mem},
        {"nodect", total_nodes},
        {"walltime", total_walltime},
    };
    for (size_t i = 0; i < COUNT_OF(totals); i++)
        if (text_equal(totals[i].name, resource))
            return totals[i].total(job);
    return shrunk_amount(job, resource);
}

int64_t part_asked_cpus(const struct part *part, const struct demand *demand)
{
    int64_t cpus = 0;
    for (size_t i = 0; i < part->chunks.count && i < demand->chunks.count; i++)
        cpus += part->chunks.items[i] * demand->chunks.items[i].cpus;
    return MAX_OF(cpus, demand->min_node_cpus);
}

int64_t part_chunks(const struct part *part)
{
    int64_t total = 0;
    VEC_EACH (count, &part->chunks)
        total += *count;
    return total;
}

void run_hosts(const struct run *run, struct strings *hosts)
{
    VEC_EACH (part, &run->parts)
        strings_add(hosts, part->node);
}

static void add_usage(const struct parts *parts, struct usage *total)
{
    VEC_EACH (part, parts) {
        total->user_ms += part->usage.user_ms;
        total->system_ms += part->usage.system_ms;
        total->peak_mem += part->usage.peak_mem;
    }
}

struct usage run_usage(const struct run *run)
{
    struct usage total = {0};
    add_usage(&run->parts, &total);
    add_usage(&run->given_up, &total);
    return total;
}

int64_t run_elapsed(const struct run *run, int64_t now)
{
    int64_t end = run->ended ? run->ended : now;
    const struct yielding *yielding = &run->yielding;
    if (yielding->restraint >= METHOD_LOWER)
        end = MIN_OF(end, yielding->restrained_at);
    return run->started ? MAX_OF(end - run->started - yielding->paused, 0) : 0;
}

int64_t run_suspended(const struct run *run, int64_t now)
{
    const struct yielding *yielding = &run->yielding;
    int64_t spell = (run->ended ? run->ended : now) - yielding->restrained_at;
    return yielding->suspended + (yielding->restraint == METHOD_SUSPEND ? MAX_OF(spell, 0) : 0);
}

bool job_is_suspended(const struct job *job)
{
    return job->state == JOB_RUNNING && job->run.yielding.restraint == METHOD_SUSPEND;
}
