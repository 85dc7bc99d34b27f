#include "server/writer.h"

/* The two semaphores order every access to what the threads share. */
static void run_errands(void *argument)
{
    struct writer *writer = argument;
    for (;;) {
        uv_sem_wait(&writer->asked);
        if (!writer->work)
            return;
        writer->work(writer->context);
        uv_sem_post(&writer->finished);
        uv_async_send(&writer->wake);
    }
}

static void on_wake(uv_async_t *wake)
{
    struct writer *writer = CONTAINER_OF(wake, struct writer, wake);
    if (uv_sem_trywait(&writer->finished) != 0)
        return;
    writer->work = NULL;
    writer->done(writer->context);
}

bool writer_start(struct writer *writer, uv_loop_t *loop, void *context, struct error *err)
{
    writer->context = context;
    uv_sem_init(&writer->asked, 0);
    uv_sem_init(&writer->finished, 0);
    int status = uv_async_init(loop, &writer->wake, on_wake);
    if (status == 0)
        status = uv_thread_create(&writer->thread, run_errands, writer);
    return status == 0 || FAIL(err, ERR_SYSTEM, "cannot start a thread: %s", uv_strerror(status));
}

void writer_run(struct writer *writer, void (*work)(void *), void (*done)(void *))
{
    writer->work = work;
    writer->done = done;
    uv_sem_post(&writer->asked);
}

void writer_stop(struct writer *writer)
{
    if (writer->work)
        uv_sem_wait(&writer->finished);
    writer->work = NULL;
    uv_sem_post(&writer->asked);
    uv_thread_join(&writer->thread);
    uv_close((uv_handle_t *)&writer->wake, NULL);
    uv_sem_destroy(&writer->asked);
    uv_sem_destroy(&writer->finished);
}
