/* A worker takes one call at a time. It leaves, for the pool to replace, whenever a hook has left
 * something behind that the next one could notice. */

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "hooks/parcel.h"
#include "hooks/pool.h"
#include "hooks/program.h"
#include "hooks/python.h"
#include "hooks/verdict.h"
#include "model/codec.h"
#include "process/family.h"

enum { SPARE_IDLE_MS = 60000, CHECK_SECONDS = 15 };

struct worker {
    struct bench *bench;
    _Atomic int64_t *seat;
    const char *folder;
    struct python python;
    bool ran_python;
    bool ran_as_owner;
};

static int64_t steady_micros(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

/* A copy for this run alone, so that no run sees another's changes. NULL after failing the run.
 */
static char *lend_file(const struct worker *worker, struct stage *stage, const struct buf *bytes,
                       const char *suffix)
{
    char *path = text_format("%s/hook%d%s", worker->folder, getpid(), suffix);
    bool lent = stage->as_owner && geteuid() == 0;
    unlink(path);
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0700);
    bool ok = fd >= 0 && fd_write_all(fd, bytes->data, bytes->size) &&
              (!lent || fchown(fd, (uid_t)stage->input->job.owner.uid, 0) == 0);
    if (!ok) {
        stage_fail(stage, ENDING_FAILED, "cannot write %s: %m", path);
        unlink(path);
        text_give(&path, NULL);
    }
    if (fd >= 0)
        close(fd);
    return path;
}

static void take_back(char *path)
{
    if (path)
        unlink(path);
    free(path);
}

/* The last run of each hook at each event. */
static void keep_for_debugging(const struct worker *worker, struct stage *stage, const char *what,
                               json_t *json)
{
    char *folder = text_format("%s/" POOL_DEBUG, worker->folder);
    char *path = text_format("%s/%s.%s.%s.json", folder, stage->hook->name,
                             hook_event_words[stage->input->event], what);
    char *text = json_dumps(json, JSON_INDENT(2) | JSON_ENCODE_ANY);
    struct error err;
    if (!folder_make(folder, 0700, &err) || !file_replace(path, 0600, text, strlen(text), &err))
        stage_log(stage, err.text);
    json_decref(json);
    free(text);
    free(path);
    free(folder);
}

static json_t *run_program(struct worker *worker, struct stage *stage, const struct leash *leash,
                           bool check_only)
{
    char *path = lend_file(worker, stage, &stage->hook->script.bytes, "");
    json_t *verdict = NULL;
    if (path && check_only)
        program_check(path, stage, leash);
    else if (path)
        verdict = program_run(path, stage, leash);
    take_back(path);
    return verdict;
}

static void run(struct worker *worker, struct stage *stage, int caller, bool check_only)
{
    const struct hook *hook = stage->hook;
    int64_t began = steady_micros();
    *worker->seat = clock_steady_ms();
    struct leash leash = {*worker->seat + (check_only ? CHECK_SECONDS : hook->alarm) * 1000,
                          caller};
    bool debug = hook->debug && !check_only;
    if (debug)
        keep_for_debugging(worker, stage, "event", stage_event(stage, true));
    worker->ran_python = hook->kind == HOOK_PYTHON;
    worker->ran_as_owner = stage->as_owner && geteuid() == 0;
    json_t *verdict = worker->ran_python ? python_run(&worker->python, stage, &leash, check_only)
                                         : run_program(worker, stage, &leash, check_only);
    if (verdict && !check_only)
        verdict_take(stage, verdict);
    if (debug)
        keep_for_debugging(worker, stage, "verdict", verdict ? json_incref(verdict) : json_null());
    json_decref(verdict);
    stage->result->elapsed_us = steady_micros() - began;
}

static void perform(struct worker *worker, struct hook_task *task, int caller,
                    struct hook_result *result)
{
    const struct hook *hook = &task->hook;
    struct stage stage = {.hook = hook, .input = &task->input, .result = result};
    struct error err;
    char *config = NULL;
    stage_open(&stage);
    if (hook->config.hash || hook->config.bytes.size)
        stage.config_path = config =
            lend_file(worker, &stage, &hook->config.bytes, text_or(hook->config.suffix, ".txt"));
    if (hook->kind == HOOK_PYTHON) {
        worker->bench->wants_python = true;
        if (!python_start(&worker->python, &err))
            stage_fail(&stage, ENDING_FAILED, "%s", err.text);
    }
    if (result->ending == ENDING_ACCEPTED)
        run(worker, &stage, caller, task->check_only);
    take_back(config);
    stage_close(&stage);
}

/* False if the worker should be replaced. */
static bool serve_call(struct worker *worker, int caller)
{
    struct hook_task task;
    struct hook_result result;
    struct buf bytes = {0};
    struct error err;
    object_init(&hook_task_schema, &task);
    object_init(&hook_result_schema, &result);
    worker->ran_python = false;
    /* A call that was given up while it waited is not run. */
    if (parcel_receive(caller, &bytes) && recv(caller, &(char){0}, 1, MSG_DONTWAIT) < 0 &&
        codec_decode(&hook_task_schema, &task, bytes.data, bytes.size, &err)) {
        perform(worker, &task, caller, &result);
        buf_clear(&bytes);
        codec_encode(&hook_result_schema, &result, 0, &bytes);
        parcel_send(caller, &bytes);
    }
    close(caller);
    bool ran_program = task.hook.kind != HOOK_PYTHON;
    object_free(&hook_result_schema, &result);
    object_free(&hook_task_schema, &task);
    buf_free(&bytes);
    /* The job's owner may have kept the file that this Python's later hooks would print to. */
    if (worker->ran_python && worker->ran_as_owner)
        return false;
    /* What a hook has left running on purpose must not die for a later hook's fault. */
    if (ran_program)
        return family_size().count <= (worker->python.child.pid != 0);
    return !worker->ran_python || python_tidy(&worker->python);
}

static bool settle_in(struct worker *worker, int epoll, int lifeline)
{
    struct epoll_event calls = {EPOLLIN | EPOLLEXCLUSIVE, {.fd = POOL_LISTENER}};
    struct epoll_event leave = {EPOLLIN, {.fd = lifeline}};
    struct error err;
    char *work = text_format("%s/" POOL_WORK, worker->folder);
    bool ok = children_prepare();
    if (!folder_make(work, 0700, &err) || chdir(work) != 0)
        ok = ok && chdir("/") == 0;
    free(work);
    if (ok && worker->bench->wants_python)
        python_start(&worker->python, &err); /* a call that needs it tries again, and tells why */
    /* The kernel wakes the earliest worker that waits, so the later ones can go idle and leave. */
    return ok && epoll_ctl(epoll, EPOLL_CTL_ADD, POOL_LISTENER, &calls) == 0 &&
           epoll_ctl(epoll, EPOLL_CTL_ADD, lifeline, &leave) == 0;
}

static bool is_spare(const struct worker *worker)
{
    for (_Atomic int64_t *seat = worker->bench->seats; seat < worker->seat; seat++)
        if (*seat == SEAT_IDLE)
            return true;
    return false;
}

bool worker_serve(struct bench *bench, size_t seat, const char *folder, int lifeline)
{
    struct worker worker = {bench, &bench->seats[seat], folder,
                            .python.child = {.line = -1, .output = -1, .errors = -1}};
    int epoll = epoll_create1(EPOLL_CLOEXEC);
    bool fit = true;
    for (bool wanted = settle_in(&worker, epoll, lifeline); wanted && fit;) {
        struct epoll_event events[2];
        *worker.seat = SEAT_IDLE;
        int ready = epoll_wait(epoll, events, COUNT_OF(events), SPARE_IDLE_MS);
        int caller = accept4(POOL_LISTENER, NULL, NULL, SOCK_CLOEXEC);
        if (caller >= 0) {
            *worker.seat = SEAT_WARMING;
            fit = serve_call(&worker, caller);
            continue;
        }
        wanted = ready != 0 || !is_spare(&worker);
        for (int i = 0; i < ready; i++)
            wanted = wanted && events[i].data.fd != lifeline;
    }
    child_free(&worker.python.child);
    strings_free(&worker.python.compiled);
    return fit;
}
