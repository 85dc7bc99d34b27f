/* usage: fault_sim [--seconds N] [--failures N] [FIRST_SEED [COUNT]]
 *
 * A seed alone is replayed, and all that happens is printed. Otherwise it stops at COUNT seeds,
 * or after so many seconds or failures. */

#include <inttypes.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/units.h"
#include "world.h"

enum { USUAL_SEEDS = 100, USUAL_FAILURES = 20, MOST_CPU_SECONDS = 60, GROUP = 50 };

/* What a child leaves for its parent. */
struct harvest {
    int64_t met[TALLY_KINDS];
    uint64_t trail; /* of the last seed */
};

static void run_seed(uint64_t seed, bool verbose, struct harvest *harvest)
{
    struct world *world = mem_alloc(1, sizeof *world);
    struct error err;
    world->seed = world->random = seed;
    world->verbose = verbose;
    world->met = harvest->met;
    world->now = 1000000;
    world->steady = 1;
    world->servers[0].world = world->servers[1].world = world;
    world->leader = world->servers;
    world->disk = store_open(":memory:", STORE_WRITE, &err);
    CHECK(world, STORED, world->disk);
    hosts_init(world);
    users_init(world);
    world_live(world);
    harvest->trail = world->trail ^ world->random;

    server_kill(&world->servers[0]);
    server_kill(&world->servers[1]);
    store_close(world->disk);
    hosts_free(world);
    users_free(world);
    network_free(world);
    for (size_t id = 0; id < MOST_JOBS; id++) {
        object_free(&job_schema, &world->jobs[id].stored);
        VEC_FREE(&world->jobs[id].scripts);
    }
    free(world);
}

/* In a process of their own, which a crash or an endless loop may end. */
static bool seeds_pass(int64_t first, int64_t count, struct harvest *harvest)
{
    int how = -1;
    pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CPU, &(struct rlimit){MOST_CPU_SECONDS, MOST_CPU_SECONDS});
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        for (int64_t seed = first; seed < first + count; seed++)
            run_seed((uint64_t)seed, false, harvest);
        exit(EXIT_SUCCESS);
    }
    return child > 0 && waitpid(child, &how, 0) == child && how == 0;
}

static bool name_failure(int64_t seed, const char *how)
{
    fprintf(stderr, "seed %" PRId64 " failed%s. To replay: fault_sim %" PRId64 "\n", seed, how,
            seed);
    return true;
}

/* Alone in a new process, a seed must take the very course that it took after the others. */
static bool replays(int64_t seed, struct harvest *harvest)
{
    struct harvest first = *harvest;
    bool is_same = seeds_pass(seed, 1, harvest) && harvest->trail == first.trail;
    *harvest = first;
    return is_same;
}

/* Seeds share a process, since a new one costs a third as much as a seed. Only if they fail does
 * each get its own. Returns how many failed. */
static int64_t run_group(int64_t first, int64_t count, struct harvest *harvest)
{
    struct harvest before = *harvest;
    int64_t last = first + count - 1;
    int64_t failures = 0;
    if (seeds_pass(first, count, harvest))
        return !replays(last, harvest) && name_failure(last, " to run the same way twice");
    *harvest = before;
    for (int64_t seed = first; seed <= last; seed++)
        failures += !seeds_pass(seed, 1, harvest) && name_failure(seed, "");
    return failures ? failures : name_failure(first, " only with those after it");
}

static void summarize(int64_t seeds, int64_t failures, const int64_t met[])
{
    static const char *const nouns[TALLY_KINDS] = {
        [MET_JOB] = "jobs",
        [MET_REFUSAL] = "refused jobs",
        [MET_SCRIPT] = "scripts",
        [MET_YIELD] = "yields",
        [MET_HOOK] = "hook runs",
        [MET_DORMANT] = "checks with dormant jobs",
        [MET_LOST_RUN] = "runs on lost nodes",
        [MET_RESTART] = "server starts",
        [MET_STALE_ORDER] = "orders of former leaders",
        [MET_REBUILD] = "comparisons with the store",
    };
    printf("%" PRId64 " seeds, %" PRId64 " failed", seeds, failures);
    for (size_t i = 0; i < TALLY_KINDS; i++)
        printf("%s %" PRId64 " %s", i ? "," : ":", met[i], nouns[i]);
    printf("\n");
}

struct bounds {
    int64_t first;
    int64_t count;
    int64_t seconds;
    int64_t failures;
};

static int run_many(const struct bounds *bounds, struct harvest *harvest)
{
    time_t began = time(NULL);
    int64_t seeds = 0;
    int64_t failures = 0;
    while (seeds < bounds->count && failures < bounds->failures &&
           time(NULL) - began < bounds->seconds) {
        int64_t count = MIN_OF(bounds->count - seeds, GROUP);
        failures += run_group(bounds->first + seeds, count, harvest);
        seeds += count;
    }
    summarize(seeds, failures, harvest->met);
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}

/* A count of 0 stands for a replay. */
static bool read_bounds(char **words, struct bounds *bounds)
{
    for (; words[0] && words[1] && words[0][0] == '-'; words += 2) {
        bool is_time = text_equal(words[0], "--seconds");
        if ((!is_time && !text_equal(words[0], "--failures")) ||
            !number_parse(words[1], is_time ? &bounds->seconds : &bounds->failures))
            return false;
    }
    bounds->count = bounds->seconds < INT64_MAX ? INT64_MAX : words[0] ? 0 : USUAL_SEEDS;
    return !words[0] || (number_parse(words[0], &bounds->first) &&
                         (!words[1] || (number_parse(words[1], &bounds->count) && !words[2])));
}

/* Page faults are dear, so the heap never shrinks; and a core's large tables are mostly untouched,
 * so they are mapped and not cleared. */
static void keep_heap(void)
{
    mallopt(M_TRIM_THRESHOLD, (int)GIB);
    mallopt(M_MMAP_THRESHOLD, (int)MIB);
}

int main(int argc, char **argv)
{
    struct bounds bounds = {.first = 1, .seconds = INT64_MAX, .failures = USUAL_FAILURES};
    struct harvest *harvest =
        mmap(NULL, sizeof *harvest, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (harvest == MAP_FAILED || !read_bounds(argv + 1, &bounds)) {
        fputs("usage: fault_sim [--seconds N] [--failures N] [FIRST_SEED [COUNT]]\n", stderr);
        return 2;
    }
    keep_heap();
    if (bounds.count)
        return run_many(&bounds, harvest);
    setvbuf(stdout, NULL, _IOLBF, 0);
    run_seed((uint64_t)bounds.first, true, harvest);
    summarize(1, 0, harvest->met);
    return EXIT_SUCCESS;
}
