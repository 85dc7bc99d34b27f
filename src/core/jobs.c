#include "core/jobs.h"

#include <stdlib.h>

#include "core/array.h"
#include "core/call.h"
#include "core/dormant.h"
#include "core/mail.h"
#include "model/deadline.h"
#include "sched/reserved.h"

#define JOB_OF(link, member) CONTAINER_OF(link, struct live_job, member)
#define TO(state) (1U << (state))

enum { MOST_INCIDENTS = 200, DUE_PER_TURN = 500 };

static const unsigned legal_moves[] = {
    [JOB_PENDING] = TO(JOB_RUNNING) | TO(JOB_FINISHED),
    [JOB_RUNNING] = TO(JOB_ENDING),
    [JOB_ENDING] = TO(JOB_PENDING) | TO(JOB_FINISHED),
    [JOB_FINISHED] = TO(JOB_PENDING),
};

static int compare_ids(const struct tree_link *a, const struct tree_link *b)
{
    return compare_ints(JOB_OF(a, by_id)->id, JOB_OF(b, by_id)->id);
}

static int compare_timers(const struct tree_link *a, const struct tree_link *b)
{
    return compare_ints(JOB_OF(a, timer)->refile_at, JOB_OF(b, timer)->refile_at);
}

/* Unsaved jobs are all equal, and so stay in the order that they changed. */
static int compare_serials(const struct tree_link *a, const struct tree_link *b)
{
    return compare_ints(JOB_OF(a, in_save)->save_serial, JOB_OF(b, in_save)->save_serial);
}

void jobs_init(struct core *core)
{
    index_init(&core->index);
    dormant_init(core);
    core->jobs.compare = compare_ids;
    core->timed.compare = compare_timers;
    core->unsaved.compare = core->retiring.compare = compare_serials;
}

void jobs_free(struct core *core)
{
    dormant_free(core);
    while (core->jobs.root)
        job_drop(core, JOB_OF(core->jobs.root, by_id));
    index_free(&core->index);
    VEC_FREE(&core->due);
    VEC_FREE(&core->late_watches);
    VEC_FREE(&core->claimants.ids);
    VEC_FREE(&core->yielders.ids);
    VEC_FREE(&core->cluster.strata);
}

struct live_job *job_attach(struct core *core, struct job_entry *entry)
{
    struct live_job *job = entry->awake = mem_alloc(1, sizeof *job);
    job->entry = entry;
    job->id = entry->stamp.id;
    tree_add(&core->jobs, &job->by_id);
    return job;
}

void job_detach(struct core *core, struct live_job *job)
{
    job->entry->awake = NULL;
    tree_remove(&core->jobs, &job->by_id);
    object_free(&job_schema, &job->job);
    object_free(&estimate_schema, &job->estimate);
    VEC_FREE(&job->charges);
    VEC_FREE(&job->waiters);
    free(job);
}

struct live_job *job_add(struct core *core, const struct job *job)
{
    struct live_job *live = job_attach(
        core, index_add(&core->index, job->id, job->owner.uid, index_name_hash(job->name)));
    live->job = *job;
    return live;
}

struct live_job *job_after(const struct core *core, int64_t id)
{
    struct live_job *found = NULL;
    for (const struct tree_link *link = core->jobs.root; link;) {
        bool is_after = JOB_OF(link, by_id)->id > id;
        found = is_after ? JOB_OF(link, by_id) : found;
        link = link->child[!is_after];
    }
    return found;
}

struct live_job *job_find(const struct core *core, int64_t id)
{
    struct job_entry *entry = index_find(&core->index, id);
    return entry ? dormant_wake((struct core *)core, entry) : NULL;
}

bool job_is_in_memory(const struct core *core, int64_t id)
{
    return index_find(&core->index, id);
}

struct live_job *job_next(const struct live_job *job)
{
    struct tree_link *link = tree_next(&job->by_id);
    return link ? JOB_OF(link, by_id) : NULL;
}

static void leave_saves(struct core *core, struct live_job *job)
{
    tree_remove(job->save_serial ? &core->retiring : &core->unsaved, &job->in_save);
    job->save_serial = 0;
}

static void note_eligibility(struct job *job, int64_t now)
{
    if (job->state != JOB_PENDING)
        return;
    if (job->holds || job->begin > now || dependencies_status(&job->depend) != DEPEND_MET)
        job->eligible = 0;
    else if (job->eligible == 0)
        job->eligible = now;
}

void job_touch(struct core *core, struct live_job *job)
{
    job->job.modified = core->now;
    leave_saves(core, job);
    tree_add(&core->unsaved, &job->in_save);
}

void job_changed(struct core *core, struct live_job *job)
{
    dormant_leave(core, job);
    index_rename(&core->index, job->entry, index_name_hash(job->job.name));
    note_eligibility(&job->job, core->now);
    job_file(core, job);
    if (job->array)
        array_recount(core, job);
    job_touch(core, job);
}

void job_note_eligible(struct core *core, struct live_job *job)
{
    int64_t before = job->job.eligible;
    note_eligibility(&job->job, core->now);
    if (job->job.eligible != before)
        job_changed(core, job);
}

void job_move(struct core *core, struct live_job *job, enum job_state to)
{
    if (!(legal_moves[job->job.state] & TO(to)))
        abort();

    job->job.state = to;
    job_changed(core, job);
    if (job->entry->dependents)
        *VEC_ADD(&core->news) = job->job.id;
    if (job->array)
        array_task_moved(core, job);
}

void job_announce(struct core *core, const struct live_job *job, enum news news)
{
    job_announce_by(core, job, news, NULL, NULL);
}

void job_announce_by(struct core *core, const struct live_job *job, enum news news,
                     const struct identity *by, const struct strings *changed)
{
    const struct reservation *in = job->reservation ? &job->reservation->reservation : NULL;
    core_emit(core, (struct effect){EFFECT_NEWS, .object = &job->job, .news = news,
                                    .now = core->now, .settings = &core->cluster.settings,
                                    .resources = &core->cluster.resources, .by = by,
                                    .changed = changed, .reservation = in});
}

void job_record(struct core *core, struct live_job *job, struct incident incident)
{
    struct incidents *incidents = &job->job.incidents;
    if (incidents->count == MOST_INCIDENTS) {
        object_free(&incident_schema, &incidents->items[0]);
        VEC_REMOVE(incidents, 0);
    }
    incident.time = core->now;
    object_copy(&incident_schema, VEC_ADD(incidents), &incident);
    job_announce(core, job, NEWS_INCIDENT);
}

void job_drop(struct core *core, struct live_job *job)
{
    struct job_entry *entry = job->entry;
    dormant_leave(core, job);
    job_unfile(core, job);
    leave_saves(core, job);
    job_detach(core, job);
    index_remove(&core->index, entry);
}

static int64_t first_timer(const struct core *core)
{
    const struct tree_link *first = tree_first(&core->timed);
    return first ? JOB_OF(first, timer)->refile_at : INT64_MAX;
}

int64_t jobs_next_wake(const struct core *core)
{
    return id_queue_size(&core->due) ? MIN_OF(first_timer(core), core->now + 1) : first_timer(core);
}

static void follow_time(struct core *core, struct live_job *job)
{
    mail_warn_of_time(core, job);
    job_note_eligible(core, job);
    job_file(core, job);
}

static void drop_too_late(struct core *core, struct live_job *job)
{
    text_set(&job->job.run.note, DEADLINE_NOTE);
    cancel_waiting(core, job, NULL);
}

/* Each that leaves its cohort wakes the next, which may be due too, and so on a million times. */
static bool take_one_due(struct core *core)
{
    if (!id_queue_size(&core->due) || core->due_taken == DUE_PER_TURN)
        return false;
    struct live_job *job = job_find(core, id_queue_pop(&core->due));
    core->due_taken++;
    if (job && dormant_is_early(job) && job->job.begin <= core->now) {
        dormant_leave(core, job);
        follow_time(core, job);
    }
    return true;
}

void jobs_wake(struct core *core)
{
    do {
        while (first_timer(core) <= core->now) {
            struct live_job *job = JOB_OF(tree_first(&core->timed), timer);
            tree_remove(&core->timed, &job->timer);
            if (deadline_expiry(&job->job) <= core->now)
                drop_too_late(core, job);
            else if (dormant_is_early(job))
                id_queue_push(&core->due, job->job.id);
            else
                follow_time(core, job);
        }
    } while (take_one_due(core));
}

void jobs_save(struct core *core)
{
    for (struct tree_link *link; (link = tree_first(&core->unsaved));) {
        struct live_job *job = JOB_OF(link, in_save);
        int64_t serial = core_save(core, RECORD_JOB, &job->job);
        leave_saves(core, job);
        dormant_drowse(core, job);
        if (job->job.state == JOB_FINISHED) {
            job->save_serial = serial;
            tree_add(&core->retiring, link);
        }
    }
}

void jobs_retire(struct core *core, int64_t serial)
{
    for (struct tree_link *link; (link = tree_first(&core->retiring));) {
        if (JOB_OF(link, in_save)->save_serial > serial)
            return;
        job_drop(core, JOB_OF(link, in_save));
    }
}
