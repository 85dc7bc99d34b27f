/* The thread that uses the store, so that the loop goes on during a sync, or while a database
 * hangs. It does one errand at a time. */
#pragma once

#include <uv.h>

#include "base/error.h"

struct writer {
    uv_thread_t thread;
    uv_sem_t asked;
    uv_sem_t finished;
    uv_async_t wake;
    void *context;
    void (*work)(void *context); /* NULL while it is idle */
    void (*done)(void *context);
};

bool writer_start(struct writer *writer, uv_loop_t *loop, void *context, struct error *err);
/* It must be idle. `done` is called from the loop. */
void writer_run(struct writer *writer, void (*work)(void *), void (*done)(void *));
/* Waits for the errand under way, and does not report it. */
void writer_stop(struct writer *writer);
