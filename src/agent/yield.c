#include "agent/yield.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "agent/watch.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"

enum {
    HEED_MS = 200,
    RENEW_MS = 250,
    CPU_CHECK_MS = 1000,
    PERIODIC_PATIENCE_MS = 300000, /* a periodic checkpoint may take this, or its interval */
};

void yield_init(struct shepherd *self)
{
    const struct record *record = self->launch.record;
    self->yield.restraint = (struct restraint){
        .cgroups = &record->cgroups,
        .slots = spans_size(&record->status.slots),
        .can_lower = self->launch.site->facts.abilities & ABILITY_LOWER,
    };
}

static enum method noticed(const struct yield_order *wish)
{
    return wish->eviction ? wish->eviction : wish->restraint;
}

static void write_notice(const struct shepherd *self, bool saving)
{
    char *path = text_format("%s/" SPOOL_NOTICE, self->launch.folder);
    struct buf text = {0};
    struct error err;
    notice_file(&self->yield.wish, saving, &text);
    if (!text.size)
        unlink(path);
    else if (!file_replace(path, 0644, text.data, text.size, &err))
        log_line("job %" PRId64 ": %s", self->status.job_id, err.text);
    buf_free(&text);
    free(path);
}

/* A notice should cost no work, so it spares the processes that the signal would kill. A job with
 * no handler that is to be evicted anyway gets the signal as it asked. */
static void signal_notice(struct shepherd *self)
{
    const struct job *job = &self->order.job;
    struct yield *yield = &self->yield;
    bool saves_itself = yield->wish.eviction == METHOD_CHECKPOINT &&
                        text_equal(self->steering.checkpoint_action, CHECKPOINT_BY_SIGNAL);
    int64_t first = saves_itself ? checkpoint_signal(job) : job->preempt_signal;
    bool signals = first && !saves_itself;
    bool warns = yield->wish.eviction && job->warning.number && job->warning.number != first;
    bool heard = signals && family_signal_handlers(watch_family(self), (int)first);
    if (signals && !heard && yield->wish.eviction && yield->wish.eviction != METHOD_CHECKPOINT)
        watch_signal(self, (struct job_signal){first, SIGNAL_ALL});
    if (warns)
        watch_signal(self, job->warning);
    if (heard || warns)
        yield->heed_until = clock_steady_ms() + HEED_MS;
}

void yield_obey(struct shepherd *self)
{
    struct yield *yield = &self->yield;
    struct yield_order before = yield->wish;
    const struct yield_order *wish = &self->steering.yield;
    if (wish->serial <= before.serial || !watch_is_at_work(self))
        return;
    yield->wish = *wish;
    bool saves = wish->eviction == METHOD_CHECKPOINT;
    if (!saves && before.eviction == METHOD_CHECKPOINT)
        checkpoint_abandon(&yield->saver);
    self->status.checkpointed &= saves;
    yield->checkpoint_owed = saves && !self->status.checkpointed && self->order.rank == 0;
    write_notice(self, yield->saver.pid != 0);
    bool is_withdrawal = before.eviction && !wish->eviction && wish->restraint == before.restraint;
    bool is_new = noticed(wish) != noticed(&before) || wish->job != before.job;
    if (self->has_children && noticed(wish) && is_new && !is_withdrawal)
        signal_notice(self);
}

bool yield_is_saving(const struct shepherd *self)
{
    return self->yield.saver.pid && self->yield.wish.eviction == METHOD_CHECKPOINT;
}

/* A job must run to save itself, and one that crawls would lose its work at the time limit. */
static bool enforce(struct shepherd *self, enum method method, struct error *err)
{
    return !self->has_children || restraint_set(&self->yield.restraint, watch_family(self),
                                                yield_is_saving(self) ? METHOD_NONE : method, err);
}

void yield_enforce(struct shepherd *self)
{
    struct error err;
    if (!enforce(self, self->yield.held, &err))
        log_line("job %" PRId64 ": %s", self->status.job_id, err.text);
}

static void answer(struct shepherd *self, const char *fault)
{
    self->status.yielded = self->yield.wish.serial;
    text_set(&self->status.yield_fault, fault);
    watch_tell_agent(self, OUTCOME_NONE);
}

static void hold(struct shepherd *self, enum method method)
{
    self->yield.held = method;
    watch_pause_clock(self, method >= METHOD_LOWER);
}

/* A periodic checkpoint that is under way serves the notice. */
static bool begin_owed_checkpoint(struct shepherd *self, struct error *err)
{
    struct yield *yield = &self->yield;
    bool owed = yield->checkpoint_owed && !yield->saver.pid;
    yield->checkpoint_owed = false;
    if (!owed)
        return true;
    if (!self->running || stopping_has_begun(&self->stop))
        return FAIL(err, ERR_JOB_STATE, "the job's script is not running");
    return checkpoint_begin(&yield->saver, &self->launch, self->steering.checkpoint_action, err);
}

static bool has_suspension_hooks(const struct shepherd *self)
{
    return self->phase == PHASE_RUNNING && !stopping_has_begun(&self->stop);
}

static void comply(struct shepherd *self)
{
    struct yield *yield = &self->yield;
    struct error err;
    enum method method = stopping_has_begun(&self->stop) ? METHOD_NONE : yield->wish.restraint;
    bool ok = begin_owed_checkpoint(self, &err) && enforce(self, method, &err);
    yield->postsuspend_owed |= ok && method == METHOD_SUSPEND && yield->held != METHOD_SUSPEND;
    if (ok)
        hold(self, method);
    answer(self, ok ? NULL : err.text);
}

/* Once preresume hooks have begun, their opinion is awaited whatever the wish has become. */
static void comply_if_allowed(struct shepherd *self)
{
    struct yield *yield = &self->yield;
    bool resumes = yield->held == METHOD_SUSPEND && yield->wish.restraint != METHOD_SUSPEND;
    enum opinion opinion = OPINION_ACCEPTED;
    if ((resumes || yield->resuming) && has_suspension_hooks(self))
        opinion = yield->postsuspend_owed ? OPINION_AWAITED
                                          : event_hooks_ask(self, HOOK_EXECJOB_PRERESUME);
    yield->resuming = opinion == OPINION_AWAITED && !yield->postsuspend_owed;
    if (opinion == OPINION_REFUSED && resumes)
        answer(self, self->hooks.refusals[HOOK_EXECJOB_PRERESUME]);
    else if (opinion != OPINION_AWAITED)
        comply(self);
}

/* The server has had its answer, so that these delay no urgent job. */
static void run_postsuspend(struct shepherd *self)
{
    if (self->yield.postsuspend_owed)
        self->yield.postsuspend_owed =
            has_suspension_hooks(self) &&
            event_hooks_ask(self, HOOK_EXECJOB_POSTSUSPEND) == OPINION_AWAITED;
}

static int64_t checkpoint_clock(const struct shepherd *self, int64_t now)
{
    const struct usage *usage = &self->status.usage;
    return self->order.job.checkpoint == CHECKPOINT_BY_CPU ? usage->user_ms + usage->system_ms
                                                           : watch_elapsed(self, now);
}

static void log_periodic_fault(const struct shepherd *self, const char *fault)
{
    log_line("job %" PRId64 ": a periodic checkpoint failed: %s", self->status.job_id, fault);
}

/* The notice is in place before the saver can signal. */
static void begin_periodic(struct shepherd *self)
{
    struct yield *yield = &self->yield;
    struct error err;
    write_notice(self, true);
    if (checkpoint_begin(&yield->saver, &self->launch, self->steering.checkpoint_action, &err))
        return;
    log_periodic_fault(self, err.text);
    write_notice(self, false);
}

static int64_t keep_saving(struct shepherd *self, int64_t now)
{
    const struct job *job = &self->order.job;
    struct yield *yield = &self->yield;
    if (job->checkpoint < CHECKPOINT_BY_WALL || !job->checkpoint_every || !self->running ||
        !self->steering.checkpoint_action || stopping_has_begun(&self->stop) ||
        yield->held >= METHOD_LOWER || yield->wish.eviction == METHOD_CHECKPOINT)
        return NEVER;
    int64_t wait = watch_ms(job->checkpoint_every);
    int64_t clock = checkpoint_clock(self, now);
    int64_t left =
        yield->saved_at - clock + (yield->saver.pid ? MAX_OF(wait, PERIODIC_PATIENCE_MS) : wait);
    if (left > 0)
        return now + (job->checkpoint == CHECKPOINT_BY_CPU ? CPU_CHECK_MS : left);
    if (yield->saver.pid)
        log_periodic_fault(self, "it had not finished when the next was due");
    checkpoint_abandon(&yield->saver);
    yield->saved_at = clock;
    begin_periodic(self);
    return now;
}

int64_t yield_advance(struct shepherd *self, int64_t now)
{
    struct yield *yield = &self->yield;
    run_postsuspend(self);
    if (self->status.yielded < yield->wish.serial && watch_is_at_work(self)) {
        bool freezes = yield->wish.restraint == METHOD_SUSPEND && yield->held != METHOD_SUSPEND;
        if (freezes && now < yield->heed_until)
            return yield->heed_until;
        comply_if_allowed(self);
        run_postsuspend(self);
    }
    if (yield->restraint.unsettled && now >= yield->renew_at) {
        restraint_renew(&yield->restraint, watch_family(self));
        yield->renew_at = clock_steady_ms() + RENEW_MS;
    }
    int64_t next_save = keep_saving(self, now);
    return MIN_OF(next_save, yield->restraint.unsettled ? yield->renew_at : NEVER);
}

void yield_saver_ended(struct shepherd *self, int how)
{
    struct yield *yield = &self->yield;
    bool was_awaited = yield_is_saving(self);
    char *fault = checkpoint_end(&yield->saver, how);
    yield->saved_at = checkpoint_clock(self, clock_steady_ms());
    if (was_awaited) {
        self->status.checkpointed = !fault;
        yield->checkpoint_owed = false;
        yield_enforce(self);
        answer(self, fault);
    } else {
        if (fault)
            log_periodic_fault(self, fault);
        write_notice(self, false);
    }
    free(fault);
}

void yield_let_go(struct shepherd *self)
{
    checkpoint_abandon(&self->yield.saver);
    hold(self, METHOD_NONE);
    yield_enforce(self);
}
