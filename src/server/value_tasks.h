/* Slow work on values. Each task has a thread, at a low priority, so that a stalled transfer holds
 * up no other, and none takes a turn from the loop or from the pool that looks up users' names. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <uv.h>

#include "base/error.h"
#include "base/vec.h"

struct task {
    void (*work)(struct task *task);
    /* From the loop, afterwards; also if no thread could be had, with `error` set. */
    void (*done)(struct task *task);
    /* May be NULL. From the loop: makes `work` return soon, since the server is stopping. */
    void (*hurry)(struct task *task);
    struct error error;

    struct tasks *tasks;
    pthread_t thread;
    bool has_thread;
    atomic_bool finished;
};

struct tasks {
    VEC_FIELDS(struct task *);
    uv_async_t wake;
};

void value_tasks_init(struct tasks *tasks, uv_loop_t *loop);
void task_start(struct tasks *tasks, struct task *task);
/* Blocks until all are done. */
void value_tasks_finish(struct tasks *tasks);
