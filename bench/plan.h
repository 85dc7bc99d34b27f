/* A core with nodes that obey at once, on a clock that the core's own CPU time moves on. As in the
 * server, each turn delivers all the events that have come due, and then one EVENT_SCHEDULE. */
#pragma once

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "../tests/random.h"
#include "../tests/unit/account_rig.h"

#define START 1e6

/* A node's report, for when it is due. */
struct answer {
    struct tree_link by_time;
    double time;
    int64_t link;
    struct part_status status;
};

struct series {
    VEC_FIELDS(double);
};

static struct {
    struct core *core;
    double clock;
    int64_t serial;
    int64_t last_id; /* of a reply */
    uint64_t random;
    struct tree answers;
    double (*launched)(const struct order *order); /* returns how long the run lasts */
    struct series turns;
} world = {.clock = START, .random = 1};

static double cpu_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static int compare_answers(const struct tree_link *a, const struct tree_link *b)
{
    double gap = ((const struct answer *)a)->time - ((const struct answer *)b)->time;
    return (gap > 0) - (gap < 0);
}

static void obey(const struct order *order, int64_t link)
{
    struct part_status status = {order->job_id, order->run, .outcome = order->steering.stop,
                                 .yielded = order->steering.yield.serial};
    double delay = 0;
    if (order->kind == ORDER_LAUNCH && order->rank == 0) {
        status.outcome = OUTCOME_COMPLETED;
        delay = world.launched(order);
    } else if (order->kind != ORDER_STEER) {
        return;
    }
    struct answer *answer = mem_alloc(1, sizeof *answer);
    *answer = (struct answer){{0}, world.clock + delay, link, status};
    tree_add(&world.answers, &answer->by_time);
}

static void take_effect(void *context, const struct effect *effect)
{
    const struct reply *reply = effect->object;
    if (effect->kind == EFFECT_SAVE)
        world.serial = effect->serial;
    if (effect->kind == EFFECT_ORDER)
        obey(effect->object, effect->link);
    if (effect->kind == EFFECT_REPLY)
        world.last_id = reply->job_id;
    if (effect->kind == EFFECT_REPLY && reply->error.code && reply->error.code != ERR_UNKNOWN_JOB) {
        fprintf(stderr, "plan: %s\n", reply->error.text);
        exit(1);
    }
}

static void step(struct event event)
{
    static const struct history none;
    event.now = (int64_t)world.clock;
    event.history = &none;
    core_step(world.core, &event);
}

/* Frees the request. */
static void ask(const struct identity *who, struct request request)
{
    step((struct event){EVENT_REQUEST, 0, RIG_CLIENT, who, &request});
    object_free(&request_schema, &request);
}

static void configure(const char *format, ...) __attribute__((format(printf, 1, 2)));
static void configure(const char *format, ...)
{
    struct request request = request_about(REQUEST_CONFIGURE, 0);
    struct buf line = {0};
    va_list args;
    va_start(args, format);
    buf_vprintf(&line, format, args);
    va_end(args);
    read_change(buf_text(&line), &request.change);
    ask(&as_root, request);
    buf_free(&line);
}

static double next_answer(void)
{
    const struct answer *first = (const struct answer *)tree_first(&world.answers);
    return first ? first->time : (double)FOREVER;
}

static void turn(void)
{
    double began = cpu_seconds();
    for (int most = 1000; most && next_answer() <= world.clock; most--) {
        struct answer *first = (struct answer *)tree_first(&world.answers);
        struct report report = {.kind = REPORT_STATUS, .parts = {&first->status, 1}};
        tree_remove(&world.answers, &first->by_time);
        step((struct event){EVENT_REPORT, 0, first->link, &as_root, .report = &report});
        free(first);
    }
    step((struct event){EVENT_SCHEDULE});
    step((struct event){EVENT_STORED, .serial = world.serial});
    world.clock += *VEC_ADD(&world.turns) = cpu_seconds() - began;
}

static void settle(void)
{
    do
        turn();
    while (core_is_behind(world.core) || next_answer() <= world.clock);
}

static void found(int64_t nodes, int64_t cpus)
{
    world.answers.compare = compare_answers;
    world.core = core_new(
        &(struct core_options){"head", .emit = take_effect, .slice = SERVER_SLICE}, (int64_t)START);
    core_start(world.core, 0);
    for (int64_t i = 1; i <= nodes; i++) {
        struct report hello = {.kind = REPORT_HELLO,
                               .node = text_format("mock%" PRId64, i),
                               .facts = {cpus, cpus * 4 * GIB, .incarnation = (char *)"first"}};
        step((struct event){EVENT_REPORT, 0, i, &as_root, .report = &hello});
        free(hello.node);
    }
}

static int compare_times(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void print_series(const char *name, struct series *series)
{
    static const double shares[] = {0.5, 0.9, 0.99, 0.999, 1};
    if (!series) {
        printf("%-26s %8s %8s %8s %8s %8s %8s\n", name, "Count", "Median", "90%", "99%", "99.9%",
               "Slowest");
    } else if (series->items) {
        qsort(series->items, series->count, sizeof(double), compare_times);
        printf("%-26s %8zu", name, series->count);
        for (size_t i = 0; i < COUNT_OF(shares); i++)
            printf(" %8.2f",
                   1e3 * series->items[(size_t)(shares[i] * (double)(series->count - 1))]);
        printf("\n");
    }
}
