/* A shepherd marks the part as started, starts the script, and watches until the part is over:
 *
 *   - when the script ends by itself, at once;
 *   - after a stop, when every process has gone or kill_delay has passed;
 *   - for a part with no script, when it is stopped.
 *
 * It then kills what is left, removes the cgroups and temporary folders, and only after that writes
 * the result. It ends in _exit, and frees nothing. */
#include "agent/shepherd.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/channel.h"
#include "agent/detach.h"
#include "agent/enclosure.h"
#include "agent/environment.h"
#include "agent/errand.h"
#include "agent/family.h"
#include "agent/launch.h"
#include "agent/notice.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/units.h"

#define NEVER INT64_MAX

enum {
    FIRST_NEWS_MS = 50, /* a job that is over by then costs the server one report, not two */
    NEWS_MS = 5000,
    LONGEST_KILL_PAUSE_MS = 2048,
};

struct shepherd {
    struct launch launch;
    struct part_status status;
    struct steering steering;
    int listener;
    int agent; /* -1 while none is connected */
    int signals;
    bool running;      /* the script has started and has not been seen to end */
    bool has_children; /* as of the last reap() */
    bool warned;
    enum outcome ordered; /* the stop that came while the part still ran */
    struct stop_notice stop;
    int64_t started_at; /* these are on the steady clock */
    int64_t kill_at;
    int64_t news_at;
};

static bool holds_only(const struct shepherd *self)
{
    return self->launch.order->rank != 0;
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

static void reap(struct shepherd *self)
{
    pid_t pid = 0;
    for (int how = 0; (pid = waitpid(-1, &how, WNOHANG | __WALL)) > 0;)
        if (self->running && pid == self->launch.pid)
            note_exit(self, how);
    self->has_children = pid == 0;
}

/* The script's pid is not reused before it is reaped, so it is safe to use only until then. */
static void send_signal(const struct shepherd *self, struct job_signal signal)
{
    if (!self->running || !signal.number)
        return;
    if (signal.scope == SIGNAL_ALL)
        family_signal(self->launch.pid, (int)signal.number);
    else if (signal.scope == SIGNAL_SCRIPT)
        kill(self->launch.pid, (int)signal.number);
}

static void stop(struct shepherd *self, enum outcome outcome)
{
    if (self->stop.outcome != OUTCOME_NONE)
        return;
    int64_t now = clock_steady_ms();
    time_t wall = clock_wall_ms() / 1000;
    self->stop.outcome = outcome;
    self->stop.elapsed = (now - self->started_at + 999) / 1000;
    self->stop.walltime = self->steering.walltime;
    localtime_r(&wall, &self->stop.when);
    self->kill_at = now + MIN_OF(self->steering.kill_delay, MOST_SECONDS) * 1000;
    send_signal(self, (struct job_signal){SIGCONT, SIGNAL_ALL});
    send_signal(self, (struct job_signal){SIGTERM, SIGNAL_ALL});
}

static void steer(struct shepherd *self, const struct steering *wish)
{
    int64_t serial = self->steering.signal_serial;
    if (wish->walltime != self->steering.walltime)
        self->warned = self->warned && wish->walltime < self->steering.walltime;
    self->steering = *wish;
    self->steering.signal_serial = MAX_OF(serial, wish->signal_serial);
    if (wish->signal_serial > serial)
        send_signal(self, wish->signal);
    if (wish->stop == OUTCOME_NONE)
        return;
    if (self->running || holds_only(self)) {
        self->ordered = wish->stop;
        stop(self, wish->stop);
    }
    /* A repeated stop can shorten the wait, but never prolong it. */
    int64_t latest = clock_steady_ms() + MIN_OF(wish->kill_delay, MOST_SECONDS) * 1000;
    if (self->stop.outcome != OUTCOME_NONE)
        self->kill_at = MIN_OF(self->kill_at, latest);
}

static void measure(struct shepherd *self)
{
    const struct cgroups *cgroups = &self->launch.record->cgroups;
    const struct cgroup *tracker = cgroups_find(cgroups, ABILITY_CGROUP_KILL);
    bool cgroups_suffice =
        tracker && tracker->unified && cgroups_find(cgroups, ABILITY_MEMORY_LIMIT);
    struct usage now = family_usage(self->has_children && !cgroups_suffice);
    struct usage *most = &self->status.usage;
    enclosure_measure(cgroups, &now);
    most->user_ms = MAX_OF(most->user_ms, now.user_ms);
    most->system_ms = MAX_OF(most->system_ms, now.system_ms);
    most->peak_mem = MAX_OF(most->peak_mem, now.peak_mem);
}

/* Slots are left out, since they need not fit a packet and the agent has them. */
static bool tell_agent(const struct shepherd *self, enum outcome outcome)
{
    struct part_status news = self->status;
    news.slots = (struct ints){0};
    news.outcome = outcome;
    return self->agent >= 0 && channel_send(self->agent, &part_status_schema, &news);
}

/* An old connection is read to its end before the next is taken, which keeps steering in order. */
static void hear_agent(struct shepherd *self)
{
    if (self->agent < 0) {
        self->agent = accept4(self->listener, NULL, NULL, SOCK_CLOEXEC);
        if (self->running)
            self->news_at = MIN_OF(self->news_at, clock_steady_ms() + FIRST_NEWS_MS);
        return;
    }
    struct steering wish;
    enum channel_result result;
    while ((result = channel_receive(self->agent, &steering_schema, &wish)) == CHANNEL_MESSAGE)
        steer(self, &wish);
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
    reap(self);
    if (terminated && self->stop.outcome == OUTCOME_NONE && (self->running || holds_only(self))) {
        text_set(&self->status.note, "the job's shepherd was sent TERM, as at a shutdown");
        stop(self, OUTCOME_NODE_FAILED);
    }
}

/* Does what is due, and returns when the next thing is. */
static int64_t keep_time(struct shepherd *self, int64_t now)
{
    const struct job *job = &self->launch.order->job;
    bool timed = self->running && self->steering.walltime && self->stop.outcome == OUTCOME_NONE;
    int64_t end_at =
        timed ? self->started_at + MIN_OF(self->steering.walltime, MOST_SECONDS) * 1000 : NEVER;
    int64_t warn_at = timed && job->warning.number && !self->warned
                          ? end_at - MIN_OF(job->warning_lead, MOST_SECONDS) * 1000
                          : NEVER;
    if (now >= warn_at) {
        self->warned = true;
        send_signal(self, job->warning);
    }
    if (now >= end_at)
        stop(self, OUTCOME_TIMEOUT);
    if (now >= self->news_at) {
        self->news_at = now + NEWS_MS;
        measure(self);
        tell_agent(self, OUTCOME_NONE);
    }
    return MIN_OF(MIN_OF(warn_at, end_at), MIN_OF(self->news_at, self->kill_at));
}

static bool is_over(const struct shepherd *self)
{
    if (self->stop.outcome != OUTCOME_NONE)
        return !self->has_children || clock_steady_ms() >= self->kill_at;
    return !self->running && !holds_only(self);
}

static void watch(struct shepherd *self)
{
    while (!is_over(self)) {
        int64_t now = clock_steady_ms();
        int64_t next = keep_time(self, now);
        struct pollfd events[] = {
            {self->signals, POLLIN},
            {self->agent >= 0 ? self->agent : self->listener, POLLIN},
        };
        poll(events, COUNT_OF(events), (int)MIN_OF(MAX_OF(next - now, 0), INT32_MAX));
        if (events[0].revents)
            hear_signals(self);
        if (events[1].revents)
            hear_agent(self);
    }
}

/* Waits for a child to die, for longer each time. There is no giving up: the part's resources are
 * not free while a process has them. */
static void pause_for_deaths(struct shepherd *self, int *pause)
{
    struct signalfd_siginfo info;
    if (poll(&(struct pollfd){self->signals, POLLIN}, 1, *pause) == 0 &&
        *pause < LONGEST_KILL_PAUSE_MS && (*pause *= 2) == LONGEST_KILL_PAUSE_MS)
        log_line("job %" PRId64 " has processes that KILL does not end; look for a hung file "
                 "system or device",
                 self->status.job_id);
    while (read(self->signals, &info, sizeof info) > 0)
        continue;
    reap(self);
}

static void kill_children(struct shepherd *self)
{
    for (int pause = 1; self->has_children; pause_for_deaths(self, &pause)) {
        enclosure_kill(&self->launch.record->cgroups);
        family_signal(self->running ? self->launch.pid : 0, SIGKILL);
    }
}

static void clear_away(struct shepherd *self, bool sandbox)
{
    const struct record *record = self->launch.record;
    for (int pause = 1; !enclosure_remove(&record->cgroups); pause_for_deaths(self, &pause))
        enclosure_kill(&record->cgroups);
    if (record->token)
        errand_clear_scratch(record, sandbox);
}

static enum outcome judge(const struct shepherd *self, int64_t oom_kills)
{
    const struct part_status *status = &self->status;
    if (self->ordered != OUTCOME_NONE)
        return self->ordered;
    if (oom_kills)
        return OUTCOME_OUT_OF_MEMORY;
    if (status->outcome != OUTCOME_NONE)
        return status->outcome;
    if (self->stop.outcome != OUTCOME_NONE)
        return self->stop.outcome;
    return status->exit_code || status->exit_signal ? OUTCOME_FAILED : OUTCOME_COMPLETED;
}

static void explain(struct shepherd *self, int64_t oom_kills)
{
    const struct order *order = self->launch.order;
    const char *node = self->launch.site->name;
    struct buf text = {0};
    if (oom_kills) {
        size_format(self->status.mem, &text);
        text_give(&self->status.note,
                  text_format("out of memory: the job needed more than its %s on %s; ask for more",
                              buf_text(&text), node));
        buf_clear(&text);
        notice_out_of_memory(&order->job, node, oom_kills, self->status.mem, &text);
    }
    if (self->stop.outcome != OUTCOME_NONE && self->status.has_status)
        notice_stopped(&order->job, node, &self->stop, &text);
    if (text.size) {
        char *path = launch_error_path(order);
        errand_append(&order->job.owner, path, text.data);
        free(path);
    }
    buf_free(&text);
}

static void start(struct shepherd *self)
{
    const struct steering *first = &self->launch.order->steering;
    struct error err;
    self->started_at = clock_steady_ms();
    if (first->stop != OUTCOME_NONE) {
        self->ordered = self->stop.outcome = first->stop;
    } else if (holds_only(self)) {
        steer(self, first);
    } else if (launch_start(&self->launch, &err)) {
        self->running = self->has_children = true;
        self->status.pid = self->launch.pid;
        self->news_at = self->started_at + FIRST_NEWS_MS;
        steer(self, first);
    } else {
        self->status.outcome = OUTCOME_LAUNCH_FAILED;
        self->status.note = text_copy(err.text);
    }
}

static void tend(struct shepherd *self)
{
    start(self);
    watch(self);
    kill_children(self);
    measure(self);
    int64_t oom_kills = enclosure_oom_kills(&self->launch.record->cgroups, self->status.mem);
    self->status.outcome = judge(self, oom_kills);
    explain(self, oom_kills);
    clear_away(self, self->launch.context.sandbox);
}

static void sweep(struct shepherd *self)
{
    const struct record *record = self->launch.record;
    if (record->token && !cgroups_find(&record->cgroups, ABILITY_CGROUP_KILL)) {
        char *mark = text_format(VARIABLE_MARK "=%s", record->token);
        for (int pause = 1; family_kill_marked((uid_t)record->owner.uid, mark);)
            pause_for_deaths(self, &pause);
        free(mark);
    }
    measure(self);
    clear_away(self, true);
    self->status.outcome = OUTCOME_NODE_FAILED;
    self->status.note =
        text_format("the job's shepherd on %s was killed, or the node restarted, so the job was "
                    "ended and its exit status is unknown",
                    self->launch.site->name);
}

static bool settle_in(struct shepherd *self, struct error *err)
{
    sigset_t heard;
    sigemptyset(&heard);
    sigaddset(&heard, SIGCHLD);
    sigaddset(&heard, SIGTERM);
    setsid();
    detach_descriptors(STDERR_FILENO, self->listener);
    detach_signal_actions();
    detach_title("berth-shepherd", strrchr(self->launch.folder, '/') + 1);
    self->signals = signalfd(-1, &heard, SFD_NONBLOCK | SFD_CLOEXEC);
    return (self->signals >= 0 && prctl(PR_SET_CHILD_SUBREAPER, 1) == 0) ||
           FAIL_ERRNO(err, "cannot start a shepherd");
}

/* The agent gets the result both ways, so that a full disk does not lose it. */
static void hand_in(struct shepherd *self, int mark)
{
    if (!self->status.ended)
        self->status.ended = clock_wall_ms() / 1000;
    if (mark >= 0 && !spool_write_result(mark, &self->status))
        log_line("cannot write the result in %s: %s", self->launch.folder, strerror(errno));
    if (tell_agent(self, self->status.outcome))
        return;
    self->agent = accept4(self->listener, NULL, NULL, SOCK_CLOEXEC);
    if (!tell_agent(self, self->status.outcome))
        spool_sync(self->launch.folder);
}

_Noreturn void shepherd_run(const struct site *site, const struct record *record,
                            const struct order *order, int listener)
{
    struct shepherd self = {
        .launch = {site, order, record, spool_folder(site, &record->status)},
        .status = record->status,
        .listener = listener,
        .agent = -1,
        .kill_at = NEVER,
        .news_at = NEVER,
    };
    struct error err;
    int mark = settle_in(&self, &err) ? spool_mark(self.launch.folder, &err) : -1;
    if (!order) {
        sweep(&self);
    } else if (mark >= 0) {
        tend(&self);
    } else {
        self.status.outcome = OUTCOME_LAUNCH_FAILED;
        self.status.note = text_copy(err.text);
    }
    hand_in(&self, mark);
    _exit(EXIT_SUCCESS);
}
