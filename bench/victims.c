/* Times the choice of victims among 100,000 running jobs: ten of one CPU on each of 10,000 nodes,
 * started at seeded times over a day. Each figure is the median CPU time of asking what a submit
 * to the express queue would claim. */

#include <stdio.h>
#include <time.h>

#include "../tests/random.h"
#include "../tests/unit/urgent.h"
#include "sched/victims.h"

enum { NODES = 10000, CPUS = 10, TRIES = 15 };

static double cpu_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static int compare_times(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void fill(struct rig *rig)
{
    uint64_t random = 1;
    assert_set(rig, CONFIG_NODE, "n1,n2,n3,n4", "offline", "true");
    for (int i = 0; i < NODES; i++) {
        char name[16];
        snprintf(name, sizeof name, "node%d", i);
        struct report hello = {REPORT_HELLO, name, {CPUS, CPUS * GIB}};
        rig_step(rig, (struct event){EVENT_REPORT, 0, ++rig->links, &as_root, .report = &hello});
    }
    for (int i = 0; i < NODES * CPUS; i++)
        rig_submit(rig, request_for(1, 1, GIB));
    EACH_JOB (job, rig->core)
        job->job.run.started -= random_below(&random, 86400);
    assert_set(rig, CONFIG_SERVER, "", "scheduling", "false");
}

static void measure(struct rig *rig, const char *order, int64_t chunks, int64_t cpus, int64_t mem)
{
    double times[TRIES];
    size_t victims = 0;
    set_order(rig, order);
    struct live_job *job =
        job_find(rig->core, submit_urgent(rig, request_for(chunks, cpus, mem * GIB)));
    for (size_t i = 0; i < TRIES; i++) {
        struct claim claim = {0};
        double start = cpu_ms();
        assert_true(victims_choose(&rig->core->cluster, job, job->shape, rig->now, &claim));
        times[i] = cpu_ms() - start;
        victims = claim.victims.count;
        object_free(&claim_schema, &claim);
    }
    qsort(times, TRIES, sizeof *times, compare_times);
    printf("%-4s %4d x %2d CPUs, %2d GiB   %5zu victims   %6.2f ms\n", order, (int)chunks,
           (int)cpus, (int)mem, victims, times[TRIES / 2]);
}

int main(void)
{
    void *rig;
    urgent_set_up(&rig);
    fill(rig);
    measure(rig, "R", 1, 1, 0);
    measure(rig, "R", 1, CPUS, 0);
    measure(rig, "R", 64, 4, 4);
    measure(rig, "R", 500, CPUS, 0);
    measure(rig, "SCR", 1, CPUS, 0);
    measure(rig, "SCR", 64, 4, 4);
    return rig_tear_down(&rig);
}
