#include "agent/adopt.h"

#include <dirent.h>
#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "agent/enclosure.h"
#include "agent/environment.h"
#include "agent/hierarchy.h"
#include "base/file.h"
#include "base/units.h"

enum { MOST_ROUNDS = 20 };

enum place { PLACE_NO_JOB, PLACE_THIS_JOB, PLACE_OTHER_JOB };

/* Empty if it cannot be read. */
static struct buf read_about(pid_t pid, const char *file)
{
    char *path = text_format("/proc/%d/%s", pid, file);
    struct buf text = {0};
    struct error ignored;
    file_read(path, 16 * MIB, &text, &ignored);
    free(path);
    return text;
}

struct adoptee adoptee_of(pid_t pid, bool is_login)
{
    return (struct adoptee){family_guest(pid), is_login};
}

static bool is_alive(const struct guest *guest)
{
    return guest->born && family_guest(guest->pid).born == guest->born;
}

/* By its real, effective and saved ids, so that a user cannot offer `su` or `passwd`. */
static bool is_owned(pid_t pid, int64_t owner)
{
    struct buf status = read_about(pid, "status");
    uid_t uid = (uid_t)owner;
    char *line = text_format("\nUid:\t%u\t%u\t%u\t", uid, uid, uid);
    bool owned = strstr(buf_text(&status), line) != NULL;
    free(line);
    buf_free(&status);
    return owned;
}

static size_t count_job_cgroups(const struct buf *listing)
{
    size_t count = 0;
    for (const char *c = buf_text(listing); (c = strstr(c, "/job.")); c++)
        count++;
    return count;
}

/* A part's cgroup is known by its last two names, the node's and its own. The agent may itself be
 * in some other cluster's job. */
static enum place place_by_cgroup(const char *path, pid_t pid)
{
    const char *names = memrchr(path, '/', (size_t)(strrchr(path, '/') - path));
    struct buf theirs = read_about(pid, "cgroup");
    struct buf ours = read_about(getpid(), "cgroup");
    const char *found = strstr(buf_text(&theirs), names);
    enum place place = found && strchr("/\n", found[strlen(names)])            ? PLACE_THIS_JOB
                       : count_job_cgroups(&theirs) > count_job_cgroups(&ours) ? PLACE_OTHER_JOB
                                                                               : PLACE_NO_JOB;
    buf_free(&ours);
    buf_free(&theirs);
    return place;
}

static enum place place_of(const struct launch *launch, pid_t pid)
{
    const struct record *record = launch->record;
    if (record->cgroups.count)
        return place_by_cgroup(record->cgroups.items[0].path, pid);
    struct buf env = read_about(pid, "environ");
    const char *token = NULL;
    for (size_t at = 0; at < env.size && !token; at += strlen(env.data + at) + 1)
        token = text_after(env.data + at, VARIABLE_MARK "=");
    enum place place = text_equal(token, record->token)                     ? PLACE_THIS_JOB
                       : !token || text_equal(token, getenv(VARIABLE_MARK)) ? PLACE_NO_JOB
                                                                            : PLACE_OTHER_JOB;
    buf_free(&env);
    return place;
}

bool adopt_holds(const struct launch *launch, pid_t pid)
{
    return place_of(launch, pid) == PLACE_THIS_JOB;
}

bool adopt_check(const struct launch *launch, const struct adoptee *adoptee, struct error *err)
{
    const struct identity *owner = &launch->order->job.owner;
    pid_t pid = adoptee->guest.pid;
    bool may_enter = adoptee->is_login || is_owned(pid, owner->uid);
    bool is_taken = place_of(launch, pid) == PLACE_OTHER_JOB;
    if (!is_alive(&adoptee->guest))
        return FAIL(err, ERR_BAD_VALUE, "no process has id %d", pid);
    if (!may_enter)
        return FAIL(err, ERR_DENIED, "process %d does not belong to %s", pid,
                    text_or(owner->user, "its owner"));
    if (pid == getpid() || pid == getppid())
        return FAIL(err, ERR_DENIED, "process %d is one of Berth's daemons", pid);
    return !is_taken || FAIL(err, ERR_DENIED, "process %d is in another job", pid);
}

static void bind_threads(const struct launch *launch, pid_t pid)
{
    size_t size = CPU_ALLOC_SIZE(MOST_NODE_CPUS);
    cpu_set_t *set = mem_alloc(1, size);
    struct ints cores = {0};
    char *path = text_format("/proc/%d/task", pid);
    DIR *threads = opendir(path);
    int64_t thread = 0;
    site_cores(launch->site, &launch->record->status.slots, &cores);
    VEC_EACH (core, &cores)
        CPU_SET_S((size_t)*core, size, set);
    for (const struct dirent *entry; threads && (entry = readdir(threads));)
        if (number_parse(entry->d_name, &thread))
            sched_setaffinity((pid_t)thread, size, set);
    if (threads)
        closedir(threads);
    VEC_FREE(&cores);
    free(path);
    free(set);
}

/* A cgroup for devices alone is made only if some are denied. */
static bool enter_cgroups(const struct cgroups *cgroups, pid_t pid, struct error *err)
{
    VEC_EACH (cgroup, cgroups)
        if (!cgroup_write_number(cgroup->path, "cgroup.procs", pid, err) &&
            !(errno == ENOENT && cgroup->abilities == ABILITY_DEVICES))
            return false;
    return true;
}

static void set_limits(const struct launch *launch, pid_t pid)
{
    struct rlimit locked;
    if (!cgroups_find(&launch->record->cgroups, ABILITY_CPU_SET))
        bind_threads(launch, pid);
    if (getrlimit(RLIMIT_MEMLOCK, &locked) == 0)
        prlimit(pid, RLIMIT_MEMLOCK, &locked, NULL);
}

bool adopt_move(const struct launch *launch, pid_t pid, struct error *err)
{
    set_limits(launch, pid);
    return enter_cgroups(&launch->record->cgroups, pid, err);
}

/* A process that has only just been born belongs where its parent is. */
static void return_to_parent(pid_t pid)
{
    static const char *const controllers[] = {NULL,      "memory",  "cpuset", "cpu",
                                              "devices", "freezer", "pids"};
    struct buf status = read_about(pid, "status");
    const char *line = strstr(buf_text(&status), "\nPPid:");
    struct buf membership =
        read_about(line ? (pid_t)strtol(strchr(line, ':') + 1, NULL, 10) : 0, "cgroup");
    struct buf mounts = read_about(getpid(), "mountinfo");
    struct error ignored;
    for (size_t i = 0; i < COUNT_OF(controllers); i++) {
        char *folder =
            hierarchy_own_folder(buf_text(&mounts), buf_text(&membership), controllers[i]);
        if (folder)
            cgroup_write_number(folder, "cgroup.procs", pid, &ignored);
        free(folder);
    }
    buf_free(&mounts);
    buf_free(&membership);
    buf_free(&status);
}

bool adopt_confirm(const struct guest *guest, int64_t owner, struct error *err)
{
    if (is_alive(guest))
        return true;
    if (!is_owned(guest->pid, owner))
        return_to_parent(guest->pid);
    return FAIL(err, ERR_BAD_VALUE, "process %d has ended", guest->pid);
}

static bool move_in(const struct launch *launch, const struct adoptee *adoptee, struct error *err)
{
    const struct guest *guest = &adoptee->guest;
    if (!adopt_check(launch, adoptee, err))
        return false;
    bool has_entered = enter_cgroups(&launch->record->cgroups, guest->pid, err);
    if (!adopt_confirm(guest, launch->order->job.owner.uid, err) || !has_entered)
        return false;
    set_limits(launch, guest->pid);
    return true;
}

/* One that is forked during a round is met in the next. Those that may not enter stay out. */
static void move_descendants(const struct launch *launch, pid_t ancestor)
{
    bool moved = true;
    for (int round = 0; moved && round < MOST_ROUNDS; round++) {
        struct ints pids = {0};
        struct error ignored;
        family_list((struct family){ancestor}, &pids);
        moved = false;
        VEC_EACH (pid, &pids) {
            struct adoptee child = adoptee_of((pid_t)*pid, false);
            if (!adopt_holds(launch, child.guest.pid) && move_in(launch, &child, &ignored))
                moved = launch->record->cgroups.count > 0;
        }
        VEC_FREE(&pids);
    }
}

bool adopt_take(struct launch *launch, const struct adoptee *adoptee, struct guests *guests,
                struct error *err)
{
    launch_enclose(launch);
    if (!launch->enclosed)
        return FAIL(err, ERR_SYSTEM, "its cgroups cannot be made");
    if (!move_in(launch, adoptee, err))
        return false;
    if (!adoptee->is_login)
        move_descendants(launch, adoptee->guest.pid);
    for (size_t i = guests->count; i-- > 0;)
        if (guests->items[i].pid == adoptee->guest.pid || !is_alive(&guests->items[i]))
            VEC_REMOVE(guests, i);
    *VEC_ADD(guests) = adoptee->guest;
    return true;
}

/* With no cgroup, what has left its guest's line of descent is known only by the mark. */
void adopt_evict(const struct launch *launch, struct guests *guests)
{
    const struct record *record = launch->record;
    if (!guests->count)
        return;
    if (record->cgroups.count) {
        enclosure_kill(&record->cgroups);
    } else {
        char *mark = text_format(VARIABLE_MARK "=%s", record->token);
        struct family family = {getpid(), .guests = guests};
        family_stop(family);
        family_signal(family, SIGKILL);
        family_kill_marked((uid_t)record->owner.uid, mark);
        free(mark);
    }
    VEC_FREE(guests);
}
