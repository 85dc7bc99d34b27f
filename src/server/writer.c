#include "server/writer.h"

/* The two semaphores order every access to the fields that the threads share. */
static void write_batches(void *argument)
{
    struct writer *writer = argument;
    for (;;) {
        uv_sem_wait(&writer->asked);
        if (!writer->batch)
            return;
        accounting_log_write(&writer->accounting, writer->store, writer->batch);
        uv_sem_post(&writer->done);
        uv_async_send(&writer->wake);
    }
}

static void on_wake(uv_async_t *wake)
{
    struct writer *writer = CONTAINER_OF(wake, struct writer, wake);
    if (uv_sem_trywait(&writer->done) != 0)
        return;
    struct batch *batch = writer->batch;
    writer->batch = NULL;
    writer->on_written(writer, batch);
}

bool writer_start(struct writer *writer, uv_loop_t *loop, struct error *err)
{
    uv_sem_init(&writer->asked, 0);
    uv_sem_init(&writer->done, 0);
    int status = uv_async_init(loop, &writer->wake, on_wake);
    if (status == 0)
        status = uv_thread_create(&writer->thread, write_batches, writer);
    return status == 0 || FAIL(err, ERR_SYSTEM, "cannot start a thread: %s", uv_strerror(status));
}

void writer_write(struct writer *writer, struct store *store, struct batch *batch)
{
    writer->store = store;
    writer->batch = batch;
    uv_sem_post(&writer->asked);
}

void writer_settle(struct writer *writer)
{
    if (writer->batch)
        uv_sem_wait(&writer->done);
    writer->batch = NULL;
}

void writer_stop(struct writer *writer)
{
    writer_settle(writer);
    uv_sem_post(&writer->asked);
    uv_thread_join(&writer->thread);
    uv_close((uv_handle_t *)&writer->wake, NULL);
    uv_sem_destroy(&writer->asked);
    uv_sem_destroy(&writer->done);
}
