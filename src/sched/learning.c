#include "sched/learning.h"

#include <math.h>

/* The weight of the newest run. The mean is geometric, since run times differ by factors. */
#define NEWEST_WEIGHT 0.3

/* Differences below SHORTEST_RUN seconds are noise, which a geometric mean would magnify. */
enum { SHORTEST_RUN = 10, SLOT_BITS = 14 };

/* A user's jobs with one walltime tend to be the same work. With UNSET, it is all their jobs. */
struct habit {
    int64_t uid;
    int64_t walltime;
    double run; /* 0 in an empty slot */
};

struct learning {
    int64_t longest_wait;
    struct habit habits[1 << SLOT_BITS]; /* a newcomer takes the place of what is in its slot */
};

static size_t slot_of(int64_t uid, int64_t walltime)
{
    const uint64_t golden = 0x9e3779b97f4a7c15;
    return (((uint64_t)uid * golden) ^ (uint64_t)walltime) * golden >> (64 - SLOT_BITS);
}

static double recall(const struct learning *learning, int64_t uid, int64_t walltime)
{
    const struct habit *habit = &learning->habits[slot_of(uid, walltime)];
    return habit->uid == uid && habit->walltime == walltime ? habit->run : 0;
}

static void note(struct learning *learning, int64_t uid, int64_t walltime, double run)
{
    double before = recall(learning, uid, walltime);
    double mean = before > 0 ? before * pow(run / before, NEWEST_WEIGHT) : run;
    learning->habits[slot_of(uid, walltime)] = (struct habit){uid, walltime, mean};
}

void learning_add(struct learning **learning, const struct job *finished)
{
    const struct run *run = &finished->run;
    if (!run->parts.count)
        return;
    if (!*learning)
        *learning = mem_alloc(1, sizeof **learning);
    double seconds = (double)MAX_OF(run->ended - run->started, SHORTEST_RUN);
    int64_t wait = finished->eligible ? run->started - finished->eligible : 0;
    note(*learning, finished->owner.uid, finished->walltime, seconds);
    note(*learning, finished->owner.uid, UNSET, seconds);
    (*learning)->longest_wait = MAX_OF((*learning)->longest_wait, wait);
}

int64_t learning_predict(const struct learning *learning, const struct job *job)
{
    if (!learning)
        return 0;
    double alike = recall(learning, job->owner.uid, job->walltime);
    return (int64_t)(alike > 0 ? alike : recall(learning, job->owner.uid, UNSET));
}

int64_t learning_longest_wait(const struct learning *learning)
{
    return learning ? learning->longest_wait : 0;
}
