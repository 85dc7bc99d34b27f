/* usage: fault_sim [--seconds N] [--failures N] [FIRST_SEED [COUNT]]
 *
 * A seed alone is replayed, and all that happens is printed. Otherwise it stops at COUNT seeds,
 * or after so many seconds or failures. */

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/units.h"
#include "world.h"

enum { USUAL_SEEDS = 100, USUAL_FAILURES = 20, SEED_CPU_SECONDS = 120 };

static void run_seed(uint64_t seed, bool verbose, int64_t met[])
{
    struct world *world = mem_alloc(1, sizeof *world);
    struct error err;
    world->seed = world->random = seed;
    world->verbose = verbose;
    world->met = met;
    world->now = 1000000;
    world->steady = 1;
    world->servers[0].world = world->servers[1].world = world;
    world->leader = world->servers;
    world->disk = store_open(":memory:", STORE_WRITE, &err);
    CHECK(world, STORED, world->disk);
    hosts_init(world);
    users_init(world);
    world_live(world);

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

/* In a process of its own, so that nothing of one seed reaches the next, and a crash or an endless
 * loop is put down to its seed. */
static bool seed_passes(int64_t seed, int64_t met[])
{
    int how = -1;
    pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CPU, &(struct rlimit){SEED_CPU_SECONDS, SEED_CPU_SECONDS});
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        run_seed((uint64_t)seed, false, met);
        exit(EXIT_SUCCESS);
    }
    if (child > 0 && waitpid(child, &how, 0) == child && how == 0)
        return true;
    fprintf(stderr, "seed %" PRId64 " failed. To replay: fault_sim %" PRId64 "\n", seed, seed);
    return false;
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

static int run_many(const struct bounds *bounds, int64_t met[])
{
    time_t began = time(NULL);
    int64_t seeds = 0;
    int64_t failures = 0;
    while (seeds < bounds->count && failures < bounds->failures &&
           time(NULL) - began < bounds->seconds)
        failures += !seed_passes(bounds->first + seeds++, met);
    summarize(seeds, failures, met);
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

int main(int argc, char **argv)
{
    struct bounds bounds = {.first = 1, .seconds = INT64_MAX, .failures = USUAL_FAILURES};
    int64_t *met = mmap(NULL, TALLY_KINDS * sizeof *met, PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (met == MAP_FAILED || !read_bounds(argv + 1, &bounds)) {
        fputs("usage: fault_sim [--seconds N] [--failures N] [FIRST_SEED [COUNT]]\n", stderr);
        return 2;
    }
    if (bounds.count)
        return run_many(&bounds, met);
    setvbuf(stdout, NULL, _IOLBF, 0);
    run_seed((uint64_t)bounds.first, true, met);
    summarize(1, 0, met);
    return EXIT_SUCCESS;
}
