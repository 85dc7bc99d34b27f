/* REQUEST_LIST_STEPS. A run's script is listed from its job, so a job with no steps stores none. */

#include <stdlib.h>

#include "base/ranges.h"
#include "core/access.h"
#include "core/jobs.h"
#include "core/step_state.h"

enum { PAGE_PARTS = 50000 };

struct page {
    struct call *call;
    struct step after;
    const struct step *stored; /* the next in the call's history */
    const struct step *stored_end;
    size_t parts;
};

/* Initialises `step`. `others` is what steps used on the script's node. */
static void step_of_script(struct step *step, const struct job *job, const struct run *run,
                           struct usage others)
{
    const struct part *first = run->parts.items;
    struct span task = {0, 0, 1};
    struct step_part part = {first->node,          0,          {&task, 1},
                             first->slots,         first->mem, .ended = first->released,
                             .usage = first->usage};
    part.usage.user_ms = MAX_OF(part.usage.user_ms - others.user_ms, 0);
    part.usage.system_ms = MAX_OF(part.usage.system_ms - others.system_ms, 0);
    struct step lent = {
        job->id,
        run->number,
        STEP_BATCH,
        (char *)"batch",
        .client = job->owner.uid,
        .demand.relative = UNSET,
        .tasks = 1,
        .parts = {&part, 1},
        .started = run->started,
        .ended = first->released ? MAX_OF(run->ended, run->started) : 0,
        .outcome = run->outcome,
        .exit_code = run->exit_code,
        .exit_signal = run->exit_signal,
    };
    object_copy(&step_schema, step, &lent);
}

static bool is_full(struct page *page)
{
    struct reply *reply = &page->call->reply;
    reply->more_steps |= reply->steps.count >= STEP_PAGE || page->parts >= PAGE_PARTS;
    return reply->more_steps;
}

static bool is_wanted(const struct page *page, const struct step *step)
{
    return step_compare(step, &page->after) > 0 &&
           (!step->ended || page->call->request->step_filter.finished);
}

static void show(struct page *page, const struct job *job, const struct step *step)
{
    struct call *call = page->call;
    struct step view = *step;
    view.key = NULL;
    view.demand.hosts = view.demand.excluded_hosts = (struct strings){0};
    if (access_to_job(call->role, call->caller, job) == ROLE_NONE)
        view.note = NULL;
    if (!is_wanted(page, step) || is_full(page))
        return;
    object_copy(&step_schema, VEC_ADD(&call->reply.steps), &view);
    page->parts += step->parts.count;
    page->after = (struct step){step->job, step->run, step->id};
}

/* The run's first step after `id`, from memory or history. Past the end of a full history there may
 * be steps that were not read, so the page ends there. */
static const struct step *next_step(struct page *page, int64_t job, int64_t run, int64_t id)
{
    const struct steps *history = &page->call->event->history->steps;
    struct step probe = {job, run, id};
    while (page->stored < page->stored_end && step_compare(page->stored, &probe) <= 0)
        page->stored++;
    const struct step *step = page->stored < page->stored_end ? page->stored : NULL;
    if (!step && history->count >= STEP_PAGE) {
        page->call->reply.more_steps = true;
        return NULL;
    }
    const struct live_step *live = step_seek(page->call->core, job, run, id + 1);
    if (live && (!step || step_compare(&live->step, step) <= 0))
        step = &live->step;
    return step && step->job == job && step->run == run ? step : NULL;
}

static struct usage used_by_steps(struct page *page, const struct job *job, const struct run *run)
{
    const struct stage *stage = stage_find(page->call->core, job->id);
    const struct step *batch = stage && stage->uses && run == &job->run
                                   ? &stage->batch
                                   : next_step(page, job->id, run->number, STEP_BATCH - 1);
    if (!batch || batch->id != STEP_BATCH || !batch->parts.count)
        return (struct usage){0};
    struct usage usage = batch->parts.items->usage;
    for (struct tree_link *link = batch->ended ? NULL : tree_first(&stage->running); link;
         link = tree_next(link)) {
        const struct step_part *first = STEP_OF(link, in_stage)->step.parts.items;
        usage.user_ms += first->rank ? 0 : first->usage.user_ms;
        usage.system_ms += first->rank ? 0 : first->usage.system_ms;
    }
    return usage;
}

static void list_run(struct page *page, const struct job *job, const struct run *run)
{
    bool is_begun = page->after.job == job->id && page->after.run == run->number;
    if (!run->parts.count || (page->after.job == job->id && page->after.run > run->number))
        return;
    int64_t id = is_begun ? page->after.id : STEP_BATCH;
    if (!is_begun && !job->no_script) {
        struct step script;
        step_of_script(&script, job, run, used_by_steps(page, job, run));
        show(page, job, &script);
        object_free(&step_schema, &script);
    }
    for (const struct step *step;
         !is_full(page) && (step = next_step(page, job->id, run->number, id)); id = step->id)
        show(page, job, step);
}

static void list_job(struct page *page, const struct job *job)
{
    if (!job || job->id < page->after.job || job_is_array(job) || !access_may_see(page->call, job))
        return;
    if (page->call->request->step_filter.finished)
        VEC_EACH (run, &job->earlier_runs)
            list_run(page, job, run);
    list_run(page, job, &job->run);
}

bool on_list_steps(struct call *call, struct error *err)
{
    const struct request *request = call->request;
    const struct step_filter *filter = &request->step_filter;
    const struct steps *history = &call->event->history->steps;
    struct page page = {
        call, {filter->after_job, filter->after_run, filter->after_id}, history->items};
    page.stored_end = history->count ? history->items + history->count : history->items;
    struct ints ids = {0};
    VEC_EACH (target, &request->targets)
        *VEC_ADD(&ids) = target->id;
    ranges_normalise(&ids);
    for (size_t i = 0; i < ids.count && !is_full(&page); i++)
        list_job(&page, call_find_job(call, ids.items[i]));
    for (const struct live_job *job = job_after(call->core, filter->after_job - 1);
         !ids.count && job && !is_full(&page); job = job_next(job))
        if (job->job.state != JOB_PENDING)
            list_job(&page, &job->job);
    /* There would be nothing to go on from. */
    call->reply.more_steps &= call->reply.steps.count > 0;
    VEC_FREE(&ids);
    return true;
}
