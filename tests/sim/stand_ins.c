/* In place of the agent's modules by which a shepherd starts, signals, restrains and copies. If the
 * linker finds a function of one of these modules defined twice, a shepherd has come to call
 * another of that module's, which needs its stand-in here. */

#include <signal.h>
#include <stdlib.h>

#include "agent/detach.h"
#include "agent/enclosure.h"
#include "agent/environment.h"
#include "agent/errand.h"
#include "agent/gauge.h"
#include "agent/hook_event.h"
#include "agent/pmi.h"
#include "agent/spare.h"
#include "agent/spare_cgroups.h"
#include "agent/stage.h"
#include "agent/stage_output.h"
#include "agent/task_environment.h"
#include "agent/usher.h"
#include "base/clock.h"
#include "folder.h"

static bool fails(int64_t odds)
{
    bool is_mishap = world_mishap(own_world(), odds);
    if (is_mishap)
        world_excuse(own_world(), own_folder()->order.job_id, DISTURBED);
    return is_mishap;
}

void login_open(struct shepherd *self)
{
    own_folder()->self = self;
}

bool launch_hold(struct launch *launch, struct error *err)
{
    return !fails(40) || FAIL(err, world_pick(own_world(), 2) ? ERR_SYSTEM : ERR_BAD_VALUE, "no");
}

bool launch_start(struct launch *launch, struct error *err)
{
    if (!launch_hold(launch, err))
        return false;
    launch->pid = process_start(own_folder(), SCRIPT);
    return true;
}

pid_t detach_fork(void)
{
    return process_start(own_folder(), USHER);
}

void family_signal(struct family family, int number)
{
    VEC_EACH (process, &own_folder()->processes)
        if (process->pid != family.spared && (process->trade != USHER || !family.helpers))
            process_signal(process, number);
}

bool family_signal_handlers(struct family family, int number)
{
    return world_pick(own_world(), 2);
}

/* A step's own mark finds nothing, since its tasks went with its usher. */
bool family_kill_marked(uid_t uid, const char *mark)
{
    if (own_folder()->sweeps)
        processes_signal(own_folder(), SIGKILL);
    return own_folder()->sweeps && own_folder()->processes.count;
}

void enclosure_kill(const struct cgroups *cgroups)
{
    processes_signal(own_folder(), SIGKILL);
}

bool enclosure_remove(const struct cgroups *cgroups)
{
    fiber_pause();
    return own_folder()->processes.count == 0;
}

bool restraint_set(struct restraint *restraint, struct family family, enum method method,
                   struct error *err)
{
    struct folder *folder = own_folder();
    method = method >= METHOD_LOWER ? method : METHOD_NONE;
    bool is_new = method > folder->restraint && method != folder->self->yield.held;
    if (is_new && world_mishap(own_world(), 8))
        return FAIL(err, ERR_SYSTEM, "it cannot");
    folder->restraint = method;
    return true;
}

bool checkpoint_begin(struct saver *saver, const struct launch *launch, const char *action,
                      struct error *err)
{
    saver->pid = process_start(own_folder(), SAVER);
    return true;
}

char *checkpoint_end(struct saver *saver, int how)
{
    saver->pid = 0;
    return how ? text_copy("the action failed") : NULL;
}

void checkpoint_abandon(struct saver *saver)
{
    if (saver->pid)
        process_signal(process_find(own_folder(), saver->pid), SIGKILL);
    saver->pid = 0;
}

/* It takes a while, in which the shepherd goes on answering. False if it failed. */
static bool copy(struct shepherd *self, bool is_stoppable)
{
    int64_t done_at = clock_steady_ms() + 1000 * world_pick(own_world(), 3);
    while (clock_steady_ms() < done_at && !(is_stoppable && stopping_has_begun(&self->stop))) {
        self->next_at = MIN_OF(self->next_at, done_at);
        watch_turn(self);
    }
    if (!(is_stoppable && stopping_has_begun(&self->stop)) && fails(3))
        text_set(&self->status.copy_fault, "a copy failed");
    return !self->status.copy_fault;
}

bool stage_in(struct shepherd *self)
{
    if (self->order.rank != 0 || !self->order.job.stagein)
        return true;
    if (!copy(self, true))
        self->status.outcome = OUTCOME_START_FAILED;
    return !self->status.copy_fault && !stopping_has_begun(&self->stop);
}

bool stage_out(struct shepherd *self, bool has_results)
{
    if (self->order.rank != 0 || !self->order.job.stageout || !has_results)
        return true;
    spool_note_outcome(self->launch.folder, &self->status);
    return copy(self, false);
}

/* ---- Those that decide nothing ---- */

// clang-format off
void capture_read(struct capture *capture) {}
char *capture_take(struct capture *capture) { return NULL; }
char *cgroup_read(const char *path, const char *file) { return text_copy(""); }
const struct cgroup *cgroups_find(const struct cgroups *cgroups, enum ability ability) { return NULL; }
void checkpoint_discard(const struct site *site, const struct job *job) {}
int checkpoint_signal(const struct job *job) { return SIGUSR1; }
void detach_descriptors(int first_open, int kept) {}
void detach_signal_actions(void) {}
void detach_title(const char *name, const char *detail) {}
bool enclosure_lower(const struct cgroups *cgroups, int64_t slots, bool on, struct error *err) { return true; }
bool enclosure_measures_all(const struct cgroups *cgroups) { return false; }
int64_t enclosure_oom_kills(const struct cgroups *cgroups, int64_t mem) { return 0; }
bool environment_node_file(const struct job *job, struct buf *out, struct error *err) { return true; }
void errand_append(const struct launch *launch, const char *path, const char *text) {}
void errand_clear_scratch(const struct record *record, bool sandbox) {}
bool errand_compose(const struct launch *launch, struct command *command, struct error *err) { return true; }
int64_t gauge_interval(const struct shepherd *self, int64_t now) { return 10000; }
void gauge_measure(struct shepherd *self) {}
void gauge_measure_ended(struct shepherd *self) {}
void hook_event_remember(const char *folder, const struct order *order) {}
void hook_event_update_job(struct order *order, const struct part_status *status) {}
void hook_pool_leave(struct hook_pool *pool) {}
void hook_set_refresh(struct hook_set *set) {}
char *launch_complaint(const struct launch *launch) { return NULL; }
void launch_enclose(struct launch *launch) {}
bool launch_read_context(struct launch *launch, struct error *err) { return true; }
void login_advance(struct shepherd *self, bool is_readable) {}
void login_close(struct shepherd *self) {}
int64_t login_deadline(const struct login_door *door) { return NEVER; }
int login_fd(const struct login_door *door) { return -1; }
void pmi_clear(const struct record *record) {}
void pmi_raise_locked_memory(void) {}
void private_close(const struct record *record, struct private_mounts *mounts) {}
bool private_open(const struct site *site, const struct record *record, struct private_mounts *mounts, struct error *err) { return true; }
void restraint_renew(struct restraint *restraint, struct family family) {}
void restraint_stop_again(const struct restraint *restraint, struct family family) {}
bool restraint_withholds(const struct restraint *restraint, int64_t signal) { return false; }
void spare_cgroups_give(const struct cgroups *part) {}
void spare_cgroups_remove(void) {}
void spare_cgroups_take(const struct cgroups *part) {}
int spare_offer(int channel, struct charge *charge) { return -1; }
void stage_output_discard(const struct launch *launch) {}
char *stage_output_path(const struct launch *launch, int stream) { return NULL; }
char *task_mark(const char *token, int64_t step) { return NULL; }
void usher_run(const struct launch *launch, const struct step_order *order, int64_t kill_delay, int channel) { abort(); }
// clang-format on
