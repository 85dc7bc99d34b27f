#include "agent/checkpoint.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/detach.h"
#include "agent/environment.h"
#include "agent/errand.h"
#include "agent/scratch.h"
#include "base/file.h"
#include "base/system_user.h"
#include "process/family.h"

#define HOME_CHECKPOINTS "checkpoints"
#define CHECKPOINT_OLD "old" /* `saved`, while it is being replaced */
#define DONE_FILE CHECKPOINT_NEW "/done"
#define RESTART_PROGRAM "restart"

enum { LONGEST_PAUSE_MS = 64, COMPLAINT_LIMIT = 400 };

/* The saver's state. It ends in _exit, so none of it is freed. */
struct saving {
    const struct launch *launch;
    const char *action;
    const char *folder;
    pid_t shepherd;
    struct account account;
};

static char *parent_folder(const struct site *site, const struct job *job)
{
    return job->checkpoint_dir ? text_copy(job->checkpoint_dir)
                               : text_format("%s/" HOME_CHECKPOINTS, site->home);
}

/* The time of submission tells apart two jobs of one id, should the store ever be replaced. */
char *checkpoint_folder(const struct site *site, const struct job *job)
{
    char *parent = parent_folder(site, job);
    char *folder = text_format("%s/%" PRId64 ".%" PRId64, parent, job->id, job->submitted);
    free(parent);
    return folder;
}

int checkpoint_signal(const struct job *job)
{
    int64_t asked = job->preempt_signal ? job->preempt_signal : job->warning.number;
    return asked ? (int)asked : SIGUSR1;
}

static bool make_folder(struct saving *saving, struct error *err)
{
    const struct identity *owner = &saving->launch->order->job.owner;
    char *parent = parent_folder(saving->launch->site, &saving->launch->order->job);
    bool ok =
        (saving->launch->order->job.checkpoint_dir ||
         system_user_shut_out(saving->launch->site->home, HOME_CHECKPOINTS, 0711, err)) &&
        folder_make(parent, 0711, err) && folder_make(saving->folder, 0700, err) &&
        (geteuid() != 0 || lchown(saving->folder, (uid_t)owner->uid, (gid_t)owner->gid) == 0 ||
         FAIL_ERRNO(err, "cannot give %s to the job's owner", saving->folder));
    free(parent);
    return ok;
}

static bool become_owner(struct saving *saving, struct error *err)
{
    if (!account_become(&saving->launch->order->job.owner, &saving->account, err))
        return false;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    return getppid() == saving->shepherd || FAIL(err, ERR_SYSTEM, "the shepherd was lost");
}

static bool start_afresh(struct saving *saving, struct error *err)
{
    return (chdir(saving->folder) == 0 && scratch_remove_tree(CHECKPOINT_NEW) &&
            mkdir(CHECKPOINT_NEW, 0700) == 0) ||
           FAIL_ERRNO(err, "cannot make %s/" CHECKPOINT_NEW, saving->folder);
}

static bool ask_job(const struct saving *saving, struct error *err)
{
    int number = checkpoint_signal(&saving->launch->order->job);
    if (!family_signal_handlers((struct family){saving->shepherd, .spared = getpid()}, number))
        return FAIL(err, ERR_UNSUPPORTED,
                    "no process of the job handles signal %d, which asks it to save its state",
                    number);
    for (int pause = 1;; pause = MIN_OF(2 * pause, LONGEST_PAUSE_MS)) {
        bool has_ended = kill(saving->launch->pid, 0) != 0 && errno == ESRCH;
        if (access(DONE_FILE, F_OK) == 0)
            return true;
        if (has_ended)
            return FAIL(err, ERR_SYSTEM,
                        "the script ended without making $BERTH_CHECKPOINT_DIR/done");
        poll(NULL, 0, pause);
    }
}

static _Noreturn void become_action(const struct saving *saving)
{
    const struct launch *launch = saving->launch;
    struct command command = command_compose(launch, &saving->account, NULL, launch->pid);
    const struct cgroup *cgroup = cgroups_find(&launch->record->cgroups, ABILITY_CGROUP_KILL);
    environment_set_number(&command.env, "BERTH_JOB_ID", launch->order->job_id);
    environment_set_number(&command.env, "BERTH_JOB_PID", launch->pid);
    pairs_set(&command.env, "BERTH_JOB_CGROUP", cgroup ? cgroup->path : NULL);
    pairs_set(&command.env, "PWD", NULL);
    strings_give(&command.env, NULL);
    detach_signal_mask();
    if (chdir(CHECKPOINT_NEW) == 0)
        execle(saving->action, saving->action, NULL, command.env.items);
    dprintf(STDERR_FILENO, "cannot run it: %s\n", strerror(errno));
    _exit(EXIT_FAILURE);
}

static bool run_action(const struct saving *saving, struct error *err)
{
    int how = 0;
    pid_t pid = detach_fork();
    if (pid == 0)
        become_action(saving);
    if (pid < 0 || waitpid(pid, &how, 0) != pid)
        return FAIL_ERRNO(err, "cannot start %s", saving->action);
    return how == 0 || FAIL(err, ERR_SYSTEM, "the checkpoint action %s ended with %s %d",
                            saving->action, WIFEXITED(how) ? "status" : "signal",
                            WIFEXITED(how) ? WEXITSTATUS(how) : WTERMSIG(how));
}

static bool save(struct saving *saving, struct error *err)
{
    return text_equal(saving->action, CHECKPOINT_BY_SIGNAL) ? ask_job(saving, err)
                                                            : run_action(saving, err);
}

/* NFS cannot exchange two names, so checkpoint_find() knows what a kill in between leaves. */
static bool commit(struct saving *saving, struct error *err)
{
    if (access(CHECKPOINT_SAVED, F_OK) == 0 && scratch_remove_tree(CHECKPOINT_OLD))
        (void)rename(CHECKPOINT_SAVED, CHECKPOINT_OLD);
    if (rename(CHECKPOINT_NEW, CHECKPOINT_SAVED) != 0)
        return FAIL_ERRNO(err, "cannot keep the state in %s", saving->folder);
    scratch_remove_tree(CHECKPOINT_OLD);
    return true;
}

static _Noreturn void become_saver(struct saving *saving, int complaint)
{
    static bool (*const steps[])(struct saving *, struct error *) = {
        make_folder, become_owner, start_afresh, save, commit,
    };
    struct error err;
    setpgid(0, 0);
    dup2(complaint, STDOUT_FILENO);
    dup2(complaint, STDERR_FILENO);
    detach_descriptors(STDOUT_FILENO, -1);
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        if (!steps[i](saving, &err)) {
            dprintf(STDERR_FILENO, "%s", err.text);
            _exit(EXIT_FAILURE);
        }
    }
    _exit(EXIT_SUCCESS);
}

bool checkpoint_begin(struct saver *saver, const struct launch *launch, const char *action,
                      struct error *err)
{
    if (!action)
        return FAIL(err, ERR_UNSUPPORTED, "no checkpoint action is set for the job");
    int complaint = memfd_create("checkpoint", MFD_CLOEXEC);
    pid_t shepherd = getpid();
    pid_t pid = complaint >= 0 ? detach_fork() : -1;
    if (pid == 0) {
        char *folder = checkpoint_folder(launch->site, &launch->order->job);
        become_saver(&(struct saving){launch, action, folder, shepherd}, complaint);
    }
    if (pid < 0) {
        error_set_errno(err, "cannot start a checkpoint");
        if (complaint >= 0)
            close(complaint);
        return false;
    }
    setpgid(pid, pid);
    *saver = (struct saver){pid, complaint};
    return true;
}

/* The end of what the action printed, on one line. */
static char *read_complaint(int fd)
{
    char text[COMPLAINT_LIMIT + 1] = "";
    off_t from = MAX_OF(lseek(fd, 0, SEEK_END) - COMPLAINT_LIMIT, 0);
    if (pread(fd, text, COMPLAINT_LIMIT, from) <= 0)
        return text_copy("the checkpoint was killed");
    struct strings lines = {0};
    struct buf joined = {0};
    strings_split(&lines, text, "\n");
    strings_join(&lines, "; ", &joined);
    strings_free(&lines);
    return buf_take(&joined);
}

char *checkpoint_end(struct saver *saver, int how)
{
    char *fault = how == 0 ? NULL : read_complaint(saver->complaint);
    close(saver->complaint);
    saver->pid = 0;
    return fault;
}

void checkpoint_abandon(struct saver *saver)
{
    if (!saver->pid)
        return;
    kill(-saver->pid, SIGKILL);
    close(saver->complaint);
    saver->pid = 0;
}

char *checkpoint_find(const char *folder)
{
    char *saved = text_format("%s/" CHECKPOINT_SAVED, folder);
    char *old = text_format("%s/" CHECKPOINT_OLD, folder);
    if (access(saved, F_OK) != 0 && rename(old, saved) != 0)
        text_set(&saved, NULL);
    free(old);
    return saved;
}

/* The command follows as its arguments, less a login shell's dash. */
void checkpoint_wrap(const char *saved, struct invocation *invocation)
{
    char *restart = text_format("%s/" RESTART_PROGRAM, saved);
    if (invocation->program && access(restart, X_OK) == 0) {
        text_set(&invocation->words.items[0], invocation->program);
        *VEC_INSERT(&invocation->words, 0) = text_copy(restart);
        text_set(&invocation->program, restart);
    }
    free(restart);
}

void checkpoint_discard(const struct site *site, const struct job *job)
{
    char *folder = checkpoint_folder(site, job);
    if (job->checkpoint_dir)
        errand_remove_far_folder(&job->owner, folder);
    else
        errand_remove_folder(&job->owner, folder);
    free(folder);
}
