#include "core/call.h"

#include <inttypes.h>
#include <stdlib.h>

#include "core/access.h"
#include "core/accounts.h"
#include "core/configure_batch.h"
#include "core/event_feed.h"
#include "core/hook.h"
#include "core/jobs.h"
#include "core/journal.h"
#include "core/metrics.h"
#include "core/receipts.h"
#include "core/reservations.h"
#include "core/roll.h"
#include "core/steps.h"
#include "core/store_trouble.h"
#include "core/targets.h"
#include "core/trust.h"
#include "core/web_tokens.h"
#include "model/value.h"

static const struct handler handlers[] = {
    [REQUEST_SUBMIT] = {on_submit},
    [REQUEST_CANCEL] = {NULL, on_cancel, on_cancel_finished, ARRAY_SKIP, on_cancel_tasks},
    [REQUEST_HOLD] = {NULL, on_hold, refuse_finished, ARRAY_SPLIT},
    [REQUEST_RELEASE] = {NULL, on_release, refuse_finished, ARRAY_SPLIT},
    [REQUEST_ALTER] = {NULL, on_alter, refuse_finished, ARRAY_SPLIT},
    [REQUEST_SIGNAL] = {NULL, on_signal, refuse_finished},
    [REQUEST_REQUEUE] = {NULL, on_requeue, on_requeue_finished, ARRAY_SKIP, on_requeue_tasks},
    [REQUEST_WAIT] = {on_wait},
    [REQUEST_READ_FILES] = {on_read_files},
    [REQUEST_LIST_JOBS] = {on_list_jobs},
    [REQUEST_LIST_CLUSTER] = {on_list_cluster},
    [REQUEST_CONFIGURE] = {on_configure},
    [REQUEST_CONFIGURE_ALL] = {on_configure_all},
    [REQUEST_PREVIEW_CONFIG] = {on_preview_config},
    [REQUEST_LIST_JOURNAL] = {on_list_journal},
    [REQUEST_CLOSE] = {on_close},
    [REQUEST_RESERVE] = {on_reserve},
    [REQUEST_RESERVE_ALTER] = {on_reserve_alter},
    [REQUEST_UNRESERVE] = {on_unreserve},
    [REQUEST_LIST_RESERVATIONS] = {on_list_reservations},
    [REQUEST_ROLL] = {on_roll},
    [REQUEST_STEER_ROLL] = {on_steer_roll},
    [REQUEST_LIST_ROLLS] = {on_list_rolls},
    [REQUEST_START_STEP] = {on_start_step},
    [REQUEST_REJOIN_STEP] = {on_rejoin_step},
    [REQUEST_SIGNAL_STEP] = {on_signal_step},
    [REQUEST_LIST_STEPS] = {on_list_steps},
    [REQUEST_ATTEND] = {on_attend},
    [REQUEST_RELINQUISH] = {NULL, on_relinquish, refuse_finished},
    [REQUEST_TRUST] = {on_trust},
    [REQUEST_TRY] = {on_try},
    [REQUEST_WHY] = {on_why},
    [REQUEST_CONFIGURE_ACCOUNTS] = {on_configure_accounts},
    [REQUEST_LIST_ACCOUNTS] = {on_list_accounts},
    [REQUEST_SWAP] = {on_swap},
    [REQUEST_SHRINK] = {NULL, on_shrink, refuse_finished},
    [REQUEST_SUSPEND] = {NULL, on_suspend, refuse_finished},
    [REQUEST_RESUME] = {NULL, on_resume, refuse_finished},
    [REQUEST_RUN] = {NULL, on_run, refuse_finished, ARRAY_NAMED_TASKS},
    [REQUEST_CHANGE_HOOK] = {on_change_hook},
    [REQUEST_READ_HOOKS] = {on_read_hooks},
    [REQUEST_READ_FEED] = {on_read_feed},
    [REQUEST_READ_METRICS] = {on_read_metrics},
    [REQUEST_API_TOKEN] = {on_api_token},
};

static int compare_id(const void *id, const void *job)
{
    return compare_ints(*(const int64_t *)id, ((const struct job *)job)->id);
}

const struct job *call_find_job(const struct call *call, int64_t id)
{
    const struct live_job *live = job_find(call->core, id);
    const struct jobs *history = &call->event->history->jobs;
    if (live || history->count == 0)
        return live ? &live->job : NULL;
    return bsearch(&id, history->items, history->count, sizeof(struct job), compare_id);
}

bool refuse_finished(struct call *call, const struct job *job, struct error *err)
{
    return FAIL(err, ERR_JOB_FINISHED, "job %" PRId64 " has finished", job->id);
}

static bool dispatch(struct call *call, struct error *err)
{
    const struct request *request = call->request;
    if (request->kind == REQUEST_NONE || request->kind >= COUNT_OF(handlers))
        return FAIL(err, ERR_UNSUPPORTED, "the server does not know this request: upgrade it");
    if (!object_check(&request_schema, request, err) ||
        !access_may_ask(call->caller, call->role, request, err))
        return false;
    const struct handler *handler = &handlers[request->kind];
    if (request_is_change(request->kind) && !targets_check_indices(call, err))
        return false;
    if (call->event->verdicts)
        return hooks_dispatch(call, handler, err);
    if (handler->whole)
        return handler->whole(call, err);
    for (size_t i = 0; i < request->targets.count; i++) {
        struct failure failure = {.target = (int64_t)i};
        if (!target_act(call, handler, &request->targets.items[i], &failure.error))
            *VEC_ADD(&call->reply.failures) = failure;
    }
    return true;
}

/* A request that changed nothing can simply be judged again. */
static void answer(struct call *call)
{
    const struct request *request = call->request;
    struct reply *reply = &call->reply;
    const char *key = request_is_change(request->kind) ? request->key : NULL;
    const struct receipt *receipt = key ? receipt_find(call->core, call->caller->uid, key) : NULL;
    struct error err;
    if (receipt) {
        reply->job_id = receipt->job_id;
        VEC_EACH (failure, &receipt->failures)
            *VEC_ADD(&reply->failures) = *failure;
    } else if (!store_trouble_admits(call, &err)) {
        if (!call->deferred)
            reply->error = err;
    } else if (hooks_defer(call)) {
        call->deferred = true;
    } else if (!dispatch(call, &err)) {
        reply->error = err;
    } else if (!reply->failures.count || reply->failures.count < request->targets.count) {
        if (key)
            receipt_issue(call->core, call->caller->uid, key, reply);
        journal_follow(call);
        hooks_follow(call);
    }
}

void on_request(struct core *core, const struct event *event)
{
    struct call call = {core, event, event->request, event->caller,
                        access_role_for(core, event->caller, event->request)};
    struct reply *reply = &call.reply;
    object_init(&reply_schema, reply);
    reply->role = call.role;
    if (api_token_admit(&call, &reply->error))
        answer(&call);
    if (!call.deferred)
        core_reply(core, event->link, reply, call.files_of);
    VEC_EACH (job, &reply->jobs) {
        free(job->reason_text);
        free(job->reason_limit);
    }
    VEC_FREE(&reply->jobs);
    object_free(&reply_schema, reply);
    VEC_EACH (job, &call.copies)
        object_free(&job_schema, job);
    VEC_FREE(&call.copies);
}
