#include "agent/restraint.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/enclosure.h"
#include "base/units.h"

enum { MOST_ROUNDS = 20, LOWEST_NICE = 19 };

static bool set_policy(pid_t thread, int policy)
{
    return sched_setscheduler(thread, policy, &(struct sched_param){0}) == 0;
}

/* Only a trial tells, since capabilities, limits and containers all have a say. The agent ignores
 * SIGCHLD, so the answer cannot be an exit status. */
bool restraint_can_restore_threads(void)
{
    bool *answer = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (answer == MAP_FAILED)
        return false;
    pid_t pid = fork();
    if (pid == 0) {
        /* Leaving SCHED_IDLE takes the right that leaving a nice value does, and a child that
         * really stayed idle could keep a busy host's agent waiting. */
        *answer = setpriority(PRIO_PROCESS, 0, 1) == 0 && setpriority(PRIO_PROCESS, 0, 0) == 0;
        _exit(EXIT_SUCCESS);
    }
    while (pid > 0 && waitpid(pid, NULL, 0) < 0 && errno == EINTR)
        continue;
    bool can = *answer;
    munmap(answer, 1);
    return can;
}

/* Returns how many threads it changed. */
static size_t idle_threads(const char *process, bool idle)
{
    char *path = text_format("%s/task", process);
    DIR *tasks = opendir(path);
    size_t changed = 0;
    int64_t thread = 0;
    for (const struct dirent *entry; tasks && (entry = readdir(tasks));)
        if (number_parse(entry->d_name, &thread) &&
            (sched_getscheduler((pid_t)thread) == SCHED_IDLE) != idle)
            changed += set_policy((pid_t)thread, idle ? SCHED_IDLE : SCHED_OTHER);
    if (tasks)
        closedir(tasks);
    free(path);
    return changed;
}

/* With autogroups, sessions share a core equally whatever their threads' policy. False if it must
 * be tried again: without privilege the kernel takes ten changes a second. */
static bool nice_session(const char *process, int nice)
{
    struct error ignored;
    char *now = cgroup_read(process, "autogroup");
    const char *last = strrchr(now, ' ');
    bool ok = !last || strtol(last, NULL, 10) == nice ||
              cgroup_write_number(process, "autogroup", nice, &ignored) || errno != EAGAIN;
    free(now);
    return ok;
}

/* A thread that starts during one round inherits the old policy, and is met in the next. */
static void idle_each(struct restraint *restraint, struct family family, bool idle)
{
    size_t changed = 1;
    for (int round = 0; changed && round < MOST_ROUNDS; round++) {
        struct ints pids = {0};
        family_list(family, &pids);
        changed = 0;
        restraint->unsettled = idle;
        VEC_EACH (pid, &pids) {
            char *process = text_format("/proc/%" PRId64, *pid);
            changed += idle_threads(process, idle);
            /* For a moment after its fork, the script is in the shepherd's session. */
            if (getsid((pid_t)*pid) != family.shepherd)
                restraint->unsettled |= !nice_session(process, idle ? LOWEST_NICE : 0);
            free(process);
        }
        VEC_FREE(&pids);
    }
}

static bool lower(struct restraint *restraint, struct family family, bool on, struct error *err)
{
    if (restraint->lowered == on)
        return true;
    if (!restraint->can_lower)
        return FAIL(err, ERR_UNSUPPORTED,
                    "the node could not restore a lowered priority; see `berth status`");
    if (!cgroups_find(restraint->cgroups, ABILITY_CPU_WEIGHT))
        idle_each(restraint, family, on);
    else if (!enclosure_lower(restraint->cgroups, restraint->slots, on, err))
        return false;
    restraint->lowered = on;
    return true;
}

static void suspend(struct restraint *restraint, struct family family, bool on)
{
    if (restraint->suspended == on)
        return;
    restraint->suspended = on;
    bool has_freezer = enclosure_freeze(restraint->cgroups, on);
    restraint->stopped = on && !has_freezer;
    if (has_freezer)
        return;
    if (on)
        family_stop(family);
    else
        family_signal(family, SIGCONT);
}

/* The job never has its full share between two restraints. */
bool restraint_set(struct restraint *restraint, struct family family, enum method method,
                   struct error *err)
{
    if (method == METHOD_SUSPEND) {
        suspend(restraint, family, true);
        return true;
    }
    if (!lower(restraint, family, method == METHOD_LOWER, err))
        return false;
    suspend(restraint, family, false);
    return true;
}

void restraint_renew(struct restraint *restraint, struct family family)
{
    if (restraint->unsettled)
        idle_each(restraint, family, restraint->lowered);
}

void restraint_stop_again(const struct restraint *restraint, struct family family)
{
    if (restraint->stopped)
        family_stop(family);
}

bool restraint_withholds(const struct restraint *restraint, int64_t signal)
{
    return restraint->stopped && signal == SIGCONT;
}
