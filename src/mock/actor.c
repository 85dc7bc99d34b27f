#include "mock/actor.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "mock/script.h"

#define NEVER INT64_MAX

/* Its times are in milliseconds, on the loop's clock. */
struct actor {
    uv_timer_t timer;
    struct ledger *ledger;
    struct part_status status;
    bool leads;
    bool has_news;
    bool gated;
    int64_t sleep; /* NEVER if there is no script */
    int64_t walltime;
    enum method restraint;
    int64_t paused_at;
    int64_t paused_for;
    enum outcome stop;
    int64_t signal_serial;
    int64_t fatal_signal;
};

static int64_t now_of(const struct actor *actor)
{
    return (int64_t)uv_now(actor->timer.loop);
}

/* A sleep counts on while it is frozen, but cannot end until it thaws. */
static int64_t wakes_at(const struct actor *actor)
{
    bool can_wake =
        actor->status.began_ms && actor->sleep != NEVER && actor->restraint != METHOD_SUSPEND;
    return can_wake ? actor->status.began_ms + actor->sleep : NEVER;
}

static int64_t times_out_at(const struct actor *actor)
{
    bool counts = actor->status.began_ms && actor->walltime && actor->restraint < METHOD_LOWER;
    return counts ? actor->status.began_ms + actor->paused_for + actor->walltime : NEVER;
}

static void end(struct actor *actor, enum outcome outcome, int64_t signal)
{
    struct part_status *status = &actor->status;
    status->outcome = outcome;
    status->has_status = status->pid != 0;
    status->exit_signal = status->pid ? signal : 0;
    if (status->began_ms)
        status->lasted_ms = MAX_OF(now_of(actor) - status->began_ms, 1);
    ledger_part_over(actor->ledger, status, FOUND_ENDED);
}

static void begin(struct actor *actor)
{
    static pid_t self;
    self = self ? self : getpid();
    actor->status.began_ms = now_of(actor);
    actor->status.pid = actor->sleep == NEVER ? 0 : self;
    actor->has_news = true;
}

static void tell(struct actor *actor)
{
    actor->has_news = false;
    ledger_progress(actor->ledger, &actor->status);
    if (actor->status.steps.count)
        attr_reset(schema_find(&part_status_schema, "steps"), &actor->status);
}

static void on_due(uv_timer_t *timer)
{
    struct actor *actor = timer->data;
    int64_t now = now_of(actor);
    if (actor->leads && !actor->status.began_ms && !actor->gated && !actor->stop)
        begin(actor);
    if (actor->has_news)
        tell(actor);
    int64_t due = MIN_OF(wakes_at(actor), times_out_at(actor));
    if (due <= now && due == wakes_at(actor))
        end(actor, OUTCOME_COMPLETED, 0);
    else if (actor->stop || due <= now)
        end(actor, actor->stop ? actor->stop : OUTCOME_TIMEOUT, SIGTERM);
    else if (actor->fatal_signal)
        end(actor, OUTCOME_FAILED, actor->fatal_signal);
    else if (due != NEVER)
        uv_timer_start(timer, on_due, (uint64_t)(due - now), 0);
}

static void wake(struct actor *actor)
{
    uv_timer_start(&actor->timer, on_due, 0, 0);
}

static void yield(struct actor *actor, const struct yield_order *wish)
{
    if (actor->restraint >= METHOD_LOWER && actor->status.began_ms)
        actor->paused_for += now_of(actor) - MAX_OF(actor->paused_at, actor->status.began_ms);
    actor->paused_at = now_of(actor);
    actor->restraint = wish->restraint;
    actor->status.yielded = wish->serial;
    actor->status.checkpointed = actor->leads && wish->eviction == METHOD_CHECKPOINT;
    actor->has_news = true;
}

static bool kills_a_sleep(int64_t signal)
{
    static const int harmless[] = {0,       SIGCHLD, SIGCONT, SIGURG, SIGWINCH,
                                   SIGSTOP, SIGTSTP, SIGTTIN, SIGTTOU};
    for (size_t i = 0; i < COUNT_OF(harmless); i++)
        if (signal == harmless[i])
            return false;
    return true;
}

void actor_steer(struct actor *actor, const struct steering *steering)
{
    struct part_status *status = &actor->status;
    actor->walltime = MIN_OF(steering->walltime, SLEEP_LONGEST_MS / 1000) * 1000;
    actor->gated = steering->gated;
    actor->stop = actor->stop ? actor->stop : steering->stop;
    if (steering->yield.serial > status->yielded)
        yield(actor, &steering->yield);
    if (steering->signal_serial > actor->signal_serial && status->pid &&
        steering->signal.scope != SIGNAL_STEPS && kills_a_sleep(steering->signal.number))
        actor->fatal_signal = steering->signal.number;
    actor->signal_serial = MAX_OF(actor->signal_serial, steering->signal_serial);
    status->prepared |= steering->gated;
    status->stop_asked = MAX_OF(status->stop_asked, steering->ask_stop);
    if (steering->hosts.count)
        status->listed_nodes = (int64_t)steering->hosts.count;
    actor->has_news |= status->prepared || status->stop_asked || status->listed_nodes;
    wake(actor);
}

void actor_order_step(struct actor *actor, const struct step_order *step)
{
    if (step->forget)
        return;
    *VEC_ADD(&actor->status.steps) =
        (struct step_status){step->id, .outcome = OUTCOME_LAUNCH_FAILED, .exit_code = 1,
                             .note = text_copy("a mock node runs no steps")};
    actor->has_news = true;
    wake(actor);
}

struct actor *actor_start(uv_loop_t *loop, struct ledger *ledger, const struct order *launch)
{
    struct actor *actor = mem_alloc(1, sizeof *actor);
    bool has_script = launch->rank == 0 && !launch->job.no_script;
    *actor = (struct actor){.ledger = ledger,
                            .status = {launch->job_id, launch->run},
                            .leads = launch->rank == 0,
                            .sleep = has_script ? script_sleep_ms(&launch->files) : NEVER};
    uv_timer_init(loop, &actor->timer);
    actor->timer.data = actor;
    actor_steer(actor, &launch->steering);
    return actor;
}

bool actor_plays(const struct actor *actor, const struct part_status *part)
{
    return actor->status.job_id == part->job_id && actor->status.run == part->run;
}

static void on_closed(uv_handle_t *timer)
{
    struct actor *actor = timer->data;
    object_free(&part_status_schema, &actor->status);
    free(actor);
}

void actor_dismiss(struct actor *actor)
{
    uv_close((uv_handle_t *)&actor->timer, on_closed);
}
