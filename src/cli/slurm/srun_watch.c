/* A running step as srun sees it: what it says of tasks that fail, and what it does on a signal. */

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/ranges.h"
#include "cli/slurm/srun.h"

#define STEP "%" PRId64 ".%" PRId64
#define STEP_OF(client) (client)->step.job, (client)->step.id

enum {
    GATHER_MS = 200, /* for which failures wait, so that like ones share a line */
    SECOND_INTERRUPT_MS = 1000,
    LAST_WAIT_SECONDS = 32,
    OUT_OF_MEMORY_STATUS = 253,
};

/* Tasks of one node that ended alike. */
struct failure_group {
    struct step_event how;
    struct spans tasks;
};

struct watch {
    const struct srun *srun;
    struct step_client *client;
    struct {
        VEC_FIELDS(struct failure_group);
    } failures;
    int64_t tell_at; /* these three are NEVER unless something is due */
    int64_t stop_at;
    int64_t leave_at;
    int64_t interrupted_at;
    bool told_of_stopping;
    bool lacked_memory;
};

#define SAY(watch, format, ...) \
    ((watch)->srun->draft.quiet \
         ? (void)0 \
         : step_client_note((watch)->client, "srun: " format, ##__VA_ARGS__))

static void format_tasks(const struct spans *tasks, struct buf *out)
{
    struct ints numbers = {0};
    spans_expand(tasks, &numbers);
    buf_add_text(out, numbers.count == 1 ? "task " : "tasks ");
    ranges_format(&numbers, out);
    VEC_FREE(&numbers);
}

static void tell_failures(struct watch *watch)
{
    struct buf line = {0};
    VEC_EACH (group, &watch->failures) {
        buf_clear(&line);
        format_tasks(&group->tasks, &line);
        if (group->how.outcome == OUTCOME_OUT_OF_MEMORY)
            buf_add_text(&line, ": Out Of Memory");
        else if (group->how.signal)
            buf_printf(&line, ": %s", strsignal((int)group->how.signal));
        else
            buf_printf(&line, ": Exited with exit code %" PRId64, group->how.exit_code);
        step_client_note(watch->client, "srun: error: %s: %s", group->how.node, line.data);
        VEC_FREE(&group->tasks);
    }
    VEC_FREE(&watch->failures);
    buf_free(&line);
    watch->tell_at = NEVER;
}

static void add_failure(struct watch *watch, const struct step_event *event)
{
    struct failure_group *found = NULL;
    VEC_EACH (group, &watch->failures)
        if (group->how.node == event->node && group->how.exit_code == event->exit_code &&
            group->how.signal == event->signal && group->how.outcome == event->outcome)
            found = group;
    if (!found) {
        found = VEC_ADD(&watch->failures);
        found->how = *event;
    }
    spans_add(&found->tasks, event->task);
    watch->tell_at = MIN_OF(watch->tell_at, clock_steady_ms() + GATHER_MS);
}

static void terminate(struct watch *watch)
{
    tell_failures(watch);
    SAY(watch, "Terminating StepId=" STEP, STEP_OF(watch->client));
    step_client_stop(watch->client, OUTCOME_CANCELLED, false);
}

static void hear_exit(struct watch *watch, const struct step_event *event)
{
    const struct step_client *client = watch->client;
    const struct srun *srun = watch->srun;
    bool failed = event->exit_code || event->signal;
    watch->lacked_memory |= event->outcome == OUTCOME_OUT_OF_MEMORY;
    if (failed)
        add_failure(watch, event);
    if (failed && srun->kill_on_bad_exit && client->tasks_left && !client->is_stopped &&
        !watch->told_of_stopping)
        terminate(watch);
    if (srun->wait && client->tasks_left == client->step.tasks - 1)
        watch->stop_at = clock_steady_ms() + 1000 * srun->wait;
}

static void hear_stopping(struct watch *watch)
{
    if (!watch->told_of_stopping)
        SAY(watch, "Job step aborted: Waiting for job step to finish.");
    watch->told_of_stopping = true;
}

/* Straight to the terminal, since the user may be asking why the output stands still. */
static void tell_states(const struct watch *watch)
{
    static const char *const words[] = {"running", "exited", "exited abnormally"};
    const struct step_client *client = watch->client;
    struct spans sets[COUNT_OF(words)] = {0};
    for (int64_t task = 0; task < client->step.tasks; task++)
        spans_add(&sets[client->tasks[task].has_ended + client->tasks[task].has_failed], task);
    for (size_t i = 0; i < COUNT_OF(sets); i++) {
        struct buf tasks = {0};
        format_tasks(&sets[i], &tasks);
        if (sets[i].count)
            inform("StepId=" STEP " %s: %s", STEP_OF(client), tasks.data, words[i]);
        buf_free(&tasks);
        VEC_FREE(&sets[i]);
    }
}

static void force_end(struct watch *watch)
{
    if (!watch->client->is_hurried)
        SAY(watch, "forcing job termination");
    step_client_stop(watch->client, OUTCOME_CANCELLED, true);
}

static void kill_tasks(struct watch *watch)
{
    force_end(watch);
    step_client_signal(watch->client, SIGKILL);
    watch->leave_at = MIN_OF(watch->leave_at, clock_steady_ms() + 1000 * LAST_WAIT_SECONDS);
}

/* One Ctrl-C shows the tasks' states, a second soon after ends them, and a third stops waiting. */
static void hear_interrupt(struct watch *watch)
{
    const struct srun *srun = watch->srun;
    struct step_client *client = watch->client;
    int64_t now = clock_steady_ms();
    bool is_repeat = now - watch->interrupted_at <= SECOND_INTERRUPT_MS;
    watch->interrupted_at = now;
    if (client->is_hurried) {
        watch->leave_at = now;
    } else if (is_repeat || srun->quit_on_interrupt || srun->disable_status) {
        SAY(watch, "sending Ctrl-C to StepId=" STEP, STEP_OF(client));
        step_client_signal(client, SIGINT);
        if (is_repeat || srun->quit_on_interrupt)
            force_end(watch);
    } else {
        inform("interrupt (one more within 1 sec to abort)");
        tell_states(watch);
    }
}

static void hear_signal(struct watch *watch, int number)
{
    if (number == SIGCHLD || (number == SIGTERM && step_term_is_notice()))
        return;
    if (number == SIGINT && !watch->client->plan.pty) {
        hear_interrupt(watch);
    } else if (number == SIGQUIT) {
        kill_tasks(watch);
    } else if (number == SIGTERM || number == SIGHUP) {
        force_end(watch);
    } else {
        step_client_signal(watch->client, number);
    }
}

static void keep_time(struct watch *watch)
{
    int64_t now = clock_steady_ms();
    watch->client->is_left = now >= watch->leave_at;
    if (now >= watch->tell_at)
        tell_failures(watch);
    if (now < watch->stop_at)
        return;
    watch->stop_at = NEVER;
    if (watch->client->tasks_left && !watch->client->is_stopped) {
        inform("First task exited %" PRId64 "s ago", watch->srun->wait);
        tell_states(watch);
        terminate(watch);
    }
}

static void follow(struct watch *watch)
{
    struct step_event event;
    while (step_client_next(
        watch->client, MIN_OF(watch->tell_at, MIN_OF(watch->stop_at, watch->leave_at)), &event)) {
        if (event.kind == EVENT_EXIT)
            hear_exit(watch, &event);
        else if (event.kind == EVENT_STOPPING)
            hear_stopping(watch);
        else if (event.kind == EVENT_INTERRUPT)
            hear_signal(watch, (int)event.signal);
        keep_time(watch);
    }
}

int srun_watch(const struct srun *srun, struct step_client *client)
{
    struct watch watch = {srun,
                          client,
                          .tell_at = NEVER,
                          .stop_at = NEVER,
                          .leave_at = NEVER,
                          .interrupted_at = INT32_MIN};
    follow(&watch);
    tell_failures(&watch);
    if (step_client_fault(client))
        step_client_note(client, "srun: error: StepId=" STEP ": %s", STEP_OF(client),
                         step_client_fault(client));
    follow(&watch);
    return watch.lacked_memory ? OUT_OF_MEMORY_STATUS : step_client_status(client);
}
