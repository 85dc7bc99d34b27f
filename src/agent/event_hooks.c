#include "agent/event_hooks.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "agent/hook_event.h"
#include "agent/watch.h"
#include "base/clock.h"
#include "base/log.h"
#include "hooks/total.h"
#include "model/codec.h"

#define START_EVENTS \
    (HOOK_ON(HOOK_EXECJOB_BEGIN) | HOOK_ON(HOOK_EXECJOB_PROLOGUE) | HOOK_ON(HOOK_EXECJOB_LAUNCH))

#define SWAP(a, b) \
    do { \
        __typeof__(a) first = (a); \
        (a) = (b); \
        (b) = first; \
    } while (0)

/* With the job's output, they must fit one packet to the agent. */
enum { RESULTS_LIMIT = 96 << 10 };

static struct hook_set *set_of(const struct shepherd *self)
{
    return self->launch.site->hooks;
}

bool event_hooks_exist(struct shepherd *self, unsigned events)
{
    /* No hook may block an operator's repair. */
    if (self->order.job.intrudes)
        return false;
    /* Before its first turn, a shepherd has the agent's own copy. */
    if (!self->hooks.call && self->hooks.looked != self->turns) {
        hook_set_refresh(set_of(self));
        self->hooks.looked = self->turns;
    }
    return hooks_have(&set_of(self)->order.hooks, events);
}

void event_hooks_remember(struct shepherd *self)
{
    if (!self->hooks.remembered)
        hook_event_remember(self->launch.folder, &self->order);
    self->hooks.remembered = true;
}

static void drop_result(struct hook_results *results, size_t index)
{
    object_free(&hook_result_schema, &results->items[index]);
    VEC_REMOVE(results, index);
}

void event_hooks_told(struct hook_results *results)
{
    for (size_t i = results->count; i-- > 0;)
        if (!results->items[i].serial)
            drop_result(results, i);
}

static size_t encoded_size(const struct hook_results *results)
{
    struct buf bytes = {0};
    VEC_EACH (result, results)
        codec_encode(&hook_result_schema, result, 0, &bytes);
    size_t size = bytes.size;
    buf_free(&bytes);
    return size;
}

/* Serials come from the clock, so that a sweeper's follow those of the shepherd that was lost. */
static void report(struct shepherd *self, const struct hook_result *result)
{
    struct hook_results *results = &self->status.hook_results;
    struct hook_result *told = hook_set_add_report(results, result);
    bool matters = !hook_result_is_plain(told);
    if (matters)
        told->serial = self->hooks.serial = MAX_OF(self->hooks.serial + 1, clock_wall_ms() * 1000);
    while (encoded_size(results) > RESULTS_LIMIT) {
        if (results->count == 1)
            log_line("job %" PRId64 ": hook %s changed over %d bytes, so nothing is applied",
                     self->status.job_id, result->hook, RESULTS_LIMIT);
        drop_result(results, 0);
    }
    if (matters)
        watch_tell_agent(self, OUTCOME_NONE);
}

static char *refusal_of(const struct shepherd *self, const struct hook_result *result)
{
    bool gives_up = result->edits.rerun || result->edits.remove;
    if (result->ending == ENDING_ACCEPTED && !(gives_up && HOOK_ON(result->event) & START_EVENTS))
        return NULL;
    const char *cause = result->ending != ENDING_ACCEPTED ? result->message
                        : result->edits.remove            ? "it deleted the job"
                                                          : "it requeued the job";
    return text_format("hook %s %s at %s on %s: %.2000s", result->hook,
                       result->ending <= ENDING_REJECTED ? "refused" : "failed",
                       hook_event_words[result->event], self->launch.site->name,
                       text_or(cause, "no reason was given"));
}

/* Lends the event what hooks may edit, or takes it back for later events and the script. */
static void exchange_state(struct shepherd *self)
{
    struct hook_input *input = &self->hooks.input;
    struct command *command = &self->launch.given;
    SWAP(self->hooks.used, input->used);
    if (input->event != HOOK_EXECJOB_LAUNCH)
        return;
    SWAP(command->invocation.program, input->progname);
    SWAP(command->invocation.words, input->argv);
    SWAP(command->env, input->env);
}

static void close_event(struct shepherd *self)
{
    exchange_state(self);
    object_free(&hook_input_schema, &self->hooks.input);
    hook_pool_leave(set_of(self)->pool);
}

static void finish(struct shepherd *self, char *refusal)
{
    struct event_hooks *hooks = &self->hooks;
    hooks->finished |= HOOK_ON(hooks->input.event);
    text_give(&hooks->refusals[hooks->input.event], refusal);
    SWAP(self->order.job, hooks->input.job);
    SWAP(self->order.files.context, hooks->input.context);
    close_event(self);
}

static void run_from(struct shepherd *self, size_t index)
{
    struct event_hooks *hooks = &self->hooks;
    const struct hooks *all = &set_of(self)->order.hooks;
    while (index < all->count && !hook_is_on(&all->items[index], HOOK_ON(hooks->input.event)))
        index++;
    hooks->index = index;
    if (index < all->count)
        hooks->call = hook_call_start(set_of(self)->pool, &all->items[index], &hooks->input);
    else
        finish(self, NULL);
}

static void begin(struct shepherd *self, enum hook_event event)
{
    struct hook_input *input = &self->hooks.input;
    struct job *job = &self->order.job;
    hook_event_update_job(&self->order, &self->status);
    job->walltime = self->steering.walltime;
    job->run.yielding.restraint = self->yield.held;
    job->run.yielding.restrained_at = clock_wall_ms() / 1000;
    hook_event_init(self->launch.site, event, input);
    hook_event_add_job(self->launch.site, &self->order, input);
    if (event == HOOK_EXECJOB_ATTACH)
        input->pid = self->door.adoptee.guest.pid;
    exchange_state(self);
    run_from(self, 0);
    event_hooks_remember(self); /* while the hook runs */
}

enum opinion event_hooks_ask(struct shepherd *self, enum hook_event event)
{
    struct event_hooks *hooks = &self->hooks;
    if (hooks->finished & HOOK_ON(event)) {
        hooks->finished &= ~HOOK_ON(event);
        return hooks->refusals[event] ? OPINION_REFUSED : OPINION_ACCEPTED;
    }
    if (!event_hooks_exist(self, HOOK_ON(event)))
        return OPINION_ACCEPTED;
    if (!hooks->call)
        begin(self, event);
    return OPINION_AWAITED;
}

int event_hooks_fd(const struct event_hooks *hooks)
{
    return hooks->call ? hook_call_fd(hooks->call) : -1;
}

int64_t event_hooks_deadline(const struct event_hooks *hooks)
{
    return hooks->call ? hook_call_deadline(hooks->call) : NEVER;
}

void event_hooks_step(struct shepherd *self)
{
    struct event_hooks *hooks = &self->hooks;
    struct hook_result *result = hooks->call ? hook_call_step(hooks->call) : NULL;
    if (!result)
        return;
    char *refusal = refusal_of(self, result);
    struct hook_result total;
    object_init(&hook_result_schema, &total);
    hook_result_log(result);
    total_add(&total, result, &hooks->input);
    object_free(&hook_result_schema, &total);
    report(self, result);
    hook_call_free(hooks->call);
    hooks->call = NULL;
    if (refusal)
        finish(self, refusal);
    else
        run_from(self, hooks->index + 1);
}

void event_hooks_cancel(struct shepherd *self)
{
    if (!self->hooks.call)
        return;
    hook_call_free(self->hooks.call);
    self->hooks.call = NULL;
    close_event(self);
}
