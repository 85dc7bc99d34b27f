#include "cli/slurm/sbcast_copy.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/units.h"
#include "cli/shared/step_helper.h"
#include "cli/shared/submission.h"
#include "cli/slurm/program.h"

/* A task's arguments are these numbers, and then the target. */
enum { FORCE, MODE, SIZE, READ_AT, READ_AT_NS, CHANGED_AT, CHANGED_AT_NS, NUMBERS };

enum { PIECE = 64 << 10 };

static void describe(const struct broadcast *copy, struct stat *file, struct strings *words)
{
    if (!copy->preserve) {
        clock_gettime(CLOCK_REALTIME, &file->st_mtim);
        file->st_atim = file->st_mtim;
    }
    const int64_t numbers[NUMBERS] = {
        copy->force,           file->st_mode & 0777, file->st_size,         file->st_atim.tv_sec,
        file->st_atim.tv_nsec, file->st_mtim.tv_sec, file->st_mtim.tv_nsec,
    };
    strings_add(words, "sbcast");
    strings_add(words, ON_NODE);
    for (size_t i = 0; i < NUMBERS; i++)
        strings_give(words, text_format("%" PRId64, numbers[i]));
    strings_add(words, copy->target);
}

void broadcast_aim(struct broadcast *copy, const char *folder, const char *name)
{
    bool is_folder = !*name || name[strlen(name) - 1] == '/';
    char *whole = text_format("%s%s", name, is_folder ? basename(copy->source) : "");
    text_give(&copy->target, path_absolute(folder, whole));
    free(whole);
}

int broadcast_send(struct broadcast *copy, const struct job *job)
{
    struct strings words = {0};
    struct stat file;
    int fd = open(copy->source, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return complain("Can't open `%s`: %s", copy->source, strerror(errno));
    if (fstat(fd, &file) != 0 || !S_ISREG(file.st_mode)) {
        close(fd);
        return complain("%s is not a plain file: pack a folder with tar first", copy->source);
    }
    describe(copy, &file, &words);
    int status = step_helper_run(job, &copy->hosts, &words, fd);
    strings_free(&words);
    return status;
}

void broadcast_free(struct broadcast *copy)
{
    free(copy->source);
    free(copy->target);
    strings_free(&copy->hosts);
}

static char *unfinished;

static void give_up(int number)
{
    unlink(unfinished);
    _exit(1);
}

static bool fill(int fd, const int64_t *numbers, struct error *err)
{
    const struct timespec times[] = {{numbers[READ_AT], numbers[READ_AT_NS]},
                                     {numbers[CHANGED_AT], numbers[CHANGED_AT_NS]}};
    char bytes[PIECE];
    int64_t size = 0;
    for (ssize_t got; (got = read(STDIN_FILENO, bytes, sizeof bytes)) > 0; size += got)
        if (!fd_write_all(fd, bytes, (size_t)got))
            return FAIL_ERRNO(err, "cannot write it");
    if (size != numbers[SIZE])
        return FAIL(err, ERR_SYSTEM, "the source changed, or was cut short, while it was sent");
    return (fchmod(fd, (mode_t)numbers[MODE]) == 0 && futimens(fd, times) == 0) ||
           FAIL_ERRNO(err, "cannot set its mode and times");
}

/* Nodes may share the folder. What another has just put there has this copy's size and time. */
static bool put_in_place(const char *target, bool force, struct error *err)
{
    struct stat old;
    struct stat new;
    bool exists = lstat(target, &old) == 0;
    if (exists && S_ISDIR(old.st_mode))
        return FAIL(err, ERR_EXISTS, "it is a folder: add a slash, or a file's name");
    if (exists && !S_ISREG(old.st_mode) && !S_ISLNK(old.st_mode))
        return FAIL(err, ERR_EXISTS, "it is a device, pipe or socket: name a plain file");
    if (exists && !force &&
        (stat(unfinished, &new) != 0 || old.st_size != new.st_size ||
         memcmp(&old.st_mtim, &new.st_mtim, sizeof old.st_mtim) != 0))
        return FAIL(err, ERR_EXISTS, "File exists; give --force to replace it");
    return rename(unfinished, target) == 0 || FAIL_ERRNO(err, "cannot put it in place");
}

static bool receive(const char *target, const int64_t *numbers, struct error *err)
{
    int fd = mkstemp(unfinished);
    if (fd < 0)
        return FAIL_ERRNO(err, "cannot write in its folder");
    signal(SIGTERM, give_up);
    signal(SIGXFSZ, SIG_IGN);
    bool ok = fill(fd, numbers, err);
    ok = (close(fd) == 0 || FAIL_ERRNO(err, "cannot write it")) && ok &&
         put_in_place(target, numbers[FORCE], err);
    if (!ok)
        unlink(unfinished);
    return ok;
}

int broadcast_receive(int argc, char **argv)
{
    int64_t numbers[NUMBERS];
    struct error err;
    for (int i = 0; i < NUMBERS; i++)
        if (argc != NUMBERS + 1 || !number_parse(argv[i], &numbers[i]))
            return complain(ON_NODE " is only for sbcast's own use");
    const char *target = argv[NUMBERS];
    unfinished = text_format("%.*s.sbcast.XXXXXX", (int)(basename(target) - target), target);
    return receive(target, numbers, &err)
               ? 0
               : complain("%s on %s: %s", target, text_or(getenv("SLURMD_NODENAME"), "a node"),
                          err.text);
}
