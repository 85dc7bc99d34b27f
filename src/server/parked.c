#include "server/parked.h"

#include <stdlib.h>

#include "base/ranges.h"
#include "core/jobs.h"

static void plan_steps(const struct request *request, struct lookup *lookup)
{
    const struct step *step = &request->step;
    if (step->job)
        *VEC_ADD(&lookup->ids) = step->job;
    if (request->kind == REQUEST_REJOIN_STEP && step->id >= STEP_BATCH) {
        lookup->steps = (struct step_filter){step->job, step->run, step->id - 1};
        lookup->most_steps = 1;
    } else if (request->kind == REQUEST_LIST_STEPS && request->step_filter.finished) {
        lookup->steps = request->step_filter;
        lookup->most_steps = STEP_PAGE;
    }
}

static void plan_request(const struct request *request, struct lookup *lookup)
{
    bool listing = request->kind == REQUEST_LIST_JOBS;
    if (request->kind == REQUEST_LIST_ACCOUNTS && request->account_query.topic == TOPIC_USAGE)
        lookup->usage = &request->account_query;
    if (listing && request->targets.count == 0 && request->filter.finished_since != UNSET)
        lookup->filter = &request->filter;
    VEC_EACH (target, &request->targets)
        if (!listing || target->id > request->filter.after)
            *VEC_ADD(&lookup->ids) = target->id;
    VEC_EACH (dependency, &request->job.depend.list)
        *VEC_ADD(&lookup->ids) = dependency->job;
    plan_steps(request, lookup);
    /* A task brings its array back with it. */
    lookup->with_arrays = request->revive;
}

/* A hook may fail after its job has finished. */
static void plan_result(const struct hook_result *result, struct lookup *lookup)
{
    if (hook_result_makes_history(result))
        *VEC_ADD(&lookup->ids) = result->job_id;
}

static void plan(const struct event *event, struct lookup *lookup)
{
    if (event->kind == EVENT_REQUEST)
        plan_request(event->request, lookup);
    if (event->kind == EVENT_HOOK_RAN)
        plan_result(event->hook_result, lookup);
    if (event->kind == EVENT_REPORT)
        VEC_EACH (result, &event->report->hook_results)
            plan_result(result, lookup);
    ranges_normalise(&lookup->ids);
    if (event->kind == EVENT_REQUEST && event->request->kind == REQUEST_LIST_JOBS)
        lookup->ids.count = MIN_OF(lookup->ids.count, HISTORY_PAGE);
}

bool parked_is_needed(const struct core *core, const struct event *event)
{
    struct lookup lookup = {0};
    plan(event, &lookup);
    bool needed = lookup.filter || lookup.usage || lookup.most_steps || lookup.with_arrays;
    VEC_EACH (id, &lookup.ids)
        needed = needed || (*id && !job_is_in_memory(core, *id));
    lookup_free(&lookup);
    return needed;
}

static const void *keep(const struct schema *schema, void *copy, const void *lent)
{
    if (!lent) {
        object_init(schema, copy);
        return NULL;
    }
    object_copy(schema, copy, lent);
    return copy;
}

static void keep_verdicts(struct parked *parked, const struct verdicts *lent)
{
    struct verdicts *copy = &parked->verdicts;
    copy->asked = keep(&job_schema, &parked->asked, lent ? lent->asked : NULL);
    if (!lent)
        return;
    VEC_EACH (result, &lent->results)
        object_copy(&hook_result_schema, VEC_ADD(&copy->results), result);
    VEC_EACH (id, &lent->spared)
        *VEC_ADD(&copy->spared) = *id;
    parked->event.verdicts = copy;
}

struct parked *parked_new(const struct event *event)
{
    struct parked *parked = mem_alloc(1, sizeof *parked);
    struct event *own = &parked->event;
    *own = *event;
    own->caller = keep(&identity_schema, &parked->caller, event->caller);
    own->request = keep(&request_schema, &parked->request, event->request);
    own->report = keep(&report_schema, &parked->report, event->report);
    own->hook_result = keep(&hook_result_schema, &parked->hook_result, event->hook_result);
    own->history = &parked->lookup.history;
    keep_verdicts(parked, event->verdicts);
    plan(own, &parked->lookup);
    return parked;
}

void parked_free(struct parked *parked)
{
    lookup_free(&parked->lookup);
    object_free(&identity_schema, &parked->caller);
    object_free(&request_schema, &parked->request);
    object_free(&report_schema, &parked->report);
    object_free(&hook_result_schema, &parked->hook_result);
    object_free(&job_schema, &parked->asked);
    hook_results_free(&parked->verdicts.results);
    VEC_FREE(&parked->verdicts.spared);
    free(parked);
}
