#include "hooks/call.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/home.h"
#include "base/spawn.h"
#include "hooks/parcel.h"
#include "hooks/pool.h"
#include "model/codec.h"
#include "wire/socket.h"

enum { GRACE_SECONDS = 20, LEAVE_MS = 2000, LEAVE_LOOK_MS = 2 };

struct hook_pool {
    char *folder;
    char *door;
    pid_t daemon;
    pid_t pid; /* of the pool last started, by `starter`; 0: none */
    pid_t starter;
    char *side_door; /* that pool's, if a fork started it: no other process may rely on it */
    bool warm;
};

struct hook_call {
    int fd;
    int64_t deadline;
    bool ended;
    struct hook_result result;
};

struct hook_pool *hook_pool_new(const char *folder)
{
    struct hook_pool *pool = mem_alloc(1, sizeof *pool);
    pool->folder = text_format("%s/" POOL_FOLDER, folder);
    pool->door = text_format("%s/" POOL_DOOR, pool->folder);
    pool->daemon = getpid();
    return pool;
}

/* Only a child that has not been reaped is sure to be the process that was started. */
static bool is_running(const struct hook_pool *pool)
{
    return pool->pid && pool->starter == getpid() && waitpid(pool->pid, NULL, WNOHANG) == 0;
}

static bool spawn(struct hook_pool *pool, int listener)
{
    char parent[16];
    snprintf(parent, sizeof parent, "%d", getpid());
    const char *argv[] = {"berthd", "hook-pool", pool->folder, parent, pool->warm ? "warm" : "cold",
                          NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, listener, POOL_LISTENER);
    errno = spawn_in_session(&pool->pid, "/proc/self/exe", &actions, argv, environ);
    return errno == 0;
}

static bool start(struct hook_pool *pool, struct error *err)
{
    if (is_running(pool))
        kill(pool->pid, SIGTERM);
    pool->starter = getpid();
    if (pool->starter != pool->daemon)
        text_give(&pool->side_door, text_format("%s/%d", pool->door, pool->starter));
    const char *door = text_or(pool->side_door, pool->door);
    if (!folder_make(pool->folder, 0711, err) || !folder_make(door, 0700, err))
        return false;
    int listener = socket_listen(door);
    bool ok = (listener >= 0 && spawn(pool, listener)) ||
              FAIL_ERRNO(err, "cannot start the hook workers in %s", pool->folder);
    if (listener >= 0)
        close(listener);
    return ok;
}

void hook_pool_open(struct hook_pool *pool)
{
    struct error left_for_the_first_call;
    if (!is_running(pool))
        start(pool, &left_for_the_first_call);
}

void hook_pool_warm(struct hook_pool *pool)
{
    pool->warm = true;
    hook_pool_open(pool);
}

static void stop(struct hook_pool *pool)
{
    if (is_running(pool))
        kill(pool->pid, SIGTERM);
    for (int waited = 0; waited < LEAVE_MS && is_running(pool); waited += LEAVE_LOOK_MS)
        poll(NULL, 0, LEAVE_LOOK_MS);
    pool->pid = 0;
}

void hook_pool_leave(struct hook_pool *pool)
{
    if (!pool->side_door)
        return;
    stop(pool);
    char *socket = text_format("%s/" HOME_SOCKET, pool->side_door);
    unlink(socket);
    rmdir(pool->side_door);
    free(socket);
    text_set(&pool->side_door, NULL);
}

void hook_pool_free(struct hook_pool *pool)
{
    if (!pool)
        return;
    hook_pool_leave(pool);
    stop(pool);
    free(pool->folder);
    free(pool->door);
    free(pool);
}

/* A daemon never uses the pool of an earlier one, which may be on its way out. */
static int enter(struct hook_pool *pool, struct error *err)
{
    bool first = !pool->pid && pool->daemon == getpid();
    int fd = first ? -1 : socket_connect(text_or(pool->side_door, pool->door));
    if (fd < 0 && (first || errno == ECONNREFUSED || errno == ENOENT)) {
        if (!start(pool, err))
            return -1;
        fd = socket_connect(text_or(pool->side_door, pool->door));
    }
    if (fd < 0)
        error_set_errno(err, "cannot reach the hook workers");
    return fd;
}

static void end(struct hook_call *call, enum hook_ending ending, const char *message)
{
    call->ended = true;
    call->result.ending = ending;
    text_set(&call->result.message, message);
}

struct hook_call *hook_call_start(struct hook_pool *pool, const struct hook *hook,
                                  const struct hook_input *input)
{
    struct hook_call *call = mem_alloc(1, sizeof *call);
    struct hook_task task = {.hook = *hook, .check_only = !input};
    struct buf bytes = {0};
    struct error err = {0};
    if (input)
        task.input = *input;
    object_init(&hook_result_schema, &call->result);
    call->result.hook = text_copy(hook->name);
    call->result.event = task.input.event;
    call->result.job_id = task.input.job.id;
    call->result.run = task.input.job.run.number;
    call->deadline = clock_steady_ms() + (hook->alarm + GRACE_SECONDS) * 1000;
    codec_encode(&hook_task_schema, &task, 0, &bytes);
    call->fd = enter(pool, &err);
    if (call->fd >= 0 && !parcel_send(call->fd, &bytes)) {
        error_set_errno(&err, "cannot send the event to a hook worker");
        close(call->fd);
    }
    if (err.code) {
        end(call, ENDING_FAILED, err.text);
        call->fd = eventfd(1, EFD_CLOEXEC);
        call->deadline = 0;
    }
    buf_free(&bytes);
    return call;
}

int hook_call_fd(const struct hook_call *call)
{
    return call->fd;
}

int64_t hook_call_deadline(const struct hook_call *call)
{
    return call->deadline;
}

/* The worker leaves unset the fields that the call has filled, so decoding keeps them. */
static void receive(struct hook_call *call)
{
    struct buf bytes = {0};
    struct error err;
    if (!parcel_receive(call->fd, &bytes))
        end(call, ENDING_FAILED, "its worker process was lost");
    else if (!codec_decode(&hook_result_schema, &call->result, bytes.data, bytes.size, &err))
        end(call, ENDING_FAILED, err.text);
    call->ended = true;
    buf_free(&bytes);
}

struct hook_result *hook_call_step(struct hook_call *call)
{
    struct pollfd watch = {call->fd, POLLIN};
    if (!call->ended && poll(&watch, 1, 0) > 0)
        receive(call);
    if (!call->ended && clock_steady_ms() >= call->deadline)
        end(call, ENDING_TIMED_OUT, "no worker answered within its alarm");
    return call->ended ? &call->result : NULL;
}

void hook_call_free(struct hook_call *call)
{
    if (!call)
        return;
    if (call->fd >= 0) {
        shutdown(call->fd, SHUT_RDWR); /* a fork may hold a copy */
        close(call->fd);
    }
    object_free(&hook_result_schema, &call->result);
    free(call);
}
