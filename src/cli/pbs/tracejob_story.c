#include "cli/pbs/tracejob_story.h"

#include <inttypes.h>
#include <stdlib.h>

#include "cli/shared/yielding.h"
#include "model/shrunk.h"
#include "notation/pbs_job.h"

void story_add(struct story *story, int64_t time, enum source source, const char *format, ...)
{
    struct buf text = {0};
    va_list args;
    va_start(args, format);
    buf_vprintf(&text, format, args);
    va_end(args);
    size_t at = story->count;
    while (at && story->items[at - 1].time > time)
        at--;
    *VEC_INSERT(story, at) = (struct story_line){time, source, buf_take(&text)};
}

void story_free(struct story *story)
{
    VEC_EACH (entry, story)
        free(entry->text);
    VEC_FREE(story);
}

static void add_incident(struct story *story, const struct incident *incident)
{
    struct buf text = {0};
    bool of_server = incident->kind == INCIDENT_SUSPENDED || incident->kind == INCIDENT_HOOK ||
                     incident->kind == INCIDENT_SHRUNK || incident->kind == INCIDENT_COPY ||
                     (incident->kind == INCIDENT_RESTORED && incident->method == METHOD_SUSPEND);
    incident_format(incident, &text);
    story_add(story, incident->time, of_server ? FROM_SERVER : FROM_SCHEDULER, "%s",
              buf_text(&text));
    buf_free(&text);
}

static void add_start(struct story *story, const struct job *job, const char *server)
{
    struct buf where = {0};
    struct job whole = shrunk_undone(job);
    pbs_exec_vnode(job, &whole.run.parts, &where);
    VEC_FREE(&whole.run.parts);
    if (where.size) {
        story_add(story, job->run.started, FROM_SERVER,
                  "Job Run at request of Scheduler@%s on exec_vnode %s", server, where.data);
        story_add(story, job->run.started, FROM_SCHEDULER, "Job run");
    } else if (job->run.started) {
        story_add(story, job->run.started, FROM_SERVER, "Job Array Began");
    }
    if (job->run.pid)
        story_add(story, job->run.started, FROM_NODE, "Started, pid = %" PRId64, job->run.pid);
    buf_free(&where);
}

static void add_end(struct story *story, const struct job *job)
{
    const struct run *run = &job->run;
    int64_t stopped = run->stopped_at ? run->stopped_at : run->ended ? run->ended : job->modified;
    struct resources used = {0};
    struct buf text = {0};
    /* The end is by the node's clock. */
    stopped = run->ended ? MIN_OF(stopped, run->ended) : stopped;
    if (run->stopped_by.user)
        story_add(story, stopped, FROM_SERVER, "Job %s at request of %s@%s",
                  run->requeue ? "Rerun" : "to be deleted", run->stopped_by.user,
                  text_or(run->stopped_by.host, ""));
    if (run->note)
        story_add(story, stopped, FROM_SERVER, "%s", run->note);
    if (!run->ended || !run->parts.count)
        return;
    pbs_resources_used(job, run->ended, &used);
    VEC_EACH (resource, &used)
        buf_printf(&text, " resources_used.%s=%s", resource->name, resource->text);
    story_add(story, run->ended, FROM_SERVER, "Exit_status=%" PRId64 "%s", pbs_exit_of(job, run),
              buf_text(&text));
    pbs_list_free(&used);
    buf_free(&text);
}

void story_add_job(struct story *story, const struct job *job, const char *server, int64_t now)
{
    const char *user = job->owner.user;
    const char *host = text_or(job->owner.host, "");
    const struct incidents *incidents = &job->incidents;
    size_t told = 0;
    story_add(story, job->submitted, FROM_SERVER,
              "Job Queued at request of %s@%s, owner = %s@%s, job name = %s, queue = %s", user,
              host, user, host, job->name, job->queue);
    for (size_t i = 0; i <= job->earlier_runs.count; i++) {
        struct job then = *job;
        bool last = i == job->earlier_runs.count;
        then.run = last ? job->run : job->earlier_runs.items[i];
        add_start(story, &then, server);
        while (told < incidents->count && (last || incidents->items[told].time <= then.run.ended))
            add_incident(story, &incidents->items[told++]);
        add_end(story, &then);
    }
    if (job->holds && job->held_by)
        story_add(story, job->held_at, FROM_SERVER, "Holds set at request of %s", job->held_by);
    if (job->state == JOB_PENDING && job->reason_text)
        story_add(story, now, FROM_SCHEDULER, "%s", job->reason_text);
}
