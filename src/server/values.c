/* The shelf's life: opening it, pins, and the sweep. */

#include <malloc.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/log.h"
#include "server/value_state.h"

enum {
    SWEEP_EVERY_MS = 60000,
    REQUEST_PIN_MS = 86400000, /* its hooks may be slow */
    EDIT_PIN_MS = 3600000,
    OWN_PAGES_FROM = 1 << 20,
};

void values_pin(struct values *values, int64_t link, const char *set)
{
    int64_t life_ms = link == NO_LINK ? EDIT_PIN_MS : REQUEST_PIN_MS;
    pthread_mutex_lock(&values->lock);
    *VEC_ADD(&values->pins) = (struct pin){link, text_copy(set), clock_steady_ms() + life_ms};
    pthread_mutex_unlock(&values->lock);
}

static void unpin(struct values *values, int64_t link, int64_t now_ms)
{
    pthread_mutex_lock(&values->lock);
    for (size_t i = values->pins.count; i-- > 0;) {
        struct pin *pin = &values->pins.items[i];
        if (pin->link == link || pin->until_ms < now_ms) {
            free(pin->set);
            VEC_REMOVE(&values->pins, i);
        }
    }
    pthread_mutex_unlock(&values->lock);
}

void values_release(struct values *values, int64_t link)
{
    unpin(values, link, INT64_MIN);
}

/* The store is asked again under the lock, since a pin goes only after its job is stored. */
static bool sweep_one(struct values *values, struct store *store, const char *set,
                      struct error *err)
{
    bool used;
    if (!store_uses_values(store, set, &used, err) || used)
        return used;
    pthread_mutex_lock(&values->lock);
    bool ok = store_uses_values(store, set, &used, err);
    VEC_EACH (pin, &values->pins)
        used = used || text_equal(pin->set, set);
    if (ok && !used) {
        char *folder = shelf_set_path(values->shelf, set);
        shelf_discard(values->shelf, folder);
        free(folder);
    }
    pthread_mutex_unlock(&values->lock);
    return ok;
}

static void sweep(struct task *task)
{
    struct values *values = CONTAINER_OF(task, struct values, sweep);
    struct strings sets = {0};
    shelf_list(values->shelf, &sets);
    struct store *store =
        sets.count ? store_open(values->store_path, STORE_READ, &task->error) : NULL;
    for (size_t i = 0; store && i < sets.count && !values->stopping; i++)
        if (!sweep_one(values, store, sets.items[i], &task->error))
            break;
    store_close(store);
    strings_free(&sets);
    shelf_tidy(values->shelf);
}

static void on_sweep_due(uv_timer_t *timer)
{
    struct values *values = timer->data;
    unpin(values, 0, clock_steady_ms());
    values->sweep.error = (struct error){0};
    task_start(&values->tasks, &values->sweep);
}

static void on_swept(struct task *task)
{
    struct values *values = CONTAINER_OF(task, struct values, sweep);
    if (task->error.code != ERR_NONE)
        log_line("cannot collect unused values: %s", task->error.text);
    uv_timer_start(&values->timer, on_sweep_due, SWEEP_EVERY_MS, 0);
}

bool values_open(struct daemon *daemon, const char *store_file, struct error *err)
{
    struct values *values = daemon->values = mem_alloc(1, sizeof *values);
    values->daemon = daemon;
    values->shelf = text_format("%s/values", daemon->store_folder);
    values->store_path = text_format("%s/%s", daemon->store_folder, store_file);
    values->sweep = (struct task){sweep, on_swept};
    pthread_mutex_init(&values->lock, NULL);
    /* Left to adapt, the allocator would keep what each thread has used for a large value. */
    mallopt(M_MMAP_THRESHOLD, OWN_PAGES_FROM);
    mallopt(M_TRIM_THRESHOLD, 4 * OWN_PAGES_FROM);
    tasks_init(&values->tasks, &daemon->loop);
    uv_timer_init(&daemon->loop, &values->timer);
    values->timer.data = values;
    uv_timer_start(&values->timer, on_sweep_due, 0, 0);
    return shelf_open(values->shelf, NULL, err);
}

/* What links that are still closing may touch lasts as long as the process. */
void values_close(struct values *values)
{
    values->stopping = true;
    tasks_finish(&values->tasks);
    uv_timer_stop(&values->timer);
}

char *values_path(const struct values *values, const struct job *job)
{
    return job->values.set ? shelf_set_path(values->shelf, job->values.set) : NULL;
}
