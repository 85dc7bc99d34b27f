#include "sim/agents.h"

#include <math.h>
#include <stdlib.h>

#include "sim/crowding.h"

#define NEVER INT64_MAX
#define CRUMB 1e-6 /* of a second: sums of thirds are not exact */

struct sim_run {
    struct tree_link by_time;
    int64_t due; /* its end, or the end of its checkpoint */
    int64_t job_id;
    int64_t number;
    struct stay *stay;
    struct footprint footprint;
    int64_t work;
    int64_t walltime;
    struct yield_order wish;
    int64_t saving_until; /* 0: it is not being checkpointed */

    int64_t since; /* the next two are as they stood then */
    double done;
    int64_t elapsed;
    double speed;
};

#define RUN_OF(link) CONTAINER_OF(link, struct sim_run, by_time)

static int compare_runs(const struct tree_link *a, const struct tree_link *b)
{
    return compare_ints(RUN_OF(a)->due, RUN_OF(b)->due);
}

struct agents agents_start(int64_t checkpoint_time)
{
    return (struct agents){.checkpoint_time = checkpoint_time, .by_time.compare = compare_runs};
}

static void run_free(struct sim_run *run)
{
    if (run)
        footprint_free(&run->footprint);
    free(run);
}

void agents_free(struct agents *agents)
{
    VEC_EACH (run, &agents->by_job)
        run_free(*run);
    VEC_FREE(&agents->by_job);
    VEC_FREE(&agents->sharers);
    VEC_FREE(&agents->answers);
}

static bool is_paused(const struct sim_run *run)
{
    return run->wish.restraint >= METHOD_LOWER;
}

static void catch_up(const struct agents *agents, struct sim_run *run)
{
    run->done += run->speed * (double)(agents->now - run->since);
    run->elapsed += is_paused(run) ? 0 : agents->now - run->since;
    run->since = agents->now;
}

static void meet(const struct sim_run *run, struct sim_run *other, struct sim_runs *found)
{
    if (other != run && !is_paused(other) && footprints_meet(&run->footprint, &other->footprint))
        *VEC_ADD(found) = other;
}

/* Of two runs that compete for a core, one is under SHARE. */
static void add_neighbours(const struct agents *agents, const struct sim_run *run,
                           struct sim_runs *found)
{
    if (run->wish.restraint == METHOD_SHARE)
        for (struct tree_link *link = tree_first(&agents->by_time); link; link = tree_next(link))
            meet(run, RUN_OF(link), found);
    else
        VEC_EACH (sharer, &agents->sharers)
            meet(run, *sharer, found);
}

static double speed_of(const struct agents *agents, const struct sim_run *run)
{
    struct sim_runs neighbours = {0};
    struct footprints others = {0};
    if (is_paused(run) || run->saving_until)
        return 0;
    add_neighbours(agents, run, &neighbours);
    VEC_EACH (neighbour, &neighbours)
        *VEC_ADD(&others) = &(*neighbour)->footprint;
    double speed = 1 / (double)footprint_crowding(&run->footprint, &others);
    VEC_FREE(&neighbours);
    VEC_FREE(&others);
    return speed;
}

static void retime(struct agents *agents, struct sim_run *run)
{
    catch_up(agents, run);
    run->speed = speed_of(agents, run);
    int64_t due = run->saving_until ? run->saving_until : NEVER;
    if (run->speed > 0)
        due = agents->now +
              (int64_t)ceil(fmax((double)run->work - run->done - CRUMB, 0) / run->speed);
    if (run->walltime && !is_paused(run))
        due = MIN_OF(due, agents->now + MAX_OF(run->walltime - run->elapsed, 0));
    tree_remove(&agents->by_time, &run->by_time);
    run->due = due;
    tree_add(&agents->by_time, &run->by_time);
}

/* And frees the list. */
static void retime_all(struct agents *agents, struct sim_runs *runs)
{
    VEC_EACH (run, runs)
        retime(agents, *run);
    VEC_FREE(runs);
}

static void retime_with_neighbours(struct agents *agents, struct sim_run *run,
                                   struct sim_runs *also)
{
    retime(agents, run);
    add_neighbours(agents, run, also);
    retime_all(agents, also);
}

static void set_wish(struct agents *agents, struct sim_run *run, struct yield_order wish)
{
    for (size_t i = 0; run->wish.restraint == METHOD_SHARE && i < agents->sharers.count; i++)
        if (agents->sharers.items[i] == run)
            VEC_REMOVE(&agents->sharers, i);
    run->wish = wish;
    if (wish.restraint == METHOD_SHARE)
        *VEC_ADD(&agents->sharers) = run;
}

static struct part_status *answer(struct agents *agents, const struct sim_run *run, int64_t link)
{
    struct answer *added = VEC_ADD(&agents->answers);
    *added = (struct answer){link, {run->job_id, run->number, .yielded = run->wish.serial}};
    return &added->status;
}

static struct sim_run **slot_of(struct agents *agents, int64_t job_id)
{
    while ((int64_t)agents->by_job.count < job_id)
        VEC_ADD(&agents->by_job);
    return &agents->by_job.items[job_id - 1];
}

static struct sim_run *begin(struct agents *agents, const struct order *order, int64_t work,
                             struct stay *stay)
{
    struct sim_run *run = mem_alloc(1, sizeof *run);
    int64_t walltime = order->job.walltime;
    int64_t restoring = stay->saved ? agents->checkpoint_time : 0;
    *run = (struct sim_run){.job_id = order->job_id,
                            .number = order->run,
                            .stay = stay,
                            .work = walltime ? MIN_OF(work, walltime) : work,
                            .walltime = walltime,
                            .since = agents->now,
                            .done = (double)(stay->saved - restoring)};
    if (!stay->procs)
        stay->start = agents->now;
    stay->procs = job_amount(&order->job, "ncpus");
    stay->lost += restoring * stay->procs;
    return run;
}

void agents_launch(struct agents *agents, const struct order *order, int64_t link, int64_t work,
                   struct stay *stay)
{
    struct sim_run **run = slot_of(agents, order->job_id);
    if (!*run)
        *run = begin(agents, order, work, stay);
    footprint_add(&(*run)->footprint, link, &order_part(order)->slots);
    retime_with_neighbours(agents, *run, &(struct sim_runs){0});
}

/* A job that the trace shows as running to its limit would have been stopped anyway. */
static void settle(const struct sim_run *run, enum outcome outcome, int64_t now)
{
    struct stay *stay = run->stay;
    int64_t done = MAX_OF(llround(run->done), 0);
    bool wasted =
        outcome == OUTCOME_PREEMPTED || (outcome == OUTCOME_TIMEOUT && run->work < run->walltime);
    stay->end = now;
    stay->outcome = outcome;
    if (outcome == OUTCOME_PREEMPTED && run->wish.eviction != METHOD_DELETE) {
        stay->lost += MAX_OF(done - stay->saved, 0) * stay->procs;
        done = stay->saved;
    } else if (wasted) {
        stay->lost += done * stay->procs;
        done = 0;
    }
    stay->delay = now - stay->start - MIN_OF(done, run->work);
    stay->yields += outcome == OUTCOME_PREEMPTED || run->wish.eviction == METHOD_GRACEFUL;
}

static void end(struct agents *agents, struct sim_run *run, enum outcome outcome)
{
    struct sim_runs neighbours = {0};
    settle(run, outcome, agents->now);
    VEC_EACH (patch, &run->footprint) {
        struct part_status *status = answer(agents, run, patch->node);
        status->outcome = outcome;
        status->has_status = true;
    }
    add_neighbours(agents, run, &neighbours);
    set_wish(agents, run, (struct yield_order){0});
    tree_remove(&agents->by_time, &run->by_time);
    *slot_of(agents, run->job_id) = NULL;
    run_free(run);
    retime_all(agents, &neighbours);
}

static void stop_saving(const struct agents *agents, struct sim_run *run)
{
    if (run->saving_until)
        run->stay->lost +=
            (agents->checkpoint_time - (run->saving_until - agents->now)) * run->stay->procs;
    run->saving_until = 0;
}

static void obey(struct agents *agents, struct sim_run *run, const struct yield_order *wish)
{
    struct sim_runs neighbours = {0};
    add_neighbours(agents, run, &neighbours);
    if (wish->eviction != run->wish.eviction) {
        stop_saving(agents, run);
        if (wish->eviction == METHOD_CHECKPOINT)
            run->saving_until = agents->now + agents->checkpoint_time;
    }
    run->stay->yields += wish->restraint > run->wish.restraint;
    set_wish(agents, run, *wish);
    retime_with_neighbours(agents, run, &neighbours);
}

void agents_steer(struct agents *agents, const struct order *order, int64_t link)
{
    const struct steering *steering = &order->steering;
    struct sim_run *run = *slot_of(agents, order->job_id);
    if (!run || run->number != order->run)
        return;
    catch_up(agents, run);
    if (steering->yield.serial > run->wish.serial)
        obey(agents, run, &steering->yield);
    if (steering->stop != OUTCOME_NONE)
        end(agents, run, steering->stop);
    else if (steering->yield.serial)
        answer(agents, run, link);
}

int64_t agents_next_time(const struct agents *agents)
{
    const struct tree_link *first = tree_first(&agents->by_time);
    return agents->answers.count ? agents->now : first ? RUN_OF(first)->due : NEVER;
}

static void fall_due(struct agents *agents, struct sim_run *run)
{
    catch_up(agents, run);
    if (run->done + CRUMB >= (double)run->work) {
        end(agents, run, OUTCOME_COMPLETED);
    } else if (run->saving_until == agents->now) {
        stop_saving(agents, run);
        run->stay->saved = MAX_OF(run->stay->saved, (int64_t)run->done);
        answer(agents, run, run->footprint.items[0].node)->checkpointed = true;
        retime(agents, run);
    } else {
        stop_saving(agents, run);
        end(agents, run, OUTCOME_TIMEOUT);
    }
}

void agents_advance(struct agents *agents, int64_t now)
{
    agents->now = now;
    for (struct tree_link *first;
         (first = tree_first(&agents->by_time)) && RUN_OF(first)->due <= now;)
        fall_due(agents, RUN_OF(first));
}
