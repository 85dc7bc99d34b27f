#include "agent/stage.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/detach.h"
#include "agent/stage_copier.h"
#include "agent/stage_output.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/units.h"

#define ARRAY_INDEX "^array_index^"

enum { TIDY_MS = 1000, LEAST_HURRY_MS = 2000, MOST_FAULT_SIZE = 2048 };

enum finish { FINISH_IN_TIME, FINISH_LATE, FINISH_PREEMPTED };

static void list_files(const struct job *job, const char *text, struct copies *files)
{
    struct buf whole = {0};
    struct error checked_when_set;
    for (const char *c = text_or(text, ""); *c;) {
        const char *rest = job->array.id ? text_after(c, ARRAY_INDEX) : NULL;
        if (rest)
            buf_printf(&whole, "%" PRId64, job->array.index);
        else
            buf_add_char(&whole, *c);
        c = rest ? rest : c + 1;
    }
    if (!copies_parse(whole.data, files, &checked_when_set))
        copies_free(files);
    buf_free(&whole);
}

/* The watch may have collected it. */
static bool has_ended(pid_t pid)
{
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid;
}

static void wait_until(struct shepherd *self, int64_t deadline)
{
    self->next_at = MIN_OF(self->next_at, deadline);
    watch_turn(self);
}

/* The job's processes have gone, so it is as good as suspended, and its copies can go on. */
static void accept_restraint(struct shepherd *self)
{
    const struct yield_order *wish = &self->steering.yield;
    if (wish->serial <= self->status.yielded || wish->eviction || self->steering.stop)
        return;
    self->status.yielded = wish->serial;
    text_set(&self->status.yield_fault, NULL);
    watch_tell_agent(self, OUTCOME_NONE);
}

/* An urgent job waits for one that is evicted, so that gets only as long as its script did. */
static enum finish await(struct shepherd *self, pid_t pid, enum copy_purpose purpose)
{
    int64_t late_at = clock_steady_ms() + watch_ms(self->order.copying.timeout);
    int64_t evicted_at = NEVER;
    for (; !has_ended(pid); wait_until(self, MIN_OF(late_at, evicted_at))) {
        int64_t now = clock_steady_ms();
        if (evicted_at == NEVER && self->steering.stop == OUTCOME_PREEMPTED)
            evicted_at = now + MAX_OF(watch_ms(self->steering.kill_delay), LEAST_HURRY_MS);
        if (now >= evicted_at)
            return FINISH_PREEMPTED;
        if (now >= late_at || (purpose == COPY_STAGE_IN && stopping_has_begun(&self->stop)))
            return FINISH_LATE;
        if (purpose != COPY_STAGE_IN)
            accept_restraint(self);
    }
    return FINISH_IN_TIME;
}

/* One that a hung file system keeps from dying is left behind, since it holds none of the job's
 * resources. */
static enum finish run_copier(struct shepherd *self, struct copier_task *task, struct buf *journal)
{
    struct error ignored;
    task->journal = memfd_create("journal", MFD_CLOEXEC);
    pid_t pid = task->journal < 0 ? -1 : detach_fork();
    if (pid == 0) {
        setsid();
        detach_descriptors(STDERR_FILENO + 1, task->journal);
        detach_signal_mask();
        copier_run(task);
    }
    if (pid < 0)
        return FINISH_IN_TIME;
    enum finish finish = await(self, pid, task->purpose);
    if (finish != FINISH_IN_TIME && (kill(-pid, SIGTERM) == 0 || kill(pid, SIGTERM) == 0))
        for (int64_t end = clock_steady_ms() + TIDY_MS; !has_ended(pid) && clock_steady_ms() < end;)
            wait_until(self, end);
    kill(-pid, SIGKILL);
    lseek(task->journal, 0, SEEK_SET);
    fd_read_all(task->journal, "a journal", 256 * MIB, journal, &ignored);
    close(task->journal);
    return finish;
}

static const char *last_entry(const struct buf *journal, enum copy_note kind)
{
    const char *found = NULL;
    JOURNAL_EACH(entry, journal)
    found = *entry == (char)kind ? entry + 1 : found;
    return found;
}

static void tell_unfinished(const struct shepherd *self, const struct buf *journal,
                            enum finish finish, struct buf *out)
{
    static const char *const causes[] = {
        [FINISH_IN_TIME] = "its process was killed",
        [FINISH_LATE] = "it took longer than copy_timeout, ",
        [FINISH_PREEMPTED] = "it was cut short, since the job was preempted",
    };
    const char *text = text_or(last_entry(journal, JOURNAL_BEGUN), "a copy failed: \n");
    size_t gap = strcspn(text, "\n");
    buf_separate(out, "; ");
    buf_add(out, text, gap);
    buf_add_text(out, causes[finish]);
    if (finish == FINISH_LATE)
        duration_format(self->order.copying.timeout, out);
    buf_add_text(out, text + gap + (text[gap] != '\0'));
}

/* NULL if there were none. It has to fit in a status. */
static char *gather_faults(const struct shepherd *self, const struct buf *journal,
                           enum finish finish)
{
    struct buf text = {0};
    size_t untold = 0;
    JOURNAL_EACH(entry, journal)
    {
        if (*entry == JOURNAL_FAULT && text.size < MOST_FAULT_SIZE) {
            buf_separate(&text, "; ");
            buf_add_text(&text, entry + 1);
        } else {
            untold += *entry == JOURNAL_FAULT;
        }
    }
    if (untold)
        buf_printf(&text, "; so did %zu more, whose files stay on the node", untold);
    if (!last_entry(journal, JOURNAL_DONE))
        tell_unfinished(self, journal, finish, &text);
    return text.size ? buf_take(&text) : NULL;
}

bool stage_in(struct shepherd *self)
{
    const struct job *job = &self->order.job;
    struct launch *launch = &self->launch;
    struct copier_task task = {launch, COPY_STAGE_IN};
    struct error told_at_launch;
    if (self->order.rank != 0)
        return true;
    /* For a sweeper, which finishes the copies of a shepherd that is lost. */
    if (job->stageout || stage_output_may_spool(launch))
        event_hooks_remember(self);
    if (!job->stagein || !launch_read_context(launch, &told_at_launch) ||
        (self->order.private_tmp &&
         !private_open(launch->site, launch->record, &launch->mounts, &told_at_launch)))
        return true;
    list_files(job, job->stagein, &task.files);
    enum finish finish = run_copier(self, &task, &self->staged_in);
    copies_free(&task.files);
    if (stopping_has_begun(&self->stop))
        return false;
    self->status.copy_fault = gather_faults(self, &self->staged_in, finish);
    if (self->status.copy_fault)
        self->status.outcome = OUTCOME_START_FAILED;
    return !self->status.copy_fault;
}

/* Output goes first, and then the files in their order. */
static void tell_untried(struct shepherd *self, const struct copier_task *task,
                         const struct buf *journal)
{
    char **fault = &self->status.copy_fault;
    size_t tried = 0;
    JOURNAL_EACH(entry, journal)
    tried += *entry == JOURNAL_BEGUN;
    if (!*fault || last_entry(journal, JOURNAL_DONE))
        return;
    for (; tried < task->output.count; tried++)
        text_give(fault, text_format("%s; more output is kept in %s:%s", *fault,
                                     self->launch.site->name, task->output.items[tried].path));
    size_t untried = task->output.count + task->files.count - tried;
    const char *folder = last_entry(journal, JOURNAL_FOLDER);
    if (untried)
        text_give(fault, text_format("%s; %zu more of stageout's entries stay on %s, in %.300s",
                                     *fault, untried, self->launch.site->name,
                                     text_or(folder, "the job's working folder")));
}

static void keep_private_tmp(struct shepherd *self)
{
    char **fault = &self->status.copy_fault;
    char *kept = *fault && self->order.private_tmp ? private_keep(self->launch.record) : NULL;
    if (kept)
        text_give(fault, text_format("%s; the job's own /tmp is now %s", *fault, kept));
    free(kept);
}

bool stage_out(struct shepherd *self, bool has_results)
{
    struct copier_task task = {&self->launch, COPY_STAGE_OUT};
    struct buf journal = {0};
    struct error ignored;
    if (self->order.rank != 0)
        return true;
    if (has_results)
        list_files(&self->order.job, self->order.job.stageout, &task.files);
    stage_output_copies(&self->launch, &task.output);
    task.earlier = last_entry(&self->staged_in, JOURNAL_MADE) ? &self->staged_in : NULL;
    if (!task.files.count && !task.output.count && !task.earlier)
        return true;
    launch_decode_context(&self->launch, &ignored);
    spool_note_outcome(self->launch.folder, &self->status);
    enum finish finish = run_copier(self, &task, &journal);
    if (!self->status.copy_fault)
        self->status.copy_fault = gather_faults(self, &journal, finish);
    tell_untried(self, &task, &journal);
    bool is_done = !task.files.count ||
                   (last_entry(&journal, JOURNAL_DONE) && !last_entry(&journal, JOURNAL_KEPT));
    if (!is_done)
        keep_private_tmp(self);
    copies_free(&task.files);
    copies_free(&task.output);
    buf_free(&journal);
    return is_done;
}
