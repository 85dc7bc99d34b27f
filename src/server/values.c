/* The shelf's life: opening it, pins, and the sweep. */

#include <malloc.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "server/location.h"
#include "server/value_share.h"
#include "server/value_state.h"

enum {
    FIRST_SWEEP_MS = 5000, /* of a standby */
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
    if (text_equal(set, values->doomed))
        values->doomed = NULL;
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

/* Follow with put_store_back(), even if it is NULL. */
static struct store *take_store(struct values *values, struct error *err)
{
    pthread_mutex_lock(&values->store_lock);
    int64_t epoch = values->daemon->epoch;
    struct store_options how = {values->daemon->location, STORE_READ, epoch, 0, &values->stopping};
    if (!values->store || values->store_epoch != epoch) {
        store_close(values->store);
        values->store = store_connect(&how, err);
        values->store_epoch = epoch;
    }
    return values->store;
}

static bool put_store_back(struct values *values, bool ok)
{
    if (!ok) {
        store_close(values->store);
        values->store = NULL;
    }
    pthread_mutex_unlock(&values->store_lock);
    return ok;
}

bool values_share(struct values *values, const char *set, struct error *err)
{
    if (!values->is_shared)
        return true;
    struct store *store = take_store(values, err);
    return put_store_back(values, store && set_to_store(values->shelf, set, store, err));
}

bool values_fetch(struct values *values, const char *set, struct error *err)
{
    if (!values->is_shared || shelf_has(values->shelf, set))
        return true;
    struct store *store = take_store(values, err);
    return put_store_back(values, store && set_to_shelf(store, set, values->shelf, err));
}

bool values_read_finished(struct values *values, int64_t id, struct jobs *jobs, struct error *err)
{
    struct store *store = take_store(values, err);
    return put_store_back(values, store && store_read_finished(store, id, jobs, err));
}

static void doom(struct values *values, const char *set)
{
    pthread_mutex_lock(&values->lock);
    values->doomed = set;
    VEC_EACH (pin, &values->pins)
        if (text_equal(pin->set, set))
            values->doomed = NULL;
    pthread_mutex_unlock(&values->lock);
}

/* A pin goes only after its job is stored. So a set is unused if the store says so, and it had no
 * pin from before the question until now. */
static bool sweep_one(struct values *values, const char *set, struct error *err)
{
    struct store *store = take_store(values, err);
    bool used = true;
    doom(values, set);
    bool ok = store && store_uses_set(store, set, &used, err);
    pthread_mutex_lock(&values->lock);
    bool goes = ok && !used && values->doomed;
    if (goes) {
        char *folder = shelf_set_path(values->shelf, set);
        shelf_discard(values->shelf, folder);
        free(folder);
    }
    values->doomed = NULL;
    pthread_mutex_unlock(&values->lock);
    if (goes && values->is_shared && values->store_epoch)
        ok = store_drop_set(store, set, err);
    return put_store_back(values, ok);
}

/* Fetches the sets that jobs have, and appends those of the store that the shelf still lacks. */
static bool mirror(struct values *values, struct strings *sets, struct error *err)
{
    struct strings used = {0};
    struct strings held = {0};
    struct store *store = take_store(values, err);
    bool ok = put_store_back(values, store && store_list_used_sets(store, &used, err) &&
                                         store_list_sets(store, &held, err));
    /* One that is damaged must not keep the rest away. */
    VEC_EACH (set, &used)
        if (ok && !values->stopping && !values_fetch(values, *set, err))
            ok = err->code != ERR_UNREACHABLE;
    VEC_EACH (set, &held)
        if (value_hash_is_valid(*set) && !shelf_has(values->shelf, *set))
            strings_add(sets, *set);
    strings_free(&used);
    strings_free(&held);
    return ok;
}

/* Nothing is removed while a backup reads the shelf. */
static void sweep(struct task *task)
{
    struct values *values = CONTAINER_OF(task, struct values, sweep);
    struct strings sets = {0};
    bool ok = !values->is_shared || mirror(values, &sets, &task->error);
    int lock = shelf_lock(values->shelf, true);
    shelf_list(values->shelf, &sets);
    for (size_t i = 0; ok && lock >= 0 && i < sets.count && !values->stopping; i++)
        ok = sweep_one(values, sets.items[i], &task->error);
    if (lock >= 0)
        close(lock);
    strings_free(&sets);
    shelf_tidy(values->shelf);
}

static void on_sweep_due(uv_timer_t *timer)
{
    struct values *values = timer->data;
    unpin(values, 0, clock_steady_ms());
    values->sweep_again = false;
    values->sweep.error = (struct error){0};
    task_start(&values->tasks, &values->sweep);
}

static void on_swept(struct task *task)
{
    struct values *values = CONTAINER_OF(task, struct values, sweep);
    if (task->error.code != ERR_NONE && task->error.code != ERR_UNREACHABLE)
        log_line("cannot collect unused values: %s", task->error.text);
    uv_timer_start(&values->timer, on_sweep_due, values->sweep_again ? 0 : SWEEP_EVERY_MS, 0);
}

void values_refresh(struct values *values)
{
    values->sweep_again = true;
    if (uv_is_active((uv_handle_t *)&values->timer))
        uv_timer_start(&values->timer, on_sweep_due, 0, 0);
}

bool values_open(struct daemon *daemon, struct error *err)
{
    struct values *values = daemon->values = mem_alloc(1, sizeof *values);
    values->daemon = daemon;
    values->shelf = text_format("%s/" LOCATION_SHELF, daemon->store_folder);
    values->is_shared = store_is_shared(daemon->location);
    values->sweep = (struct task){sweep, on_swept};
    pthread_mutex_init(&values->lock, NULL);
    pthread_mutex_init(&values->store_lock, NULL);
    uv_sem_init(&values->turns, (unsigned)MAX_OF(sysconf(_SC_NPROCESSORS_ONLN) / 2, 1));
    /* Left to adapt, the allocator would keep what each thread has used for a large value. */
    mallopt(M_MMAP_THRESHOLD, OWN_PAGES_FROM);
    mallopt(M_TRIM_THRESHOLD, 4 * OWN_PAGES_FROM);
    value_tasks_init(&values->tasks, &daemon->loop);
    uv_timer_init(&daemon->loop, &values->timer);
    values->timer.data = values;
    uv_timer_start(&values->timer, on_sweep_due, FIRST_SWEEP_MS, 0);
    return shelf_open(values->shelf, NULL, err);
}

/* What links that are still closing may touch lasts as long as the process. */
void values_close(struct values *values)
{
    values->stopping = true;
    value_tasks_finish(&values->tasks);
    uv_timer_stop(&values->timer);
    store_close(values->store);
}

char *values_path(const struct values *values, const struct job *job)
{
    return job->values.set ? shelf_set_path(values->shelf, job->values.set) : NULL;
}
