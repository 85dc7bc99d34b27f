/* Drives the core through one seeded workload on a fake clock, for bench/accounts to count.
 *
 * usage: accounts SITE LOAD
 *   SITE  none; loose (a tree whose limits never bind); tight (they do); or walk (one start)
 *   LOAD  the work offered, in percent of the cluster */

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <valgrind/callgrind.h>

#include "../tests/random.h"
#include "base/units.h"
#include "core/jobs.h"
#include "sched/budget.h"
#include "sched/fair_share.h"

enum { ORGS = 10, PILLARS = 90, PROJECTS = 9900, USERS = 50000 };
enum { NODES = 100, CPUS = 32, JOBS = 3000, CLIENT = 1000000, START = 1000000 };
/* One job in four is from any user, and the rest are from these few. */
enum { BUSY_USERS = 100, LONGEST = 3600, WALKS = 1000 };
static const int64_t sizes[] = {1, 1, 2, 4, 4, 8, 16, 32};
#define MEAN_SIZE 8.5

static const struct identity root = {0, 0, (char *)"root", (char *)"root", (char *)"head"};

struct ending {
    struct tree_link by_time;
    int64_t time;
    int64_t job;
    int64_t link;
};

static struct {
    struct core *core;
    int64_t now;
    int64_t serial;
    int64_t lengths[JOBS + 2];
    struct tree endings;
    int64_t waited;
    int64_t ended;
} world;

static int compare_times(const struct tree_link *a, const struct tree_link *b)
{
    return compare_ints(((const struct ending *)a)->time, ((const struct ending *)b)->time);
}

static void take_effect(void *context, const struct effect *effect)
{
    const struct reply *reply = effect->object;
    const struct order *order = effect->object;
    if (effect->kind == EFFECT_SAVE)
        world.serial = effect->serial;
    if (effect->kind == EFFECT_REPLY && reply->error.code) {
        fprintf(stderr, "accounts: %s\n", reply->error.text);
        exit(1);
    }
    if (effect->kind == EFFECT_ORDER && order->kind == ORDER_LAUNCH) {
        struct ending *ending = mem_alloc(1, sizeof *ending);
        *ending = (struct ending){
            {0}, world.now + world.lengths[order->job_id], order->job_id, effect->link};
        tree_add(&world.endings, &ending->by_time);
        world.waited += world.now - order->job.submitted;
    }
}

static void step(struct event event)
{
    static const struct history none;
    event.now = world.now;
    event.history = &none;
    core_step(world.core, &event);
}

static void turn(void)
{
    step((struct event){EVENT_SCHEDULE});
    step((struct event){EVENT_STORED, .serial = world.serial});
}

static void ask(const struct identity *who, struct request *request)
{
    step((struct event){EVENT_REQUEST, 0, CLIENT, who, request});
    object_free(&request_schema, request);
}

static void add_account(struct request *request, char *name, char *parent, int64_t cpus)
{
    struct config_change *change = VEC_ADD(&request->changes);
    char *number = text_format("%" PRId64, cpus);
    *change = (struct config_change){CONFIG_CREATE, CONFIG_ACCOUNT};
    strings_give(&change->names, name);
    edits_add(&change->edits, parent ? "grp_tres.ncpus" : "max_jobs", EDIT_SET, number);
    if (parent)
        edits_add(&change->edits, "parent", EDIT_SET, parent);
    free(number);
    free(parent);
}

/* Every account limits its CPUs, and every association its jobs. */
static void plant(bool is_tight)
{
    struct request request;
    int64_t all = (int64_t)NODES * CPUS;
    object_init(&request_schema, &request);
    request.kind = REQUEST_CONFIGURE_ACCOUNTS;
    for (int i = 0; i < ORGS; i++)
        add_account(&request, text_format("org%d", i), text_copy("root"), is_tight ? all / 8 : all);
    for (int i = 0; i < PILLARS; i++)
        add_account(&request, text_format("pillar%d", i), text_format("org%d", i % ORGS),
                    is_tight ? all / 50 : all);
    for (int i = 0; i < PROJECTS; i++)
        add_account(&request, text_format("project%d", i), text_format("pillar%d", i % PILLARS),
                    is_tight ? 2 * CPUS : all);
    for (int i = 0; i < USERS; i++)
        add_account(&request, text_format("project%d/user%d", i % PROJECTS, i), NULL,
                    is_tight ? 4 : all);
    ask(&root, &request);
    /* What the first job after a change would have done. */
    fair_share_of(world.core->cluster.accounts, world.core->cluster.accounts->root);
}

static void add_nodes(void)
{
    for (int i = 1; i <= NODES; i++) {
        struct report hello = {.kind = REPORT_HELLO,
                               .node = text_format("node%d", i),
                               .facts = {CPUS, 256 * GIB, .incarnation = (char *)"first"}};
        step((struct event){EVENT_REPORT, 0, i, &root, .report = &hello});
        free(hello.node);
    }
}

static void submit(uint64_t *random, int64_t id)
{
    int64_t user = random_below(random, random_one_in(random, 4) ? USERS : BUSY_USERS);
    struct identity who = {1000 + user, 100, text_format("user%" PRId64, user), (char *)"users",
                           (char *)"head"};
    struct request request;
    object_init(&request_schema, &request);
    request.kind = REQUEST_SUBMIT;
    struct chunk *chunk = objects_add(&chunk_schema, &request.job.demand.chunks);
    chunk->count = 1;
    chunk->cpus = sizes[random_below(random, COUNT_OF(sizes))];
    world.lengths[id] = 1 + random_below(random, LONGEST);
    request.job.walltime = (world.lengths[id] / 600 + 1) * 900;
    ask(&who, &request);
    free(who.user);
}

static void end_due_jobs(void)
{
    for (struct ending *first;
         (first = (struct ending *)tree_first(&world.endings)) && first->time <= world.now;) {
        struct part_status status = {first->job, 1, .outcome = OUTCOME_COMPLETED};
        struct report report = {.kind = REPORT_STATUS, .parts = {&status, 1}};
        tree_remove(&world.endings, &first->by_time);
        step((struct event){EVENT_REPORT, 0, first->link, &root, .report = &report});
        free(first);
        world.ended++;
    }
}

static void replay(double load)
{
    double gap = MEAN_SIZE * LONGEST / 2 / (NODES * CPUS * load);
    uint64_t random = 1;
    for (int64_t sent = 0; world.ended < JOBS; world.now++) {
        while (sent < JOBS && START + (int64_t)((double)sent * gap) <= world.now)
            submit(&random, ++sent);
        end_due_jobs();
        if (world.core->unsaved.count || world.now >= core_next_wake(world.core))
            turn();
    }
    printf("%d %" PRId64 "\n", JOBS, world.waited / JOBS);
}

/* The test that a job within its limits meets. */
static void walk(void)
{
    uint64_t random = 1;
    struct amounts totals = {0};
    submit(&random, 1);
    const struct live_job *job = job_find(world.core, 1);
    struct ask asked = budget_ask(&world.core->cluster, &job->job, job->queue, &totals);
    CALLGRIND_ZERO_STATS;
    for (int i = 0; i < WALKS; i++)
        if (budget_blocker(job->budget, &asked))
            abort();
    printf("%d %zu\n", WALKS, job->budget->count);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    world.now = START;
    world.endings.compare = compare_times;
    world.core = core_new(&(struct core_options){"head", .emit = take_effect}, world.now);
    core_start(world.core, 0);
    add_nodes();
    if (!text_equal(argv[1], "none"))
        plant(text_equal(argv[1], "tight"));
    turn();
    CALLGRIND_START_INSTRUMENTATION;
    if (text_equal(argv[1], "walk"))
        walk();
    else
        replay(strtod(argv[2], NULL) / 100);
    return 0;
}
