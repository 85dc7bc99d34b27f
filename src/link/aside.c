#include "link/aside.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/file.h"
#include "link/link.h"

enum { PATIENCE_SECONDS = 20 };

static void finish(struct aside *aside)
{
    char *answer = buf_take(&aside->answer);
    aside->busy = false;
    aside->done(aside, answer);
    free(answer);
}

static void on_closed(uv_handle_t *pipe)
{
    finish(CONTAINER_OF(pipe, struct aside, pipe));
}

static void on_read(uv_stream_t *pipe, ssize_t size, const uv_buf_t *area)
{
    if (size > 0)
        buf_add(&CONTAINER_OF(pipe, struct aside, pipe)->answer, area->base, (size_t)size);
    else if (size < 0)
        uv_close((uv_handle_t *)pipe, on_closed);
}

/* It must not keep the daemon's connections open, nor outlive it. */
static void work_in_child(struct aside *aside, int out)
{
    sigset_t timeout;
    sigemptyset(&timeout);
    sigaddset(&timeout, SIGALRM);
    signal(SIGALRM, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &timeout, NULL);
    alarm(PATIENCE_SECONDS);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(out, STDOUT_FILENO);
    closefrom(STDERR_FILENO + 1);
    aside->work(aside, &aside->answer);
    _exit(!fd_write_all(STDOUT_FILENO, aside->answer.data, aside->answer.size));
}

/* Signals are blocked in the child, whose handlers would pass them to the parent's loop. */
static int start_child(struct aside *aside)
{
    sigset_t all;
    sigset_t old;
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return -1;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &old);
    if (fork() == 0)
        work_in_child(aside, ends[1]);
    sigprocmask(SIG_SETMASK, &old, NULL);
    close(ends[1]);
    return ends[0];
}

static void *work_in_thread(void *argument)
{
    const struct aside *aside = argument;
    int out = aside->out;
    struct buf answer = {0};
    aside->work(aside, &answer);
    fd_write_all(out, answer.data, answer.size);
    buf_free(&answer);
    close(out);
    return NULL;
}

/* In libuv's pool, a few slow questions would hold up the rest, and the process's exit. */
static int start_thread(struct aside *aside)
{
    pthread_t thread;
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return -1;
    aside->out = ends[1];
    if (pthread_create(&thread, NULL, work_in_thread, aside) == 0)
        pthread_detach(thread);
    else
        close(ends[1]);
    return ends[0];
}

void aside_start(struct aside *aside, uv_loop_t *loop)
{
    if (aside->busy)
        return;
    aside->busy = true;
    int fd = aside->forks ? start_child(aside) : start_thread(aside);
    uv_pipe_init(loop, &aside->pipe, 0);
    bool is_open = fd >= 0 && uv_pipe_open(&aside->pipe, fd) == 0;
    if (fd >= 0 && !is_open)
        close(fd);
    if (!is_open || uv_read_start((uv_stream_t *)&aside->pipe, link_lend_area, on_read) != 0)
        uv_close((uv_handle_t *)&aside->pipe, on_closed);
}
