/* What a step asks of its job. Inside a job, the counts that the command line leaves out come from
 * the job's variables, and give way where they cannot go with those that it gives. */

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/hostlist.h"
#include "base/units.h"
#include "cli/slurm/srun.h"

static bool gives_per_node(const struct srun *srun)
{
    return srun_was_given(srun, "ntasks-per-node") || srun_was_given(srun, "tasks-per-node");
}

static bool chooses_nodes(const struct srun *srun)
{
    return srun_was_given(srun, "nodes") || srun->hosts.count || srun->relative != UNSET ||
           srun->draft.request.job.demand.excluded_hosts.count;
}

/* Under --jobid, the variables may be another job's. */
static bool inherits(const struct srun *srun)
{
    int64_t id;
    return !number_parse(text_or(getenv("SLURM_JOB_ID"), ""), &id) || id == srun->job_id;
}

static int64_t open_nodes(const struct step_demand *demand, const struct job *job)
{
    int64_t open = 0;
    int64_t seen = 0;
    VEC_EACH (part, &job->run.parts)
        open += !part->released && seen++ >= demand->relative &&
                !hostlist_sorted_has(&demand->excluded_hosts, part->node);
    return open;
}

static int64_t job_tasks(const struct job *job)
{
    int64_t tasks = 0;
    VEC_EACH (part, &job->run.parts)
        tasks += part_chunks(part);
    return tasks;
}

static int64_t tasks_that_fit(const struct job *job, int64_t cpus)
{
    int64_t tasks = 0;
    VEC_EACH (part, &job->run.parts)
        tasks += spans_size(&part->slots) / cpus;
    return MAX_OF(tasks, (int64_t)job->run.parts.count);
}

static struct shape asked_shape(const struct srun *srun, const struct job *job)
{
    struct shape shape = srun->draft.shape;
    bool foreign = !inherits(srun);
    if (!srun_was_given(srun, "ntasks") && (foreign || gives_per_node(srun)))
        shape.tasks = 0;
    if (!srun_was_given(srun, "nodes") && foreign)
        shape.min_nodes = shape.max_nodes = 0;
    if (!gives_per_node(srun) && foreign)
        shape.tasks_per_node = 0;
    if (!srun_was_given(srun, "ntasks") && srun_was_given(srun, "nodes") && shape.tasks_per_node &&
        shape.tasks > shape.tasks_per_node * shape.max_nodes)
        shape.tasks = 0;
    if (!shape.tasks && !shape.tasks_per_node && shape.cpus_per_task && !chooses_nodes(srun))
        shape.tasks = tasks_that_fit(job, shape.cpus_per_task * srun->plan.core_threads);
    return shape;
}

static void count_in_job(const struct srun *srun, const struct job *job, struct step_demand *demand)
{
    struct shape shape = asked_shape(srun, job);
    bool gives_nodes = srun_was_given(srun, "nodes");
    if (!gives_nodes)
        shape.min_nodes = shape.max_nodes = MIN_OF(shape.max_nodes, open_nodes(demand, job));
    if (!srun->draft.quiet)
        job_draft_warn_of_nodes(&shape);
    int64_t most = shape.tasks ? shape.tasks : INT64_MAX;
    demand->tasks = shape.tasks;
    demand->min_nodes = gives_nodes ? MIN_OF(shape.min_nodes, most) : 0;
    demand->max_nodes = MIN_OF(shape.max_nodes, most);
    int64_t nodes = demand->max_nodes ? demand->max_nodes : open_nodes(demand, job);
    /* Fewer tasks than the job has still spread over its nodes, as with -n $SLURM_NNODES. */
    if (shape.tasks && shape.tasks < shape.tasks_per_node * nodes && !gives_per_node(srun))
        demand->per_node = 0;
    else if (shape.tasks <= shape.tasks_per_node * nodes)
        demand->per_node = shape.tasks_per_node;
    else if (shape.tasks_per_node && !srun->draft.quiet)
        inform("Warning: can't honor --ntasks-per-node set to %" PRId64
               " which doesn't match the requested tasks %" PRId64
               " with the number of requested nodes %" PRId64 ". Ignoring --ntasks-per-node.",
               shape.tasks_per_node, shape.tasks, nodes);
    /* A step of the job's own shape lies as the job does, although it does not take its -c. */
    if (!demand->exact && !chooses_nodes(srun) && demand->tasks == job_tasks(job) &&
        job->demand.chunks.count == 1 && job->demand.chunks.items[0].cpus > 1)
        demand->cpus_per_task = job->demand.chunks.items[0].cpus;
}

static void ask_for_memory(const struct srun *srun, struct step_demand *demand)
{
    const struct demand *asked = &srun->draft.request.job.demand;
    if (inherits(srun) || srun_was_given(srun, "mem"))
        demand->mem_per_node = asked->mem_per_node;
    /* The job's own amount for each CPU is kept apart by the CPUs. */
    if (srun_was_given(srun, "mem-per-cpu"))
        demand->mem_per_cpu = asked->mem_per_cpu / srun->plan.core_threads;
}

/* Whether --gres speaks of GPUs, if only to ask for none. */
static bool gres_names_gpus(const struct srun *srun)
{
    const struct option_use *use = find_use(&srun->draft.line, "gres");
    const char *gres = use ? use->value : getenv("SLURM_STEP_GRES");
    return gres && (strstr(gres, "gpu") || strcasecmp(gres, "none") == 0);
}

/* False if the step has another type already. */
static bool ask_for_type(const char *type, struct step_demand *demand)
{
    if (!type || !*type)
        return true;
    char *tidy = gpu_type_tidy(type);
    bool agrees = !demand->gpu_type || text_equal(demand->gpu_type, tidy);
    text_give(&demand->gpu_type, tidy);
    return agrees;
}

static bool ask_for_types(const struct srun *srun, struct step_demand *demand)
{
    const struct gpu_wish *wish = &srun->draft.gpus;
    bool ok = true;
    VEC_EACH (resource, &srun->draft.request.job.demand.node_resources)
        if (gres_names_gpus(srun))
            ok &= ask_for_type(gpu_resource_type(resource->name), demand);
    if (srun_was_given(srun, "gpus-per-node") && demand->gpus_per_node)
        ok &= ask_for_type(wish->per_node.type, demand);
    if (demand->gpus)
        ok &= ask_for_type(wish->total.type, demand);
    if (demand->gpus_per_task)
        ok &= ask_for_type(wish->per_task.type, demand);
    return ok;
}

static void ask_for_gpus(const struct srun *srun, struct step_demand *demand)
{
    const struct gpu_wish *wish = &srun->draft.gpus;
    const struct resources *gres = &srun->draft.request.job.demand.node_resources;
    bool gives_any = gres_names_gpus(srun);
    if (gives_any)
        demand->gpus_per_node = gres_gpus(gres);
    if (srun_was_given(srun, "gpus-per-node"))
        demand->gpus_per_node = wish->per_node.count;
    if (srun_was_given(srun, "gpus"))
        demand->gpus = wish->total.count;
    gives_any = gives_any || srun_was_given(srun, "gpus-per-node") || srun_was_given(srun, "gpus");
    if (srun_was_given(srun, "gpus-per-task") || srun_was_given(srun, "tres-per-task") ||
        (inherits(srun) && !gives_any))
        demand->gpus_per_task = wish->per_task.count;
    demand->no_gpus =
        gives_any && !demand->gpus && !demand->gpus_per_node && !demand->gpus_per_task;
    VEC_EACH (resource, gres)
        if (!gpu_is_resource(resource->name) && srun_was_given(srun, "gres") && !srun->draft.quiet)
            inform("warning: %s in --gres has no effect here: steps share it", resource->name);
}

/* Either count gives the other. */
static void count_by_gpus(const struct srun *srun, struct step_demand *demand)
{
    int64_t each = srun->draft.gpus.tasks_per_gpu;
    bool gives_tasks = srun_was_given(srun, "ntasks") || gives_per_node(srun);
    if (!srun_was_given(srun, "ntasks-per-gpu") || demand->distribution == DISTRIBUTE_ARBITRARY)
        return;
    if (!demand->gpus && !demand->gpus_per_node) {
        demand->gpus = (demand->tasks + each - 1) / each;
    } else if (!gives_tasks) {
        demand->tasks = demand->gpus * each;
        demand->per_node = demand->gpus_per_node * each;
    }
}

static int shape_in_job(const struct srun *srun, const struct job *job, struct step *step)
{
    const struct job *asked = &srun->draft.request.job;
    struct step_demand *demand = &step->demand;
    bool exclusive = srun_was_given(srun, "exclusive");
    if (exclusive && srun_was_given(srun, "overlap"))
        return complain("--exclusive and --overlap are mutually exclusive");
    if (srun_was_given(srun, "nodes") &&
        srun->draft.shape.min_nodes > (int64_t)job->run.parts.count)
        return complain("Only allocated %zu nodes asked for %" PRId64, job->run.parts.count,
                        srun->draft.shape.min_nodes);
    demand->exact = srun->exact ||
                    (!srun->whole && (asked->demand.exclusive || srun->draft.shape.cpus_per_task));
    demand->overlap = srun->overlap && !exclusive;
    demand->relative = srun->relative;
    VEC_EACH (host, &asked->demand.excluded_hosts)
        strings_add(&demand->excluded_hosts, *host);
    if (demand->distribution != DISTRIBUTE_ARBITRARY)
        count_in_job(srun, job, demand);
    ask_for_memory(srun, demand);
    ask_for_gpus(srun, demand);
    count_by_gpus(srun, demand);
    if (!ask_for_types(srun, demand))
        return complain(INVALID_GRES "\na step may name only one type of GPU: name one, or ask for "
                                     "no GPUs to have all the job's");
    step->walltime = asked->walltime;
    return GO_ON;
}

/* It has the job to itself. A shell's step reserves nothing, so that steps can start from it. */
static void shape_alone(const struct srun *srun, const struct job *job, struct step_demand *demand)
{
    const struct shape *shape = &srun->draft.shape;
    bool is_dealt = demand->distribution == DISTRIBUTE_ARBITRARY;
    demand->overlap = srun->pty || srun->overlap;
    demand->overcommit |= is_dealt;
    demand->gpus_per_task = srun->draft.gpus.per_task.count;
    if (demand->gpus_per_task)
        ask_for_type(srun->draft.gpus.per_task.type, demand);
    if (is_dealt)
        return;
    demand->tasks = demand->overcommit ? shape->tasks : job_tasks(job);
    demand->per_node = shape->tasks_per_node;
    demand->min_nodes = demand->max_nodes = (int64_t)job->run.parts.count;
}

int srun_shape_step(const struct srun *srun, const struct job *job, struct step *step)
{
    const struct job_draft *draft = &srun->draft;
    struct step_demand *demand = &step->demand;
    demand->distribution = draft->distribution;
    demand->plane = draft->plane;
    demand->overcommit = draft->overcommit;
    int64_t threads = srun->plan.core_threads;
    demand->cpus_per_task =
        threads > 1 ? MAX_OF(draft->shape.cpus_per_task, 1) * threads : draft->shape.cpus_per_task;
    VEC_EACH (host, &srun->hosts)
        strings_add(&demand->hosts, *host);
    if (demand->distribution != DISTRIBUTE_ARBITRARY)
        hostlist_sort_unique(&demand->hosts);
    text_set(&step->name, draft->request.job.name);
    if (srun->job_id)
        return shape_in_job(srun, job, step);
    if (demand->distribution != DISTRIBUTE_ARBITRARY)
        strings_free(&demand->hosts);
    shape_alone(srun, job, demand);
    return GO_ON;
}
