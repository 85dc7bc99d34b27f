#include "agent/watch.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/channel.h"
#include "agent/enclosure.h"
#include "agent/family.h"
#include "base/clock.h"

enum {
    FIRST_NEWS_MS = 50, /* a job that is over by then costs the server one report, not two */
    NEWS_MS = 5000,
    BRISK_NEWS_MS = 500, /* while its memory or CPU time is awaited, and a cgroup counts them */
    NOTABLE_MEM = 16 << 20,
};

int64_t watch_ms(int64_t seconds)
{
    return MIN_OF(seconds, MOST_SECONDS) * 1000;
}

bool watch_holds_only(const struct shepherd *self)
{
    return self->launch.order->rank != 0;
}

/* The script's pid is not reused before it is reaped, so it is safe to use only until then. */
struct family watch_family(const struct shepherd *self)
{
    return (struct family){getpid(), self->running ? self->launch.pid : 0, self->yield.saver.pid};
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
    if (complaint) {
        status->outcome = OUTCOME_LAUNCH_FAILED;
        text_give(&status->note, complaint);
        return;
    }
    status->has_status = true;
    status->exit_code = WIFEXITED(how) ? WEXITSTATUS(how) : 0;
    status->exit_signal = WIFSIGNALED(how) ? WTERMSIG(how) : 0;
}

void watch_reap(struct shepherd *self)
{
    pid_t pid = 0;
    for (int how = 0; (pid = waitpid(-1, &how, WNOHANG | __WALL)) > 0;)
        if (self->running && pid == self->launch.pid)
            note_exit(self, how);
        else if (pid == self->yield.saver.pid)
            yield_saver_ended(self, how);
    self->has_children = pid == 0;
}

void watch_signal(const struct shepherd *self, struct job_signal signal)
{
    if (!self->running || !signal.number)
        return;
    if (signal.scope == SIGNAL_ALL)
        family_signal(watch_family(self), (int)signal.number);
    else if (signal.scope == SIGNAL_SCRIPT)
        kill(self->launch.pid, (int)signal.number);
    if (signal.number == SIGCONT && self->stop.outcome == OUTCOME_NONE)
        restraint_stop_again(&self->yield.restraint, watch_family(self));
}

static bool is_at_work(const struct shepherd *self)
{
    return self->running || watch_holds_only(self) || yield_is_saving(self);
}

static void stop(struct shepherd *self, enum outcome outcome)
{
    if (self->stop.outcome != OUTCOME_NONE)
        return;
    int64_t now = clock_steady_ms();
    time_t wall = clock_wall_ms() / 1000;
    self->stop.outcome = outcome;
    self->stop.elapsed = (watch_elapsed(self, now) + 999) / 1000;
    self->stop.walltime = self->steering.walltime;
    localtime_r(&wall, &self->stop.when);
    self->stop.yielded_to = self->yield.wish.job;
    self->term_at = self->steering.kill_delay ? MAX_OF(now, self->yield.heed_until) : now;
    self->kill_at = self->term_at + watch_ms(self->steering.kill_delay);
    /* A job that has just been given notice must run to hear it. */
    if (self->term_at > now)
        yield_let_go(self);
}

/* In this order, a stopped process wakes to its TERM and does no more work first. */
static void terminate(struct shepherd *self)
{
    self->term_at = NEVER;
    if (self->has_children)
        family_signal(watch_family(self), SIGTERM);
    yield_let_go(self);
    if (self->has_children)
        family_signal(watch_family(self), SIGCONT);
}

static void steer(struct shepherd *self, const struct steering *wish)
{
    int64_t serial = self->steering.signal_serial;
    if (!wish->walltime || wish->walltime > self->steering.walltime)
        self->warned = false;
    object_free(&steering_schema, &self->steering);
    object_copy(&steering_schema, &self->steering, wish);
    self->steering.signal_serial = MAX_OF(serial, wish->signal_serial);
    if (wish->signal_serial > serial)
        watch_signal(self, wish->signal);
    yield_obey(self);
    if (wish->stop == OUTCOME_NONE)
        return;
    if (is_at_work(self)) {
        self->ordered = wish->stop;
        stop(self, wish->stop);
    }
    /* A repeated stop can shorten the wait, but never prolong it. */
    int64_t latest = clock_steady_ms() + watch_ms(wish->kill_delay);
    if (self->stop.outcome != OUTCOME_NONE)
        self->kill_at = MIN_OF(self->kill_at, latest);
}

static bool cgroups_suffice(const struct shepherd *self)
{
    const struct cgroups *cgroups = &self->launch.record->cgroups;
    const struct cgroup *tracker = cgroups_find(cgroups, ABILITY_CGROUP_KILL);
    return tracker && tracker->unified && cgroups_find(cgroups, ABILITY_MEMORY_LIMIT);
}

/* Each change is reported at once, so small ones are left to add up. */
static void note_resident(struct shepherd *self, int64_t by_process)
{
    int64_t by_cgroup = enclosure_resident(&self->launch.record->cgroups);
    int64_t now = by_cgroup == UNSET ? by_process : by_cgroup;
    int64_t *told = &self->status.resident;
    if (llabs(now - *told) > MAX_OF(*told / 16, NOTABLE_MEM))
        *told = now;
}

void watch_measure(struct shepherd *self)
{
    const struct cgroups *cgroups = &self->launch.record->cgroups;
    int64_t resident = 0;
    struct usage now = family_usage(self->has_children && !cgroups_suffice(self), &resident);
    if (self->running && !self->status.mem)
        note_resident(self, resident);
    struct usage *most = &self->status.usage;
    enclosure_measure(cgroups, &now);
    most->user_ms = MAX_OF(most->user_ms, now.user_ms);
    most->system_ms = MAX_OF(most->system_ms, now.system_ms);
    most->peak_mem = MAX_OF(most->peak_mem, now.peak_mem);
}

/* Slots are left out, since they need not fit a packet and the agent has them. */
bool watch_tell_agent(const struct shepherd *self, enum outcome outcome)
{
    struct part_status news = self->status;
    news.slots = (struct spans){0};
    news.outcome = outcome;
    return self->agent >= 0 && channel_send(self->agent, &part_status_schema, &news);
}

/* An old connection is read to its end before the next is taken, which keeps steering in order. */
static void hear_agent(struct shepherd *self)
{
    if (self->agent < 0) {
        self->agent = accept4(self->listener, NULL, NULL, SOCK_CLOEXEC);
        if (self->status.yielded)
            watch_tell_agent(self, OUTCOME_NONE);
        if (self->running)
            self->news_at = MIN_OF(self->news_at, clock_steady_ms() + FIRST_NEWS_MS);
        return;
    }
    struct steering wish;
    enum channel_result result;
    while ((result = channel_receive(self->agent, &steering_schema, &wish)) == CHANNEL_MESSAGE) {
        steer(self, &wish);
        object_free(&steering_schema, &wish);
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
    if (terminated && self->stop.outcome == OUTCOME_NONE && is_at_work(self)) {
        text_set(&self->status.note, "the job's shepherd was sent TERM, as at a shutdown");
        stop(self, OUTCOME_NODE_FAILED);
    }
}

static int64_t end_time(const struct shepherd *self)
{
    if (!self->running || !self->steering.walltime || self->stop.outcome != OUTCOME_NONE ||
        self->paused_at)
        return NEVER;
    return self->started_at + watch_ms(self->steering.walltime);
}

/* However long the lead, the script gets a moment to set its trap. */
static int64_t warning_time(const struct shepherd *self)
{
    const struct job *job = &self->launch.order->job;
    if (end_time(self) == NEVER || !job->warning.number || self->warned)
        return NEVER;
    return MAX_OF(end_time(self) - watch_ms(job->warning_lead), self->started_at + watch_ms(1));
}

/* A job takes most of its memory early, so it is measured more often then. */
static int64_t news_interval(const struct shepherd *self, int64_t now)
{
    if (self->status.mem && self->launch.order->job.checkpoint != CHECKPOINT_BY_CPU)
        return NEWS_MS;
    int64_t longest = cgroups_suffice(self) && !self->paused_at ? BRISK_NEWS_MS : NEWS_MS;
    return MIN_OF(MAX_OF(watch_elapsed(self, now) / 4, BRISK_NEWS_MS / 2), longest);
}

/* Does what is due, and returns when the next thing is. */
static int64_t keep_time(struct shepherd *self, int64_t now)
{
    int64_t yield_at = yield_advance(self, now);
    int64_t end_at = end_time(self);
    int64_t warn_at = warning_time(self);
    if (now >= warn_at) {
        self->warned = true;
        watch_signal(self, self->launch.order->job.warning);
    }
    if (now >= end_at)
        stop(self, OUTCOME_TIMEOUT);
    if (now >= self->term_at)
        terminate(self);
    if (now >= self->news_at) {
        self->news_at = now + news_interval(self, now);
        watch_measure(self);
        watch_tell_agent(self, OUTCOME_NONE);
    }
    const int64_t times[] = {yield_at,      warn_at,       end_at,
                             self->news_at, self->term_at, self->kill_at};
    int64_t next = NEVER;
    for (size_t i = 0; i < COUNT_OF(times); i++)
        next = MIN_OF(next, times[i]);
    return next;
}

static bool is_over(const struct shepherd *self)
{
    if (self->stop.outcome != OUTCOME_NONE)
        return self->term_at == NEVER &&
               (!self->has_children || clock_steady_ms() >= self->kill_at);
    return !is_at_work(self);
}

void watch_part(struct shepherd *self)
{
    self->started_at = clock_steady_ms();
    self->kill_at = self->term_at = NEVER;
    self->news_at = self->running ? self->started_at + FIRST_NEWS_MS : NEVER;
    steer(self, &self->launch.order->steering);
    while (!is_over(self)) {
        int64_t next = keep_time(self, clock_steady_ms());
        if (is_over(self))
            break;
        struct pollfd events[] = {
            {self->signals, POLLIN},
            {self->agent >= 0 ? self->agent : self->listener, POLLIN},
            {self->launch.capture.read_end, POLLIN},
        };
        poll(events, COUNT_OF(events), (int)MIN_OF(MAX_OF(next - clock_steady_ms(), 0), INT32_MAX));
        if (events[0].revents)
            hear_signals(self);
        if (events[1].revents)
            hear_agent(self);
        if (events[2].revents)
            capture_read(&self->launch.capture);
    }
}
