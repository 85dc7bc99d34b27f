/* Every labelled row of the job's table is shown, plainly unless `overrides` has a function. */

#include "cli/pbs/job_record.h"

#include <stdlib.h>
#include <string.h>

#include "cli/pbs/job_status.h"
#include "cli/pbs/output_path.h"
#include "cli/pbs/resource_list.h"
#include "cli/pbs/select.h"
#include "cli/pbs/values.h"
#include "cli/shared/client.h"

struct view {
    json_t *record;
    const struct job *job;
    const struct reply *reply;
    struct buf text; /* for put() */
};

static void put(struct view *view, const char *name)
{
    record_take(view->record, name, &view->text);
}

static void put_spelling(struct view *view, const char *name, const char *fallback)
{
    record_text(view->record, name, text_or(pairs_get(&view->job->spellings, name), fallback));
}

static void show_owner(struct view *view, const struct job *job)
{
    buf_printf(&view->text, "%s@%s", job->owner.user, text_or(job->owner.host, ""));
    put(view, "Job_Owner");
    if (job->run.parts.count == 0)
        return;
    record_duration(view->record, "resources_used.cput", job_cpu_seconds(job));
    buf_printf(&view->text, "%lldkb", (long long)run_usage(&job->run).peak_mem / 1024);
    put(view, "resources_used.mem");
    record_number(view->record, "resources_used.ncpus", job_amount(job, "ncpus"));
    record_duration(view->record, "resources_used.walltime",
                    run_elapsed(&job->run, view->reply->now));
}

static void show_state(struct view *view, const struct job *job)
{
    buf_add_char(&view->text, job_letter(job, view->reply->now));
    put(view, "job_state");
}

static void show_queue(struct view *view, const struct job *job)
{
    record_text(view->record, "queue", job->queue);
    record_text(view->record, "server", view->reply->server);
    put_spelling(view, "Checkpoint", "u");
}

static void show_error_path(struct view *view, const struct job *job)
{
    output_path_format(job, text_or(job->error_path, text_or(job->output_path, "")),
                       view->reply->server, &view->text);
    put(view, "Error_Path");
    job_exec_host(job, &view->text);
    put(view, "exec_host");
    job_exec_vnode(job, &view->text);
    put(view, "exec_vnode");
}

static void show_output_path(struct view *view, const struct job *job)
{
    output_path_format(job, text_or(job->output_path, ""), view->reply->server, &view->text);
    put(view, "Output_Path");
}

static void show_holds(struct view *view, const struct job *job)
{
    holds_format(job->holds, &view->text);
    put(view, "Hold_Types");
}

static void show_join(struct view *view, const struct job *job)
{
    record_text(view->record, "Join_Path", schema_find(&job_schema, "join")->words[job->join]);
    put_spelling(view, "Keep_Files", "n");
}

static void show_mail(struct view *view, const struct job *job)
{
    const char *written = pairs_get(&job->spellings, "Mail_Points");
    unsigned events;
    struct error unused;
    if (written && mail_parse(written, &events, &unused) && events == job->mail_events)
        buf_add_text(&view->text, written);
    else
        mail_format(job->mail_events, &view->text);
    put(view, "Mail_Points");
}

static void show_priority(struct view *view, const struct job *job)
{
    record_number(view->record, "Priority", job->priority);
    record_date(view->record, "qtime", job->submitted);
}

static void show_resources(struct view *view, const struct job *job)
{
    json_t *record = view->record;
    if (job_asked_mem(job))
        record_size(record, "Resource_List.mem", job_asked_mem(job));
    int64_t procs = 0;
    VEC_EACH (chunk, &job->demand.chunks)
        procs += chunk->count * MAX_OF(chunk->procs, 0);
    if (procs)
        record_number(record, "Resource_List.mpiprocs", procs);
    record_number(record, "Resource_List.ncpus", demand_cpus(&job->demand));
    record_number(record, "Resource_List.nodect", job_node_count(job));
    record_text(record, "Resource_List.nodes", resource_spelling(job, "nodes"));
    place_format(&job->demand, &view->text);
    put(view, "Resource_List.place");
    record_text(record, "Resource_List.place", resource_spelling(job, "place"));
    record_text(record, "Resource_List.pmem", resource_spelling(job, "pmem"));
    select_format(&job->demand, &view->text);
    put(view, "Resource_List.select");
    record_text(record, "Resource_List.select", resource_spelling(job, "select"));
    if (job->walltime)
        record_duration(record, "Resource_List.walltime", job->walltime);
    VEC_EACH (spelling, &job->spellings) {
        char *name = text_copy(*spelling);
        const char *value = pair_cut(name);
        if (text_after(name, SPELT_RESOURCE))
            record_text(record, name, value);
        free(name);
    }
}

static void show_progress(struct view *view, const struct job *job)
{
    int64_t status;
    record_date(view->record, "stime", job->run.started);
    record_date(view->record, "obittime", job->run.ended);
    if (job->run.pid)
        record_number(view->record, "session_id", job->run.pid);
    put_spelling(view, "Shell_Path_List", NULL);
    record_number(view->record, "substate", job_substate(job, view->reply->now));
    job_comment(job, &view->text);
    put(view, "comment");
    record_date(view->record, "etime", job->eligible);
    if (job->run.number)
        record_number(view->record, "run_count", job->run.number);
    if (job_exit_status(job, &status))
        record_number(view->record, "Exit_status", status);
}

static void show_array(struct view *view, const struct job *job)
{
    record_text(view->record, "array", job->array_indices ? "True" : NULL);
    record_text(view->record, "array_indices_submitted", job->array_indices);
}

static void show_project(struct view *view, const struct job *job)
{
    record_text(view->record, "project", text_or(job->project, "_pbs_project_default"));
    record_text(view->record, "Submit_Host", job->owner.host);
}

static const struct override {
    const char *attr;
    void (*show)(struct view *view, const struct job *job);
} overrides[] = {
    {"owner", show_owner},
    {"state", show_state},
    {"queue", show_queue},
    {"error_path", show_error_path},
    {"output_path", show_output_path},
    {"holds", show_holds},
    {"join", show_join},
    {"mail_events", show_mail},
    {"priority", show_priority},
    {"demand", show_resources},
    {"eligible", show_progress},
    {"array_indices", show_array},
    {"project", show_project},
    {0},
};

static void describe_context(json_t *record, const struct context *context, bool has_script)
{
    json_t *variables = json_object();
    struct buf text = {0};
    VEC_EACH (pair, &context->env) {
        size_t size = strcspn(*pair, "=");
        const char *value = *pair + size + ((*pair)[size] != '\0');
        json_object_setn_new(variables, *pair, size, json_from_text(value));
    }
    json_object_set_new(record, "Variable_List", variables);
    VEC_EACH (word, &context->args) {
        bool program = !has_script && word == context->args.items;
        const char *tag = program ? "jsdl-hpcpa:Executable" : "jsdl-hpcpa:Argument";
        buf_printf(&text, "<%s>%s</%s>", tag, *word, tag);
        if (program)
            record_take(record, "executable", &text);
    }
    record_take(record, "argument_list", &text);
}

static json_t *read_context(const struct job *job, json_t *contexts)
{
    json_t *record = json_object_get(contexts, job->context_hash);
    if (record)
        return record;
    struct reply reply;
    struct context context;
    record = json_object();
    if (client_read_files(job->id, &reply, &context))
        describe_context(record, &context, reply.files.script.size);
    object_free(&context_schema, &context);
    reply_free(&reply);
    json_object_set_new(contexts, job->context_hash, record);
    return record;
}

json_t *record_of_job(const struct job *job, const struct reply *reply, json_t *contexts)
{
    struct view view = {json_object(), job, reply};
    ATTR_EACH (attr, &job_schema) {
        const struct override *override = overrides;
        while (override->attr && !text_equal(override->attr, attr->name))
            override++;
        if (override->show)
            override->show(&view, job);
        else if (attr->label)
            record_attr(view.record, attr, job);
    }
    if (job->context_hash)
        json_object_update(view.record, read_context(job, contexts));
    return view.record;
}
