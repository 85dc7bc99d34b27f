#include "server/accounting.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/units.h"
#include "model/reservation.h"
#include "model/shrunk.h"
#include "model/value.h"
#include "notation/pbs_job.h"
#include "server/accounting_line.h"

#define SCHEDULER "Scheduler"

struct scribe {
    const struct effect *news;
    const struct job *job;
    const char *server;
    int64_t now;
    struct buf *lines;
};

static void begin(const struct scribe *scribe, char type)
{
    char *id = pbs_job_id(scribe->job, scribe->server);
    line_begin(scribe->lines, scribe->now, type, id);
    free(id);
}

static void add_job_id(const struct scribe *scribe, const char *name, int64_t id)
{
    if (!id)
        return;
    line_number(scribe->lines, name, id);
    buf_printf(scribe->lines, ".%s", scribe->server);
}

static void add_dependencies(const struct scribe *scribe)
{
    const char *const *kinds = schema_find(&dependency_schema, "kind")->words;
    struct buf text = {0};
    VEC_EACH (dependency, &scribe->job->depend.list) {
        buf_separate(&text, ",");
        buf_add_text(&text, kinds[dependency->kind]);
        if (dependency->job)
            buf_printf(&text, ":%" PRId64, dependency->job);
        if (dependency->task != UNSET)
            buf_printf(&text, "[%" PRId64 "]", dependency->task);
        if (dependency->job)
            buf_printf(&text, ".%s@%s", scribe->server, scribe->server);
    }
    line_notation(scribe->lines, "depend", &text);
}

static void add_placement(const struct scribe *scribe)
{
    const struct job *job = scribe->job;
    struct buf text = {0};
    line_number(scribe->lines, "start", job->run.started);
    pbs_exec_host(job, &text);
    line_notation(scribe->lines, "exec_host", &text);
    pbs_exec_vnode(job, &job->run.parts, &text);
    line_notation(scribe->lines, "exec_vnode", &text);
}

static void add_reservation(const struct scribe *scribe)
{
    const struct reservation *reservation = scribe->news->reservation;
    if (!reservation)
        return;
    char *id = text_format("%s.%s", text_or(reservation->queue, ""), scribe->server);
    line_text(scribe->lines, "resvname", reservation->name);
    line_text(scribe->lines, "resvID", id);
    free(id);
}

/* A new job is announced before the core has judged that. */
static int64_t eligible_since(const struct scribe *scribe, char type)
{
    const struct job *job = scribe->job;
    if (type != 'Q')
        return job->eligible;
    bool waits =
        job->holds || job->begin > scribe->now || dependencies_status(&job->depend) != DEPEND_MET;
    return waits ? 0 : job->submitted;
}

/* What the records of a whole job or run all start with. */
static void begin_in_full(const struct scribe *scribe, char type)
{
    const struct job *job = scribe->job;
    struct buf *lines = scribe->lines;
    struct resources asked = {0};
    begin(scribe, type);
    line_text(lines, "user", job->owner.user);
    line_text(lines, "group", job->owner.group);
    line_quoted(lines, "account", job->account);
    line_text(lines, "project", text_or(job->project, DEFAULT_PROJECT));
    line_text(lines, "jobname", job->name);
    line_text(lines, "queue", job->queue);
    add_reservation(scribe);
    line_number(lines, "ctime", job->submitted);
    line_number(lines, "qtime", job->submitted);
    line_number(lines, "etime", eligible_since(scribe, type));
    if (type != 'Q')
        add_placement(scribe);
    else if (job->depend.list.count)
        add_dependencies(scribe);
    line_text(lines, "array_indices", job->array_indices);
    pbs_resource_list(job, scribe->news->resources, &asked);
    line_resources(lines, "Resource_List", &asked);
}

static void add_used(const struct scribe *scribe)
{
    struct resources used = {0};
    pbs_resources_used(scribe->job, scribe->now, &used);
    line_resources(scribe->lines, "resources_used", &used);
}

static void add_assigned(const struct scribe *scribe)
{
    const struct job *job = scribe->job;
    struct resources held = {0};
    int64_t mem = job_amount(job, "mem");
    if (mem)
        resources_put(&held, (struct resource){text_copy("mem"), mem,
                                               text_format("%" PRId64 "kb", mem / KIB)});
    VEC_EACH (def, scribe->news->resources) {
        bool counted = !def->built_in && def->flag & RESOURCE_COUNTED;
        int64_t amount = counted || text_equal(def->name, "ncpus") ? job_amount(job, def->name) : 0;
        if (amount > 0)
            resources_set_amount(&held, def, amount);
    }
    line_resources(scribe->lines, "resource_assigned", &held);
}

static void record_queued(const struct scribe *scribe)
{
    begin_in_full(scribe, 'Q');
    line_end(scribe->lines);
}

static void record_started(const struct scribe *scribe)
{
    const struct runs *earlier = &scribe->job->earlier_runs;
    begin_in_full(scribe, 'S');
    if (!job_is_array(scribe->job))
        add_assigned(scribe);
    line_end(scribe->lines);
    if (earlier->count && earlier->items[earlier->count - 1].checkpointed) {
        begin(scribe, 'T');
        line_end(scribe->lines);
    }
}

static void record_end(const struct scribe *scribe)
{
    const struct run *run = &scribe->job->run;
    struct buf *lines = scribe->lines;
    begin_in_full(scribe, run->requeue ? 'R' : 'E');
    line_number(lines, "session", run->pid);
    line_number(lines, "end", run->ended);
    line_number(lines, "Exit_status",
                job_is_array(scribe->job) ? run->outcome != OUTCOME_COMPLETED
                                          : pbs_exit_of(scribe->job, run));
    add_used(scribe);
    line_number(lines, "run_count", run->number);
    if (run->outcome == OUTCOME_PREEMPTED) {
        line_text(lines, "preempt_method", method_words[run->yielding.eviction]);
        add_job_id(scribe, "preempted_for", run->yielding.job);
    }
    line_end(lines);
}

/* A phase of a run ends when it gives up nodes, and its last phase ends with it. */
static void record_phase(const struct scribe *scribe, char type)
{
    begin_in_full(scribe, type);
    line_number(scribe->lines, "session", scribe->job->run.pid);
    line_number(scribe->lines, "run_count", scribe->job->run.number);
    add_used(scribe);
    line_end(scribe->lines);
}

static void record_shrinking(const struct scribe *scribe)
{
    record_phase(scribe, 'u');
}

static void record_shrunk_end(const struct scribe *scribe)
{
    struct job whole = shrunk_undone(scribe->job);
    struct scribe of_whole = *scribe;
    of_whole.job = &whole;
    record_phase(scribe, 'e');
    record_end(&of_whole);
    VEC_FREE(&whole.run.parts);
}

static void record_run_ended(const struct scribe *scribe)
{
    if (scribe->job->run.checkpointed) {
        begin(scribe, 'C');
        line_end(scribe->lines);
    }
    if (scribe->job->run.given_up.count)
        record_shrunk_end(scribe);
    else
        record_end(scribe);
}

static void add_cause_of_abort(const struct scribe *scribe)
{
    const struct dependencies *depend = &scribe->job->depend;
    VEC_EACH (dependency, &depend->list) {
        if (dependency->status != DEPEND_FAILED || !dependency->job ||
            dependencies_status(depend) != DEPEND_FAILED)
            continue;
        buf_printf(scribe->lines, "Job deleted as result of dependency on job %" PRId64,
                   dependency->job);
        if (dependency->task != UNSET)
            buf_printf(scribe->lines, "[%" PRId64 "]", dependency->task);
        else if (dependency->on_array)
            buf_add_text(scribe->lines, "[]");
        buf_printf(scribe->lines, ".%s", scribe->server);
        return;
    }
    buf_add_text(scribe->lines, "Job deleted by the server:");
    line_text(scribe->lines, "reason", scribe->job->run.note);
}

/* A run's end has had its record, and so has a job that someone deleted. */
static void record_finished(const struct scribe *scribe)
{
    const struct run *run = &scribe->job->run;
    if (job_is_array(scribe->job) && run->started) {
        record_end(scribe);
    } else if (!run->started && !run->stopped_by.user && run->note) {
        begin(scribe, 'A');
        add_cause_of_abort(scribe);
        line_end(scribe->lines);
    }
}

static void record_cancelling(const struct scribe *scribe)
{
    const struct identity *by = scribe->news->by;
    begin(scribe, 'D');
    line_identity(scribe->lines, "requestor", by ? by->user : "Server",
                  by ? by->host : scribe->server);
    line_end(scribe->lines);
}

static void add_changed(const struct scribe *scribe, const struct attr *attr)
{
    struct resources asked = {0};
    struct buf value = {0};
    bool whole = text_equal(attr->name, "demand");
    pbs_resource_list(scribe->job, scribe->news->resources, &asked);
    const struct resource *resource = resources_find(&asked, attr->name);
    attr_format(attr, scribe->job, &value);
    if (whole)
        line_resources(scribe->lines, "Resource_List", &asked);
    else if (resource)
        line_resource(scribe->lines, "Resource_List", resource);
    else if (attr->label && attr->type != ATTR_OBJECT)
        line_text(scribe->lines, attr->label, value.size ? value.data : "UNSET");
    else if (text_equal(attr->name, "depend"))
        add_dependencies(scribe);
    else if (!text_equal(attr->name, "spellings") && !text_equal(attr->name, "no_effect"))
        line_text(scribe->lines, attr->name, value.data);
    pbs_list_free(&asked);
    buf_free(&value);
}

static void record_altered(const struct scribe *scribe)
{
    const struct identity *by = scribe->news->by;
    begin(scribe, 'a');
    ATTR_EACH (attr, &job_schema)
        if (strings_contain(scribe->news->changed, attr->name))
            add_changed(scribe, attr);
    line_identity(scribe->lines, "requestor", by->user, by->host);
    line_end(scribe->lines);
}

/* Berth's own type of record: one step in making room for an urgent job. */
static void record_yielding(const struct scribe *scribe, const struct incident *incident,
                            const char *event)
{
    struct buf *lines = scribe->lines;
    begin(scribe, 'v');
    line_text(lines, "event", event);
    line_text(lines, "user", scribe->job->owner.user);
    line_quoted(lines, "account", scribe->job->account);
    line_text(lines, "preempt_method", incident->method ? method_words[incident->method] : NULL);
    add_job_id(scribe, "preempted_for", incident->job);
    if (incident->kind == INCIDENT_YIELDED)
        line_number(lines, "lost_core_seconds", incident->lost);
    line_text(lines, "reason", incident->text);
    line_end(lines);
}

static void record_suspension(const struct scribe *scribe, const struct incident *incident)
{
    begin(scribe, 'z');
    add_used(scribe);
    if (incident->kind == INCIDENT_SUSPENDED)
        line_text(scribe->lines, "requestor", incident->text);
    else
        line_identity(scribe->lines, "requestor", SCHEDULER, scribe->server);
    add_job_id(scribe, "preempted_for", incident->job);
    line_end(scribe->lines);
}

/* With what the job continues on. */
static void record_shrunk(const struct scribe *scribe)
{
    begin_in_full(scribe, 'c');
    add_assigned(scribe);
    line_end(scribe->lines);
}

static void record_incident(const struct scribe *scribe)
{
    static const char *const events[] = {
        [INCIDENT_YIELDED] = "yielded",   [INCIDENT_NOTICE] = "notice",
        [INCIDENT_FAILED] = "failed",     [INCIDENT_SPARED] = "spared",
        [INCIDENT_RESTORED] = "restored",
    };
    const struct incidents *all = &scribe->job->incidents;
    const struct incident *incident = &all->items[all->count - 1];
    enum incident_kind kind = incident->kind;
    bool suspension = incident->method == METHOD_SUSPEND;
    if (kind == INCIDENT_RESTORED && suspension) {
        begin(scribe, 'r');
        line_end(scribe->lines);
    } else if (kind == INCIDENT_SHRUNK) {
        record_shrunk(scribe);
    } else if (kind < COUNT_OF(events) && events[kind]) {
        record_yielding(scribe, incident, events[kind]);
    }
    if (kind == INCIDENT_SUSPENDED || (kind == INCIDENT_YIELDED && suspension))
        record_suspension(scribe, incident);
}

void accounting_record(const struct effect *news, struct buf *lines)
{
    static void (*const recorders[])(const struct scribe *) = {
        [NEWS_QUEUED] = record_queued,       [NEWS_STARTED] = record_started,
        [NEWS_RUN_ENDED] = record_run_ended, [NEWS_FINISHED] = record_finished,
        [NEWS_INCIDENT] = record_incident,   [NEWS_CANCELLING] = record_cancelling,
        [NEWS_ALTERED] = record_altered,     [NEWS_ARRAY_BEGAN] = record_started,
        [NEWS_SHRINKING] = record_shrinking,
    };
    if (news->kind == EFFECT_RESERVATION)
        accounting_record_reservation(news, lines);
    else if (news->news < COUNT_OF(recorders) && recorders[news->news])
        recorders[news->news](
            &(struct scribe){news, news->object, news->settings->name, news->now, lines});
}
