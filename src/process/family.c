#include "process/family.h"

#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/tree.h"
#include "base/units.h"

/* Fields of /proc/PID/stat, numbered as in proc(5). */
enum {
    STAT_PARENT = 4,
    STAT_GROUP = 5,
    STAT_USER = 14,
    STAT_SYSTEM = 15,
    STAT_CHILD_USER = 16,
    STAT_CHILD_SYSTEM = 17,
    STAT_BORN = 22,
    STAT_RESIDENT = 24,
};

enum { MOST_STOP_ROUNDS = 100 };

struct process {
    pid_t pid;
    pid_t parent;
    pid_t group;
    int64_t user_ticks; /* with those of the children that it has waited for */
    int64_t system_ticks;
    int64_t pages;
    int64_t born;
    bool chosen;
};

struct processes {
    VEC_FIELDS(struct process);
};

static bool read_proc_file(pid_t pid, const char *file, struct buf *text)
{
    char path[64];
    struct error ignored;
    snprintf(path, sizeof path, "/proc/%d/%s", pid, file);
    buf_clear(text);
    return file_read(path, 16 * MIB, text, &ignored);
}

static void add_process(struct processes *all, pid_t pid, const char *stat)
{
    /* The name before the bracket may hold anything. After it comes a one-letter state. */
    char *c = strrchr(stat, ')');
    if (!c || strlen(c) < sizeof ") R")
        return;
    c += strlen(") R");
    int64_t fields[STAT_RESIDENT + 1] = {0};
    for (size_t i = STAT_PARENT; i < COUNT_OF(fields); i++)
        fields[i] = strtoll(c, &c, 10);
    *VEC_ADD(all) = (struct process){
        .pid = pid,
        .parent = (pid_t)fields[STAT_PARENT],
        .group = (pid_t)fields[STAT_GROUP],
        .user_ticks = fields[STAT_USER] + fields[STAT_CHILD_USER],
        .system_ticks = fields[STAT_SYSTEM] + fields[STAT_CHILD_SYSTEM],
        .pages = fields[STAT_RESIDENT],
        .born = fields[STAT_BORN],
    };
}

static int compare_pids(const void *a, const void *b)
{
    return compare_ints(((const struct process *)a)->pid, ((const struct process *)b)->pid);
}

static void sort_by_pid(struct processes *all)
{
    if (all->count)
        qsort(all->items, all->count, sizeof *all->items, compare_pids);
}

/* Every process on the host, in order of pid. */
static struct processes list_all(void)
{
    struct processes all = {0};
    DIR *proc = opendir("/proc");
    if (!proc)
        return all;
    struct buf text = {0};
    int64_t pid = 0;
    for (const struct dirent *entry; (entry = readdir(proc));)
        if (number_parse(entry->d_name, &pid) && read_proc_file((pid_t)pid, "stat", &text))
            add_process(&all, (pid_t)pid, buf_text(&text));
    buf_free(&text);
    closedir(proc);
    sort_by_pid(&all);
    return all;
}

/* Chooses the shepherd's descendants, and those of the processes that are already chosen. */
static void choose_descendants(struct processes *all, struct family family)
{
    for (bool grew = true; grew;) {
        grew = false;
        VEC_EACH (process, all) {
            struct process probe = {.pid = process->parent};
            const struct process *parent =
                bsearch(&probe, all->items, all->count, sizeof probe, compare_pids);
            if (!process->chosen && process->pid != family.spared &&
                (process->parent == family.shepherd || (parent && parent->chosen)))
                process->chosen = grew = true;
        }
    }
}

/* cgroup.procs may list a process twice. */
static void drop_repeats(struct processes *sorted)
{
    size_t kept = 0;
    VEC_EACH (process, sorted)
        if (!kept || sorted->items[kept - 1].pid != process->pid)
            sorted->items[kept++] = *process;
    sorted->count = kept;
}

/* False if it cannot be read, or has cgroups beneath it, which its links count. */
static bool list_cgroup(const char *cgroup, struct processes *members)
{
    char *path = text_format("%s/cgroup.procs", cgroup);
    struct buf pids = {0};
    struct buf text = {0};
    struct error ignored;
    struct stat folder;
    bool ok = stat(cgroup, &folder) == 0 && folder.st_nlink == 2 &&
              file_read(path, 64 * MIB, &pids, &ignored);
    int64_t pid = 0;
    for (const char *c = buf_text(&pids); ok && number_scan(&c, &pid); c += strspn(c, "\n"))
        if (read_proc_file((pid_t)pid, "stat", &text))
            add_process(members, (pid_t)pid, buf_text(&text));
    sort_by_pid(members);
    drop_repeats(members);
    buf_free(&text);
    buf_free(&pids);
    free(path);
    return ok;
}

struct guest family_guest(pid_t pid)
{
    struct processes found = {0};
    struct buf text = {0};
    if (read_proc_file(pid, "stat", &text))
        add_process(&found, pid, buf_text(&text));
    struct guest guest = {pid, found.count ? found.items[0].born : 0};
    VEC_FREE(&found);
    buf_free(&text);
    return guest;
}

static void choose_guests(struct processes *all, const struct guests *guests)
{
    VEC_EACH (guest, guests)
        VEC_EACH (process, all)
            process->chosen |= process->pid == guest->pid && process->born == guest->born;
}

static bool is_helper(struct family family, pid_t pid)
{
    if (family.helpers)
        VEC_EACH (helper, family.helpers)
            if (*helper == pid)
                return true;
    return false;
}

static void keep_descendants(struct processes *all, struct family family)
{
    size_t kept = 0;
    if (family.guests)
        choose_guests(all, family.guests);
    choose_descendants(all, family);
    VEC_EACH (process, all)
        if (process->chosen && !is_helper(family, process->pid))
            all->items[kept++] = *process;
    all->count = kept;
}

static struct processes list_members(struct family family)
{
    struct processes all = {0};
    if (family.cgroup && list_cgroup(family.cgroup, &all))
        return all;
    all = list_all();
    keep_descendants(&all, family);
    return all;
}

void family_list(struct family family, struct ints *pids)
{
    struct processes members = list_members(family);
    VEC_EACH (process, &members)
        *VEC_ADD(pids) = process->pid;
    VEC_FREE(&members);
}

/* As each task of a step leads one. */
static bool is_led_by_a_child(struct family family, const struct processes *members, pid_t group)
{
    const struct process *leader = bsearch(&(struct process){.pid = group}, members->items,
                                           members->count, sizeof *leader, compare_pids);
    return leader && leader->group == group &&
           (leader->parent == family.shepherd || is_helper(family, leader->parent));
}

void family_signal(struct family family, int number)
{
    struct processes members = list_members(family);
    if (family.group > 0)
        kill(-family.group, number);
    VEC_EACH (process, &members) {
        if (process->group == family.group)
            continue;
        if (!is_led_by_a_child(family, &members, process->group))
            kill(process->pid, number);
        else if (process->pid == process->group)
            kill(-process->group, number);
    }
    VEC_FREE(&members);
}

static bool handles(pid_t pid, int number)
{
    static const char label[] = "\nSigCgt:";
    struct buf text = {0};
    const char *line = read_proc_file(pid, "status", &text) ? strstr(buf_text(&text), label) : NULL;
    bool caught = line && number > 0 && number < NSIG &&
                  strtoull(line + strlen(label), NULL, 16) >> (number - 1) & 1;
    buf_free(&text);
    return caught;
}

bool family_signal_handlers(struct family family, int number)
{
    struct processes members = list_members(family);
    bool sent = false;
    VEC_EACH (process, &members)
        sent |= handles(process->pid, number) && kill(process->pid, number) == 0;
    VEC_FREE(&members);
    return sent;
}

/* A process with STOP pending cannot finish a fork, so its children are all in the next search. */
void family_stop(struct family family)
{
    struct processes stopped = {0};
    bool found_new = true;
    for (int round = 0; found_new && round < MOST_STOP_ROUNDS; round++) {
        if (family.group > 0)
            kill(-family.group, SIGSTOP);
        struct processes members = list_members(family);
        found_new = false;
        VEC_EACH (process, &members)
            if (!stopped.count ||
                !bsearch(process, stopped.items, stopped.count, sizeof *process, compare_pids))
                found_new |= kill(process->pid, SIGSTOP) == 0;
        VEC_FREE(&stopped);
        stopped = members;
    }
    VEC_FREE(&stopped);
}

static int64_t milliseconds(struct timeval time)
{
    return time.tv_sec * 1000 + time.tv_usec / 1000;
}

static struct processes list_own(const char *cgroup)
{
    struct processes all = {0};
    if (!cgroup || !list_cgroup(cgroup, &all))
        all = list_all();
    keep_descendants(&all, (struct family){getpid()});
    return all;
}

struct usage family_usage(bool live, int64_t *resident)
{
    return family_usage_within(NULL, live, resident);
}

struct usage family_usage_within(const char *cgroup, bool live, int64_t *resident)
{
    struct rusage dead = {0};
    getrusage(RUSAGE_CHILDREN, &dead);
    struct usage usage = {milliseconds(dead.ru_utime), milliseconds(dead.ru_stime), 0};
    struct processes all = live ? list_own(cgroup) : (struct processes){0};
    VEC_EACH (process, &all) {
        usage.user_ms += process->user_ticks * 1000 / sysconf(_SC_CLK_TCK);
        usage.system_ms += process->system_ticks * 1000 / sysconf(_SC_CLK_TCK);
        usage.peak_mem += process->pages * sysconf(_SC_PAGESIZE);
    }
    VEC_FREE(&all);
    *resident = usage.peak_mem;
    usage.peak_mem = MAX_OF(usage.peak_mem, dead.ru_maxrss * KIB);
    return usage;
}

int64_t family_anonymous_share(void)
{
    static const char *const labels[] = {"\nPss_Anon:", "\nPss_Shmem:"};
    struct processes members = list_members((struct family){getpid()});
    struct buf text = {0};
    int64_t total = 0;
    VEC_EACH (process, &members) {
        read_proc_file(process->pid, "smaps_rollup", &text);
        for (size_t i = 0; i < COUNT_OF(labels); i++) {
            const char *line = strstr(buf_text(&text), labels[i]);
            total += line ? strtoll(line + strlen(labels[i]), NULL, 10) * KIB : 0;
        }
    }
    buf_free(&text);
    VEC_FREE(&members);
    return total;
}

struct family_size family_size(void)
{
    struct processes members = list_members((struct family){getpid()});
    struct family_size size = {members.count};
    VEC_EACH (process, &members)
        size.mem += process->pages * sysconf(_SC_PAGESIZE);
    VEC_FREE(&members);
    return size;
}

static bool is_marked(pid_t pid, uid_t uid, const char *mark)
{
    char path[64];
    struct stat owner;
    struct buf text = {0};
    snprintf(path, sizeof path, "/proc/%d", pid);
    bool marked = stat(path, &owner) == 0 && owner.st_uid == uid &&
                  read_proc_file(pid, "environ", &text) &&
                  memmem(buf_text(&text), text.size, mark, strlen(mark) + 1);
    buf_free(&text);
    return marked;
}

bool family_kill_marked(uid_t uid, const char *mark)
{
    struct processes all = list_all();
    bool killed = false;
    VEC_EACH (process, &all)
        process->chosen = is_marked(process->pid, uid, mark);
    choose_descendants(&all, (struct family){.shepherd = -1});
    VEC_EACH (process, &all)
        if (process->chosen && kill(process->pid, SIGKILL) == 0)
            killed = true;
    VEC_FREE(&all);
    return killed;
}
