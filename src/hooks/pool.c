/* The pool process. Workers accept calls by themselves; it only keeps enough of them alive. */

#include "hooks/pool.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/units.h"
#include "hooks/call.h"

enum { LOOK_EVERY_MS = 5, SLOW_CALL_MS = 10, MOST_WARMING = 4 };

struct pool {
    const char *folder;
    struct bench *bench;
    pid_t workers[MOST_WORKERS];
    size_t count;
    int signals;
    int lifeline[2];
    bool closing;
    bool drained; /* since then, a worker has found no call waiting */
};

static void hire(struct pool *pool)
{
    size_t seat = 0;
    while (pool->workers[seat])
        seat++;
    pool->bench->seats[seat] = SEAT_WARMING;
    pid_t pid = fork();
    if (pid == 0) {
        close(pool->signals);
        if (!pool->closing)
            close(pool->lifeline[1]);
        _exit(!worker_serve(pool->bench, seat, pool->folder, pool->lifeline[0]));
    }
    if (pid < 0) {
        pool->bench->seats[seat] = SEAT_EMPTY;
        return;
    }
    pool->workers[seat] = pid;
    pool->count++;
}

/* A burst of quick calls is served sooner by the workers that there are than by new ones. */
static bool is_stuck(const struct pool *pool)
{
    size_t warming = 0;
    size_t busy = 0;
    size_t slow = 0;
    int64_t now = clock_steady_ms();
    for (size_t i = 0; i < MOST_WORKERS; i++) {
        int64_t seat = pool->bench->seats[i];
        if (seat == SEAT_IDLE)
            return false;
        warming += seat == SEAT_WARMING;
        busy += seat > SEAT_WARMING;
        slow += seat > SEAT_WARMING && now - seat >= SLOW_CALL_MS;
    }
    return 2 * slow >= busy && warming < MIN_OF(MAX_OF(slow, 1), MOST_WARMING);
}

static void reap(struct pool *pool)
{
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
        pool->drained |= pool->closing && status == 0;
        for (size_t i = 0; i < MOST_WORKERS; i++) {
            if (pool->workers[i] != pid)
                continue;
            pool->workers[i] = 0;
            pool->bench->seats[i] = SEAT_EMPTY;
            pool->count--;
        }
    }
}

/* New calls are refused from here on, and the workers leave once they have served the others. */
static void close_doors(struct pool *pool)
{
    if (pool->closing)
        return;
    pool->closing = true;
    pool->bench->wants_python = false;
    shutdown(POOL_LISTENER, SHUT_RD);
    close(pool->lifeline[1]);
}

static void take_signals(struct pool *pool)
{
    struct signalfd_siginfo info;
    while (read(pool->signals, &info, sizeof info) == sizeof info)
        if (info.ssi_signo != SIGCHLD)
            close_doors(pool);
    reap(pool);
}

static void serve(struct pool *pool)
{
    while (!pool->drained || pool->count) {
        if (pool->count == 0)
            hire(pool);
        struct pollfd watch[] = {{pool->signals, POLLIN}, {POOL_LISTENER, POLLIN}};
        poll(watch, pool->closing ? 1 : 2, pool->count ? -1 : 1000);
        take_signals(pool);
        if (pool->closing)
            continue;
        if (watch[1].revents && pool->count < MOST_WORKERS && is_stuck(pool))
            hire(pool);
        poll(watch, 1, LOOK_EVERY_MS);
    }
}

/* hook-pool FOLDER PARENT warm|cold */
int hook_pool_main(int argc, char **argv)
{
    int64_t parent;
    if (argc != 4 || !number_parse(argv[2], &parent)) {
        fputs("berthd hook-pool: the server and the agents start this themselves\n", stderr);
        return 2;
    }
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGCHLD);
    sigaddset(&wanted, SIGTERM);
    sigprocmask(SIG_SETMASK, &wanted, NULL);
    signal(SIGPIPE, SIG_IGN);
    closefrom(POOL_LISTENER + 1);
    fcntl(POOL_LISTENER, F_SETFD, FD_CLOEXEC);
    fcntl(POOL_LISTENER, F_SETFL, O_NONBLOCK);
    prctl(PR_SET_NAME, "berthd-hooks");
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    struct pool pool = {.folder = argv[1],
                        .bench = mmap(NULL, sizeof *pool.bench, PROT_READ | PROT_WRITE,
                                      MAP_SHARED | MAP_ANONYMOUS, -1, 0),
                        .signals = signalfd(-1, &wanted, SFD_CLOEXEC | SFD_NONBLOCK)};
    if (getppid() != parent || pool.bench == MAP_FAILED || pool.signals < 0 ||
        pipe2(pool.lifeline, O_CLOEXEC) != 0)
        return 1;
    pool.bench->wants_python = text_equal(argv[3], "warm");
    serve(&pool);
    return 0;
}
