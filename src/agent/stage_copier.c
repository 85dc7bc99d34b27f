/* It ends in _exit, and frees only what would add up. */
#include "agent/stage_copier.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/bookmark.h"
#include "agent/command.h"
#include "agent/copy.h"
#include "agent/stage_output.h"
#include "base/file.h"

struct copier {
    const struct copier_task *task;
    struct copy_origin origin;
    struct strings sent;
    bool keeps_all;
};

static void record(const struct copier *self, enum copy_note kind, const char *text)
{
    char *entry = text_format("%c%s", kind, text);
    fd_write_all(self->task->journal, entry, strlen(entry) + 1);
    free(entry);
}

static void record_made(const struct copier *self, const char *path)
{
    struct stat status;
    if (lstat(path, &status) != 0)
        return;
    char *text = text_format("%ju %s", (uintmax_t)status.st_ino, path);
    record(self, JOURNAL_MADE, text);
    free(text);
}

/* A new working folder has no other way to get the folders that a path names. */
static void make_parents(const struct copier *self, const char *path)
{
    for (const char *slash = *path == '/' ? NULL : strchr(path, '/'); slash;
         slash = strchr(slash + 1, '/')) {
        char *folder = mem_copy(path, (size_t)(slash - path));
        if (mkdir(folder, S_IRWXU) == 0)
            record_made(self, folder);
        free(folder);
    }
}

static char *tell_fault(const struct copier *self, enum copy_purpose purpose,
                        const struct copy *copy, const char *cause)
{
    if (purpose == COPY_STAGE_IN)
        return text_format("stage-in from %s:%.300s failed: %s", copy->host, copy->far_path, cause);
    struct strings found = {0};
    struct error ignored;
    struct buf text = {0};
    char *path = copy_whole_path(copy->path);
    buf_printf(&text, "%s to %s:%.300s failed: %s",
               purpose == COPY_OUTPUT ? "delivery of output" : "stage-out", copy->host,
               copy->far_path, cause);
    if (*cause == '\n' || copy_matches(copy->path, &found, &ignored))
        buf_printf(&text, "; it is kept in %s:%.300s", self->origin.node, path);
    strings_free(&found);
    free(path);
    return buf_take(&text);
}

static bool perform(struct copier *self, enum copy_purpose purpose, const struct copy *copy)
{
    struct copy_end end = {.appends =
                               purpose == COPY_OUTPUT && stage_output_appends(self->origin.order),
                           .skips_sync = purpose == COPY_STAGE_IN};
    end.bookmark = end.appends ? bookmark_path(copy->path) : NULL;
    if (purpose == COPY_OUTPUT) /* In the spool, only its owner can read it. */
        end.mode = (0666 & ~(mode_t)self->task->launch->context.umask) | S_IRUSR;
    record(self, JOURNAL_BEGUN, tell_fault(self, purpose, copy, "\n"));
    if (purpose == COPY_STAGE_IN)
        make_parents(self, copy->path);
    bool ok = copy_perform(&self->origin, purpose, copy, &end);
    if (!ok)
        record(self, JOURNAL_FAULT, tell_fault(self, purpose, copy, end.fault.text));
    if (ok && purpose == COPY_OUTPUT)
        unlink(copy->path);
    if (end.bookmark)
        unlink(end.bookmark);
    VEC_EACH (path, &end.files)
        if (purpose == COPY_STAGE_IN)
            record_made(self, *path);
        else if (purpose == COPY_STAGE_OUT)
            strings_add(&self->sent, *path);
    self->keeps_all |= purpose == COPY_STAGE_OUT && (!ok || end.in_place);
    strings_free(&end.files);
    return ok;
}

/* What was there before the job, and is as it was, is not the job's to take away. */
static void remove_sent(const struct copier *self)
{
    struct stat status;
    for (size_t i = self->sent.count; i-- > 0;)
        if (lstat(self->sent.items[i], &status) == 0 &&
            status.st_ctime >= self->origin.order->job.run.started - 1)
            remove(self->sent.items[i]);
}

/* Another job may have put its own file there since. */
static void remove_made(const struct buf *journal)
{
    struct strings made = {0};
    struct stat status;
    JOURNAL_EACH(entry, journal)
    if (*entry == JOURNAL_MADE)
        strings_add(&made, entry + 1);
    for (size_t i = made.count; i-- > 0;) {
        char *path;
        uintmax_t inode = strtoumax(made.items[i], &path, 10);
        if (lstat(++path, &status) == 0 && status.st_ino == inode)
            remove(path);
    }
}

static bool enter_workdir(const struct copier_task *task, const struct account *account,
                          struct error *err)
{
    char *path = command_workdir(task->launch, account);
    umask(0);
    bool is_made = task->purpose != COPY_STAGE_IN || !task->launch->context.sandbox ||
                   mkdir(path, S_IRWXU) == 0;
    umask((mode_t)task->launch->context.umask);
    return (is_made && chdir(path) == 0) || copy_fail(err, is_made ? "enter" : "make", path);
}

static bool is_all_absolute(const struct copies *files)
{
    VEC_EACH (copy, files)
        if (copy->path[0] != '/')
            return false;
    return true;
}

static _Noreturn void give_up(const struct copier *self, const struct error *err)
{
    record(self, JOURNAL_FAULT, text_format("the job's files were not copied: %s", err->text));
    record(self, JOURNAL_KEPT, "");
    record(self, JOURNAL_DONE, "");
    _exit(EXIT_FAILURE);
}

_Noreturn void copier_run(const struct copier_task *task)
{
    const struct launch *launch = task->launch;
    struct copier self = {task, {launch->order, launch->site->name, launch->site->home}};
    struct account account = {0};
    struct error err;
    self.origin.has_private_tmp = launch->mounts.path;
    if (!private_enter(&launch->mounts, &err) ||
        !account_become(&launch->order->job.owner, &account, &err))
        give_up(&self, &err);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    self.origin.user_home = account.home;
    record(&self, JOURNAL_FOLDER, command_workdir(launch, &account));
    VEC_EACH (output, &task->output)
        perform(&self, COPY_OUTPUT, output);
    bool is_in_workdir =
        (task->files.count || task->earlier) && enter_workdir(task, &account, &err);
    if (!is_in_workdir && !is_all_absolute(&task->files))
        give_up(&self, &err);
    VEC_EACH (copy, &task->files)
        if (!perform(&self, task->purpose, copy) && task->purpose == COPY_STAGE_IN)
            break;
    if (self.keeps_all)
        record(&self, JOURNAL_KEPT, "");
    record(&self, JOURNAL_DONE, "");
    if (!self.keeps_all)
        remove_sent(&self);
    if (!self.keeps_all && task->earlier && is_in_workdir)
        remove_made(task->earlier);
    _exit(EXIT_SUCCESS);
}
