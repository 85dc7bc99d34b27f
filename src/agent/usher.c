/*   waiting for the plan -> tasks run -> what they left is killed -> the client has all -> result
 *
 * A stop sends TERM, and KILL after kill_delay. Unless the client asked for it, it also bounds the
 * wait for a client that does not read. */
#include "agent/usher.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/channel.h"
#include "agent/detach.h"
#include "agent/enclosure.h"
#include "agent/usher_state.h"
#include "agent/watch.h"
#include "base/clock.h"
#include "base/units.h"

enum {
    LAST_WORDS_MS = 300,
    REKILL_MS = 100,
    FIRST_MEASURE_MS = 500,
    MEASURE_MS = 5000,
    LIMIT_MEASURE_MS = 500,
};

enum { ON_SHEPHERD, ON_SIGNALS, ON_LINE, ON_BELL, ON_DOOR, ON_STREAMS };

static const struct attr wish_attrs[] = {
    {ATTR(struct usher_wish, 1, stop, ENUM), .words = outcome_words},
    {ATTR(struct usher_wish, 2, kill_delay, DURATION)},
    {ATTR(struct usher_wish, 3, signal, INT)},
    {ATTR(struct usher_wish, 4, with_job, BOOL)},
    {ATTR(struct usher_wish, 5, at_once, BOOL)},
    {ATTR(struct usher_wish, 6, deserted, BOOL)},
};
const struct schema usher_wish_schema = SCHEMA("wish", struct usher_wish, wish_attrs);

static void put(struct usher *self, enum message_kind kind, struct message fields)
{
    struct message message;
    object_init(&message_schema, &message);
    fields.kind = kind;
    fields.plan = message.plan;
    stream_put(&self->stream, &fields);
}

static void tell_shepherd(const struct usher *self)
{
    channel_send(self->channel, &step_status_schema, &self->status);
}

/* For a moment after its fork, a task has no group of its own. */
static void signal_tasks(const struct usher *self, int number)
{
    VEC_EACH (task, &self->tasks)
        if (task->pid && kill(-task->pid, number) != 0)
            kill(task->pid, number);
}

static void signal_all(const struct usher *self, int number)
{
    if (self->has_children)
        family_signal((struct family){getpid()}, number);
}

static void announce_stop(struct usher *self)
{
    const struct job *job = &self->launch->order->job;
    struct stop_notice notice = {self->stop, .elapsed = job->walltime, job->walltime};
    struct buf line = {0};
    time_t wall = clock_wall_ms() / 1000;
    localtime_r(&wall, &notice.when);
    if (self->order->index == 0)
        notice_step_stopped(job, self->order->id, self->launch->site->name, &notice, &line);
    if (line.size)
        stream_put_data(&self->stream, MESSAGE_ERROR, UNSET, line.data, line.size);
    buf_free(&line);
}

/* A shell on a terminal ignores TERM. */
static void stop(struct usher *self, enum outcome outcome, bool is_signalled)
{
    if (self->stop != OUTCOME_NONE || (self->has_plan && !self->running))
        return;
    self->stop = self->status.stopping = outcome;
    self->kill_at = MIN_OF(self->kill_at, clock_steady_ms() + watch_ms(self->kill_delay));
    tell_shepherd(self);
    if (outcome != OUTCOME_OUT_OF_MEMORY && outcome != OUTCOME_LAUNCH_FAILED)
        announce_stop(self);
    VEC_EACH (task, &self->tasks)
        if (task->has_terminal && task->pid)
            kill(task->pid, SIGHUP);
    if (!is_signalled) {
        signal_all(self, SIGTERM);
        signal_all(self, SIGCONT);
    }
}

static void obey(struct usher *self, const struct usher_wish *wish)
{
    int64_t now = clock_steady_ms();
    bool at_once = wish->at_once || (wish->stop && wish->signal == SIGKILL);
    self->kill_delay = wish->kill_delay;
    self->is_deserted |= wish->deserted;
    if (wish->stop && self->stop == OUTCOME_NONE && self->running)
        put(self, MESSAGE_STOPPING, (struct message){.outcome = wish->stop});
    if (wish->stop)
        stop(self, wish->stop, wish->with_job || at_once);
    if (at_once)
        self->kill_at = now;
    else if (wish->signal)
        signal_tasks(self, (int)wish->signal);
    if (wish->stop && !self->is_stopped_by_client)
        self->give_up_at =
            MIN_OF(self->give_up_at, now + watch_ms(self->kill_delay) + LAST_WORDS_MS);
    if (at_once)
        self->give_up_at = MIN_OF(self->give_up_at, now + LAST_WORDS_MS);
}

/* Without its shepherd the job is over, and a sweeper is on its way. */
static void hear_shepherd(struct usher *self)
{
    struct usher_wish wish;
    enum channel_result result = CHANNEL_EMPTY;
    while (self->channel >= 0 &&
           (result = channel_receive(self->channel, &usher_wish_schema, &wish)) == CHANNEL_MESSAGE)
        obey(self, &wish);
    if (result == CHANNEL_CLOSED) {
        close(self->channel);
        self->channel = -1;
        obey(self, &(struct usher_wish){OUTCOME_NODE_FAILED, .at_once = true});
    }
}

static void fail(struct usher *self, const struct error *err)
{
    usher_tell(self, err->text);
    text_set(&self->status.note, err->text);
    self->status.exit_code = MAX_OF(self->status.exit_code, 1);
    stop(self, OUTCOME_LAUNCH_FAILED, true);
    self->stop = OUTCOME_LAUNCH_FAILED;
    self->kill_at = 0;
}

static int64_t count_oom_kills(const struct usher *self)
{
    const struct record *record = self->launch->record;
    return enclosure_oom_kills(&record->cgroups, record->status.mem);
}

static void start(struct usher *self, struct message *message)
{
    struct error err;
    self->plan = message->plan;
    object_init(&step_plan_schema, &message->plan);
    self->has_plan = true;
    self->measure_at = clock_steady_ms() + FIRST_MEASURE_MS;
    self->oom_kills = count_oom_kills(self);
    if (private_enter(&self->launch->mounts, &err) && usher_start_tasks(self, &err))
        put(self, MESSAGE_STARTED, (struct message){0});
    else
        fail(self, &err);
    tell_shepherd(self);
}

static void hear_client(struct usher *self)
{
    struct message message;
    while (stream_take(&self->stream, LANE_CONTROL, &message)) {
        if (message.kind == MESSAGE_PLAN && !self->has_plan && self->stop == OUTCOME_NONE) {
            start(self, &message);
        } else if (message.kind == MESSAGE_RESIZE) {
            usher_streams_resize(self, message.rows, message.columns);
        } else if (message.kind == MESSAGE_SIGNAL) {
            signal_tasks(self, (int)message.signal);
        } else if (message.kind == MESSAGE_STOP) {
            self->is_stopped_by_client |= self->stop == OUTCOME_NONE;
            stop(self, message.outcome == OUTCOME_TIMEOUT ? OUTCOME_TIMEOUT : OUTCOME_CANCELLED,
                 false);
        }
        object_free(&message_schema, &message);
    }
    if (self->stream.is_broken && !self->is_deserted) {
        fail(self, &(struct error){ERR_PROTOCOL, "", "the step's client cannot be understood"});
        self->is_deserted = true;
    }
}

static void run_out_of_memory(struct usher *self, int64_t limit)
{
    struct buf size = {0};
    if (self->ran_out_of_memory)
        return;
    self->ran_out_of_memory = true;
    size_format(limit, &size);
    text_give(&self->status.note,
              text_format("out of memory: oom-kill in StepId=%" PRId64 ".%" PRId64
                          ", which needed more than its %s on %s; ask for more",
                          self->stream.address.job, self->order->id, buf_text(&size),
                          self->launch->site->name));
    usher_tell(self, self->status.note);
    buf_free(&size);
}

static void note_exit(struct usher *self, struct task *task, int how)
{
    struct step_status *status = &self->status;
    struct message exit = {
        .task = task->number,
        .exit_code = WIFEXITED(how) ? WEXITSTATUS(how) : 0,
        .signal = WIFSIGNALED(how) ? WTERMSIG(how) : 0,
    };
    int64_t worst = step_exit_status(exit.exit_code, exit.signal);
    task->pid = 0;
    self->running--;
    usher_streams_drain(self, task);
    if (worst == 128 + SIGKILL && count_oom_kills(self) > self->oom_kills)
        run_out_of_memory(self, self->launch->record->status.mem);
    if (worst == 128 + SIGKILL && self->ran_out_of_memory)
        exit.outcome = OUTCOME_OUT_OF_MEMORY;
    if (worst > step_exit_status(status->exit_code, status->exit_signal)) {
        status->exit_code = exit.exit_code;
        status->exit_signal = exit.signal;
    }
    put(self, MESSAGE_EXIT, exit);
    usher_watchers_tell(self, (struct attach_header){MESSAGE_EXIT, (int32_t)worst, exit.task}, "");
}

/* After a stop, a task's children keep the rest of kill_delay, since they may be saving its work.
 */
static void end_the_rest(struct usher *self)
{
    if (self->stop == OUTCOME_NONE)
        self->kill_at = 0;
    if (self->pmi.broker)
        kill(self->pmi.broker, SIGKILL);
}

/* The shepherd tells of a stop before it signals, so a death by that is never taken for a failure.
 */
static void reap(struct usher *self)
{
    struct signalfd_siginfo info;
    pid_t pid = 0;
    while (read(self->signals, &info, sizeof info) > 0)
        continue;
    for (int how = 0; (pid = waitpid(-1, &how, WNOHANG | __WALL)) > 0;) {
        hear_shepherd(self);
        VEC_EACH (task, &self->tasks)
            if (task->pid == pid)
                note_exit(self, task, how);
        if (pid == self->pmi.broker)
            self->pmi.broker = 0;
    }
    self->has_children = pid == 0;
    if (self->has_plan && !self->running)
        end_the_rest(self);
}

/* A cgroup keeps the job's own limit. */
static int64_t own_limit(const struct usher *self)
{
    int64_t jobs = self->launch->record->status.mem;
    return !jobs || self->order->part.mem < jobs ? self->order->part.mem : 0;
}

static const char *tracker(const struct usher *self)
{
    const struct launch *launch = self->launch;
    return launch->placed ? cgroups_find(&launch->record->cgroups, ABILITY_CGROUP_KILL)->path
                          : NULL;
}

/* Resident sizes count shared pages over and over, so they only say when to look closer. */
static void measure(struct usher *self)
{
    struct usage *most = &self->status.usage;
    int64_t resident = 0;
    struct usage now = family_usage_within(tracker(self), self->has_children, &resident);
    most->user_ms = MAX_OF(most->user_ms, now.user_ms);
    most->system_ms = MAX_OF(most->system_ms, now.system_ms);
    most->peak_mem = MAX_OF(most->peak_mem, now.peak_mem);
    int64_t limit = own_limit(self);
    if (limit && resident > limit && family_anonymous_share() > limit) {
        run_out_of_memory(self, limit);
        stop(self, OUTCOME_OUT_OF_MEMORY, true);
        self->kill_at = 0;
    }
}

static int64_t keep_time(struct usher *self, int64_t now)
{
    if (self->running && now >= self->measure_at) {
        measure(self);
        self->measure_at = now + (own_limit(self) ? LIMIT_MEASURE_MS : MEASURE_MS);
        if (now >= self->report_at)
            tell_shepherd(self);
        self->report_at = now >= self->report_at ? now + MEASURE_MS : self->report_at;
    }
    if (self->has_children && now >= self->kill_at) {
        signal_all(self, SIGKILL);
        self->kill_at = now + REKILL_MS;
    }
    if (!self->has_children)
        return self->give_up_at;
    return MIN_OF(self->kill_at, self->running ? self->measure_at : NEVER);
}

static bool is_over(struct usher *self, int64_t now)
{
    if (self->has_children || (!self->has_plan && self->stop == OUTCOME_NONE))
        return false;
    bool is_delivered = usher_streams_close(self) && stream_is_delivered(&self->stream);
    return is_delivered || self->is_deserted || now >= self->give_up_at;
}

/* False once the step is over. */
static bool take_turn(struct usher *self, struct pollfds *fds)
{
    int64_t now = clock_steady_ms();
    int64_t next = keep_time(self, now);
    if (is_over(self, now))
        return false;
    int64_t speak_at = usher_line_speak(self, now);
    fds->count = 0;
    *VEC_ADD(fds) = (struct pollfd){self->channel, POLLIN};
    *VEC_ADD(fds) = (struct pollfd){self->signals, POLLIN};
    *VEC_ADD(fds) =
        (struct pollfd){self->line.fd, POLLIN | (self->line.unwritten.size ? POLLOUT : 0)};
    *VEC_ADD(fds) = (struct pollfd){self->running ? self->pmi.bell : -1, POLLIN};
    *VEC_ADD(fds) = (struct pollfd){self->watch_door, POLLIN};
    usher_streams_watch(self, fds);
    poll(fds->items, fds->count, (int)MIN_OF(MAX_OF(MIN_OF(next, speak_at) - now, 0), INT32_MAX));
    usher_streams_read(self, &fds->items[ON_STREAMS]);
    if (fds->items[ON_SHEPHERD].revents)
        hear_shepherd(self);
    if (fds->items[ON_BELL].revents)
        pmi_wake(&self->pmi);
    if (fds->items[ON_DOOR].revents)
        usher_watchers_admit(self);
    if (fds->items[ON_SIGNALS].revents)
        reap(self);
    if (fds->items[ON_LINE].revents & ~POLLOUT)
        usher_line_hear(self);
    hear_client(self);
    usher_streams_feed(self);
    return true;
}

static enum outcome judge(const struct usher *self)
{
    const struct step_status *status = &self->status;
    if (self->ran_out_of_memory)
        return OUTCOME_OUT_OF_MEMORY;
    if (self->stop != OUTCOME_NONE)
        return self->stop;
    return status->exit_code || status->exit_signal ? OUTCOME_FAILED : OUTCOME_COMPLETED;
}

static bool settle_in(struct usher *self, struct error *err)
{
    const struct part_status *part = &self->launch->record->status;
    char *name = text_format("%" PRId64 ".%" PRId64, part->job_id, self->order->id);
    sigset_t heard;
    sigemptyset(&heard);
    sigaddset(&heard, SIGCHLD);
    detach_descriptors(STDERR_FILENO, self->channel);
    detach_title("berth-usher", name);
    free(name);
    self->signals = signalfd(-1, &heard, SFD_NONBLOCK | SFD_CLOEXEC);
    return (self->signals >= 0 && prctl(PR_SET_CHILD_SUBREAPER, 1) == 0) ||
           FAIL_ERRNO(err, "cannot start the step");
}

_Noreturn void usher_run(const struct launch *launch, const struct step_order *order,
                         int64_t kill_delay, int channel)
{
    struct usher self = {
        launch,
        order,
        {order->id},
        channel,
        .pmi = {.channel = -1, .bell = -1},
        .kill_delay = kill_delay,
        .kill_at = NEVER,
        .give_up_at = NEVER,
    };
    struct pollfds fds = {0};
    struct error err;
    bool is_settled = settle_in(&self, &err);
    usher_line_open(&self);
    usher_watchers_open(&self);
    if (!is_settled)
        fail(&self, &err);
    while (take_turn(&self, &fds))
        continue;
    usher_watchers_close(&self);
    measure(&self);
    if (self.pmi.launch)
        pmi_close(&self.pmi);
    self.status.outcome = judge(&self);
    tell_shepherd(&self);
    _exit(EXIT_SUCCESS);
}
