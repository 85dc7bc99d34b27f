#include "agent/value_courier.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/detach.h"
#include "agent/relay.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "values/set.h"
#include "values/shelf.h"

enum { NICENESS = 5, LOCK_DIGITS = 15 };

struct courier {
    int server;
    int locks;
    struct set_draft draft;
    size_t received;
    size_t size;
    struct error err;
};

/* Each value has a byte of one file, so two jobs that start together fetch it once. */
static void lock_value(const struct courier *courier, const char *hash, short kind)
{
    char *digits = mem_copy(hash, LOCK_DIGITS);
    struct flock range = {.l_type = kind, .l_start = strtoll(digits, NULL, 16), .l_len = 1};
    fcntl(courier->locks, F_SETLKW, &range);
    free(digits);
}

static bool fetch_file(struct courier *courier, const struct fetch *fetch, const char *file,
                       struct buf *packed)
{
    bool ok = transfer_fetch(courier->server, fetch, packed, &courier->err) &&
              draft_write(&courier->draft, file, packed, &courier->err);
    courier->received += packed->size;
    return ok;
}

static bool get_value(struct courier *courier, char *hash)
{
    struct buf packed = {0};
    struct stat status;
    lock_value(courier, hash, F_WRLCK);
    bool had = draft_share(&courier->draft, hash);
    bool ok = had || fetch_file(courier, &(struct fetch){FETCH_FILE, .hash = hash}, hash, &packed);
    if (ok && !had)
        draft_offer(&courier->draft, hash);
    lock_value(courier, hash, F_UNLCK);
    char *path = text_format("%s/%s", text_or(courier->draft.folder, ""), hash);
    if (stat(path, &status) == 0)
        courier->size += (size_t)status.st_size;
    free(path);
    buf_free(&packed);
    return ok;
}

static bool get_set(struct courier *courier, const char *key, const struct fetch *fetch)
{
    struct buf text = {0};
    struct value_set set = {0};
    bool ok = fetch_file(courier, fetch, SET_INDEX, &text) &&
              value_set_unpack(&text, &set, &courier->err);
    courier->size = text.size;
    VEC_EACH (entry, &set.entries)
        ok = ok && (!entry->hash || get_value(courier, entry->hash));
    buf_clear(&text);
    buf_printf(&text, "%zu", courier->size);
    ok = ok && draft_write(&courier->draft, SET_SIZE_FILE, &text, &courier->err) &&
         draft_publish(&courier->draft, key, &courier->err);
    object_free(&value_set_schema, &set);
    buf_free(&text);
    return ok;
}

/* A hook goes on waiting for a server that is away, but not after any other failure. */
static void leave_word(const char *shelf, const char *key, const struct error *fault)
{
    char *folder = shelf_set_path(shelf, key);
    char *path = value_set_fault_path(folder);
    struct error ignored;
    if (fault->code == ERR_NONE || fault->code == ERR_UNREACHABLE)
        unlink(path);
    else
        file_replace(path, 0644, fault->text, strlen(fault->text), &ignored);
    free(path);
    free(folder);
}

static void deliver(const struct site *site, const char *shelf, const char *key,
                    const struct fetch *fetch)
{
    int64_t began = clock_steady_ms();
    int server = relay_connect_as_node(site);
    if (server < 0)
        return;
    char *locks = text_format("%s/locks", shelf);
    struct courier courier = {server, open(locks, O_RDWR | O_CREAT | O_CLOEXEC, 0600), {shelf}};
    transfer_prepare(server);
    if (get_set(&courier, key, fetch))
        log_line("fetched %zu values: %zu bytes in %d ms", fetch->names.count, courier.received,
                 (int)(clock_steady_ms() - began));
    else
        log_line("cannot fetch values: %s", courier.err.text);
    close(server);
    leave_word(shelf, key, &courier.err);
    draft_drop(&courier.draft);
    free(locks);
}

pid_t courier_start(const struct site *site, const char *shelf, const char *key,
                    const struct fetch *fetch, int *ended)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return -1;
    pid_t agent = getpid();
    pid_t pid = detach_fork_deaf();
    if (pid == 0) {
        if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != agent)
            _exit(EXIT_FAILURE);
        detach_descriptors(STDERR_FILENO, ends[1]);
        setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + NICENESS);
        prctl(PR_SET_NAME, "berth-courier");
        shelf_tidy(shelf);
        if (key)
            deliver(site, shelf, key, fetch);
        _exit(EXIT_SUCCESS);
    }
    close(ends[1]);
    if (pid < 0)
        close(ends[0]);
    *ended = ends[0];
    return pid;
}
