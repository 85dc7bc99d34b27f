/* The checks of the host that `berth doctor` runs on. */

#include <glob.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/timex.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/file.h"
#include "base/home.h"
#include "base/units.h"
#include "cli/berth/doctor.h"

enum { SPARE_DESCRIPTORS = 1024, PROC_LIMIT = 1 << 16 };

static void check_private(struct exam *exam, const char *name)
{
    char *path = text_format("%s/%s", exam->home, name);
    struct stat about;
    if (stat(path, &about) == 0 && (about.st_mode & (S_IRWXG | S_IRWXO)))
        exam_find(exam, SEVERITY_FAULT,
                  "Run chmod 700 on it. If others did read it, see docs/trust.md.",
                  "%s is open to other users", path);
    free(path);
}

void check_folder(struct exam *exam)
{
    struct statfs disk;
    if (statfs(exam->home, &disk) != 0) {
        exam->skipped = "there is no state folder";
        return;
    }
    int64_t room = (int64_t)disk.f_bavail * disk.f_bsize;
    if (disk.f_type == NFS_SUPER_MAGIC)
        exam_find(exam, SEVERITY_FAULT, "Move it to a local disk: locks and SQLite's log need one.",
                  "%s is on NFS", exam->home);
    if (disk.f_type == TMPFS_MAGIC)
        exam_find(exam, SEVERITY_WARNING, "On a server, move it to a disk.",
                  "%s is in memory, and will not outlive a reboot", exam->home);
    if (room < LITTLE_DISK)
        exam_find(exam, room < 32 * MIB ? SEVERITY_FAULT : SEVERITY_WARNING,
                  "Free some space, or lower the server's job_history_duration.",
                  "%s has only %" PRId64 " MiB free", exam->home, room / MIB);
    check_private(exam, HOME_STORE);
    check_private(exam, HOME_ACCOUNTING);
}

/* The hard limit, since a daemon raises its own. INT64_MAX if there is none, or no such daemon. */
static int64_t limit_of(const char *pid_file, const char *name)
{
    char *path = text_format("/proc/%d/limits", pidfile_holder(pid_file));
    struct buf text = {0};
    struct strings words = {0};
    struct error err;
    int64_t limit = INT64_MAX;
    const char *line = file_read(path, PROC_LIMIT, &text, &err) ? strstr(text.data, name) : NULL;
    strings_split(&words, line ? line + strlen(name) : "", " ");
    strings_remove(&words, "");
    if (words.count > 1 && !number_parse(words.items[1], &limit))
        limit = INT64_MAX;
    strings_free(&words);
    buf_free(&text);
    free(path);
    return limit;
}

static void check_agent_limits(struct exam *exam, const char *pid_file)
{
    int64_t locked = limit_of(pid_file, "Max locked memory");
    if (locked != INT64_MAX)
        exam_find(exam,
                  access("/sys/class/infiniband", F_OK) == 0 ? SEVERITY_WARNING : SEVERITY_NOTE,
                  "InfiniBand needs no limit: start the agent with LimitMEMLOCK=infinity.",
                  "jobs here can lock only %" PRId64 " KiB of memory", locked / KIB);
}

void check_limits(struct exam *exam)
{
    char *server = text_format("%s/" HOME_SERVER_PID, exam->home);
    char *agents = text_format("%s/" HOME_NODES "/*/" HOME_AGENT_PID, exam->home);
    int64_t descriptors = limit_of(server, "Max open files");
    int64_t wanted = SPARE_DESCRIPTORS + (exam->cluster ? (int64_t)exam->cluster->nodes.count : 0);
    glob_t found = {0};
    if (descriptors < wanted)
        exam_find(exam, SEVERITY_WARNING, "Raise its LimitNOFILE, or ulimit -Hn, and restart it.",
                  "the server may open %" PRId64 " files, and its nodes and users need %" PRId64,
                  descriptors, wanted);
    if (glob(agents, 0, NULL, &found) == 0)
        for (size_t i = 0; i < found.gl_pathc; i++)
            check_agent_limits(exam, found.gl_pathv[i]);
    globfree(&found);
    free(agents);
    free(server);
}

/* The caller frees it. NULL if the PATH has none. */
static char *find_command(const char *name)
{
    struct strings folders = {0};
    char *found = NULL;
    strings_split(&folders, text_or(getenv("PATH"), ""), ":");
    VEC_EACH (folder, &folders) {
        char *path = text_format("%s/%s", *folder, name);
        if (!found && access(path, X_OK) == 0)
            found = realpath(path, NULL);
        free(path);
    }
    strings_free(&folders);
    return found;
}

void check_path(struct exam *exam)
{
    static const char *const names[] = {"qsub", "sbatch"};
    char *folder = program_folder();
    char *remedy = text_format("To use Berth's, put %s first on the PATH.", folder);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        char *found = find_command(names[i]);
        if (!found)
            exam_find(exam, SEVERITY_NOTE, remedy, "%s is not on the PATH", names[i]);
        else if (!text_after(basename(found), "berth"))
            exam_find(exam, SEVERITY_WARNING, remedy, "%s is %s, which is not Berth's", names[i],
                      found);
        free(found);
    }
    free(remedy);
    free(folder);
}

void check_own_clock(struct exam *exam)
{
    struct timex clock = {0};
    if (adjtimex(&clock) == TIME_ERROR)
        exam_find(exam, SEVERITY_NOTE,
                  "With several hosts, run chrony or systemd-timesyncd on each.",
                  "nothing keeps this host's clock in time");
}

/* Once there are agents, they say what they can do. */
void check_own_cgroups(struct exam *exam)
{
    struct statfs top;
    if (exam->cluster)
        return;
    if (statfs("/sys/fs/cgroup", &top) != 0 ||
        (top.f_type != CGROUP2_SUPER_MAGIC && access("/sys/fs/cgroup/memory", F_OK) != 0))
        exam_find(exam, SEVERITY_WARNING, "Mount cgroup2 on /sys/fs/cgroup.",
                  "this host has no cgroups, so jobs could exceed their memory and CPUs");
    else if (geteuid() != 0)
        exam_find(exam, SEVERITY_NOTE,
                  "Start Berth as root, or with 'systemd-run --user --scope -p Delegate=yes'.",
                  "an ordinary user's jobs get cgroups only if one is delegated");
}
