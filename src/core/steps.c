/* The steps and stages in memory: finding, loading and saving them. */

#include <stdlib.h>

#include "core/jobs.h"
#include "core/step_state.h"

#define STAGE_OF(link, member) CONTAINER_OF(link, struct stage, member)

static int compare_steps(const struct tree_link *a, const struct tree_link *b)
{
    return step_compare(&STEP_OF(a, place)->step, &STEP_OF(b, place)->step);
}

static int compare_running(const struct tree_link *a, const struct tree_link *b)
{
    return compare_ints(STEP_OF(a, in_stage)->step.id, STEP_OF(b, in_stage)->step.id);
}

static int compare_arrivals(const struct tree_link *a, const struct tree_link *b)
{
    return compare_ints(STEP_OF(a, place)->arrival, STEP_OF(b, place)->arrival);
}

static int compare_serials(const struct tree_link *a, const struct tree_link *b)
{
    return compare_ints(STEP_OF(a, in_save)->save_serial, STEP_OF(b, in_save)->save_serial);
}

static int compare_stages(const struct tree_link *a, const struct tree_link *b)
{
    return compare_ints(STAGE_OF(a, by_job)->id, STAGE_OF(b, by_job)->id);
}

static int compare_due(const struct tree_link *a, const struct tree_link *b)
{
    return compare_ints(STAGE_OF(a, in_due)->id, STAGE_OF(b, in_due)->id);
}

void steps_init(struct core *core)
{
    struct stepping *stepping = core->stepping = mem_alloc(1, sizeof *stepping);
    stepping->steps.compare = compare_steps;
    stepping->stages.compare = compare_stages;
    stepping->due.compare = compare_due;
    stepping->unsaved.compare = stepping->retiring.compare = compare_serials;
    ties_init(stepping);
}

struct live_step *step_new(struct core *core, const struct step *step)
{
    struct live_step *live = mem_alloc(1, sizeof *live);
    *live = (struct live_step){*step, .arrival = ++core->stepping->arrivals, .tie.step = live};
    return live;
}

void step_drop(struct core *core, struct live_step *step)
{
    struct stepping *stepping = core->stepping;
    struct stage *stage = step->tie.stage;
    bool waits = stage && !tree_is_linked(&step->in_stage);
    tie_undo(core, &step->tie);
    tree_remove(waits ? &stage->waiting : &stepping->steps, &step->place);
    tree_remove(step->save_serial ? &stepping->retiring : &stepping->unsaved, &step->in_save);
    if (stage)
        tree_remove(&stage->running, &step->in_stage);
    object_free(&step_schema, &step->step);
    free(step);
}

struct live_step *step_seek(const struct core *core, int64_t job, int64_t run, int64_t id)
{
    struct live_step probe = {.step = {job, run, id}};
    struct tree_link *link = tree_seek(&core->stepping->steps, &probe.place);
    return link ? STEP_OF(link, place) : NULL;
}

struct live_step *step_find(const struct core *core, int64_t job, int64_t run, int64_t id)
{
    struct live_step *step = step_seek(core, job, run, id);
    return step && step_compare(&step->step, &(struct step){job, run, id}) == 0 ? step : NULL;
}

void step_changed(struct core *core, struct live_step *step)
{
    if (!tree_is_linked(&step->in_save))
        tree_add(&core->stepping->unsaved, &step->in_save);
}

struct stage *stage_find(const struct core *core, int64_t job)
{
    if (!core->stepping->stages.root)
        return NULL;
    struct stage probe = {.id = job};
    struct tree_link *link = tree_find(&core->stepping->stages, &probe.by_job);
    return link ? STAGE_OF(link, by_job) : NULL;
}

struct stage *stage_of(struct core *core, struct live_job *job)
{
    struct stage *stage = stage_find(core, job->job.id);
    if (stage)
        return stage;
    stage = mem_alloc(1, sizeof *stage);
    *stage = (struct stage){.job = job, .id = job->job.id, .tie.stage = stage};
    stage->running.compare = compare_running;
    stage->waiting.compare = compare_arrivals;
    object_init(&step_schema, &stage->batch);
    tree_add(&core->stepping->stages, &stage->by_job);
    if (job->job.attended)
        tie_to(core, &stage->tie, 0);
    return stage;
}

bool steps_felt_stop(const struct core *core, int64_t job)
{
    const struct stage *stage = stage_find(core, job);
    return stage && stage->felt_stop;
}

void stage_stir(struct core *core, struct stage *stage)
{
    if (!tree_is_linked(&stage->in_due))
        tree_add(&core->stepping->due, &stage->in_due);
}

void stage_prepare(struct stage *stage)
{
    const struct run *run = &stage->job->job.run;
    if (stage->uses)
        return;
    stage->use_count = run->parts.count;
    stage->uses = mem_alloc(stage->use_count, sizeof *stage->uses);
    stage->batch.job = stage->id;
    stage->batch.run = run->number;
    stage->batch.id = STEP_BATCH;
    objects_add(&step_part_schema, &stage->batch.parts);
}

static void stage_clear(struct stage *stage)
{
    for (size_t i = 0; i < stage->use_count; i++) {
        VEC_FREE(&stage->uses[i].slots);
        VEC_FREE(&stage->uses[i].gpus);
    }
    free(stage->uses);
    stage->uses = NULL;
    stage->use_count = 0;
    stage->felt_stop = false;
    object_free(&step_schema, &stage->batch);
}

static void stage_drop(struct core *core, struct stage *stage)
{
    for (struct tree_link *link; (link = tree_first(&stage->waiting));)
        step_drop(core, STEP_OF(link, place));
    tie_undo(core, &stage->tie);
    tree_remove(&core->stepping->stages, &stage->by_job);
    tree_remove(&core->stepping->due, &stage->in_due);
    stage_clear(stage);
    free(stage);
}

void steps_free(struct core *core)
{
    struct stepping *stepping = core->stepping;
    for (struct tree_link *link; (link = tree_first(&stepping->steps));)
        step_drop(core, STEP_OF(link, place));
    for (struct tree_link *link; (link = tree_first(&stepping->stages));)
        stage_drop(core, STAGE_OF(link, by_job));
    free(stepping);
}

void step_load(struct core *core, const struct step *step)
{
    tree_add(&core->stepping->steps, &step_new(core, step)->place);
}

static void restore(struct core *core, struct live_step *live)
{
    struct step *step = &live->step;
    struct live_job *job = job_find(core, step->job);
    if (step->ended || !job || job->job.run.number != step->run || !job->job.run.parts.count) {
        step_drop(core, live);
        return;
    }
    struct stage *stage = stage_of(core, job);
    stage_prepare(stage);
    if (step->id == STEP_BATCH) {
        object_free(&step_schema, &stage->batch);
        object_copy(&step_schema, &stage->batch, step);
        step_drop(core, live);
        return;
    }
    VEC_EACH (part, &step->parts)
        live->ended_parts += part->ended;
    step_take_room(step, stage->uses);
    tree_add(&stage->running, &live->in_stage);
    live->tie.stage = stage;
    if (!step->deserted)
        tie_to(core, &live->tie, 0);
}

/* One may have finished as the server started, and nothing would drop a stage made after that. */
static bool needs_stage(const struct job *job)
{
    return job->attended && job->state != JOB_FINISHED;
}

void steps_start(struct core *core)
{
    for (struct tree_link *link = tree_first(&core->stepping->steps), *next; link; link = next) {
        next = tree_next(link);
        restore(core, STEP_OF(link, place));
    }
    EACH_JOB (job, core)
        if (needs_stage(&job->job) || stage_find(core, job->job.id))
            stage_expose(core, stage_of(core, job));
}

/* The record stays, for what its run's steps used. */
static void close_batch(struct core *core, struct stage *stage)
{
    struct live_step *live = step_new(core, &stage->batch);
    object_init(&step_schema, &stage->batch);
    live->step.ended = MAX_OF(core->now, 1);
    tree_add(&core->stepping->steps, &live->place);
    step_changed(core, live);
}

void steps_end_run(struct core *core, struct live_job *job)
{
    struct stage *stage = stage_find(core, job->job.id);
    if (!stage)
        return;
    for (struct tree_link *link; (link = tree_first(&stage->running));)
        step_cut_short(core, STEP_OF(link, in_stage));
    stage_admit(core, stage);
    if (stage->batch.issued)
        close_batch(core, stage);
    stage_tell_client(core, stage);
    if (job->job.state == JOB_FINISHED || !job->job.attended)
        stage_drop(core, stage);
    else
        stage_clear(stage);
}

static void follow_jobs(struct core *core)
{
    for (struct tree_link *link = tree_first(&core->unsaved); link; link = tree_next(link)) {
        struct live_job *job = CONTAINER_OF(link, struct live_job, in_save);
        struct stage *stage =
            needs_stage(&job->job) ? stage_of(core, job) : stage_find(core, job->job.id);
        if (stage)
            stage_stir(core, stage);
    }
}

void steps_turn(struct core *core)
{
    struct stepping *stepping = core->stepping;
    follow_jobs(core);
    for (struct tree_link *link; (link = tree_first(&stepping->due));) {
        tree_remove(&stepping->due, link);
        stage_tell_client(core, STAGE_OF(link, in_due));
        stage_admit(core, STAGE_OF(link, in_due));
    }
    for (struct tree_link *link; (link = tree_first(&stepping->unsaved));) {
        struct live_step *step = STEP_OF(link, in_save);
        int64_t serial = core_save(core, RECORD_STEP, &step->step);
        tree_remove(&stepping->unsaved, link);
        if (step->step.ended) {
            step->save_serial = serial;
            tree_add(&stepping->retiring, link);
        }
    }
}

void steps_retire(struct core *core, int64_t serial)
{
    for (struct tree_link *link; (link = tree_first(&core->stepping->retiring)) &&
                                 STEP_OF(link, in_save)->save_serial <= serial;)
        step_drop(core, STEP_OF(link, in_save));
}
