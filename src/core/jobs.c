#include "core/jobs.h"

#include <stdlib.h>

#include "sched/explain.h"

#define JOB_OF(link, member) CONTAINER_OF(link, struct live_job, member)
#define TO(state) (1U << (state))

static const unsigned legal_moves[] = {
    [JOB_PENDING] = TO(JOB_RUNNING) | TO(JOB_FINISHED),
    [JOB_RUNNING] = TO(JOB_ENDING),
    [JOB_ENDING] = TO(JOB_PENDING) | TO(JOB_FINISHED),
    [JOB_FINISHED] = TO(JOB_PENDING),
};

static int compare_ids(const struct tree_link *a, const struct tree_link *b)
{
    return compare_ints(JOB_OF(a, by_id)->job.id, JOB_OF(b, by_id)->job.id);
}

static int compare_begins(const struct tree_link *a, const struct tree_link *b)
{
    return compare_ints(JOB_OF(a, in_line)->job.begin, JOB_OF(b, in_line)->job.begin);
}

/* Unsaved jobs are all equal, and so stay in the order that they changed. */
static int compare_serials(const struct tree_link *a, const struct tree_link *b)
{
    return compare_ints(JOB_OF(a, in_save)->save_serial, JOB_OF(b, in_save)->save_serial);
}

void jobs_init(struct core *core)
{
    core->jobs.compare = compare_ids;
    core->timed.compare = compare_begins;
    core->unsaved.compare = core->retiring.compare = compare_serials;
}

void jobs_free(struct core *core)
{
    while (core->jobs.root)
        job_drop(core, JOB_OF(core->jobs.root, by_id));
}

struct live_job *job_add(struct core *core, const struct job *job)
{
    struct live_job *live = mem_alloc(1, sizeof *live);
    live->job = *job;
    tree_add(&core->jobs, &live->by_id);
    return live;
}

struct live_job *job_after(const struct core *core, int64_t id)
{
    struct live_job probe = {.job.id = id + 1};
    struct tree_link *link = tree_seek(&core->jobs, &probe.by_id);
    return link ? JOB_OF(link, by_id) : NULL;
}

struct live_job *job_find(const struct core *core, int64_t id)
{
    struct live_job *job = job_after(core, id - 1);
    return job && job->job.id == id ? job : NULL;
}

struct live_job *job_next(const struct live_job *job)
{
    struct tree_link *link = tree_next(&job->by_id);
    return link ? JOB_OF(link, by_id) : NULL;
}

static void count(struct core *core, const struct live_job *job, int64_t sign)
{
    tally_add(&job->queue->tally, &job->counted, sign);
    tally_add(&core->cluster.settings.tally, &job->counted, sign);
}

static struct tally tally_of(const struct job *job, int64_t now)
{
    if (job->state == JOB_PENDING && job->holds)
        return (struct tally){.held = 1};
    if (job->state == JOB_PENDING)
        return (struct tally){.waiting = job->begin > now, .queued = job->begin <= now};
    return (struct tally){
        .running = job->state == JOB_RUNNING,
        .ending = job->state == JOB_ENDING,
        .cpus = job_amount(job, "ncpus"),
        .mem = job_amount(job, "mem"),
        .nodes = job_amount(job, "nodect"),
    };
}

static void unfile(struct core *core, struct live_job *job)
{
    /* It may have been keeping nodes from the jobs behind it. */
    core->needs_pass = core->needs_pass || job->line == &core->cluster.ready;
    if (job->line)
        tree_remove(job->line, &job->in_line);
    if (job->queue)
        count(core, job, -1);
    job->line = NULL;
    job->queue = NULL;
}

static struct tree *line_for(struct core *core, const struct live_job *job)
{
    if (job->job.state != JOB_PENDING)
        return NULL;
    enum reason reason = explain_not_ready(&core->cluster, job, core->now, NULL);
    if (reason == REASON_BEGIN_TIME)
        return &core->timed;
    return reason == REASON_NONE ? &core->cluster.ready : NULL;
}

void job_file(struct core *core, struct live_job *job)
{
    unfile(core, job);
    if (job->job.state == JOB_FINISHED)
        return;
    job->queue = cluster_queue(&core->cluster, job->job.queue);
    job->rank = rank_of(&job->job, job->queue);
    job->counted = tally_of(&job->job, core->now);
    count(core, job, 1);
    job->line = line_for(core, job);
    if (job->line)
        tree_add(job->line, &job->in_line);
    core->needs_pass = core->needs_pass || job->line == &core->cluster.ready;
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
    if (job->holds || job->begin > now)
        job->eligible = 0;
    else if (job->eligible == 0)
        job->eligible = now;
}

void job_changed(struct core *core, struct live_job *job)
{
    job->job.modified = core->now;
    note_eligibility(&job->job, core->now);
    job_file(core, job);
    leave_saves(core, job);
    tree_add(&core->unsaved, &job->in_save);
}

void job_move(struct core *core, struct live_job *job, enum job_state to)
{
    if (!(legal_moves[job->job.state] & TO(to)))
        abort();
    job->job.state = to;
    job_changed(core, job);
}

void job_drop(struct core *core, struct live_job *job)
{
    unfile(core, job);
    leave_saves(core, job);
    tree_remove(&core->jobs, &job->by_id);
    object_free(&job_schema, &job->job);
    VEC_FREE(&job->waiters);
    free(job);
}

int64_t jobs_next_wake(const struct core *core)
{
    const struct tree_link *first = tree_first(&core->timed);
    return first ? JOB_OF(first, in_line)->job.begin : INT64_MAX;
}

void jobs_wake(struct core *core)
{
    while (jobs_next_wake(core) <= core->now)
        job_changed(core, JOB_OF(tree_first(&core->timed), in_line));
}

void jobs_save(struct core *core)
{
    for (struct tree_link *link; (link = tree_first(&core->unsaved));) {
        struct live_job *job = JOB_OF(link, in_save);
        int64_t serial = core_save(core, RECORD_JOB, &job->job);
        leave_saves(core, job);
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
