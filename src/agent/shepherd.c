/*   marked as started -> start hooks -> the script runs -> the rest is killed -> epilogue
 *     -> copies out -> cgroups and folders go -> end hooks -> the result -> _exit, or spare
 *
 * The result comes last, since it frees the part's resources. A sweeper joins at the killing.
 *
 * All that belongs to one part is in `struct shepherd`, which starts afresh for the next, or in
 * descriptors, which settle_in() closes. Little of it is freed, and MOST_PARTS bounds that. */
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

#include "agent/detach.h"
#include "agent/enclosure.h"
#include "agent/environment.h"
#include "agent/errand.h"
#include "agent/gauge.h"
#include "agent/hook_event.h"
#include "agent/pmi.h"
#include "agent/prepare.h"
#include "agent/spare.h"
#include "agent/spare_cgroups.h"
#include "agent/stage.h"
#include "agent/stage_output.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/units.h"

enum { LONGEST_KILL_PAUSE_MS = 2048, RETRY_RESULT_MS = 250, MOST_PARTS = 100 };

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
    crew_dismiss(self);
    int64_t overdue_at = clock_steady_ms() + watch_ms(UNKILLABLE_AFTER);
    for (int pause = 1; self->has_children; pause_for_deaths(self, &pause)) {
        if (!self->status.node_fault && clock_steady_ms() > overdue_at) {
            self->status.node_fault = true;
            watch_tell_agent(self, OUTCOME_NONE);
        }
        enclosure_kill(&self->launch.record->cgroups);
        /* One that lingers may have left the cgroup. */
        struct family family = watch_family(self);
        family.cgroup = pause == 1 ? family.cgroup : NULL;
        family.helpers = pause < LONGEST_KILL_PAUSE_MS / 2 ? family.helpers : NULL;
        family_signal(family, SIGKILL);
    }
    crew_conclude(self);
}

static void clear_away(struct shepherd *self, bool sandbox)
{
    const struct record *record = self->launch.record;
    /* The next part would not undo these two settings. */
    if (!self->order.bind_memory && !self->yield.restraint.lowered)
        spare_cgroups_take(&record->cgroups);
    for (int pause = 1; !enclosure_remove(&record->cgroups); pause_for_deaths(self, &pause))
        enclosure_kill(&record->cgroups);
    if (!record->token)
        return;
    errand_clear_scratch(record, sandbox);
    pmi_clear(record);
    private_close(record, &self->launch.mounts);
}

static enum outcome judge(const struct shepherd *self, int64_t oom_kills)
{
    const struct part_status *status = &self->status;
    if (self->stop.ordered != OUTCOME_NONE)
        return self->stop.ordered;
    if (status->checkpointed)
        return OUTCOME_PREEMPTED;
    if (oom_kills)
        return OUTCOME_OUT_OF_MEMORY;
    if (status->outcome != OUTCOME_NONE)
        return status->outcome;
    if (self->stop.notice.outcome != OUTCOME_NONE)
        return self->stop.notice.outcome;
    return status->exit_code || status->exit_signal ? OUTCOME_FAILED : OUTCOME_COMPLETED;
}

static void explain(struct shepherd *self, int64_t oom_kills)
{
    const struct order *order = &self->order;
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
    if (self->stop.notice.outcome != OUTCOME_NONE && self->status.has_status)
        notice_stopped(&order->job, node, &self->stop.notice, &text);
    if (order->job.capture && order->rank == 0) {
        struct capture *capture = &self->launch.capture;
        capture_read(capture);
        buf_add_text(&capture->text, text.data);
        text_give(&self->status.output, capture_take(capture));
    } else if (text.size && !order->job.no_script) {
        char *path = stage_output_path(&self->launch, STDERR_FILENO);
        errand_append(&self->launch, path, text.data);
        free(path);
    }
    buf_free(&text);
}

static void fail_launch(struct shepherd *self, const struct error *err)
{
    self->status.outcome = OUTCOME_LAUNCH_FAILED;
    self->status.node_fault = err->code == ERR_SYSTEM;
    text_set(&self->status.note, err->text);
}

/* False if there is nothing to watch. */
static bool start(struct shepherd *self)
{
    struct launch *launch = &self->launch;
    struct error err;
    spare_cgroups_give(&launch->record->cgroups);
    login_open(self);
    if (!prepare_part(self))
        return false;
    pmi_raise_locked_memory();
    self->status.began_ms = clock_steady_ms();
    if ((self->order.private_tmp &&
         !private_open(launch->site, launch->record, &launch->mounts, &err)) ||
        !(watch_holds_only(self) ? launch_hold(launch, &err) : launch_start(launch, &err))) {
        fail_launch(self, &err);
        return false;
    }
    self->running = self->has_children = !watch_holds_only(self);
    self->status.pid = self->launch.pid;
    return true;
}

/* Any other end is followed by a run or by ORDER_DISCARD. */
static bool is_last_run(const struct shepherd *self)
{
    switch (self->status.outcome) {
    case OUTCOME_PREEMPTED: return self->yield.wish.eviction == METHOD_DELETE;
    case OUTCOME_LAUNCH_FAILED: /* the server requeues a job that its node has failed */
        return !self->status.node_fault || self->order.job.intrudes;
    case OUTCOME_REQUEUED:
    case OUTCOME_NODE_FAILED:
    case OUTCOME_START_FAILED: return false;
    default: return true;
    }
}

static void await_hooks(struct shepherd *self, enum hook_event event)
{
    while (event_hooks_ask(self, event) == OPINION_AWAITED)
        watch_turn(self);
}

/* The outcome is noted first, or the loss of the shepherd during a hook would run the job again. A
 * sweeper repeats the hooks, since it cannot know how far they got. */
static void wind_up(struct shepherd *self, bool had_started, bool sandbox)
{
    struct part_status *status = &self->status;
    bool is_aborted = !had_started || status->outcome == OUTCOME_START_FAILED ||
                      status->outcome == OUTCOME_LAUNCH_FAILED;
    enum hook_event first = is_aborted ? HOOK_EXECJOB_ABORT : HOOK_EXECJOB_EPILOGUE;
    if (!status->ended)
        status->ended = clock_wall_ms() / 1000;
    if (self->hooks.call || event_hooks_exist(self, HOOK_ON(first) | HOOK_ON(HOOK_EXECJOB_END)))
        spool_note_outcome(self->launch.folder, status);
    while (self->hooks.call)
        watch_turn(self);
    await_hooks(self, first);
    if (status->outcome == OUTCOME_COMPLETED)
        stage_output_discard(&self->launch);
    bool is_copied = stage_out(self, !is_aborted && is_last_run(self));
    clear_away(self, sandbox && is_copied);
    await_hooks(self, HOOK_EXECJOB_END);
}

static void tend(struct shepherd *self)
{
    watch_steer(self, &self->order.steering);
    if (self->stop.ordered != OUTCOME_NONE) {
        self->status.outcome = self->stop.ordered;
        return;
    }
    bool had_started = start(self);
    if (had_started)
        watch_part(self);
    self->phase = PHASE_ENDING;
    yield_let_go(self);
    kill_children(self);
    login_close(self);
    gauge_measure(self);
    int64_t oom_kills = enclosure_oom_kills(&self->launch.record->cgroups, self->status.mem);
    self->status.outcome = judge(self, oom_kills);
    explain(self, oom_kills);
    wind_up(self, had_started, self->launch.context.sandbox);
    if (self->order.rank == 0 && is_last_run(self))
        checkpoint_discard(self->launch.site, &self->order.job);
}

/* Marked processes are sought even with a cgroup, since a checkpoint action runs outside it. */
static void kill_orphans(struct shepherd *self)
{
    const struct record *record = self->launch.record;
    struct error ignored;
    enclosure_kill(&record->cgroups);
    if (cgroups_find(&record->cgroups, ABILITY_CPU_WEIGHT))
        enclosure_lower(&record->cgroups, spans_size(&record->status.slots), false, &ignored);
    if (!record->token)
        return;
    char *mark = text_format(VARIABLE_MARK "=%s", record->token);
    for (int pause = 1; family_kill_marked((uid_t)record->owner.uid, mark);)
        pause_for_deaths(self, &pause);
    free(mark);
}

static void sweep(struct shepherd *self)
{
    hook_event_recall(self->launch.site, &self->status, &self->order);
    self->steering.walltime = self->order.job.walltime;
    self->phase = PHASE_ENDING;
    self->hooks.remembered = true;
    kill_orphans(self);
    if (spool_read_outcome(self->launch.folder, &self->status)) {
        event_hooks_told(&self->status.hook_results);
    } else {
        gauge_measure(self);
        self->status.outcome = OUTCOME_NODE_FAILED;
        self->status.note =
            text_format("the job's shepherd on %s was killed, or the node restarted, so the job "
                        "was ended and its exit status is unknown",
                        self->launch.site->name);
    }
    wind_up(self, true, true);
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

static bool tell_result(struct shepherd *self)
{
    if (watch_tell_agent(self, self->status.outcome))
        return true;
    int next = accept4(self->listener, NULL, NULL, SOCK_CLOEXEC);
    if (next < 0)
        return false;
    self->agent = next;
    return watch_tell_agent(self, self->status.outcome);
}

/* The agent gets the result both ways. With a full disk and no agent, it waits for either. */
static void hand_in(struct shepherd *self, int mark)
{
    if (!self->status.ended)
        self->status.ended = clock_wall_ms() / 1000;
    bool is_written = mark < 0 || spool_write_result(mark, &self->status);
    if (!is_written)
        log_line("cannot write the result in %s: %s", self->launch.folder, strerror(errno));
    while (!tell_result(self)) {
        if (is_written) {
            spool_sync(self->launch.folder);
            return;
        }
        poll(NULL, 0, RETRY_RESULT_MS);
        is_written = spool_write_result(mark, &self->status);
    }
}

/* With no order, it sweeps. */
static void serve(struct shepherd *self, const struct order *order)
{
    struct error err;
    const struct record *record = self->launch.record;
    self->launch.folder = spool_folder(self->launch.site, &record->status);
    object_copy(&part_status_schema, &self->status, &record->status);
    if (order)
        self->order = *order;
    yield_init(self);
    int mark = settle_in(self, &err) ? spool_mark(self->launch.folder, &err) : -1;
    if (!order)
        sweep(self);
    else if (mark >= 0)
        tend(self);
    else
        fail_launch(self, &err);
    hand_in(self, mark);
}

/* The kernel is asked, since what copies output back can leave a process behind after the job's own
 * have gone, and the next job would be taken to own it. */
static bool is_childless(void)
{
    return waitid(P_ALL, 0, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT | __WALL) != 0;
}

/* Only after a plain run: hooks, steps and staging leave workers or much memory behind. */
static bool may_serve_again(const struct shepherd *self)
{
    const struct site *site = self->launch.site;
    return self->agent >= 0 && self->status.has_status && is_childless() &&
           !site->hooks->order.hooks.count && !self->crew.has_events && !self->order.job.stagein &&
           !self->order.job.stageout &&
           (self->is_reused || enclosure_measures_all(&site->containment.cgroups));
}

_Noreturn void shepherd_run(const struct site *site, const struct record *lent,
                            const struct order *order, int listener)
{
    /* What was lent points into the order's job, which hooks replace. */
    struct charge charge;
    object_copy(&record_schema, &charge.record, lent);
    for (int parts = 1; listener >= 0; parts++, order = &charge.order) {
        struct shepherd self = {
            .launch = {site, &self.order, &charge.record, .capture = {-1}},
            .listener = listener,
            .agent = -1,
            .is_reused = parts > 1,
            .stop = {.term_at = NEVER, .kill_at = NEVER},
            .news_at = NEVER,
        };
        serve(&self, order);
        if (!order || parts == MOST_PARTS || !may_serve_again(&self))
            break;
        close(listener);
        object_free(&order_schema, &self.order);
        object_free(&context_schema, &self.launch.context);
        object_free(&record_schema, &charge.record);
        listener = spare_offer(self.agent, &charge);
    }
    spare_cgroups_remove();
    _exit(EXIT_SUCCESS);
}
