#include "agent/prepare.h"

#include "agent/errand.h"
#include "agent/stage.h"
#include "base/clock.h"

static bool refuse(struct shepherd *self, enum outcome outcome, const char *cause)
{
    self->status.outcome = outcome;
    text_set(&self->status.note, cause);
    return false;
}

/* A hook that is under way when the part is stopped gets kill_delay, as a script would. */
static bool pass_hooks(struct shepherd *self, enum hook_event event, enum outcome if_refused)
{
    enum opinion opinion;
    while ((opinion = event_hooks_ask(self, event)) == OPINION_AWAITED) {
        launch_enclose(&self->launch); /* while the hook runs */
        watch_turn(self);
        if (stopping_is_overdue(&self->stop)) {
            event_hooks_cancel(self);
            return false;
        }
    }
    if (opinion == OPINION_REFUSED)
        return refuse(self, if_refused, self->hooks.refusals[event]);
    return !stopping_has_begun(&self->stop);
}

/* A job that is suspended before its script has started need not start it to be frozen. */
static bool pass_gate(struct shepherd *self)
{
    if (self->order.steering.gated) {
        self->status.prepared = true;
        watch_tell_agent(self, OUTCOME_NONE);
    }
    while (self->order.rank == 0 && !stopping_has_begun(&self->stop) &&
           (self->steering.gated || self->yield.held == METHOD_SUSPEND))
        watch_turn(self);
    return !stopping_has_begun(&self->stop);
}

static bool pass_launch_hooks(struct shepherd *self)
{
    struct launch *launch = &self->launch;
    struct error err;
    if (watch_holds_only(self) || !event_hooks_exist(self, HOOK_ON(HOOK_EXECJOB_LAUNCH)))
        return true;
    if (!launch_read_context(launch, &err) || !errand_compose(launch, &launch->given, &err))
        return refuse(self, OUTCOME_LAUNCH_FAILED, err.text);
    return pass_hooks(self, HOOK_EXECJOB_LAUNCH, OUTCOME_LAUNCH_FAILED);
}

bool prepare_part(struct shepherd *self)
{
    bool ok = pass_hooks(self, HOOK_EXECJOB_BEGIN, OUTCOME_START_FAILED) && stage_in(self) &&
              pass_hooks(self, HOOK_EXECJOB_PROLOGUE, OUTCOME_START_FAILED) && pass_gate(self) &&
              pass_launch_hooks(self);
    if (ok && self->turns && self->order.rank == 0)
        self->status.started = clock_wall_ms() / 1000;
    return ok;
}
