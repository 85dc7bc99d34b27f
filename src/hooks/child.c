#include "hooks/child.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/units.h"
#include "hooks/parcel.h"
#include "model/codec.h"
#include "process/family.h"

/* One process is cheap to weigh; all of them take a walk through /proc. */
enum { WEIGH_MS = 20, WEIGH_ALL_MS = 500, KILL_TRIES = 200, KILL_PAUSE_MS = 5 };
enum { READ_SIZE = 65536, OUTPUT_KEPT = 16384 };

static int exits = -1; /* readable after a SIGCHLD */

static int64_t memory_limit(void)
{
    int64_t bytes;
    const char *text = getenv("BERTH_HOOK_MEMORY");
    return text && size_parse(text, 1, &bytes) && bytes > 0 ? bytes : GIB;
}

/* While the worker itself waits on a query, a signal keeps the alarm. */
static struct {
    struct buf result;
    volatile sig_atomic_t caller;
    volatile sig_atomic_t group;
} overdue;

static void on_overdue(int number)
{
    int cause = errno;
    if (overdue.group > 0)
        kill(-overdue.group, SIGKILL);
    parcel_send(overdue.caller, &overdue.result);
    errno = cause;
}

static json_t *hear_by_deadline(const struct child *child, struct stage *stage, json_t *message,
                                const struct leash *leash)
{
    int64_t left = MAX_OF(leash->deadline - clock_steady_ms(), 1);
    overdue.caller = leash->caller;
    overdue.group = child->pid;
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {left / 1000, left % 1000 * 1000}},
              NULL);
    json_t *answer = stage_hear(stage, message);
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    return answer;
}

bool children_prepare(void)
{
    struct hook_result late = {
        .ending = ENDING_TIMED_OUT,
        .message = (char *)"it was killed at its alarm, waiting for the server or for a value"};
    codec_encode(&hook_result_schema, &late, 0, &overdue.result);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_overdue, .sa_flags = SA_RESTART}, NULL);
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGCHLD);
    sigprocmask(SIG_SETMASK, &wanted, NULL);
    exits = signalfd(-1, &wanted, SFD_CLOEXEC | SFD_NONBLOCK);
    return exits >= 0 && prctl(PR_SET_CHILD_SUBREAPER, 1) == 0;
}

static int add_dumped(const char *bytes, size_t size, void *text)
{
    buf_add(text, bytes, size);
    return 0;
}

void child_tell(struct child *child, json_t *message, const struct leash *leash)
{
    struct buf text = {0};
    json_dump_callback(message, add_dumped, &text, JSON_COMPACT);
    json_decref(message);
    buf_add_char(&text, '\n');
    for (size_t done = 0; done < text.size;) {
        ssize_t sent =
            send(child->line, text.data + done, text.size - done, MSG_NOSIGNAL | MSG_DONTWAIT);
        struct pollfd watch[] = {{child->line, POLLOUT}, {leash->caller, POLLIN}};
        int64_t left = sent < 0 && errno == EAGAIN ? leash->deadline - clock_steady_ms() : 0;
        if (sent < 0 &&
            (left <= 0 || poll(watch, 2, (int)MIN_OF(left, WEIGH_ALL_MS)) < 0 || watch[1].revents))
            break;
        done += sent > 0 ? (size_t)sent : 0;
    }
    buf_free(&text);
}

int64_t child_memory(const struct child *child)
{
    char path[32];
    struct buf text = {0};
    struct error ignored;
    snprintf(path, sizeof path, "/proc/%d/statm", child->pid);
    file_read(path, KIB, &text, &ignored);
    int64_t pages = strtoll(strchrnul(buf_text(&text), ' '), NULL, 10);
    buf_free(&text);
    return pages * sysconf(_SC_PAGESIZE);
}

/* A hook is also charged for what it has printed, and for a message that it has not finished. */
static bool is_bloated(const struct child *child, bool all)
{
    size_t held = parcel_size(child->errors) + child->heard.size +
                  (child->output == child->errors ? 0 : parcel_size(child->output));
    return (all ? family_size().mem : child_memory(child)) + (int64_t)held > memory_limit();
}

/* False if there was nothing to read. */
static bool listen_to(struct child *child, bool *closed)
{
    struct buf *heard = &child->heard;
    ssize_t got = recv(child->line, buf_reserve(heard, READ_SIZE), READ_SIZE, MSG_DONTWAIT);
    *closed = got == 0 || (got < 0 && errno != EAGAIN);
    buf_resize(heard, heard->size + (size_t)MAX_OF(got, 0));
    return got > 0;
}

static void note_exit(struct child *child)
{
    struct signalfd_siginfo info;
    while (read(exits, &info, sizeof info) > 0)
        continue;
    if (child->pid && waitpid(child->pid, &child->status, WNOHANG) == child->pid)
        child->pid = 0;
}

struct vigil {
    int64_t weighed;
    int64_t weighed_all;
    size_t scanned; /* so much of what was heard has no newline */
    bool closed;
};

static enum wait_end check_leash(const struct child *child, const struct leash *leash,
                                 struct vigil *vigil)
{
    int64_t now = clock_steady_ms();
    bool all = now - vigil->weighed_all >= WEIGH_ALL_MS;
    if (now >= leash->deadline)
        return WAIT_LATE;
    if (now - vigil->weighed < WEIGH_MS)
        return WAIT_MESSAGE;
    vigil->weighed = now;
    vigil->weighed_all = all ? now : vigil->weighed_all;
    return is_bloated(child, all) ? WAIT_BLOATED : WAIT_MESSAGE;
}

/* With WAIT_MESSAGE, the first vigil->scanned bytes that were heard are a line. */
static enum wait_end await_line(struct child *child, const struct leash *leash, struct vigil *vigil)
{
    for (;;) {
        const char *text = buf_text(&child->heard);
        const char *end = memchr(text + vigil->scanned, '\n', child->heard.size - vigil->scanned);
        enum wait_end broken = check_leash(child, leash, vigil);
        vigil->scanned = end ? (size_t)(end - text) : child->heard.size;
        if (end || broken != WAIT_MESSAGE)
            return broken;
        if (!child->pid && !listen_to(child, &vigil->closed))
            return WAIT_EXITED;
        struct pollfd watch[] = {
            {vigil->closed ? -1 : child->line, POLLIN}, {exits, POLLIN}, {leash->caller, POLLIN}};
        poll(watch, COUNT_OF(watch), child->pid ? WEIGH_MS : 0);
        if (watch[2].revents)
            return WAIT_ABANDONED;
        if (watch[0].revents)
            listen_to(child, &vigil->closed);
        if (watch[1].revents)
            note_exit(child);
    }
}

enum wait_end child_serve(struct child *child, struct stage *stage, const struct leash *leash,
                          const char *key, json_t **message)
{
    int64_t now = clock_steady_ms();
    struct vigil vigil = {now, now};
    for (;;) {
        enum wait_end end = await_line(child, leash, &vigil);
        if (end != WAIT_MESSAGE)
            return end;
        json_t *heard = json_loadb(child->heard.data, vigil.scanned, 0, NULL);
        buf_drop_front(&child->heard, vigil.scanned + 1);
        vigil.scanned = 0;
        if (!heard)
            return WAIT_GARBLED;
        if (key && json_object_get(heard, key)) {
            *message = heard;
            return WAIT_MESSAGE;
        }
        json_t *answer = stage ? hear_by_deadline(child, stage, heard, leash) : NULL;
        if (answer)
            child_tell(child, answer, leash);
        json_decref(heard);
    }
}

static void children_kill(void)
{
    for (int tries = 0; tries < KILL_TRIES; tries++) {
        pid_t reaped;
        while ((reaped = waitpid(-1, NULL, WNOHANG)) > 0)
            continue;
        if (reaped < 0)
            return;
        family_signal((struct family){getpid()}, SIGKILL);
        poll(NULL, 0, tries ? KILL_PAUSE_MS : 1);
    }
}

void child_blame(struct child *child, struct stage *stage, enum wait_end end)
{
    struct buf limit = {0};
    size_format(memory_limit(), &limit);
    children_kill();
    child->pid = 0;
    if (end == WAIT_LATE)
        stage_fail(stage, ENDING_TIMED_OUT, "it was killed at its alarm of %" PRId64 " s",
                   stage->hook->alarm);
    else if (end == WAIT_BLOATED)
        stage_fail(stage, ENDING_FAILED,
                   "it was killed for using more than %s of memory (see BERTH_HOOK_MEMORY)",
                   limit.data);
    else if (end == WAIT_GARBLED)
        stage_fail(stage, ENDING_FAILED, "it wrote a line that is not JSON to descriptor %d",
                   CHILD_LINE);
    else if (end == WAIT_ABANDONED)
        stage_fail(stage, ENDING_FAILED, "its caller has gone");
    else if (WIFSIGNALED(child->status))
        stage_fail(stage, ENDING_FAILED, "it died of signal %d (%s)", WTERMSIG(child->status),
                   strsignal(WTERMSIG(child->status)));
    else
        stage_fail(stage, ENDING_FAILED, "it exited with status %d", WEXITSTATUS(child->status));
    buf_free(&limit);
}

void child_take_output(struct child *child, struct stage *stage)
{
    struct hook_result *result = stage->result;
    struct buf text = {0};
    struct strings lines = {0};
    parcel_read(child->errors, OUTPUT_KEPT, &text);
    if (text.size == 0)
        return;
    if (ftruncate(child->errors, 0) != 0)
        stage_log(stage, "what follows may be logged again");
    while (text.size && text.data[text.size - 1] == '\n')
        buf_resize(&text, text.size - 1);
    if (result->ending >= ENDING_FAILED && !result->detail)
        result->detail = buf_take(&text);
    strings_split(&lines, buf_text(&text), "\n");
    VEC_EACH (line, &lines)
        stage_log(stage, *line);
    strings_free(&lines);
    buf_free(&text);
}

void child_free(struct child *child)
{
    if (child->pid && waitpid(child->pid, NULL, WNOHANG) == 0 && kill(child->pid, SIGKILL) == 0)
        waitpid(child->pid, NULL, 0);
    if (child->errors != child->output)
        close(child->errors);
    close(child->output);
    close(child->line);
    buf_free(&child->heard);
    *child = (struct child){.line = -1, .output = -1, .errors = -1};
}
