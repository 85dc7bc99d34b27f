/* The floor: bench/workload's commands with no scheduler behind them. Run as `sbatch`, it syncs one
 * write, and then runs the script in cgroups of its own, beneath those that $FLOOR_CGROUPS lists.
 * Run as `squeue`, it prints lines that cost nothing to find. It is not part of Berth: it keeps
 * its few files in the current folder, and stops at the first failure. */

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SLOTS = 16, MOST_CGROUPS = 8 };

static char *parents[MOST_CGROUPS];
static size_t parent_count;

static int must(long result, const char *what)
{
    if (result < 0)
        err(EXIT_FAILURE, "%s", what);
    return (int)result;
}

/* The block is there already, so the sync has no size to record. */
static void sync_one_write(void)
{
    int fd = must(open("journal", O_WRONLY | O_CREAT | O_CLOEXEC, 0600), "journal");
    must(write(fd, "job\n", 4), "write");
    must(fdatasync(fd), "fdatasync");
    close(fd);
}

/* By the quickest ways in: birth for a v2 cgroup, and one thread's move for v1. */
static pid_t start(const char *script, const int *doors, int unified)
{
    struct clone_args args = {.exit_signal = SIGCHLD};
    if (unified >= 0) {
        args.flags = CLONE_INTO_CGROUP;
        args.cgroup = (__u64)unified;
    }
    pid_t pid = must(syscall(SYS_clone3, &args, sizeof args), "clone3");
    if (pid)
        return pid;
    for (size_t i = 0; i < parent_count; i++)
        if (doors[i] >= 0)
            must(write(doors[i], "0", 1), "join");
    _exit(execl(script, script, (char *)NULL));
}

/* The job's pid goes to `note`, if that is open. */
static void run_job(const char *script, int note)
{
    char paths[MOST_CGROUPS][PATH_MAX];
    int folders[MOST_CGROUPS] = {0};
    int doors[MOST_CGROUPS] = {0};
    int unified = -1;
    for (size_t i = 0; i < parent_count; i++) {
        snprintf(paths[i], sizeof paths[i], "%s/floor.%d", parents[i], getpid());
        must(mkdir(paths[i], 0755), paths[i]);
        folders[i] = must(open(paths[i], O_PATH | O_CLOEXEC), paths[i]);
        doors[i] = openat(folders[i], "tasks", O_WRONLY | O_CLOEXEC);
        unified = doors[i] < 0 ? folders[i] : unified;
    }
    pid_t pid = start(script, doors, unified);
    if (note >= 0)
        must(write(note, &pid, sizeof pid), "write");
    waitpid(pid, NULL, 0);
    for (size_t i = 0; i < parent_count; i++) {
        close(doors[i]);
        close(folders[i]);
        must(rmdir(paths[i]), paths[i]);
    }
}

/* A victim's file is locked for as long as anything is left of it. */
static void run_victim(const char *script)
{
    int note = must(open("victim", O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600), "victim");
    must(flock(note, LOCK_EX), "flock");
    run_job(script, note);
}

static void end_victim(void)
{
    pid_t pid = 0;
    int note = must(open("victim", O_RDONLY | O_CLOEXEC), "victim");
    if (read(note, &pid, sizeof pid) == sizeof pid)
        kill(pid, SIGTERM);
    must(flock(note, LOCK_EX), "flock");
    close(note);
}

static void run_array(const char *script, long tasks)
{
    for (long slot = 0; slot < SLOTS; slot++) {
        if (must(fork(), "fork"))
            continue;
        for (long task = slot; task < tasks; task += SLOTS)
            run_job(script, -1);
        return;
    }
}

static char **find(char **argv, const char *word)
{
    while (*argv && strcmp(*argv, word) != 0)
        argv++;
    return *argv ? argv : NULL;
}

static void sbatch(char **argv, const char *script)
{
    sync_one_write();
    if (find(argv, "--hold") || must(fork(), "fork")) {
        puts("Submitted batch job 1");
        return;
    }
    close(STDOUT_FILENO);
    must(open("/dev/null", O_WRONLY), "/dev/null");
    char *list = getenv("FLOOR_CGROUPS");
    while (list && *list && parent_count < MOST_CGROUPS)
        parents[parent_count++] = strsep(&list, "\n");
    if (find(argv, "urgent"))
        end_victim();
    if (find(argv, "victim"))
        run_victim(script);
    else if (find(argv, "--array"))
        run_array(script, strtol(find(argv, "--array")[1] + strlen("1-"), NULL, 10));
    else
        run_job(script, -1);
}

static void squeue(void)
{
    const char *held = getenv("HELD");
    for (long i = held ? strtol(held, NULL, 10) : 0; i >= 0; i--)
        puts("              5000     workq  mark.sh   daemon PD       0:00      1 (JobHeldUser)");
}

int main(int argc, char **argv)
{
    if (strcmp(program_invocation_short_name, "sbatch") == 0)
        sbatch(argv, argv[argc - 1]);
    else if (strcmp(program_invocation_short_name, "squeue") == 0 && argc == 1)
        squeue();
    return EXIT_SUCCESS;
}
