#include "agent/task_hook.h"

#include <inttypes.h>
#include <poll.h>

#include "agent/hook_event.h"
#include "agent/hook_set.h"
#include "base/clock.h"
#include "base/log.h"
#include "hooks/total.h"

#define LAUNCH HOOK_ON(HOOK_EXECJOB_LAUNCH)

bool task_hooks_exist(const struct launch *launch)
{
    struct hook_set *set = launch->site->hooks;
    /* No hook may block an operator's repair. */
    if (launch->order->job.intrudes)
        return false;
    hook_set_refresh(set);
    return hooks_have(&set->order.hooks, LAUNCH);
}

static const struct hook_result *await_result(struct hook_call *call)
{
    const struct hook_result *result = NULL;
    while (!result) {
        int64_t left = hook_call_deadline(call) - clock_steady_ms();
        poll(&(struct pollfd){hook_call_fd(call), POLLIN}, 1,
             (int)MIN_OF(MAX_OF(left, 0), INT32_MAX));
        result = hook_call_step(call);
    }
    return result;
}

static bool take_result(const struct hook_result *result, struct hook_input *input,
                        struct error *err)
{
    struct hook_result total;
    object_init(&hook_result_schema, &total);
    hook_result_log(result);
    total_add(&total, result, input);
    object_free(&hook_result_schema, &total);
    if (!job_edits_are_empty(&result->edits) || result->nodes.count)
        log_line("job %" PRId64
                 ": hook %s ran for a task, so only its progname, argv and env count",
                 input->job.id, result->hook);
    bool gives_up = result->edits.rerun || result->edits.remove;
    return (result->ending == ENDING_ACCEPTED && !gives_up) ||
           FAIL(err, ERR_DENIED, "hook %s %s at execjob_launch: %s", result->hook,
                result->ending <= ENDING_REJECTED ? "refused" : "failed",
                text_or(result->message, "no reason was given"));
}

bool task_hooks_run(const struct launch *launch, struct command *command, struct error *err)
{
    const struct hook_set *set = launch->site->hooks;
    struct hook_input input;
    bool ok = true;
    hook_event_init(launch->site, HOOK_EXECJOB_LAUNCH, &input);
    hook_event_add_job(launch->site, launch->order, &input);
    input.progname = command->invocation.program;
    input.argv = command->invocation.words;
    input.env = command->env;
    VEC_EACH (hook, &set->order.hooks) {
        if (!ok || !hook_is_on(hook, LAUNCH))
            continue;
        struct hook_call *call = hook_call_start(set->pool, hook, &input);
        ok = take_result(await_result(call), &input, err);
        hook_call_free(call);
    }
    hook_pool_leave(set->pool);
    *command = (struct command){{input.progname, input.argv}, input.env};
    return ok;
}
