/* Events that the core raises: they wait for their batch, run their hooks, and answer it. */

#include <stdlib.h>

#include "server/hook_runs.h"

struct raised {
    struct hook_run run;
    char *only;
    struct hook_input input; /* until its hooks start */
};

static void raised_free(struct raised *raised)
{
    object_free(&hook_input_schema, &raised->input);
    free(raised->only);
    free(raised);
}

static void on_done(struct hook_run *run, struct hook_result *total, struct hook_input *after)
{
    if (total)
        engine_step(run->daemon->engine,
                    (struct event){EVENT_HOOKS_DONE, daemon_now(), .hook_result = total});
    raised_free(CONTAINER_OF(run, struct raised, run));
}

/* Shallow. */
static struct hook_input input_of(const struct occasion *occasion)
{
    struct hook_input input;
    object_init(&hook_input_schema, &input);
    input.event = occasion->event;
    input.nodes = occasion->nodes;
    if (occasion->requestor)
        input.requestor = *occasion->requestor;
    if (occasion->job)
        input.job = *occasion->job;
    if (occasion->reservation)
        input.reservation = *occasion->reservation;
    if (occasion->change)
        input.change = *occasion->change;
    return input;
}

bool server_hooks_raise(void *context, const struct occasion *occasion)
{
    struct daemon *daemon = context;
    struct hook_input input = input_of(occasion);
    struct raised *raised = mem_alloc(1, sizeof *raised);
    raised->run = (struct hook_run){daemon, .done = on_done};
    raised->only = text_copy(occasion->hook);
    if (occasion->event == HOOK_RUNJOB) {
        object_init(&hook_input_schema, &raised->input);
        if (!hook_run_event(&raised->run, NULL, &input))
            raised_free(raised);
        return false;
    }
    object_copy(&hook_input_schema, &raised->input, &input);
    *VEC_ADD(&daemon->hooks->unstored) = raised;
    return true;
}

/* Its hooks were deleted meanwhile, and the core may be waiting. */
static void accept_unseen(struct raised *raised)
{
    struct hook_result result;
    object_init(&hook_result_schema, &result);
    result.hook = raised->only;
    result.event = raised->input.event;
    result.job_id = raised->input.job.id;
    on_done(&raised->run, &result, NULL);
}

void server_hooks_raise_stored(void *context)
{
    struct server_hooks *hooks = ((struct daemon *)context)->hooks;
    struct raised *raised = hooks->unstored.items[hooks->stored++];
    if (hooks->stored == hooks->unstored.count)
        hooks->stored = hooks->unstored.count = 0;
    if (hook_run_event(&raised->run, raised->only, &raised->input))
        object_free(&hook_input_schema, &raised->input);
    else
        accept_unseen(raised);
}

void hook_raised_drop(struct server_hooks *hooks)
{
    for (; hooks->stored < hooks->unstored.count; hooks->stored++)
        raised_free(hooks->unstored.items[hooks->stored]);
    VEC_FREE(&hooks->unstored);
    hooks->stored = 0;
}
