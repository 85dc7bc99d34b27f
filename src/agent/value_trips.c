#include "agent/value_trips.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"

enum { DEATH_MS = 1000 };

struct trip {
    struct trips *trips;
    uv_poll_t poll;
    int fd;
    pid_t pid;
    char *key;
};

static void on_closed(uv_handle_t *handle)
{
    struct trip *trip = handle->data;
    close(trip->fd);
    free(trip->key);
    free(trip);
}

static void on_over(uv_poll_t *poll, int failure, int events)
{
    struct trip *trip = poll->data;
    struct trips *trips = trip->trips;
    for (size_t i = trips->all.count; i-- > 0;)
        if (trips->all.items[i] == trip)
            VEC_REMOVE(&trips->all, i);
    uv_close((uv_handle_t *)poll, on_closed);
    trips->over(trips, trip->key);
}

void trips_start(struct trips *trips, const char *key, const struct fetch *fetch)
{
    int fd;
    pid_t pid = courier_start(trips->site, trips->shelf, key, fetch, &fd);
    if (pid < 0) {
        log_line("cannot start a process to fetch values: %s", strerror(errno));
        return;
    }
    struct trip *trip = mem_alloc(1, sizeof *trip);
    *trip = (struct trip){trips, .fd = fd, .pid = pid};
    int failure = uv_poll_init(trips->loop, &trip->poll, fd);
    if (failure) {
        log_line("cannot watch a process that fetches values: %s", uv_strerror(failure));
        kill(pid, SIGKILL);
        close(fd);
        free(trip);
        return;
    }
    trip->key = text_copy(key);
    trip->poll.data = *VEC_ADD(&trips->all) = trip;
    uv_poll_start(&trip->poll, UV_READABLE, on_over);
}

bool trips_bring(const struct trips *trips, const char *key)
{
    VEC_EACH (trip, &trips->all)
        if (text_equal((*trip)->key, key))
            return true;
    return false;
}

/* A child whose pipe is still open has not exited, so its id is still its own. */
void trips_end(struct trips *trips)
{
    VEC_EACH (each, &trips->all) {
        struct trip *trip = *each;
        struct pollfd watch = {trip->fd, POLLIN};
        if (poll(&watch, 1, 0) == 0 && kill(trip->pid, SIGKILL) == 0)
            poll(&watch, 1, DEATH_MS);
        uv_close((uv_handle_t *)&trip->poll, on_closed);
    }
    VEC_FREE(&trips->all);
}
