/* Times the core alone at scale, by its CPU time.
 *
 * usage: bench_plan SCENE [NODES [QUEUED [SECONDS]]]
 *   busy   10 jobs run on each node and QUEUED wait, with everything on, while requests come
 *   brisk  the same with jobs a hundredth as long, so that wide ones start and end
 *   tasks  QUEUED tasks of mixed sizes, which end at once
 *   wide   one job on every node */

#include "plan.h"

#include <assert.h>
#include <math.h>

enum { CPUS = 64, ACCOUNTS = 1000, ORGS = 10, RUNNING_EACH = 10, WIDEST = 4096, DEPTH = 4 };
enum { AT_ONCE = 1000, MINUTE = 60, HOUR = 3600, DAY = 24 * HOUR };
static const int64_t small_sizes[] = {1, 1, 2, 4, 4, 8, 8, 12, 16};
static const int64_t minutes[] = {10, 20, 30, 60, 90, 120, 240, 360, 480, 720, 1440, 2880};

static int64_t nodes, queued, seconds, pace = 1;
static int64_t urgent_id;
static double urgent_since;
static struct series urgent_starts;

static double some_of_its_walltime(const struct order *order)
{
    if (order->job_id == urgent_id) {
        *VEC_ADD(&urgent_starts) = world.clock - urgent_since;
        urgent_id = 0;
    }
    return (double)order->job.walltime * (double)(1 + random_below(&world.random, 9999)) / 1e4;
}

static double no_time(const struct order *order)
{
    return 0;
}

static void submit(struct request request)
{
    char name[16];
    int64_t user = random_below(&world.random, ACCOUNTS);
    snprintf(name, sizeof name, "user%" PRId64, user);
    if (!request.job.walltime)
        request.job.walltime =
            minutes[random_below(&world.random, COUNT_OF(minutes))] * MINUTE / pace;
    ask(&(struct identity){1000 + user, 100, name, (char *)"users", (char *)"head"}, request);
}

static struct request small_job(void)
{
    int64_t cpus = small_sizes[random_below(&world.random, COUNT_OF(small_sizes))];
    return request_for(1, cpus, cpus * GIB);
}

/* One in fifty takes whole nodes: any number of them, evenly on a scale of logarithms. */
static void submit_any(void)
{
    double widest = (double)(WIDEST * nodes) / 10000;
    double share = (double)random_below(&world.random, 1001) / 1000;
    submit(random_one_in(&world.random, 50) ? request_for((int64_t)pow(widest, share), CPUS, 0)
                                            : small_job());
}

static void submit_urgent(void)
{
    struct request request = request_lasting(1 + random_below(&world.random, 16), CPUS, MINUTE);
    request.job.queue = text_copy("express");
    urgent_id = world.core->last_job_id + 1;
    urgent_since = world.clock;
    submit(request);
}

static struct request about_any(enum request_kind kind)
{
    return request_about(kind, 1 + random_below(&world.random, world.core->last_job_id));
}

static void show_any(void)
{
    struct request request = about_any(REQUEST_LIST_JOBS);
    request.with_estimates = true;
    ask(&as_root, request);
}

static void ask_why(void)
{
    ask(&as_root, about_any(REQUEST_WHY));
}

static struct client {
    const char *name;
    void (*ask)(void);
    double every;
    double due;
    struct series own, answered;
} clients[] = {
    {"submit", submit_any, 0.02},
    {"query", show_any, 0.05},
    {"why", ask_why, 0.5},
    {"urgent submit", submit_urgent, 5},
};

static void change(struct request *request, char *line)
{
    read_change(line, VEC_ADD(&request->changes));
    free(line);
}

/* One account in ten has a limit that binds. */
static void plant_accounts(void)
{
    struct request request = request_about(REQUEST_CONFIGURE_ACCOUNTS, 0);
    int64_t all = nodes * CPUS;
    for (int i = 0; i < ORGS; i++)
        change(&request, text_format("create account org%d grp_tres.ncpus=%" PRId64, i, all / 2));
    for (int i = 0; i < ACCOUNTS; i++) {
        change(&request, text_format("create account p%d parent=org%d grp_tres.ncpus=%" PRId64, i,
                                     i % ORGS, i % 11 ? all / 2 : MAX_OF(all / 2000, 16)));
        change(&request, text_format("create account p%d/user%d max_jobs=1000", i, i));
    }
    ask(&as_root, request);
}

/* Each has 10 nodes for 1 to 4 hours of the next week. */
static void reserve(void)
{
    for (int64_t i = 0; i < nodes / 10; i++) {
        struct request request = request_about(REQUEST_RESERVE, 0);
        struct chunk *chunk = objects_add(&chunk_schema, &request.reservation.demand.chunks);
        request.reservation.start =
            (int64_t)world.clock + random_below(&world.random, 7L * DAY / pace) + MINUTE;
        request.reservation.duration = HOUR * (1 + random_below(&world.random, 4)) / pace;
        chunk->count = 10;
        chunk->cpus = CPUS;
        ask(&as_root, request);
    }
}

static void serve(void)
{
    double next = core_is_behind(world.core) ? world.clock : next_answer();
    next = MIN_OF(next, (double)core_next_wake(world.core));
    for (size_t i = 0; i < COUNT_OF(clients); i++)
        next = MIN_OF(next, clients[i].due);
    world.clock = MAX_OF(world.clock, next);
    size_t waiting[COUNT_OF(clients)];
    double now = world.clock;
    for (size_t i = 0; i < COUNT_OF(clients); i++) {
        struct client *client = &clients[i];
        for (waiting[i] = client->answered.count; client->due <= now;) {
            double began = cpu_seconds();
            client->ask();
            world.clock += *VEC_ADD(&client->own) = cpu_seconds() - began;
            *VEC_ADD(&client->answered) = -client->due;
            client->due += client->every * (double)random_below(&world.random, 2001) / 1000;
        }
    }
    turn();
    for (size_t i = 0; i < COUNT_OF(clients); i++)
        while (waiting[i] < clients[i].answered.count)
            clients[i].answered.items[waiting[i]++] += world.clock;
}

static void print_state(void)
{
    assert(world.core);
    const struct cluster *cluster = &world.core->cluster;
    printf("%" PRId64 " jobs run and %zu wait, of %zu shapes; %" PRId64 " CPUs are free\n",
           cluster->settings.tally.running, (size_t)cluster->settings.tally.queued,
           cluster->shapes.count, cluster->free_cpus);
}

static void busy(void)
{
    world.launched = some_of_its_walltime;
    configure("create queue express queue_type=e priority=200 enabled=t started=t");
    configure("set server backfill_depth=%d", DEPTH);
    plant_accounts();
    reserve();
    for (int64_t i = 0; i < nodes * RUNNING_EACH + queued; i++) {
        if (i < nodes * RUNNING_EACH)
            submit(small_job());
        else
            submit_any();
        if (i % AT_ONCE == 0)
            settle();
    }
    settle();
    print_state();
    fflush(stdout);
    double began = cpu_seconds();
    double end = world.clock + (double)seconds;
    world.turns.count = 0;
    for (size_t i = 0; i < COUNT_OF(clients); i++)
        clients[i].due = world.clock + clients[i].every;
    while (world.clock < end)
        serve();
    print_state();
    printf("The core was busy %.1f%% of the time.\n\n",
           100 * (cpu_seconds() - began) / (double)seconds);
    print_series("CPU time, ms", NULL);
    print_series("turn", &world.turns);
    for (size_t i = 0; i < COUNT_OF(clients); i++)
        print_series(clients[i].name, &clients[i].own);
    print_series("\nWith waiting, ms           ", NULL);
    for (size_t i = 0; i < COUNT_OF(clients); i++)
        print_series(clients[i].name, &clients[i].answered);
    print_series("urgent start", &urgent_starts);
}

static void brisk(void)
{
    pace = 100;
    busy();
}

static void tasks(void)
{
    static const int64_t sizes[][2] = {{1, 1}, {1, 2}, {1, 4}, {1, 8}, {1, 16}, {1, 64}, {2, 64}};
    int64_t each = queued / 70;
    world.launched = no_time;
    double began = cpu_seconds();
    for (size_t i = 0; i < 70; i++) {
        const int64_t *size = sizes[i % COUNT_OF(sizes)];
        struct request request = request_for(size[0], size[1], 0);
        request.job.array_indices = text_format("1-%" PRId64, each);
        submit(request);
    }
    settle();
    printf("%.1f microseconds a task\n", 1e6 * (cpu_seconds() - began) / (double)(70 * each));
}

static void wide(void)
{
    world.launched = some_of_its_walltime;
    double began = cpu_seconds();
    submit(request_lasting(nodes, CPUS, DAY));
    settle();
    printf("launched in %.1f ms\n", 1e3 * (cpu_seconds() - began));
    world.clock = next_answer();
    began = cpu_seconds();
    settle();
    printf("cleaned up in %.1f ms\n", 1e3 * (cpu_seconds() - began));
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {{"busy", busy}, {"brisk", brisk}, {"tasks", tasks}, {"wide", wide}};
    nodes = argc > 2 ? strtol(argv[2], NULL, 10) : 10000;
    queued = argc > 3 ? strtol(argv[3], NULL, 10) : 100 * nodes;
    seconds = argc > 4 ? strtol(argv[4], NULL, 10) : 400;
    for (size_t i = 0; argc > 1 && nodes >= 100 && i < COUNT_OF(scenes); i++) {
        if (!text_equal(argv[1], scenes[i].name))
            continue;
        found(nodes, CPUS);
        scenes[i].play();
        return 0;
    }
    fprintf(stderr, "usage: bench_plan busy|brisk|tasks|wide [NODES [QUEUED [SECONDS]]]\n");
    return 2;
}
