#include "agent/value_cache.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "agent/spool.h"
#include "agent/value_trips.h"
#include "base/file.h"
#include "base/log.h"
#include "base/units.h"
#include "model/value.h"
#include "values/set.h"
#include "values/shelf.h"

#define BOUND_VARIABLE "BERTH_VALUE_CACHE"
#define DEFAULT_BOUND (1024 * MIB)

enum { MOST_SETS = 1000, RETRY_MS = 1000, LONGEST_RETRY_MS = 30000 };

struct cached_set {
    char *key;
    struct fetch fetch;  /* known while it is held */
    struct strings runs; /* those that hold it, as JOB.RUN */
    int64_t size;        /* UNSET until it is here */
};

struct value_cache {
    const struct site *site;
    char *shelf;
    int64_t bound;
    uv_timer_t retry;
    int64_t retry_ms;
    struct {
        VEC_FIELDS(struct cached_set);
    } sets; /* the least recently held first */
    struct trips trips;
};

static char *shelf_of(const struct site *site)
{
    return text_format("%s/values", site->folder);
}

static struct fetch fetch_for(const struct job *job)
{
    return (struct fetch){FETCH_INDEX, .set = job->values.set, .names = job->values.shown};
}

/* One set of the server's is several here, if flags change. */
static char *key_of(const struct fetch *fetch)
{
    struct buf text = {0};
    buf_add_text(&text, fetch->set);
    strings_join(&fetch->names, ",", &text);
    char *key = value_hash(text.data, text.size);
    buf_free(&text);
    return key;
}

char *value_cache_path(const struct site *site, const struct job *job)
{
    if (!job->values.set)
        return NULL;
    struct fetch fetch = fetch_for(job);
    char *shelf = shelf_of(site);
    char *key = key_of(&fetch);
    char *path = shelf_set_path(shelf, key);
    free(key);
    free(shelf);
    return path;
}

static struct cached_set *find_set(struct value_cache *cache, const char *key)
{
    VEC_EACH (set, &cache->sets)
        if (text_equal(set->key, key))
            return set;
    return NULL;
}

static void look_for(const struct value_cache *cache, struct cached_set *set)
{
    char *folder = shelf_set_path(cache->shelf, set->key);
    char *path = text_format("%s/" SET_SIZE_FILE, folder);
    struct buf text = {0};
    struct error ignored;
    if (!file_read(path, KIB, &text, &ignored) || !number_parse(buf_text(&text), &set->size))
        set->size = UNSET;
    buf_free(&text);
    free(path);
    free(folder);
}

static void free_set(struct cached_set *set)
{
    free(set->key);
    object_free(&fetch_schema, &set->fetch);
    strings_free(&set->runs);
}

static void drop_set(struct value_cache *cache, size_t index)
{
    char *folder = shelf_set_path(cache->shelf, cache->sets.items[index].key);
    char *fault = value_set_fault_path(folder);
    shelf_discard(cache->shelf, folder);
    unlink(fault);
    free(fault);
    free(folder);
    free_set(&cache->sets.items[index]);
    VEC_REMOVE(&cache->sets, index);
}

/* A value that sets share counts for each, so the room taken is at most the sum. */
static void trim(struct value_cache *cache)
{
    int64_t total = 0;
    bool dropped = false;
    VEC_EACH (set, &cache->sets)
        total += MAX_OF(set->size, 0);
    for (size_t i = 0; i < cache->sets.count;) {
        const struct cached_set *set = &cache->sets.items[i];
        bool over = total > cache->bound || cache->sets.count > MOST_SETS;
        if (set->runs.count ||
            (set->size == UNSET ? trips_bring(&cache->trips, set->key) : !over)) {
            i++;
            continue;
        }
        total -= MAX_OF(set->size, 0);
        dropped = dropped || set->size != UNSET;
        drop_set(cache, i);
    }
    if (dropped)
        trips_start(&cache->trips, NULL, NULL);
}

static void fetch_missing(uv_timer_t *timer)
{
    struct value_cache *cache = timer->data;
    bool missing = false;
    VEC_EACH (set, &cache->sets) {
        if (set->size != UNSET || set->runs.count == 0)
            continue;
        missing = true;
        if (!trips_bring(&cache->trips, set->key))
            trips_start(&cache->trips, set->key, &set->fetch);
    }
    if (missing)
        uv_timer_start(timer, fetch_missing, (uint64_t)cache->retry_ms, 0);
    cache->retry_ms = missing ? MIN_OF(2 * cache->retry_ms, LONGEST_RETRY_MS) : RETRY_MS;
}

static void on_trip_over(struct trips *trips, const char *key)
{
    struct value_cache *cache = CONTAINER_OF(trips, struct value_cache, trips);
    struct cached_set *set = find_set(cache, key);
    if (set)
        look_for(cache, set);
    trim(cache);
}

static struct cached_set *hold(struct value_cache *cache, const char *run,
                               const struct fetch *fetch)
{
    struct cached_set held = {key_of(fetch), .size = UNSET};
    struct cached_set *old = find_set(cache, held.key);
    if (old) {
        free(held.key);
        held = *old;
        VEC_REMOVE(&cache->sets, (size_t)(old - cache->sets.items));
    }
    if (!held.fetch.set)
        object_copy(&fetch_schema, &held.fetch, fetch);
    if (!strings_contain(&held.runs, run))
        strings_add(&held.runs, run);
    *VEC_ADD(&cache->sets) = held;
    return &cache->sets.items[cache->sets.count - 1];
}

static char *held_path(const struct value_cache *cache, const char *run)
{
    return text_format("%s/held/%s", cache->shelf, run);
}

void value_cache_hold(struct value_cache *cache, const struct order *order)
{
    if (!order->job.values.set)
        return;
    struct fetch fetch = fetch_for(&order->job);
    char *run = text_format("%" PRId64 ".%" PRId64, order->job_id, order->run);
    char *path = held_path(cache, run);
    struct error err;
    if (!spool_save(path, &fetch_schema, &fetch, &err))
        log_line("job %" PRId64 ": %s", order->job_id, err.text);
    if (hold(cache, run, &fetch)->size == UNSET) {
        cache->retry_ms = RETRY_MS;
        fetch_missing(&cache->retry);
    }
    free(path);
    free(run);
}

void value_cache_release(struct value_cache *cache, const struct part_status *part)
{
    char *run = text_format("%" PRId64 ".%" PRId64, part->job_id, part->run);
    VEC_EACH (set, &cache->sets) {
        if (!strings_contain(&set->runs, run))
            continue;
        char *path = held_path(cache, run);
        unlink(path);
        free(path);
        strings_remove(&set->runs, run);
        if (set->runs.count == 0)
            object_free(&fetch_schema, &set->fetch);
        trim(cache);
        break;
    }
    free(run);
}

static void recover_hold(struct value_cache *cache, const char *run)
{
    char *path = held_path(cache, run);
    char *part = text_format("%s/%s", cache->site->parts_folder, run);
    struct fetch fetch;
    if (spool_load(path, &fetch_schema, &fetch) && fetch.set && access(part, F_OK) == 0)
        hold(cache, run, &fetch);
    else
        unlink(path);
    object_free(&fetch_schema, &fetch);
    free(part);
    free(path);
}

static void recover(struct value_cache *cache, const char *held)
{
    struct strings names = {0};
    shelf_list(cache->shelf, &names);
    VEC_EACH (key, &names) {
        struct cached_set *set = VEC_ADD(&cache->sets);
        set->key = text_copy(*key);
        look_for(cache, set);
    }
    strings_free(&names);
    shelf_names(held, &names);
    VEC_EACH (run, &names)
        recover_hold(cache, *run);
    strings_free(&names);
    trim(cache);
    fetch_missing(&cache->retry);
}

static bool read_bound(int64_t *bound, struct error *err)
{
    const char *text = getenv(BOUND_VARIABLE);
    const struct attr form = {.name = BOUND_VARIABLE, .type = ATTR_SIZE, .max = MOST_MEM};
    *bound = DEFAULT_BOUND;
    return !text || scalar_parse(&form, text, bound, err);
}

struct value_cache *value_cache_open(uv_loop_t *loop, const struct site *site, struct error *err)
{
    struct value_cache *cache = mem_alloc(1, sizeof *cache);
    *cache = (struct value_cache){site, shelf_of(site), .retry_ms = RETRY_MS};
    char *held = held_path(cache, "");
    cache->trips = (struct trips){loop, site, cache->shelf, on_trip_over};
    uv_timer_init(loop, &cache->retry);
    cache->retry.data = cache;
    /* Nothing here is synced, so nothing is trusted after a reboot. */
    bool ok = read_bound(&cache->bound, err) &&
              shelf_open(cache->shelf, site->facts.incarnation, err) &&
              folder_make(held, 0700, err);
    if (ok)
        recover(cache, held);
    else
        value_cache_close(cache);
    free(held);
    return ok ? cache : NULL;
}

static void on_closed(uv_handle_t *timer)
{
    struct value_cache *cache = timer->data;
    VEC_EACH (set, &cache->sets)
        free_set(set);
    VEC_FREE(&cache->sets);
    free(cache->shelf);
    free(cache);
}

void value_cache_close(struct value_cache *cache)
{
    if (!cache)
        return;
    trips_end(&cache->trips);
    uv_close((uv_handle_t *)&cache->retry, on_closed);
}
