#include "server/chore.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/spawn.h"

enum { CHECK_MS = 20 };

void chores_init(struct chores *chores, uv_loop_t *loop, void (*on_end)(struct chores *, int))
{
    *chores = (struct chores){.on_end = on_end};
    uv_timer_init(loop, &chores->timer);
}

void chores_check(struct chores *chores)
{
    int64_t now = clock_steady_ms();
    for (size_t i = chores->count; i-- > 0;) {
        struct chore chore = chores->items[i];
        int status = 0;
        if (now >= chore.deadline)
            kill(-chore.pid, SIGKILL);
        if (waitpid(chore.pid, &status, WNOHANG) == 0)
            continue;
        VEC_REMOVE(chores, i);
        if (chores->on_end)
            chores->on_end(chores, status);
    }
    if (!chores->count)
        uv_timer_stop(&chores->timer);
}

static void on_timer(uv_timer_t *timer)
{
    chores_check(CONTAINER_OF(timer, struct chores, timer));
}

/* Returns an errno, or 0. */
static int spawn(const char *const *words, int input, pid_t *pid)
{
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDOUT_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
    return spawn_in_session(pid, words[0], &files, words, environ);
}

/* The input is a file in memory, so a program that does not read it holds nothing up. */
bool chores_start(struct chores *chores, const char *const *words, const char *input,
                  int64_t seconds, struct error *err)
{
    struct chore chore = {.deadline = clock_steady_ms() + 1000 * seconds};
    int fd = memfd_create("input", MFD_CLOEXEC);
    input = text_or(input, "");
    bool is_fed = fd >= 0 && fd_write_all(fd, input, strlen(input)) && lseek(fd, 0, SEEK_SET) == 0;
    int cause = is_fed ? spawn(words, fd, &chore.pid) : errno;
    if (fd >= 0)
        close(fd);
    if (cause)
        return FAIL(err, ERR_SYSTEM, "cannot run %s: %s", words[0], strerror(cause));
    *VEC_ADD(chores) = chore;
    if (!uv_is_active((uv_handle_t *)&chores->timer))
        uv_timer_start(&chores->timer, on_timer, CHECK_MS, CHECK_MS);
    return true;
}

void chores_close(struct chores *chores)
{
    VEC_EACH (chore, chores)
        kill(-chore->pid, SIGKILL);
    VEC_FREE(chores);
    uv_timer_stop(&chores->timer);
}
