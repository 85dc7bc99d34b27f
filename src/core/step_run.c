/* A step from its placement until its last node has ended it. */

#include <string.h>

#include "core/jobs.h"
#include "core/nodes.h"
#include "core/step_state.h"
#include "sched/accounts.h"

static void send_order(struct core *core, int64_t job, int64_t run, const char *node,
                       struct step_order wish)
{
    const struct live_node *to = cluster_node(&core->cluster, node);
    struct order order;
    object_init(&order_schema, &order);
    order.kind = ORDER_STEP;
    order.job_id = job;
    order.run = run;
    order.step = wish;
    if (to)
        node_order(core, to, &order, NULL);
}

static void steer_part(struct core *core, const struct step *step, const struct step_part *part)
{
    struct step_order wish = {
        .id = step->id,
        .index = part - step->parts.items,
        .nodes = (int64_t)step->parts.count,
        .tasks = step->tasks,
        .cpus_per_task = step->demand.cpus_per_task,
        .gpus_per_task = step->demand.gpus_per_task,
        .walltime = step->walltime,
        .part = *part,
        .stop = step->outcome,
        .signal = step->signal,
        .signal_serial = step->signal_serial,
        .deserted = step->deserted,
    };
    if (!part->ended)
        send_order(core, step->job, step->run, part->node, wish);
}

/* Sends the whole wish to each of its nodes. */
static void step_steer(struct core *core, const struct live_step *step)
{
    VEC_EACH (part, &step->step.parts)
        steer_part(core, &step->step, part);
}

static void step_tell_client(struct core *core, const struct live_step *step)
{
    struct reply reply;
    object_init(&reply_schema, &reply);
    reply.steps = (struct steps){(struct step *)&step->step, 1};
    if (step->tie.link)
        core_reply(core, step->tie.link, &reply, NULL);
}

static bool may_get_grace(const struct core *core, const struct live_job *job)
{
    const char *order =
        text_or(job->queue->queue.preempt_order, core->cluster.settings.sched.preempt_order);
    return strchr(text_or(text_or(job->grade->preempt_order, order), ""),
                  method_letter(METHOD_GRACEFUL));
}

/* Filing a job costs a pass, which steps should not pay for where it could change nothing. */
void stage_expose(struct core *core, const struct stage *stage)
{
    int64_t end = 0;
    for (struct tree_link *link = tree_first(&stage->running); link; link = tree_next(link)) {
        const struct step *step = &STEP_OF(link, in_stage)->step;
        end = MAX_OF(end, step->walltime ? step->started + step->walltime : 1);
    }
    if (end == stage->job->steps_end)
        return;
    stage->job->steps_end = end;
    if (stage->job->job.state == JOB_RUNNING && may_get_grace(core, stage->job))
        job_file(core, stage->job);
}

void step_begin(struct core *core, struct stage *stage, struct live_step *step)
{
    step->step.id = stage->batch.issued++;
    step->step.started = core->now;
    step_take_room(&step->step, stage->uses);
    tree_remove(&stage->waiting, &step->place);
    tree_add(&core->stepping->steps, &step->place);
    tree_add(&stage->running, &step->in_stage);
    core_save(core, RECORD_STEP, &stage->batch);
    step_changed(core, step);
    stage_expose(core, stage);
    step_tell_client(core, step);
    step_steer(core, step);
}

void step_stop(struct core *core, struct live_step *step, enum outcome outcome)
{
    if (step->step.outcome == OUTCOME_NONE)
        step->step.outcome = outcome;
    step_changed(core, step);
    step_steer(core, step);
}

static void finish(struct core *core, struct live_step *live)
{
    struct step *step = &live->step;
    struct stage *stage = live->tie.stage;
    const struct step_part *first = step->parts.items;
    step->ended = MAX_OF(MAX_OF(core->now, step->started), 1);
    if (step->outcome == OUTCOME_NONE)
        step->outcome = step->exit_code || step->exit_signal ? OUTCOME_FAILED : OUTCOME_COMPLETED;
    const struct job *job = &stage->job->job;
    stage->felt_stop |= job->state == JOB_ENDING && step->outcome == job->run.outcome;
    if (first->rank == 0) {
        stage->batch.parts.items->usage.user_ms += first->usage.user_ms;
        stage->batch.parts.items->usage.system_ms += first->usage.system_ms;
        core_save(core, RECORD_STEP, &stage->batch);
    }
    step_tell_client(core, live);
    VEC_EACH (part, &step->parts)
        send_order(core, step->job, step->run, part->node,
                   (struct step_order){step->id, .forget = true});
    step_give_room(step, stage->uses);
    tie_undo(core, &live->tie);
    tree_remove(&stage->running, &live->in_stage);
    live->tie.stage = NULL;
    step_changed(core, live);
    stage_expose(core, stage);
    stage_stir(core, stage);
}

/* Parts are in order of rank. */
static struct step_part *part_at(const struct live_step *step, int64_t rank)
{
    struct step_part *parts = step->step.parts.items;
    size_t low = 0;
    for (size_t high = step->step.parts.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (parts[middle].rank < rank)
            low = middle + 1;
        else
            high = middle;
    }
    return low < step->step.parts.count && parts[low].rank == rank && !parts[low].ended
               ? &parts[low]
               : NULL;
}

/* Tasks that merely fail leave the rest running: it is for the client to stop them. */
static void end_part(struct core *core, struct live_step *step, struct step_part *part,
                     enum outcome outcome)
{
    part->ended = true;
    if (outcome > OUTCOME_FAILED && step->step.outcome == OUTCOME_NONE)
        step_stop(core, step, outcome);
    if (++step->ended_parts == step->step.parts.count)
        finish(core, step);
}

static void take_status(struct core *core, struct live_step *live, struct step_part *part,
                        const struct step_status *status)
{
    struct step *step = &live->step;
    part->usage = status->usage;
    if (status->outcome == OUTCOME_NONE) {
        if (status->stopping != OUTCOME_NONE && step->outcome == OUTCOME_NONE)
            step_stop(core, live, status->stopping);
        return;
    }
    if (step_exit_status(status->exit_code, status->exit_signal) >
        step_exit_status(step->exit_code, step->exit_signal)) {
        step->exit_code = status->exit_code;
        step->exit_signal = status->exit_signal;
    }
    if (status->note && !step->note)
        step->note = text_copy(status->note);
    end_part(core, live, part, status->outcome);
}

void steps_take_status(struct core *core, struct live_job *job, const struct part *part,
                       const struct part_status *status)
{
    VEC_EACH (news, &status->steps) {
        struct live_step *step = step_find(core, status->job_id, status->run, news->id);
        struct step_part *share = step ? part_at(step, part - job->job.run.parts.items) : NULL;
        if (share)
            take_status(core, step, share, news);
    }
}

void steps_remind(struct core *core, const struct live_job *job, const struct part *part)
{
    const struct stage *stage = stage_find(core, job->job.id);
    for (struct tree_link *link = stage ? tree_first(&stage->running) : NULL; link;
         link = tree_next(link)) {
        const struct live_step *step = STEP_OF(link, in_stage);
        const struct step_part *share = part_at(step, part - job->job.run.parts.items);
        if (share)
            steer_part(core, &step->step, share);
    }
}

static enum outcome outcome_of_loss(const struct live_step *step)
{
    enum outcome outcome = step->tie.stage->job->job.run.outcome;
    return outcome > OUTCOME_FAILED ? outcome : OUTCOME_CANCELLED;
}

void steps_lose_part(struct core *core, const struct live_job *job, const struct part *part)
{
    const struct stage *stage = stage_find(core, job->job.id);
    for (struct tree_link *link = stage ? tree_first(&stage->running) : NULL, *next; link;
         link = next) {
        struct live_step *step = STEP_OF(link, in_stage);
        struct step_part *share = part_at(step, part - job->job.run.parts.items);
        next = tree_next(link);
        /* Even one that had ended: its node will not tell that again. */
        step_changed(core, step);
        if (share)
            end_part(core, step, share, outcome_of_loss(step));
    }
}

bool steps_use_part(const struct core *core, const struct live_job *job, const struct part *part)
{
    const struct stage *stage = stage_find(core, job->job.id);
    for (struct tree_link *link = stage ? tree_first(&stage->running) : NULL; link;
         link = tree_next(link))
        VEC_EACH (share, &STEP_OF(link, in_stage)->step.parts)
            if (share->rank == part - job->job.run.parts.items)
                return true;
    return false;
}

void steps_remove_part(struct core *core, const struct live_job *job, const struct part *part)
{
    struct stage *stage = stage_find(core, job->job.id);
    size_t rank = (size_t)(part - job->job.run.parts.items);
    if (!stage || !stage->uses)
        return;
    VEC_FREE(&stage->uses[rank].slots);
    VEC_FREE(&stage->uses[rank].gpus);
    memmove(&stage->uses[rank], &stage->uses[rank + 1],
            (--stage->use_count - rank) * sizeof *stage->uses);
    for (struct tree_link *link = tree_first(&stage->running); link; link = tree_next(link)) {
        VEC_EACH (share, &STEP_OF(link, in_stage)->step.parts)
            share->rank -= share->rank > (int64_t)rank;
        step_changed(core, STEP_OF(link, in_stage));
    }
}

void step_cut_short(struct core *core, struct live_step *step)
{
    VEC_EACH (part, &step->step.parts)
        part->ended = true;
    if (step->step.outcome == OUTCOME_NONE)
        step->step.outcome = outcome_of_loss(step);
    finish(core, step);
}
