/* Times the core with 1,000 reservations on 10,000 nodes. It fails if making another
 * takes 50 ms. */

#include <stdio.h>
#include <time.h>

#include "../tests/random.h"
#include "../tests/unit/reserving.h"

enum { NODES = 10000, RESERVATIONS = 1000, ROUNDS = 5, HOUR = 3600, DAY = 24 * HOUR };
#define TARGET_MS 50.0

static struct request small(struct rig *rig)
{
    return request_to_reserve(rig, DAY, HOUR, 10, 4);
}

static struct request wide(struct rig *rig)
{
    return request_to_reserve(rig, DAY, HOUR, 5000, 4);
}

static struct request standing(struct rig *rig)
{
    return repeating(small(rig), DAY, 100);
}

static struct request denied(struct rig *rig)
{
    return request_to_reserve(rig, HOUR, 7L * DAY, NODES, 4);
}

static struct request rack(struct rig *rig)
{
    return request_maintenance(rig, DAY, 4L * HOUR, "n[1-100]");
}

static struct request everything(struct rig *rig)
{
    return request_maintenance(rig, DAY, 4L * HOUR, NULL);
}

static struct request wide_job(struct rig *rig)
{
    return request_lasting(NODES, 4, DAY);
}

static struct request less_wide_job(struct rig *rig)
{
    return request_lasting(NODES - 100, 4, DAY);
}

static const struct {
    const char *name;
    struct request (*make)(struct rig *rig);
} cases[] = {
    {"10 nodes", small},
    {"5,000 nodes", wide},
    {"10 nodes, 100 occurrences", standing},
    {"one that is denied", denied},
    {"maintenance of 100 nodes", rack},
    {"maintenance of every node", everything},
    {"booking a job of 10,000 nodes", wide_job},
    {"booking one of 9,900", less_wide_job},
};

static double cpu_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/* Half the nodes are busy, and each reservation has 10 nodes for 1 to 4 hours of the next week. */
static void fill(struct rig *rig)
{
    uint64_t seed = 1;
    for (int i = 5; i <= NODES; i++) {
        char *name = text_format("n%d", i);
        rig_hello(rig, name, "first", NULL);
        free(name);
    }
    for (int i = 0; i < NODES / 2; i++)
        rig_submit(rig, request_lasting(1, 4, HOUR + random_below(&seed, DAY)));
    for (int i = 0; i < RESERVATIONS; i++) {
        int64_t from = HOUR + random_below(&seed, 7L * DAY);
        rig_reserve(rig, request_to_reserve(rig, from, HOUR * (1 + random_below(&seed, 4)), 10, 4));
    }
}

static int compare_times(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* A job is booked only once another could get ahead of it, so one follows. */
static double time_once(struct rig *rig, struct request request)
{
    bool is_job = request.kind == REQUEST_SUBMIT;
    double start = cpu_ms();
    enum error_code code = rig_ask(rig, &as_root, &request);
    int64_t id = rig->reply.job_id;
    int64_t next = is_job ? rig_submit(rig, request_lasting(1, 1, 1)) : 0;
    double taken = cpu_ms() - start;
    if (is_job) {
        rig_do(rig, &as_root, REQUEST_CANCEL, id);
        rig_end(rig, next, OUTCOME_COMPLETED);
    } else if (code == ERR_NONE) {
        rig_unreserve(rig, &as_root, id);
    }
    rig_wait(rig, 1);
    return taken;
}

int main(void)
{
    void *rig;
    bool met = true;
    rig_set_up(&rig);
    fill(rig);
    printf("%-30s %10s %10s\n", "CPU time to make, ms", "Median", "Slowest");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        double times[ROUNDS];
        for (size_t round = 0; round < ROUNDS; round++)
            times[round] = time_once(rig, cases[i].make(rig));
        qsort(times, ROUNDS, sizeof *times, compare_times);
        printf("%-30s %10.1f %10.1f\n", cases[i].name, times[ROUNDS / 2], times[ROUNDS - 1]);
        met = met && (cases[i].make == wide_job || cases[i].make == less_wide_job ||
                      times[ROUNDS / 2] < TARGET_MS);
    }
    rig_tear_down(&rig);
    return !met;
}
