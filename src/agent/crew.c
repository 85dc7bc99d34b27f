#include "agent/crew.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "agent/channel.h"
#include "agent/descriptors.h"
#include "agent/detach.h"
#include "agent/gauge.h"
#include "agent/task_environment.h"
#include "agent/usher.h"
#include "agent/watch.h"
#include "base/clock.h"

enum { NEWS_AT_ONCE = 64, RETELL_MS = 10 };

static void tell_usher(const struct shepherd *self, const struct crew_step *step,
                       struct usher_wish wish)
{
    wish.kill_delay = self->steering.kill_delay;
    if (restraint_withholds(&self->yield.restraint, wish.signal))
        wish.signal = 0;
    if (step->pid)
        channel_send(step->channel, &usher_wish_schema, &wish);
}

static void end_unstarted(struct crew_step *step, enum outcome outcome, const char *note)
{
    step->status.outcome = outcome;
    step->status.exit_code = outcome == OUTCOME_LAUNCH_FAILED;
    text_set(&step->status.note, note);
    step->has_news = true;
}

static bool is_waiting(const struct crew_step *step)
{
    return !step->pid && step->status.outcome == OUTCOME_NONE;
}

static void steer(struct shepherd *self, struct crew_step *step)
{
    const struct step_order *order = &step->order;
    struct usher_wish wish = {order->stop, .deserted = order->deserted};
    if (order->signal_serial > step->signalled)
        wish.signal = order->signal;
    step->signalled = MAX_OF(step->signalled, order->signal_serial);
    step->is_stopped |= order->stop != OUTCOME_NONE;
    if (is_waiting(step) && step->is_stopped)
        end_unstarted(step, order->stop, NULL);
    else if (wish.stop || wish.signal)
        tell_usher(self, step, wish);
}

static size_t index_of(const struct crew *crew, int64_t id)
{
    size_t index = 0;
    while (index < crew->steps.count && crew->steps.items[index]->order.id != id)
        index++;
    return index;
}

static void forget(struct crew *crew, size_t index)
{
    struct crew_step *step = crew->steps.items[index];
    if (step->pid)
        return;
    object_free(&step_order_schema, &step->order);
    object_free(&step_status_schema, &step->status);
    free(step);
    VEC_REMOVE(&crew->steps, index);
}

void crew_obey(struct shepherd *self, const struct step_order *order)
{
    struct crew *crew = &self->crew;
    size_t index = index_of(crew, order->id);
    bool is_known = index < crew->steps.count;
    if (order->forget) {
        if (is_known)
            forget(crew, index);
        return;
    }
    if (!is_known)
        *VEC_ADD(&crew->steps) = mem_alloc(1, sizeof(struct crew_step));
    struct crew_step *step = crew->steps.items[index];
    object_free(&step_order_schema, &step->order);
    object_copy(&step_order_schema, &step->order, order);
    step->status.id = order->id;
    step->has_news |= is_known;
    steer(self, step);
}

static bool watch_channel(struct crew *crew, struct crew_step *step, int fd)
{
    if (!crew->has_events)
        crew->has_events = (crew->events = epoll_create1(EPOLL_CLOEXEC)) >= 0;
    struct epoll_event event = {EPOLLIN | EPOLLET, {.ptr = step}};
    return crew->has_events && epoll_ctl(crew->events, EPOLL_CTL_ADD, fd, &event) == 0;
}

/* A child that has not yet closed its copy would keep it in the epoll. */
static void close_channel(const struct crew *crew, int fd)
{
    epoll_ctl(crew->events, EPOLL_CTL_DEL, fd, NULL);
    close(fd);
}

static bool fork_usher(struct shepherd *self, struct crew_step *step, struct error *err)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends) != 0)
        return FAIL_ERRNO(err, "cannot start the step; check the node's limit on open files");
    bool is_watched = descriptors_can_spare(ends[0]) && watch_channel(&self->crew, step, ends[0]);
    pid_t pid = is_watched ? detach_fork() : -1;
    if (pid == 0)
        usher_run(&self->launch, &step->order, self->steering.kill_delay, ends[1]);
    if (pid < 0) {
        error_set_errno(err, "cannot start the step; check the node's memory, and its limits on "
                             "processes and open files");
        close_channel(&self->crew, ends[0]);
    }
    close(ends[1]);
    step->pid = MAX_OF(pid, 0);
    step->channel = ends[0];
    return pid > 0;
}

static void start(struct shepherd *self, struct crew_step *step, int64_t now)
{
    struct error err;
    if (!fork_usher(self, step, &err)) {
        end_unstarted(step, OUTCOME_LAUNCH_FAILED, err.text);
        return;
    }
    *VEC_ADD(&self->crew.ushers) = step->pid;
    step->began = watch_elapsed(self, now);
    watch_expect_children(self);
}

int crew_fd(const struct crew *crew)
{
    return crew->has_events ? crew->events : -1;
}

/* Its first word is that its tasks exist, which may be after the part was last restrained. A result
 * is passed on only once the usher itself has gone. */
static void hear_usher(struct shepherd *self, struct crew_step *step)
{
    struct step_status news;
    while (channel_receive(step->channel, &step_status_schema, &news) == CHANNEL_MESSAGE) {
        if (!step->has_tasks)
            restraint_stop_again(&self->yield.restraint, watch_family(self));
        step->has_news |= step->has_tasks || news.stopping;
        step->has_tasks = true;
        object_free(&step_status_schema, &step->status);
        step->status = news;
    }
}

void crew_hear(struct shepherd *self)
{
    struct epoll_event events[NEWS_AT_ONCE];
    int count = epoll_wait(self->crew.events, events, NEWS_AT_ONCE, 0);
    for (int i = 0; i < count; i++)
        hear_usher(self, events[i].data.ptr);
}

static void kill_orphans(const struct shepherd *self, struct crew_step *step)
{
    const struct record *record = self->launch.record;
    char *mark = task_mark(record->token, step->order.id);
    family_kill_marked((uid_t)record->owner.uid, mark);
    free(mark);
    step->status.outcome = OUTCOME_NODE_FAILED;
    step->status.exit_code = 1;
    text_give(&step->status.note, text_format("the step's own process on %s was killed, so its "
                                              "tasks were ended and their status is unknown",
                                              self->launch.site->name));
}

void crew_child_ended(struct shepherd *self, pid_t pid)
{
    struct crew *crew = &self->crew;
    for (size_t i = 0; i < crew->ushers.count; i++)
        if (crew->ushers.items[i] == pid)
            VEC_REMOVE(&crew->ushers, i);
    VEC_EACH (each, &crew->steps) {
        struct crew_step *step = *each;
        if (step->pid != pid)
            continue;
        hear_usher(self, step);
        close_channel(crew, step->channel);
        step->pid = 0;
        step->has_news = true;
        if (step->status.outcome == OUTCOME_NONE)
            kill_orphans(self, step);
    }
}

static int64_t keep_limit(struct shepherd *self, struct crew_step *step, int64_t now)
{
    if (!step->pid || !step->order.walltime || step->is_stopped || self->paused_at)
        return NEVER;
    int64_t left = step->began + watch_ms(step->order.walltime) - watch_elapsed(self, now);
    if (left > 0)
        return now + left;
    step->is_stopped = true;
    tell_usher(self, step, (struct usher_wish){OUTCOME_TIMEOUT});
    return NEVER;
}

static bool has_news(const struct crew_step *step)
{
    return step->has_news && !(step->pid && step->status.outcome != OUTCOME_NONE);
}

/* False if some is left. With no agent there is no hurry, since the server asks again. */
static bool tell_news(struct shepherd *self)
{
    struct crew_step *told[NEWS_AT_ONCE];
    struct step_status statuses[NEWS_AT_ONCE];
    size_t count = 0;
    VEC_EACH (step, &self->crew.steps)
        if (has_news(*step) && count < NEWS_AT_ONCE) {
            told[count] = *step;
            statuses[count++] = (*step)->status;
        }
    if (!count || self->agent < 0 || self->phase == PHASE_ENDING)
        return true;
    gauge_measure_ended(self);
    self->status.steps = (struct step_statuses){statuses, count};
    bool ok = watch_tell_agent(self, OUTCOME_NONE);
    self->status.steps = (struct step_statuses){0};
    for (size_t i = 0; ok && i < count; i++)
        told[i]->has_news = false;
    return ok && count < NEWS_AT_ONCE;
}

int64_t crew_advance(struct shepherd *self, int64_t now)
{
    bool may_start = self->phase == PHASE_RUNNING && !stopping_has_begun(&self->stop) &&
                     self->yield.held != METHOD_SUSPEND;
    int64_t next = NEVER;
    VEC_EACH (step, &self->crew.steps) {
        if (may_start && is_waiting(*step))
            start(self, *step, now);
        int64_t limit = keep_limit(self, *step, now);
        next = MIN_OF(next, limit);
    }
    return tell_news(self) ? next : MIN_OF(next, now + RETELL_MS);
}

void crew_signal(const struct shepherd *self, int64_t number)
{
    VEC_EACH (step, &self->crew.steps)
        tell_usher(self, *step, (struct usher_wish){.signal = number});
}

static void stop_all(struct shepherd *self, bool at_once)
{
    enum outcome outcome = self->stop.notice.outcome;
    outcome = outcome > OUTCOME_FAILED ? outcome : OUTCOME_CANCELLED;
    VEC_EACH (step, &self->crew.steps) {
        (*step)->is_stopped = true;
        if (is_waiting(*step))
            end_unstarted(*step, outcome, NULL);
        tell_usher(self, *step, (struct usher_wish){outcome, .with_job = true, .at_once = at_once});
    }
}

void crew_stop(struct shepherd *self)
{
    stop_all(self, false);
}

void crew_dismiss(struct shepherd *self)
{
    stop_all(self, true);
}

void crew_conclude(struct shepherd *self)
{
    VEC_EACH (step, &self->crew.steps)
        object_copy(&step_status_schema, VEC_ADD(&self->status.steps), &(*step)->status);
}
