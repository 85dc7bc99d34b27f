/* The core on a fake clock, with nodes that do as a test says. The last reply and every order since
 * the last step are kept for the test to look at. */
#pragma once

#include <stdlib.h>

#include "base/units.h"
#include "core/jobs.h"
#include "unit.h"

enum { RIG_CLIENT = 1000000 };

static const struct identity as_root = {0, 0, (char *)"root", (char *)"root", (char *)"head"};
static const struct identity as_one = {1, 1, (char *)"one", (char *)"one", (char *)"head"};
static const struct identity as_two = {2, 2, (char *)"two", (char *)"two", (char *)"head"};

struct rig {
    struct core *core;
    int64_t now;
    int64_t links;
    struct reply reply;
    struct {
        VEC_FIELDS(struct order);
    } orders;
};

static inline void rig_take_effect(void *context, const struct effect *effect)
{
    struct rig *rig = context;
    if (effect->kind == EFFECT_ORDER)
        object_copy(&order_schema, VEC_ADD(&rig->orders), effect->object);
    if (effect->kind == EFFECT_REPLY) {
        object_free(&reply_schema, &rig->reply);
        object_copy(&reply_schema, &rig->reply, effect->object);
    }
}

static inline void rig_forget_orders(struct rig *rig)
{
    VEC_EACH (order, &rig->orders)
        object_free(&order_schema, order);
    VEC_FREE(&rig->orders);
}

/* Nothing is ever reported as stored, so finished jobs stay in memory to be looked at. */
static inline void rig_step(struct rig *rig, struct event event)
{
    static const struct history no_history;
    rig_forget_orders(rig);
    event.now = rig->now;
    event.history = &no_history;
    core_step(rig->core, &event);
    core_step(rig->core, &(struct event){EVENT_SCHEDULE, rig->now});
}

static inline void rig_wait(struct rig *rig, int64_t seconds)
{
    rig->now += seconds;
    rig_step(rig, (struct event){EVENT_SCHEDULE});
}

/* Frees the request. Returns the error of the whole, or else of its first failed target. */
static inline enum error_code rig_ask(struct rig *rig, const struct identity *who,
                                      struct request *request)
{
    rig_step(rig, (struct event){EVENT_REQUEST, 0, RIG_CLIENT, who, request});
    object_free(&request_schema, request);
    return rig->reply.failures.count ? rig->reply.failures.items[0].error.code
                                     : rig->reply.error.code;
}

static inline struct request request_about(enum request_kind kind, int64_t id)
{
    struct request request;
    object_init(&request_schema, &request);
    request.kind = kind;
    if (id)
        VEC_ADD(&request.targets)->id = id;
    return request;
}

static inline struct request request_for(int64_t chunks, int64_t cpus, int64_t mem)
{
    struct request request = request_about(REQUEST_SUBMIT, 0);
    struct chunk *chunk = objects_add(&chunk_schema, &request.job.demand.chunks);
    chunk->count = chunks;
    chunk->cpus = cpus;
    chunk->mem = mem;
    return request;
}

static inline int64_t rig_submit(struct rig *rig, struct request request)
{
    assert_int_equal(rig_ask(rig, &as_one, &request), ERR_NONE);
    return rig->reply.job_id;
}

static inline enum error_code rig_do(struct rig *rig, const struct identity *who,
                                     enum request_kind kind, int64_t id)
{
    struct request request = request_about(kind, id);
    return rig_ask(rig, who, &request);
}

/* With a NULL value, unsets. */
static inline enum error_code rig_set(struct rig *rig, enum config_kind kind, const char *object,
                                      const char *name, const char *value)
{
    struct request request = request_about(REQUEST_CONFIGURE, 0);
    request.change.kind = kind;
    strings_split(&request.change.names, object, ",");
    edits_add(&request.change.edits, name, value ? EDIT_SET : EDIT_UNSET, value);
    return rig_ask(rig, &as_root, &request);
}

/* `edits` is like "type=long flag=nh". */
static inline enum error_code rig_create(struct rig *rig, enum config_kind kind, const char *object,
                                         const char *edits)
{
    struct request request = request_about(REQUEST_CONFIGURE, 0);
    struct strings words = {0};
    request.change.verb = CONFIG_CREATE;
    request.change.kind = kind;
    strings_add(&request.change.names, object);
    strings_split(&words, edits, " =");
    for (size_t i = 0; i + 1 < words.count; i += 2)
        edits_add(&request.change.edits, words.items[i], EDIT_SET, words.items[i + 1]);
    strings_free(&words);
    return rig_ask(rig, &as_root, &request);
}

#define assert_set(...) assert_int_equal(rig_set(__VA_ARGS__), ERR_NONE)
#define assert_created(...) assert_int_equal(rig_create(__VA_ARGS__), ERR_NONE)

static inline struct request request_lasting(int64_t chunks, int64_t cpus, int64_t walltime)
{
    struct request request = request_for(chunks, cpus, 0);
    request.job.walltime = walltime;
    return request;
}

/* `running` may be NULL. */
static inline void rig_hello(struct rig *rig, const char *node, const char *incarnation,
                             const struct part_status *running)
{
    struct report hello = {
        .kind = REPORT_HELLO,
        .node = (char *)node,
        .facts = {4, 8 * GIB, .incarnation = (char *)incarnation},
        .parts = {(struct part_status *)running, running != NULL},
    };
    rig_step(rig, (struct event){EVENT_REPORT, 0, ++rig->links, &as_root, .report = &hello});
}

static inline const struct live_node *rig_node(const struct rig *rig, const char *name)
{
    return cluster_node(&rig->core->cluster, name);
}

static inline void rig_hang_up(struct rig *rig, const char *node)
{
    rig_step(rig, (struct event){EVENT_HANGUP, 0, rig_node(rig, node)->link});
}

static inline void rig_report(struct rig *rig, const char *node, struct part_status status)
{
    struct report report = {.kind = REPORT_STATUS, .parts = {&status, 1}};
    rig_step(rig, (struct event){EVENT_REPORT, 0, rig_node(rig, node)->link, &as_root,
                                 .report = &report});
}

static inline const struct job *rig_job(const struct rig *rig, int64_t id)
{
    return &job_find(rig->core, id)->job;
}

/* Every part of the job's run ends. */
static inline void rig_end(struct rig *rig, int64_t id, enum outcome outcome)
{
    const struct run *run = &rig_job(rig, id)->run;
    struct strings hosts = {0};
    int64_t number = run->number;
    run_hosts(run, &hosts);
    VEC_EACH (host, &hosts)
        rig_report(rig, *host, (struct part_status){id, number, .outcome = outcome});
    strings_free(&hosts);
}

/* The job as a listing shows it. */
static inline const struct job *rig_look(struct rig *rig, const struct identity *who, int64_t id)
{
    assert_int_equal(rig_do(rig, who, REQUEST_LIST_JOBS, id), ERR_NONE);
    assert_int_equal(rig->reply.jobs.count, 1);
    return rig->reply.jobs.items;
}

/* Such as "n1:4 n2:1": each part's node and CPUs. Empty while the job waits. */
#define assert_placed(rig, id, expected) \
    do { \
        struct buf where = {0}; \
        const struct job *placed = rig_job(rig, id); \
        VEC_EACH (part, &placed->run.parts) \
            buf_printf(&where, "%s%s:%d", where.size ? " " : "", part->node, \
                       (int)spans_size(&part->slots)); \
        assert_built(&where, expected); \
    } while (0)

/* Nodes n1 to n4, of 4 CPUs and 8 GiB. Waiting jobs fall asleep at once, so a pointer to one is
 * good only until the next step. */
static inline int rig_set_up(void **state)
{
    static const char *const names[] = {"n1", "n2", "n3", "n4"};
    struct rig *rig = *state = mem_alloc(1, sizeof *rig);
    struct core_options options = {"head", .emit = rig_take_effect, .context = rig,
                                   .most_awake = 1};
    rig->now = 1000000;
    rig->core = core_new(&options, rig->now);
    object_init(&reply_schema, &rig->reply);
    core_start(rig->core, 0);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        rig_hello(rig, names[i], "first", NULL);
    return 0;
}

static inline int rig_tear_down(void **state)
{
    struct rig *rig = *state;
    core_free(rig->core);
    rig_forget_orders(rig);
    object_free(&reply_schema, &rig->reply);
    free(rig);
    return 0;
}

#define RIG_TEST(test) cmocka_unit_test_setup_teardown(test, rig_set_up, rig_tear_down)
