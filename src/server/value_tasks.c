#include "server/value_tasks.h"

#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { NICENESS = 5, STACK_SIZE = 512 << 10 };

static void *run(void *argument)
{
    struct task *task = argument;
    uv_async_t *wake = &task->tasks->wake;
    setpriority(PRIO_PROCESS, (id_t)gettid(), getpriority(PRIO_PROCESS, 0) + NICENESS);
    task->work(task);
    task->finished = true;
    uv_async_send(wake);
    return NULL;
}

static void conclude(struct tasks *tasks, size_t index)
{
    struct task *task = tasks->items[index];
    VEC_REMOVE(tasks, index);
    if (task->has_thread)
        pthread_join(task->thread, NULL);
    task->done(task);
}

static void on_wake(uv_async_t *wake)
{
    struct tasks *tasks = wake->data;
    for (size_t i = tasks->count; i-- > 0;)
        if (tasks->items[i]->finished)
            conclude(tasks, i);
}

void value_tasks_init(struct tasks *tasks, uv_loop_t *loop)
{
    uv_async_init(loop, &tasks->wake, on_wake);
    tasks->wake.data = tasks;
}

void task_start(struct tasks *tasks, struct task *task)
{
    pthread_attr_t options;
    pthread_attr_init(&options);
    pthread_attr_setstacksize(&options, STACK_SIZE);
    task->tasks = tasks;
    task->finished = false;
    *VEC_ADD(tasks) = task;
    int failure = pthread_create(&task->thread, &options, run, task);
    pthread_attr_destroy(&options);
    task->has_thread = failure == 0;
    if (task->has_thread)
        return;
    error_set(&task->error, ERR_BUSY, "", "the server cannot start a thread: %s; try again",
              strerror(failure));
    task->finished = true;
    uv_async_send(&tasks->wake);
}

void value_tasks_finish(struct tasks *tasks)
{
    VEC_EACH (task, tasks)
        if ((*task)->hurry)
            (*task)->hurry(*task);
    while (tasks->count)
        conclude(tasks, 0);
    VEC_FREE(tasks);
}
