/* Every labelled row of the job's table is shown, plainly unless `overrides` has a function. */

#include "cli/pbs/job_record.h"

#include <inttypes.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cli/pbs/checkpoint.h"
#include "cli/pbs/depend.h"
#include "cli/pbs/job_context.h"
#include "cli/pbs/job_resources.h"
#include "cli/pbs/job_status.h"
#include "cli/pbs/output_path.h"
#include "cli/pbs/reservation.h"
#include "cli/pbs/values.h"

struct view {
    json_t *record;
    const struct job *job;
    const struct reply *reply;
    json_t *context; /* from record_of_context(); may be NULL */
    json_t *known;   /* what has been looked up for earlier jobs; NULL in a hook's worker */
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
    struct resources used = {0};
    pbs_resources_used(job, view->reply->now, &used);
    VEC_EACH (resource, &used)
        record_resource(view->record, "resources_used", resource);
    pbs_list_free(&used);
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
    checkpoint_format(job, &view->text);
    put(view, "Checkpoint");
}

static void show_created(struct view *view, const struct job *job)
{
    record_date(view->record, "ctime", job->submitted);
    depend_format(job, view->reply->server, &view->text);
    put(view, "depend");
}

static void show_error_path(struct view *view, const struct job *job)
{
    output_path_format(job, text_or(job->error_path, text_or(job->output_path, "")),
                       view->reply->server, &view->text);
    put(view, "Error_Path");
    pbs_exec_host(job, &view->text);
    put(view, "exec_host");
    pbs_exec_vnode(job, &job->run.parts, &view->text);
    put(view, "exec_vnode");
    VEC_EACH (part, &job->run.parts) {
        if (part->gpus.count == 0)
            continue;
        buf_separate(&view->text, "+");
        buf_printf(&view->text, "%s/", part->node);
        spans_format(&part->gpus, &view->text);
    }
    put(view, "exec_gpus");
}

static void show_output_path(struct view *view, const struct job *job)
{
    output_path_format(job, text_or(job->output_path, ""), view->reply->server, &view->text);
    put(view, "Output_Path");
}

static void show_holds(struct view *view, const struct job *job)
{
    holds_format(job_holds(job), &view->text);
    put(view, "Hold_Types");
}

static void show_join(struct view *view, const struct job *job)
{
    if (job->attended)
        record_text(view->record, "interactive", "True");
    record_text(view->record, "Join_Path", schema_find(&job_schema, "join")->words[job->join]);
    put_spelling(view, "Keep_Files", "n");
    put_spelling(view, "Remove_Files", NULL);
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
    record_job_resources(view->record, job);
    if (job->outlives_nodes)
        record_text(view->record, "tolerate_node_failures", "all");
    if (!job->suspendable)
        record_text(view->record, "suspendable", "False");
    if (job->preempt_signal)
        record_number(view->record, "preempt_signal", job->preempt_signal);
}

static void show_variables(struct view *view, const struct job *job)
{
    json_t *variables = json_copy(json_object_get(view->context, "Variable_List"));
    if (!variables)
        return;
    if (job->dialect == DIALECT_PBS) {
        record_text(variables, "PBS_O_QUEUE", pbs_first_queue(job));
        record_text(variables, "PBS_O_HOST", job->owner.host);
    }
    json_object_set_new(view->record, "Variable_List", variables);
}

/* NULL if this host does not know the owner. */
static const char *home_of(struct view *view, const struct job *job)
{
    char key[32];
    snprintf(key, sizeof key, "home %" PRId64, job->owner.uid);
    if (view->known && !json_object_get(view->known, key)) {
        const struct passwd *owner = getpwuid((uid_t)job->owner.uid);
        json_object_set_new(view->known, key, owner ? json_from_text(owner->pw_dir) : json_null());
    }
    return json_string_value(json_object_get(view->known, key));
}

static void show_folder(struct view *view, const struct job *job)
{
    const char *sandbox = pairs_get(&job->spellings, "sandbox");
    put_spelling(view, "sandbox", NULL);
    if (!job->run.parts.count || strcasecmp(text_or(sandbox, ""), "PRIVATE") == 0)
        return;
    record_text(view->record, "jobdir", job->workdir ? job->workdir : home_of(view, job));
}

static void show_identity(struct view *view, const struct job *job)
{
    bool is_admin = view->reply->role >= ROLE_OPERATOR;
    put_spelling(view, "group_list", NULL);
    put_spelling(view, "umask", NULL);
    if (is_admin)
        record_text(view->record, "euser", job->owner.user);
    if (is_admin || pairs_get(&job->spellings, "group_list"))
        record_text(view->record, "egroup", job->owner.group);
}

static void show_progress(struct view *view, const struct job *job)
{
    int64_t status;
    record_date(view->record, "stime", job->run.started);
    record_date(view->record, "obittime", job->run.ended);
    if (job->run.pid)
        record_number(view->record, "session_id", job->run.pid);
    show_folder(view, job);
    put_spelling(view, "Shell_Path_List", NULL);
    record_number(view->record, "substate", job_substate(job, view->reply->now));
    show_variables(view, job);
    show_identity(view, job);
    job_comment(job, &view->text);
    put(view, "comment");
    record_date(view->record, "etime", job->eligible);
    if (job->run.number)
        record_number(view->record, "run_count", job->run.number);
    if (job->state == JOB_FINISHED && job->run.parts.count &&
        (job->run.has_status || job->run.copy_failed))
        record_number(view->record, "Stageout_status", !job->run.copy_failed);
    if (job_exit_status(job, &status))
        record_number(view->record, "Exit_status", status);
}

static void show_submission(struct view *view, const struct job *job)
{
    static const char *const names[] = {"executable", "argument_list"};
    record_text(view->record, "Submit_arguments", job->submit_line);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        record_text(view->record, names[i],
                    json_string_value(json_object_get(view->context, names[i])));
    if (job->state == JOB_FINISHED && job->run.ended)
        record_number(view->record, "history_timestamp", job->run.ended);
    pbs_exec_vnode(job, &job->estimate.parts, &view->text);
    put(view, "estimated.exec_vnode");
    record_date(view->record, "estimated.start_time", job->estimate.start);
}

static void show_array(struct view *view, const struct job *job)
{
    const struct array *array = &job->array;
    if (array->id) {
        buf_printf(&view->text, "%" PRId64 "[].%s", array->id, view->reply->server);
        put(view, "array_id");
        record_number(view->record, "array_index", array->index);
    }
    if (!job_is_array(job))
        return;
    record_text(view->record, "array", "True");
    buf_printf(&view->text, "Queued:%" PRId64 " Running:%" PRId64 " Exiting:0 Expired:%" PRId64,
               spans_size(&array->waiting) + array->live - array->started, array->started,
               array_ended_count(job));
    put(view, "array_state_count");
    record_text(view->record, "array_indices_submitted", job->array_indices);
    spans_format(&array->waiting, &view->text);
    buf_add_text(&view->text, array->waiting.count ? "" : "-");
    put(view, "array_indices_remaining");
}

static void show_project(struct view *view, const struct job *job)
{
    record_text(view->record, "project", text_or(job->project, DEFAULT_PROJECT));
    record_text(view->record, "Submit_Host", job->owner.host);
}

static const struct override {
    const char *attr;
    void (*show)(struct view *view, const struct job *job);
} overrides[] = {
    {"owner", show_owner},
    {"state", show_state},
    {"queue", show_queue},
    {"submitted", show_created},
    {"error_path", show_error_path},
    {"output_path", show_output_path},
    {"holds", show_holds},
    {"join", show_join},
    {"mail_events", show_mail},
    {"priority", show_priority},
    {"demand", show_resources},
    {"eligible", show_progress},
    {"submit_line", show_submission},
    {"array_indices", show_array},
    {"project", show_project},
    {0},
};

json_t *record_of_job(const struct job *job, const struct reply *reply, json_t *contexts)
{
    struct view view = {json_object(), job, reply, .known = contexts};
    if (job->context_hash)
        view.context = record_of_context(job, contexts);
    ATTR_EACH (attr, &job_schema) {
        const struct override *override = overrides;
        while (override->attr && !text_equal(override->attr, attr->name))
            override++;
        if (override->show)
            override->show(&view, job);
        else if (attr->label)
            record_attr(view.record, attr, job);
    }
    if (contexts) /* else this is the server, which cannot ask itself */
        reservation_id_of_job(job, contexts, &view.text);
    put(&view, "reserve_ID");
    return view.record;
}
