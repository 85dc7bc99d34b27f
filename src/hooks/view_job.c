/* Jobs as hooks see them. */

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/units.h"
#include "cli/pbs/job_record.h"
#include "cli/pbs/values.h"
#include "hooks/views.h"
#include "model/gpu.h"
#include "notation/pbs_job.h"

#define END_EVENTS \
    (HOOK_ON(HOOK_EXECJOB_EPILOGUE) | HOOK_ON(HOOK_EXECJOB_END) | HOOK_ON(HOOK_JOBOBIT))

enum { SUBSTATE_QUEUED = 10 };

/* What a command or a hook asked for has only its text, until the server takes it. */
static void settle_list(struct stage *stage, struct resources *list)
{
    VEC_EACH (resource, list) {
        const struct resource_def *def =
            resource_def_named(&stage->input->resources, resource->name);
        struct resource parsed = {0};
        struct error ignored;
        if (def && def->type != resource->type &&
            resource_parse(def, text_or(resource->text, ""), &parsed, &ignored)) {
            object_free(&resource_schema, resource);
            *resource = parsed;
        }
    }
    view_note_types(stage, list);
}

/* A total of GPUs stays, so that it shows exactly. select has the largest share of it. */
static void fold_gpu_total(struct demand *demand, const struct resource *resource)
{
    int64_t nodes = demand_nodes(demand);
    resources_set_amount(&demand->chunks.items[0].resources,
                         &(struct resource_def){resource->name, RESOURCE_LONG},
                         (demand->gpus + nodes - 1) / nodes);
}

/* So that select tells of a Slurm job's GPUs, where each chunk has a node to itself. */
static void fold_node_resources(struct demand *demand)
{
    if (demand->chunks.count != 1 || demand_chunks(demand) != demand_nodes(demand))
        return;
    size_t kept = 0;
    VEC_EACH (resource, &demand->node_resources) {
        if (demand->gpus && gpu_is_resource(resource->name)) {
            fold_gpu_total(demand, resource);
            demand->node_resources.items[kept++] = *resource;
        } else {
            resources_put(&demand->chunks.items[0].resources, *resource);
        }
    }
    demand->node_resources.count = kept;
}

/* Makes a copy fit to show without a query. */
static void settle(struct stage *stage, struct job *job)
{
    text_set(&job->context_hash, NULL);
    text_set(&job->values.set, NULL);
    VEC_FREE(&job->depend.dependents);
    settle_list(stage, &job->demand.resources);
    settle_list(stage, &job->demand.node_resources);
    VEC_EACH (chunk, &job->demand.chunks) {
        settle_list(stage, &chunk->resources);
        chunk->cpus = chunk->cpus == UNSET ? 1 : chunk->cpus;
    }
    if (job->run.parts.count == 0)
        fold_node_resources(&job->demand);
}

static bool is_count(const char *name)
{
    return text_equal(name, "ncpus") || text_equal(name, "procs") || text_equal(name, "mpiprocs") ||
           text_equal(name, "ompthreads");
}

/* Of what shapes the demand, only what qsub was given: no default, and no total. */
static void keep_as_written(const struct job *job, json_t *list)
{
    static const char *const derived[] = {"select", "place", "ncpus", "mem", "mpiprocs", "nodect"};
    struct strings written = pair_names(&job->spellings, SPELT_DEMAND);
    for (size_t i = 0; i < COUNT_OF(derived); i++)
        json_object_del(list, derived[i]);
    VEC_EACH (chunk, &job->demand.chunks)
        VEC_EACH (resource, &chunk->resources)
            json_object_del(list, resource->name);
    VEC_EACH (name, &written) {
        const char *text = pbs_spelling(job, *name);
        int64_t count;
        if (json_object_get(list, *name))
            continue;
        if (is_count(*name) && number_parse(text, &count))
            record_number(list, *name, count);
        else
            record_text(list, *name, text);
    }
    strings_free(&written);
}

static void drop_server_attributes(json_t *view, const struct job *job)
{
    static const char *const later[] = {"Job_Owner", "job_state", "substate", "server", "comment"};
    for (size_t i = 0; i < COUNT_OF(later); i++)
        json_object_del(view, later[i]);
    json_object_set_new(view, "id", json_string(""));
    record_text(view, "comment", job->comment);
    if (!job->project)
        json_object_del(view, "project");
}

/* A file's name cannot be known before the job's id, so only its folder is shown. */
static void drop_file_name(json_t *view, const char *name, const char *pattern)
{
    const char *file = basename(text_or(pattern, ""));
    const char *path = json_text(view, name);
    if (!pattern)
        json_object_del(view, name);
    else if (path && strchr(path, '/') && (strstr(file, "%j") || strstr(file, "%A")))
        json_object_set_new(view, name, json_stringn(path, (size_t)(basename(path) - path)));
}

static void add_times(json_t *view, const struct job *job)
{
    view_time(view, "ctime", job->submitted);
    view_time(view, "qtime", job->submitted);
    view_time(view, "mtime", job->modified);
    view_time(view, "etime", job->eligible);
    view_time(view, "stime", job->run.started);
    view_time(view, "obittime", job->run.ended);
    view_time(view, "Execution_Time", job->begin);
}

static void add_extras(struct stage *stage, json_t *view, const struct job *job)
{
    struct buf text = {0};
    char *id = pbs_job_id(job, stage->input->server);
    record_text(view, "id", id);
    record_text(view, "euser", job->owner.user);
    record_text(view, "egroup", job->owner.group);
    record_text(view, "dialect", job->dialect == DIALECT_SLURM ? "slurm" : "pbs");
    record_text(view, "wckey", job->wckey);
    record_text(view, "reservation", job->reservation);
    record_text(view, "umask", pairs_get(&job->spellings, "umask"));
    record_text(view, "sandbox", pairs_get(&job->spellings, "sandbox"));
    record_text(view, "workdir", job->workdir);
    record_number(view, "nice", job->nice);
    strings_join(&job->queues, ",", &text);
    record_text(view, "partition", text.size ? text.data : job->queue);
    buf_clear(&text);
    holds_format(job->holds, &text); /* a dependency is no hold that a hook could set or lift */
    record_take(view, "Hold_Types", &text);
    record_text(view_member(view, RESOURCE_LIST, strlen(RESOURCE_LIST)), "qos", job->qos);
    free(id);
}

/* Definitions with no flag m reach a worker only when an event is tried on the server. */
static void withhold(struct stage *stage, json_t *view, const struct job *job)
{
    json_t *list = json_object_get(view, RESOURCE_LIST);
    json_t *withheld = json_array();
    VEC_EACH (name, &job->values.withheld) {
        json_object_del(list, *name);
        json_array_append_new(withheld, json_from_text(*name));
    }
    VEC_EACH (def, &stage->input->resources) {
        if (def->built_in || def->flag & RESOURCE_TO_HOOKS)
            continue;
        if (json_object_del(list, def->name) == 0 || stored_values_have(&job->values, def))
            json_array_append_new(withheld, json_from_text(def->name));
    }
    json_object_set_new(view, "withheld", withheld);
}

/* What only the event's own job has. */
static void add_present(struct stage *stage, json_t *view, const struct job *job)
{
    const struct hook_input *input = stage->input;
    json_t *used = json_from_pairs(&input->used);
    if (input->used.count)
        json_object_update(view_member(view, "resources_used", strlen("resources_used")), used);
    json_decref(used);
    VEC_EACH (resource, &job->demand.resources) /* a stored value that an earlier hook has unset */
        if (input->values_path && text_equal(resource->text, ""))
            json_object_set_new(json_object_get(view, RESOURCE_LIST), resource->name, json_null());
    if (stage_is(stage, END_EVENTS))
        record_number(view, "Exit_status", input->rank ? 0 : pbs_exit_of(job, &job->run));
    if (job->run.checkpointed)
        json_object_set_new(view, "checkpointed", json_true());
}

/* A job holds its nodes while runjob hooks think, but such a hook expects it to be queued still.
 * Older jobs show as running, so that a hook that allows one job at a time lets just one through.
 */
static void show_as_queued(struct stage *stage, json_t *view, const struct job *job)
{
    if (stage->input->event != HOOK_RUNJOB || job->state != JOB_RUNNING ||
        job->id < stage->input->job.id || !job->run.hooks.vetting)
        return;
    record_text(view, "job_state", "Q");
    record_number(view, "substate", SUBSTATE_QUEUED);
    record_number(view, "run_count", job->run.number - 1);
    json_object_del(view, "stime");
}

static bool is_local(const struct stage *stage, const struct job *job)
{
    const struct jobs *jobs = &stage->input->jobs;
    return stage->input->node && (job == &stage->input->job || (jobs->count && job >= jobs->items &&
                                                                job < jobs->items + jobs->count));
}

static void mark_stored(const struct hook_input *input, json_t *view, const struct job *job)
{
    char *id = text_format("%" PRId64, job->id);
    if (input->values_path && (job == &input->job || job == &input->old_job))
        json_object_set_new(view, "stored", json_true());
    else if (pairs_get(&input->values_paths, id))
        json_object_set_new(view, "stored", json_string(id));
    free(id);
}

static json_t *make_view(struct stage *stage, const struct job *job, bool as_written)
{
    const struct hook_input *input = stage->input;
    const struct reply reply = {.server = input->server, .now = time(NULL)};
    struct job copy;
    object_copy(&job_schema, &copy, job);
    settle(stage, &copy);
    if (!copy.owner.user)
        copy.owner.user = text_copy(text_or(input->requestor.user, ""));
    json_t *view = view_record(record_of_job(&copy, &reply, NULL));
    add_extras(stage, view, &copy);
    add_times(view, job);
    show_as_queued(stage, view, job);
    if (as_written && job->dialect == DIALECT_PBS)
        keep_as_written(job, json_object_get(view, RESOURCE_LIST));
    if (job == &input->job)
        add_present(stage, view, job);
    mark_stored(input, view, job);
    if (is_local(stage, job)) {
        bool first = job == &input->job || !job->run.parts.count
                         ? input->rank == 0
                         : text_equal(job->run.parts.items[0].node, input->node);
        json_object_set_new(view, "primary", json_boolean(first));
        withhold(stage, view, job);
    }
    object_free(&job_schema, &copy);
    return view;
}

json_t *view_job(struct stage *stage, const struct job *job)
{
    bool submitted = job == &stage->input->job && stage->input->event == HOOK_QUEUEJOB;
    json_t *view = make_view(stage, job, submitted);
    if (submitted) {
        drop_server_attributes(view, job);
        drop_file_name(view, "Output_Path", job->output_path);
        drop_file_name(view, "Error_Path", job->error_path);
    }
    return view;
}

static void drop_same(json_t *view, json_t *old)
{
    const char *name;
    json_t *value;
    json_object_foreach (old, name, value)
        if (json_equal(json_object_get(view, name), value))
            json_object_del(view, name);
}

json_t *view_job_change(struct stage *stage, const struct job *job, const struct job *old)
{
    json_t *view = make_view(stage, job, true);
    json_t *before = make_view(stage, old, true);
    drop_same(json_object_get(view, RESOURCE_LIST), json_object_get(before, RESOURCE_LIST));
    json_object_del(before, RESOURCE_LIST);
    json_object_del(before, "id");
    json_object_del(before, "dialect");
    json_object_del(before, "queue");
    drop_same(view, before);
    json_decref(before);
    return view;
}

json_t *view_variables(struct stage *stage, const struct job *job, struct error *err)
{
    struct context context;
    object_init(&context_schema, &context);
    json_t *view = stage_context(stage, job, &context, err) ? json_from_pairs(&context.env) : NULL;
    const struct identity *owner = job->owner.user ? &job->owner : &stage->input->requestor;
    if (view) {
        record_text(view, "PBS_O_QUEUE", job->queue);
        record_text(view, "PBS_O_HOST", text_or(owner->host, stage->input->requestor.host));
    }
    /* Hooks written for PBS count on these. */
    if (view && job->dialect == DIALECT_SLURM) {
        record_text(view, "PBS_O_WORKDIR", job->submit_dir);
        record_text(view, "PBS_O_LOGNAME", owner->user);
        record_text(view, "PBS_O_HOME", pairs_get(&context.env, "HOME"));
    }
    object_free(&context_schema, &context);
    return view;
}

json_t *view_jobs(struct stage *stage, const struct jobs *jobs)
{
    json_t *all = json_object();
    VEC_EACH (job, jobs) {
        json_t *view = view_job(stage, job);
        json_object_set_new(all, json_text(view, "id"), view);
    }
    return all;
}
