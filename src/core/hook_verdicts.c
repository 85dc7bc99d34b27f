/* Requests that hooks have judged. What a hook sets needs no permission; what the caller set still
 * does. */

#include <inttypes.h>

#include "core/admit.h"
#include "core/hook_state.h"
#include "core/jobs.h"
#include "core/resolve.h"

static bool may_set_demand(const struct call *call, const struct job *asked, const struct job *old)
{
    struct demand demand;
    struct error err;
    object_copy(&demand_schema, &demand, &asked->demand);
    bool ok = resolve_demand(&call->core->cluster, &demand, call->role >= ROLE_OPERATOR,
                             old ? &old->demand : NULL, &err);
    object_free(&demand_schema, &demand);
    return ok;
}

/* If not, the request keeps its caller's role, and the usual checks say what is wrong. `old` is
 * NULL in a submit. */
static bool is_within_role(const struct call *call, const struct job *asked, const struct job *old)
{
    const struct strings *changed = &call->request->changed;
    struct error err;
    ATTR_EACH (attr, &job_schema) {
        bool given = old ? strings_contain(changed, attr->name) : !attr_is_initial(attr, asked);
        if (given && attr->setter > MAX_OF(call->role, ROLE_OWNER))
            return false;
    }
    return holds_permitted(asked->holds, call->role, &err) &&
           admit_nice(call, asked->nice, old ? old->nice : 0, &err) &&
           may_set_demand(call, asked, old);
}

bool hooks_are_overruled(const struct call *call, const struct job *job)
{
    return job && core_is_admin(call->core, call->caller) && job->owner.uid != call->caller->uid;
}

static bool alter(struct call *call, const struct handler *handler, const struct job_ref *target,
                  const struct hook_result *verdict, struct error *err)
{
    const struct request *asked = call->request;
    const struct live_job *old = hooks_find_target(call->core, target);
    struct request edited;
    object_copy(&request_schema, &edited, asked);
    job_edits_apply(&verdict->edits, &edited.job);
    VEC_EACH (name, &verdict->edits.changed)
        if (!strings_contain(&edited.changed, *name) && !text_equal(*name, "holds"))
            strings_add(&edited.changed, *name);
    call->vouched = old && is_within_role(call, &asked->job, &old->job);
    call->request = &edited;
    bool ok = target_act(call, handler, target, err);
    call->request = asked;
    call->vouched = false;
    object_free(&request_schema, &edited);

    /* These two are beyond an alter. */
    char *holds = (char *)"holds";
    struct job_edits rest = verdict->edits;
    rest.changed = (struct strings){&holds, strings_contain(&rest.changed, holds)};
    struct live_job *job = hooks_find_target(call->core, target);
    if (ok && job && (!target->tasks || job->array))
        hook_edit_job(call->core, verdict, job, &rest);
    return ok;
}

static bool act(struct call *call, const struct handler *handler, size_t index, struct error *err)
{
    const struct job_ref *target = &call->request->targets.items[index];
    const struct hook_result *verdict = &call->event->verdicts->results.items[index];
    bool accepted = verdict->ending == ENDING_ACCEPTED;
    /* The tasks that were not spared are cancelled all the same. */
    if (!accepted && call->request->kind == REQUEST_CANCEL)
        target_act(call, handler, target, err);
    if (!accepted && !hooks_are_overruled(call, call_find_job(call, target->id)))
        return hook_refusal(verdict, err);
    if (!accepted)
        core_log(call->core, "hook %s did not accept %s's change to job %" PRId64 ", which stands",
                 verdict->hook, call->caller->user, target->id);
    if (accepted && call->request->kind == REQUEST_ALTER && !job_edits_are_empty(&verdict->edits))
        return alter(call, handler, target, verdict, err);
    return target_act(call, handler, target, err);
}

bool hooks_dispatch(struct call *call, const struct handler *handler, struct error *err)
{
    const struct verdicts *verdicts = call->event->verdicts;
    const struct hook_result *first = verdicts->results.items;
    if (handler->whole && first->ending != ENDING_ACCEPTED)
        return hook_refusal(first, err);
    if (handler->whole) {
        call->vouched = verdicts->asked && is_within_role(call, verdicts->asked, NULL);
        return handler->whole(call, err);
    }
    for (size_t i = 0; i < verdicts->results.count; i++) {
        struct failure failure = {.target = (int64_t)i};
        if (!act(call, handler, i, &failure.error))
            *VEC_ADD(&call->reply.failures) = failure;
    }
    return true;
}
