/* The thread that writes batches, so that the loop goes on during a sync. */
#pragma once

#include <uv.h>

#include "server/accounting_log.h"

struct writer {
    uv_thread_t thread;
    uv_sem_t asked;
    uv_sem_t done;
    uv_async_t wake;
    struct accounting_log accounting;
    struct store *store;
    struct batch *batch; /* the one under way */
    /* Called from the loop. batch->error tells how it went. */
    void (*on_written)(struct writer *writer, struct batch *batch);
};

bool writer_start(struct writer *writer, uv_loop_t *loop, struct error *err);
/* One batch at a time. The thread has the store and the batch until it reports back. */
void writer_write(struct writer *writer, struct store *store, struct batch *batch);
/* Blocks until no write is under way, and does not report it. */
void writer_settle(struct writer *writer);
void writer_stop(struct writer *writer);
