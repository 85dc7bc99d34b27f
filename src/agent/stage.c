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

enum { TIDY_MS = 1000, MOST_FAULT_SIZE = 2048 };

/* A process is one shepherd, so this is its part's. */
static struct buf stage_in_journal;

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

static bool await(struct shepherd *self, pid_t pid, int64_t wait_ms, bool heeds_stop)
{
    int64_t deadline = clock_steady_ms() + wait_ms;
    while (!has_ended(pid)) {
        if (clock_steady_ms() >= deadline || (heeds_stop && stopping_has_begun(&self->stop)))
            return false;
        self->next_at = MIN_OF(self->next_at, deadline);
        watch_turn(self);
    }
    return true;
}

/* One that a hung file system keeps from dying is left behind, since it holds none of the job's
 * resources. Returns false if it was cut short. */
static bool run_copier(struct shepherd *self, struct copier_task *task, struct buf *journal)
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
        return true;
    bool in_time =
        await(self, pid, watch_ms(self->order.copying.timeout), task->purpose == COPY_STAGE_IN);
    if (!in_time && (kill(-pid, SIGTERM) == 0 || kill(pid, SIGTERM) == 0))
        await(self, pid, TIDY_MS, false);
    kill(-pid, SIGKILL);
    lseek(task->journal, 0, SEEK_SET);
    fd_read_all(task->journal, "a journal", 256 * MIB, journal, &ignored);
    close(task->journal);
    return in_time;
}

static const char *last_entry(const struct buf *journal, enum copy_note kind)
{
    const char *found = NULL;
    JOURNAL_EACH(entry, journal)
    found = *entry == (char)kind ? entry + 1 : found;
    return found;
}

static void tell_unfinished(const struct shepherd *self, const struct buf *journal, bool in_time,
                            struct buf *out)
{
    const char *text = text_or(last_entry(journal, JOURNAL_BEGUN), "a copy failed: \n");
    size_t gap = strcspn(text, "\n");
    buf_separate(out, "; ");
    buf_add(out, text, gap);
    buf_add_text(out, in_time ? "its process was killed" : "it took longer than copy_timeout, ");
    if (!in_time)
        duration_format(self->order.copying.timeout, out);
    buf_add_text(out, text + gap + (text[gap] != '\0'));
}

/* NULL if there were none. It has to fit in a status. */
static char *gather_faults(const struct shepherd *self, const struct buf *journal, bool in_time)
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
        tell_unfinished(self, journal, in_time, &text);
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
    bool in_time = run_copier(self, &task, &stage_in_journal);
    copies_free(&task.files);
    if (stopping_has_begun(&self->stop))
        return false;
    self->status.copy_fault = gather_faults(self, &stage_in_journal, in_time);
    if (self->status.copy_fault)
        self->status.outcome = OUTCOME_START_FAILED;
    return !self->status.copy_fault;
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
    task.earlier = last_entry(&stage_in_journal, JOURNAL_MADE) ? &stage_in_journal : NULL;
    if (!task.files.count && !task.output.count && !task.earlier)
        return true;
    launch_read_context(&self->launch, &ignored);
    spool_note_outcome(self->launch.folder, &self->status);
    bool in_time = run_copier(self, &task, &journal);
    if (!self->status.copy_fault)
        self->status.copy_fault = gather_faults(self, &journal, in_time);
    bool is_done = !task.files.count ||
                   (last_entry(&journal, JOURNAL_DONE) && !last_entry(&journal, JOURNAL_KEPT));
    if (!is_done)
        keep_private_tmp(self);
    copies_free(&task.files);
    copies_free(&task.output);
    buf_free(&journal);
    return is_done;
}
