/* The load generator of bench/scale. It sends the requests that sbatch and a query of one job do,
 * over many connections at once, and prints how long they took, as JSON. */

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <time.h>
#include <unistd.h>

#include "../tests/random.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/home.h"
#include "base/tree.h"
#include "base/units.h"
#include "cli/shared/client.h"
#include "cli/shared/submission.h"
#include "model/codec.h"
#include "wire/socket.h"
#include "wire/transfer.h"

enum { READ_SIZE = 65536, MICRO = 1000000 };

static struct {
    int64_t count, seconds, connections, pause, query, estimates, wait;
    int64_t tasks, cpus, nodes, least_nodes, sleep, walltime, accounts, kinds, urgent, distinct,
        value;
} wish = {.count = INT64_MAX, .connections = 1, .cpus = 1, .nodes = 1, .least_nodes = 1};

static const struct {
    const char *name;
    int64_t *number;
    const char *help;
} settings[] = {
    {"count", &wish.count, "how many requests to make,"},
    {"seconds", &wish.seconds, "or for how long; SIGTERM ends it too"},
    {"connections", &wish.connections, "each has one request under way"},
    {"pause", &wish.pause, "milliseconds from one request to the next, each on a new connection"},
    {"query", &wish.query, "ask about jobs from 1 to this, and submit none"},
    {"estimates", &wish.estimates, "if 1, ask for their estimated starts too, as qstat -f does"},
    {"wait", &wish.wait, "if 1, a request lasts until its job has finished"},
    {"tasks", &wish.tasks, "each job is an array of this many"},
    {"cpus", &wish.cpus, "on each node: a power of two, up to this"},
    {"nodes", &wish.nodes, "a power of two up to this; each is half as likely as the last,"},
    {"least_nodes", &wish.least_nodes, "starting from this"},
    {"sleep", &wish.sleep, "each job runs for up to this many seconds"},
    {"walltime", &wish.walltime, "limits lie between this and twice this"},
    {"accounts", &wish.accounts, "draw each job's from account0 and on"},
    {"kinds", &wish.kinds, "each account repeats this many draws of size and limit; 0: any"},
    {"urgent", &wish.urgent, "if 1, use the queue 'express'"},
    {"distinct", &wish.distinct, "if 1, no two jobs have the same arguments"},
    {"value", &wish.value, "each job has its own value of 'payload', of this many bytes"},
};

struct caller {
    int fd;
    int64_t began; /* in microseconds */
    bool is_waiting;
    struct buf input;
};

static struct {
    char *home;
    int poller;
    struct request submit;
    struct context context;
    struct buf value;
    uint64_t seed;
    int64_t sent;
    int64_t last_job;
    struct ints times;
} load = {.seed = 1};

static _Noreturn void die(const char *why)
{
    fprintf(stderr, "load: %s\n", why);
    exit(EXIT_FAILURE);
}

static volatile sig_atomic_t is_stopped;

static void stop(int number)
{
    is_stopped = true;
}

static int64_t now_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * MICRO + now.tv_nsec / 1000;
}

static int64_t draw(int64_t limit)
{
    return random_below(&load.seed, limit);
}

static void encode_context(void)
{
    buf_clear(&load.submit.files.context);
    codec_encode(&context_schema, &load.context, 0, &load.submit.files.context);
}

static void prepare_submit(char **argv)
{
    struct job *job = &load.submit.job;
    struct error err;
    if (!submission_start(&load.submit, &load.context, DIALECT_SLURM, argv, &err))
        die(err.text);
    load.submit.refuse_unfit = load.submit.wait_over_limit = true;
    text_set(&job->submit_line, "job.sh");
    job->name = text_copy("job.sh");
    job->command = path_absolute(job->submit_dir, "job.sh");
    job->workdir = text_copy(job->submit_dir);
    job->output_path = path_absolute(job->submit_dir, "slurm-%j.out");
    job->queue = wish.urgent ? text_copy("express") : NULL;
    job->array_indices = wish.tasks ? text_format("1-%" PRId64, wish.tasks) : NULL;
    for (char **variable = environ; *variable; variable++)
        strings_add(&load.context.env, *variable);
    strings_add(&load.context.args, "input");
    encode_context();
    while ((int64_t)load.value.size < wish.value)
        buf_printf(&load.value, "%06" PRIx64, draw(1 << 24));
}

static void draw_job(struct job *job)
{
    int64_t account = draw(wish.accounts);
    uint64_t seed =
        (uint64_t)(wish.kinds ? account * wish.kinds + draw(wish.kinds) : draw(INT32_MAX));
    int64_t nodes = wish.least_nodes;
    while (2 * nodes <= wish.nodes && random_one_in(&seed, 2))
        nodes *= 2;
    job->demand.chunks.items->count = job->demand.min_nodes = job->demand.max_nodes = nodes;
    job->demand.chunks.items->cpus = INT64_C(1)
                                     << random_below(&seed, 1 + (int64_t)log2((double)wish.cpus));
    if (wish.walltime)
        job->walltime = wish.walltime + wish.walltime / 8 * random_below(&seed, 9);
    if (wish.accounts)
        text_give(&job->account, text_format("account%" PRId64, account));
}

static void encode_submit(struct buf *out)
{
    char **key = &load.submit.key;
    text_give(key,
              text_format("%011" PRIx64 "%08x%08" PRIx64, clock_wall_ms(), getpid(), load.sent));
    draw_job(&load.submit.job);
    buf_clear(&load.submit.files.script);
    buf_printf(&load.submit.files.script, "#!/bin/sh\nsleep %" PRId64 "\n",
               wish.sleep ? 1 + draw(wish.sleep) : 0);
    if (wish.distinct) {
        text_set(load.context.args.items, *key);
        encode_context();
    }
    if (wish.value) {
        memcpy(load.value.data, *key, MIN_OF(strlen(*key), load.value.size));
        pieces_encode("payload", load.value.data, load.value.size, out);
    }
    frame_encode(FRAME_REQUEST, &load.submit, out);
}

static void encode_question(enum request_kind kind, int64_t job, struct buf *out)
{
    struct request request;
    request_init(&request, kind);
    VEC_ADD(&request.targets)->id = job;
    request.with_estimates = wish.estimates;
    frame_encode(FRAME_REQUEST, &request, out);
    request_free(&request);
}

static void send_to(const struct caller *caller, struct buf *frames)
{
    if (!fd_write_all(caller->fd, frames->data, frames->size))
        die(strerror(errno));
    buf_free(frames);
}

/* Requests keep to a timetable, and one that is late counts from when it was due. Otherwise a stall
 * would spoil only one of them. Those that wait for their jobs rest after each. */
static int64_t await_turn(const struct caller *caller)
{
    int64_t due = (wish.wait ? now_us() : caller->began) + 1000 * wish.pause;
    int64_t rest = due - now_us();
    if (rest <= 0)
        return due;
    usleep((useconds_t)rest);
    return now_us();
}

static void ask(struct caller *caller)
{
    struct buf frames = {0};
    if (wish.query)
        encode_question(REQUEST_LIST_JOBS, 1 + draw(wish.query), &frames);
    else
        encode_submit(&frames);
    if (wish.pause && caller->fd)
        close(caller->fd);
    load.sent++;
    caller->began = wish.pause && caller->fd ? await_turn(caller) : now_us();
    if (wish.pause || !caller->fd) {
        struct epoll_event watch = {EPOLLIN, {.ptr = caller}};
        caller->fd = socket_connect(load.home);
        if (caller->fd < 0 || epoll_ctl(load.poller, EPOLL_CTL_ADD, caller->fd, &watch) != 0)
            die(strerror(errno));
    }
    send_to(caller, &frames);
}

/* Whether the request is over. */
static bool hear(struct caller *caller)
{
    struct buf *in = &caller->input;
    struct frame frame;
    struct reply reply;
    struct error err;
    ssize_t got = read(caller->fd, buf_reserve(in, READ_SIZE), READ_SIZE);
    if (got <= 0)
        die("the server hung up");
    buf_resize(in, in->size + (size_t)got);
    if (frame_scan(in->data, in->size, &frame) != FRAME_WHOLE)
        return false;
    if (!frame_decode(&frame, FRAME_REPLY, &reply, &err))
        die(err.text);
    if (reply.error.code)
        die(reply.error.text);
    buf_clear(in);
    load.last_job = MAX_OF(load.last_job, reply.job_id);
    caller->is_waiting = wish.wait && !caller->is_waiting;
    if (caller->is_waiting) {
        struct buf frames = {0};
        encode_question(REQUEST_WAIT, reply.job_id, &frames);
        send_to(caller, &frames);
    }
    reply_free(&reply);
    return !caller->is_waiting;
}

static void run(int64_t deadline)
{
    struct caller *callers = mem_alloc((size_t)wish.connections, sizeof *callers);
    load.poller = epoll_create1(0);
    for (int64_t i = 0; i < MIN_OF(wish.connections, wish.count); i++)
        ask(&callers[i]);
    while ((int64_t)load.times.count < load.sent) {
        struct epoll_event ready[64];
        for (int i = epoll_wait(load.poller, ready, COUNT_OF(ready), -1); i-- > 0;) {
            struct caller *caller = ready[i].data.ptr;
            if (!hear(caller))
                continue;
            *VEC_ADD(&load.times) = now_us() - caller->began;
            if (load.sent < wish.count && now_us() < deadline && !is_stopped)
                ask(caller);
        }
    }
}

static int compare_times(const void *a, const void *b)
{
    return compare_ints(*(const int64_t *)a, *(const int64_t *)b);
}

static double percentile_ms(size_t percent)
{
    size_t place = (load.times.count - 1) * percent / 100;
    return (double)load.times.items[place] / 1000;
}

static bool take_setting(const char *word)
{
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        const char *rest = text_after(word, settings[i].name);
        if (rest && *rest == '=')
            return number_parse(rest + 1, settings[i].number) && *settings[i].number >= 0;
    }
    return false;
}

static int usage(void)
{
    fputs("usage: bench_load NAME=NUMBER...\n", stderr);
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        fprintf(stderr, "  %-12s %s\n", settings[i].name, settings[i].help);
    return 2;
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        if (!take_setting(argv[i]))
            return usage();
    if (argc == 1 || !wish.count || !wish.connections || !wish.cpus || !wish.least_nodes)
        return usage();
    signal(SIGTERM, stop);
    load.home = home_find();
    prepare_submit(argv);
    int64_t began = now_us();
    run(wish.seconds ? began + wish.seconds * MICRO : INT64_MAX);
    double seconds = (double)(now_us() - began) / MICRO;
    qsort(load.times.items, load.times.count, sizeof(int64_t), compare_times);
    printf("{\"count\": %zu, \"seconds\": %.3f, \"last_job\": %" PRId64
           ", \"median_ms\": %.2f, \"p99_ms\": %.2f, \"most_ms\": %.2f}\n",
           load.times.count, seconds, load.last_job, percentile_ms(50), percentile_ms(99),
           percentile_ms(100));
    return 0;
}
