/* A shepherd marks the part as started, starts the script and watches it. It then kills what is
 * left, removes the cgroups and temporary folders, and only after that writes the result. It ends
 * in _exit, and frees nothing. */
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
#include <unistd.h>

#include "agent/detach.h"
#include "agent/enclosure.h"
#include "agent/environment.h"
#include "agent/errand.h"
#include "agent/family.h"
#include "agent/watch.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/units.h"

enum { LONGEST_KILL_PAUSE_MS = 2048 };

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
    watch_reap(self);
}

static void kill_children(struct shepherd *self)
{
    for (int pause = 1; self->has_children; pause_for_deaths(self, &pause)) {
        enclosure_kill(&self->launch.record->cgroups);
        family_signal(watch_family(self), SIGKILL);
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
    if (status->checkpointed)
        return OUTCOME_PREEMPTED;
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
    if (order->job.capture && order->rank == 0) {
        struct capture *capture = &self->launch.capture;
        capture_read(capture);
        buf_add_text(&capture->text, text.data);
        text_give(&self->status.output, capture_take(capture));
    } else if (text.size) {
        char *path = launch_error_path(order);
        errand_append(&order->job.owner, path, text.data);
        free(path);
    }
    buf_free(&text);
}

static void fail_launch(struct shepherd *self, const struct error *err)
{
    self->status.outcome = OUTCOME_LAUNCH_FAILED;
    text_set(&self->status.note, err->text);
}

/* False if there is nothing to watch. */
static bool start(struct shepherd *self)
{
    const struct order *order = self->launch.order;
    struct error err;
    self->ordered = order->steering.stop;
    if (self->ordered != OUTCOME_NONE || order->rank != 0)
        return self->ordered == OUTCOME_NONE;
    if (!launch_start(&self->launch, &err)) {
        fail_launch(self, &err);
        return false;
    }
    self->running = self->has_children = true;
    self->status.pid = self->launch.pid;
    return true;
}

/* Any other end is followed by a run or by ORDER_DISCARD. */
static bool is_last_run(const struct shepherd *self)
{
    switch (self->status.outcome) {
    case OUTCOME_PREEMPTED: return self->yield.wish.eviction == METHOD_DELETE;
    case OUTCOME_REQUEUED:
    case OUTCOME_NODE_FAILED:
    case OUTCOME_START_FAILED: return false;
    default: return true;
    }
}

static void tend(struct shepherd *self)
{
    if (start(self))
        watch_part(self);
    yield_let_go(self);
    kill_children(self);
    watch_measure(self);
    int64_t oom_kills = enclosure_oom_kills(&self->launch.record->cgroups, self->status.mem);
    self->status.outcome = judge(self, oom_kills);
    explain(self, oom_kills);
    clear_away(self, self->launch.context.sandbox);
    if (self->status.pid && is_last_run(self))
        checkpoint_discard(self->launch.site, &self->launch.order->job);
}

static void sweep(struct shepherd *self)
{
    const struct record *record = self->launch.record;
    struct error ignored;
    if (cgroups_find(&record->cgroups, ABILITY_CPU_WEIGHT))
        enclosure_lower(&record->cgroups, spans_size(&record->status.slots), false, &ignored);
    /* Even with a cgroup, since a checkpoint action runs outside it. */
    if (record->token) {
        char *mark = text_format(VARIABLE_MARK "=%s", record->token);
        for (int pause = 1; family_kill_marked((uid_t)record->owner.uid, mark);)
            pause_for_deaths(self, &pause);
        free(mark);
    }
    watch_measure(self);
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
    if (watch_tell_agent(self, self->status.outcome))
        return;
    self->agent = accept4(self->listener, NULL, NULL, SOCK_CLOEXEC);
    if (!watch_tell_agent(self, self->status.outcome))
        spool_sync(self->launch.folder);
}

_Noreturn void shepherd_run(const struct site *site, const struct record *record,
                            const struct order *order, int listener)
{
    struct shepherd self = {
        .launch = {site, order, record, spool_folder(site, &record->status), .capture = {-1}},
        .status = record->status,
        .listener = listener,
        .agent = -1,
    };
    struct error err;
    yield_init(&self);
    int mark = settle_in(&self, &err) ? spool_mark(self.launch.folder, &err) : -1;
    if (!order)
        sweep(&self);
    else if (mark >= 0)
        tend(&self);
    else
        fail_launch(&self, &err);
    hand_in(&self, mark);
    _exit(EXIT_SUCCESS);
}
