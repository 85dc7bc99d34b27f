#include "agent/stopping.h"

#include <inttypes.h>
#include <poll.h>
#include <signal.h>

#include "agent/watch.h"
#include "base/clock.h"

static void schedule_term(struct shepherd *self)
{
    struct stopping *stop = &self->stop;
    int64_t now = clock_steady_ms();
    stop->preterm_owed = false;
    stop->term_at = self->steering.kill_delay ? MAX_OF(now, self->yield.heed_until) : now;
    stop->kill_at = stop->term_at + watch_ms(self->steering.kill_delay);
    /* A job that has just been given notice must run to hear it. */
    if (stop->term_at > now)
        yield_let_go(self);
}

void stopping_begin(struct shepherd *self, enum outcome outcome)
{
    struct stopping *stop = &self->stop;
    if (stopping_has_begun(stop))
        return;
    time_t wall = clock_wall_ms() / 1000;
    stop->notice = (struct stop_notice){
        .outcome = outcome,
        .elapsed = (watch_elapsed(self, clock_steady_ms()) + 999) / 1000,
        .walltime = self->steering.walltime,
        .yielded_to = self->yield.wish.job,
    };
    localtime_r(&wall, &stop->notice.when);
    stop->preterm_owed =
        !stop->preterm_accepted && (outcome == OUTCOME_CANCELLED || outcome == OUTCOME_REQUEUED ||
                                    outcome == OUTCOME_PREEMPTED);
    if (!stop->preterm_owed)
        schedule_term(self);
}

void stopping_obey(struct shepherd *self)
{
    struct stopping *stop = &self->stop;
    const struct steering *wish = &self->steering;
    if (wish->stop == OUTCOME_NONE)
        return;
    /* A repeated stop can shorten the wait, but never prolong it. */
    if (stop->preterm_owed && !wish->kill_delay)
        schedule_term(self);
    else if (stopping_has_begun(stop) && !stop->preterm_owed)
        stop->kill_at = MIN_OF(stop->kill_at, clock_steady_ms() + watch_ms(wish->kill_delay));
    if (watch_is_at_work(self)) {
        stop->ordered = wish->stop;
        stopping_begin(self, wish->stop);
    }
}

static void run_preterm(struct shepherd *self)
{
    struct stopping *stop = &self->stop;
    bool is_asked = self->steering.ask_stop > self->status.stop_asked;
    if (!is_asked && !stop->preterm_owed)
        return;
    enum opinion opinion = self->phase == PHASE_RUNNING && !stop->terminated
                               ? event_hooks_ask(self, HOOK_EXECJOB_PRETERM)
                               : OPINION_ACCEPTED;
    if (opinion == OPINION_AWAITED)
        return;
    stop->preterm_accepted = opinion == OPINION_ACCEPTED;
    if (stop->preterm_owed)
        schedule_term(self);
    if (is_asked) {
        self->status.stop_asked = self->steering.ask_stop;
        watch_tell_agent(self, OUTCOME_NONE);
    }
}

/* In this order, a stopped process wakes to its TERM and does no more work first. */
static void terminate(struct shepherd *self)
{
    self->stop.term_at = NEVER;
    self->stop.terminated = true;
    crew_stop(self);
    if (self->has_children)
        family_signal(watch_family(self), SIGTERM);
    yield_let_go(self);
    if (self->has_children)
        family_signal(watch_family(self), SIGCONT);
}

static int64_t end_time(const struct shepherd *self)
{
    bool is_on = self->running || (watch_holds_only(self) && self->phase == PHASE_RUNNING);
    if (!is_on || !self->steering.walltime || stopping_has_begun(&self->stop) || self->paused_at)
        return NEVER;
    return self->started_at + watch_ms(self->steering.walltime);
}

/* However long the lead, the script gets a moment to set its trap. */
static int64_t warning_time(const struct shepherd *self)
{
    const struct job *job = &self->order.job;
    if (end_time(self) == NEVER || !job->warning.number || self->stop.warned)
        return NEVER;
    return MAX_OF(end_time(self) - watch_ms(job->warning_lead), self->started_at + watch_ms(1));
}

/* Its use is as last measured, so a job can overrun by a few seconds. */
static void check_cpu_time(struct shepherd *self)
{
    int64_t limit = self->launch.context.cpu_limit;
    int64_t used = (self->status.usage.user_ms + self->status.usage.system_ms) / 1000;
    if (!limit || used <= limit || !watch_is_at_work(self) || stopping_has_begun(&self->stop))
        return;
    stopping_begin(self, OUTCOME_TIMEOUT);
    self->stop.notice.of_cpu = true;
    self->stop.notice.elapsed = used;
    self->stop.notice.walltime = limit;
}

static int64_t launch_deadline(const struct shepherd *self)
{
    bool is_watched = self->running && self->order.launch_timeout && self->launch.complaint > 0 &&
                      !self->stop.is_launch_checked && !stopping_has_begun(&self->stop) &&
                      !self->paused_at;
    return is_watched ? self->started_at + watch_ms(self->order.launch_timeout) : NEVER;
}

/* The pipe for its complaint closes when it becomes the script. */
static bool is_launching(const struct launch *launch)
{
    return poll(&(struct pollfd){launch->complaint, POLLIN}, 1, 0) == 0;
}

/* The job will be started again, so no line of its script may run. Hence the second look, once STOP
 * is pending. The node is not blamed: a user could drain it by sending output to a FIFO. */
static void check_launch(struct shepherd *self)
{
    const struct launch *launch = &self->launch;
    self->stop.is_launch_checked = true;
    if (!is_launching(launch) || kill(launch->pid, SIGSTOP) != 0)
        return;
    if (!is_launching(launch)) {
        kill(launch->pid, SIGCONT);
        return;
    }
    kill(launch->pid, SIGKILL);
    self->running = false;
    self->status.outcome = OUTCOME_START_FAILED;
    text_give(
        &self->status.note,
        text_format(
            "the script had not started on %s after launch_timeout, %" PRId64
            " s; check the node's name service, and the job's input, output and working folder",
            launch->site->name, self->order.launch_timeout));
}

int64_t stopping_advance(struct shepherd *self, int64_t now)
{
    struct stopping *stop = &self->stop;
    if (now >= warning_time(self)) {
        stop->warned = true;
        watch_signal(self, self->order.job.warning);
    }
    /* Every part warns its own tasks, but the first decides for all. */
    if (self->order.rank == 0 && now >= end_time(self))
        stopping_begin(self, OUTCOME_TIMEOUT);
    if (now >= launch_deadline(self))
        check_launch(self);
    check_cpu_time(self);
    run_preterm(self);
    now = clock_steady_ms();
    if (now >= stop->term_at)
        terminate(self);
    int64_t end = self->order.rank == 0 ? end_time(self) : NEVER;
    int64_t next = MIN_OF(MIN_OF(warning_time(self), end), stop->term_at);
    next = MIN_OF(next, launch_deadline(self));
    return self->phase == PHASE_ENDING ? next : MIN_OF(next, stop->kill_at);
}

bool stopping_is_overdue(const struct stopping *stopping)
{
    return stopping->terminated && clock_steady_ms() >= stopping->kill_at;
}
