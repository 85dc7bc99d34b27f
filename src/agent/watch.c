#include "agent/watch.h"

#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/channel.h"
#include "agent/descriptors.h"
#include "agent/gauge.h"
#include "agent/resize.h"
#include "base/clock.h"

/* A job that is over by then costs the server one report, not two. */
enum { FIRST_NEWS_MS = 50 };

int64_t watch_ms(int64_t seconds)
{
    return MIN_OF(seconds, MOST_SECONDS) * 1000;
}

bool watch_holds_only(const struct shepherd *self)
{
    return self->order.rank != 0 || self->order.job.no_script;
}

/* The script's pid is not reused before it is reaped, so it is safe to use only until then. */
struct family watch_family(const struct shepherd *self)
{
    const struct cgroup *tracker = cgroups_find(&self->launch.record->cgroups, ABILITY_CGROUP_KILL);
    return (struct family){getpid(),
                           self->running ? self->launch.pid : 0,
                           self->yield.saver.pid,
                           self->launch.placed ? tracker->path : NULL,
                           &self->door.guests,
                           &self->crew.ushers};
}

int64_t watch_elapsed(const struct shepherd *self, int64_t now)
{
    return (self->paused_at ? self->paused_at : now) - self->started_at;
}

void watch_pause_clock(struct shepherd *self, bool paused)
{
    int64_t now = clock_steady_ms();
    self->started_at = now - watch_elapsed(self, now);
    self->paused_at = paused ? now : 0;
}

static void note_exit(struct shepherd *self, int how)
{
    struct part_status *status = &self->status;
    char *complaint = launch_complaint(&self->launch);
    self->running = false;
    status->ended = clock_wall_ms() / 1000;
    status->lasted_ms = MAX_OF(clock_steady_ms() - status->began_ms, 1);
    if (complaint) {
        status->outcome = OUTCOME_LAUNCH_FAILED;
        status->node_fault = WIFEXITED(how) && WEXITSTATUS(how) == LAUNCH_NODE_FAULT;
        text_give(&status->note, complaint);
        return;
    }
    status->has_status = true;
    status->exit_code = WIFEXITED(how) ? WEXITSTATUS(how) : 0;
    status->exit_signal = WIFSIGNALED(how) ? WTERMSIG(how) : 0;
}

void watch_expect_children(struct shepherd *self)
{
    if (self->has_children)
        return;
    self->has_children = true;
    self->news_at = MIN_OF(self->news_at, clock_steady_ms() + FIRST_NEWS_MS);
    yield_enforce(self);
}

void watch_reap(struct shepherd *self)
{
    pid_t pid = 0;
    for (int how = 0; (pid = waitpid(-1, &how, WNOHANG | __WALL)) > 0;)
        if (self->running && pid == self->launch.pid)
            note_exit(self, how);
        else if (pid == self->yield.saver.pid)
            yield_saver_ended(self, how);
        else
            crew_child_ended(self, pid);
    self->has_children &= pid == 0;
}

void watch_signal(const struct shepherd *self, struct job_signal signal)
{
    if (!self->has_children || !signal.number || (!self->running && !watch_holds_only(self)))
        return;
    if (restraint_withholds(&self->yield.restraint, signal.number))
        return;
    if (signal.scope == SIGNAL_ALL)
        family_signal(watch_family(self), (int)signal.number);
    else if (signal.scope == SIGNAL_STEPS)
        crew_signal(self, signal.number);
    else if (self->running)
        kill(self->launch.pid, (int)signal.number);
}

bool watch_is_at_work(const struct shepherd *self)
{
    if (self->phase != PHASE_RUNNING)
        return self->phase == PHASE_PREPARING;
    return self->running || watch_holds_only(self) || yield_is_saving(self);
}

/* One that comes before the script starts waits for it. */
static void pass_on_signal(struct shepherd *self)
{
    if (self->phase == PHASE_PREPARING || self->steering.signal_serial <= self->signalled)
        return;
    self->signalled = self->steering.signal_serial;
    watch_signal(self, self->steering.signal);
}

void watch_steer(struct shepherd *self, const struct steering *wish)
{
    if (!wish->walltime || wish->walltime > self->steering.walltime)
        self->stop.warned = false;
    object_free(&steering_schema, &self->steering);
    object_copy(&steering_schema, &self->steering, wish);
    pass_on_signal(self);
    yield_obey(self);
    stopping_obey(self);
}

/* Slots are left out, since they need not fit a packet and the agent has them. */
bool watch_tell_agent(struct shepherd *self, enum outcome outcome)
{
    struct part_status news = self->status;
    news.slots = (struct spans){0};
    news.outcome = outcome;
    if (self->agent < 0 || !channel_send(self->agent, &part_status_schema, &news))
        return false;
    event_hooks_told(&self->status.hook_results);
    return true;
}

static bool has_answers(const struct part_status *status)
{
    return status->yielded || status->prepared || status->stop_asked || status->listed_nodes ||
           status->hook_results.count;
}

/* An old connection is read to its end before the next is taken, which keeps steering in order. */
static void hear_agent(struct shepherd *self)
{
    if (self->agent < 0) {
        self->agent = descriptors_accept(self->listener);
        if (has_answers(&self->status))
            watch_tell_agent(self, OUTCOME_NONE);
        if (self->has_children)
            self->news_at = MIN_OF(self->news_at, clock_steady_ms() + FIRST_NEWS_MS);
        return;
    }
    struct behest wish;
    enum channel_result result;
    while ((result = channel_receive(self->agent, &behest_schema, &wish)) == CHANNEL_MESSAGE) {
        if (wish.is_for_step)
            crew_obey(self, &wish.step);
        else if (!wish.is_roll_call)
            watch_steer(self, &wish.steering);
        object_free(&behest_schema, &wish);
    }
    if (result == CHANNEL_CLOSED) {
        close(self->agent);
        self->agent = -1;
    }
}

/* TERM for a shepherd means that the host is shutting down. */
static void hear_signals(struct shepherd *self)
{
    bool terminated = false;
    for (struct signalfd_siginfo info; read(self->signals, &info, sizeof info) > 0;)
        terminated |= info.ssi_signo == SIGTERM;
    watch_reap(self);
    if (terminated && !stopping_has_begun(&self->stop) && watch_is_at_work(self)) {
        text_set(&self->status.note, "the job's shepherd was sent TERM, as at a shutdown");
        stopping_begin(self, OUTCOME_NODE_FAILED);
    }
}

/* The job is remembered only now, so that its start does not wait for that. */
static void give_news(struct shepherd *self, int64_t now)
{
    event_hooks_remember(self);
    self->news_at = self->has_children ? now + gauge_interval(self, now) : NEVER;
    if (!self->has_children)
        return;
    gauge_measure(self);
    watch_tell_agent(self, OUTCOME_NONE);
}

static void keep_time(struct shepherd *self)
{
    int64_t now = clock_steady_ms();
    if (now >= self->news_at)
        give_news(self, now);
    resize_advance(self);
    int64_t yield_at = yield_advance(self, now);
    int64_t stop_at = stopping_advance(self, now);
    int64_t crew_at = crew_advance(self, now);
    self->next_at = MIN_OF(MIN_OF(yield_at, stop_at), MIN_OF(crew_at, self->news_at));
}

void watch_turn(struct shepherd *self)
{
    struct pollfd events[] = {
        {self->signals, POLLIN},
        {self->agent >= 0 ? self->agent : self->listener, POLLIN},
        {self->launch.capture.read_end, POLLIN},
        {event_hooks_fd(&self->hooks), POLLIN},
        {crew_fd(&self->crew), POLLIN},
        {login_fd(&self->door), POLLIN},
    };
    int64_t wait = MIN_OF(self->next_at, event_hooks_deadline(&self->hooks));
    wait = MIN_OF(wait, login_deadline(&self->door)) - clock_steady_ms();
    poll(events, COUNT_OF(events), (int)MIN_OF(MAX_OF(wait, 0), INT32_MAX));
    self->turns++;
    if (events[0].revents)
        hear_signals(self);
    if (events[1].revents)
        hear_agent(self);
    if (events[2].revents)
        capture_read(&self->launch.capture);
    if (events[3].revents || clock_steady_ms() >= event_hooks_deadline(&self->hooks))
        event_hooks_step(self);
    if (events[4].revents)
        crew_hear(self);
    login_advance(self, events[5].revents);
    keep_time(self);
}

static bool is_over(const struct shepherd *self)
{
    if (!stopping_has_begun(&self->stop))
        return !watch_is_at_work(self);
    return stopping_is_overdue(&self->stop) || (self->stop.terminated && !self->has_children);
}

void watch_part(struct shepherd *self)
{
    self->phase = PHASE_RUNNING;
    self->started_at = self->next_at = clock_steady_ms();
    self->paused_at = self->paused_at ? self->started_at : 0;
    self->news_at = self->started_at + FIRST_NEWS_MS;
    yield_enforce(self);
    pass_on_signal(self);
    while (!is_over(self))
        watch_turn(self);
}
