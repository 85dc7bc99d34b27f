#include "sched/line.h"

#include "sched/budget.h"
#include "sched/cohort.h"
#include "sched/form.h"
#include "sched/limits.h"
#include "sched/policy.h"

#define JOB_OF(link) CONTAINER_OF(link, struct live_job, in_shape)
#define SHAPE_OF(link, member) CONTAINER_OF(link, struct shape, member)

int rank_compare(const struct rank *a, const struct rank *b)
{
    if (a->reservation != b->reservation)
        return compare_ints(b->reservation, a->reservation);
    if (a->urgency != b->urgency)
        return compare_ints(b->urgency, a->urgency);
    if (a->starving_since != b->starving_since)
        return compare_ints(a->starving_since, b->starving_since);
    if (a->queue_priority != b->queue_priority)
        return compare_ints(b->queue_priority, a->queue_priority);
    if (a->priority != b->priority)
        return compare_ints(b->priority, a->priority);
    if (a->score != b->score)
        return a->score > b->score ? -1 : 1;
    if (a->position != b->position)
        return compare_ints(a->position, b->position);
    /* A task that is a job of its own goes before the rest of its array. */
    return compare_ints(b->id, a->id);
}

static int compare_jobs(const struct tree_link *a, const struct tree_link *b)
{
    return rank_compare(&JOB_OF(a)->rank, &JOB_OF(b)->rank);
}

static int compare_fronts(const struct tree_link *a, const struct tree_link *b)
{
    return rank_compare(&SHAPE_OF(a, in_line)->rank, &SHAPE_OF(b, in_line)->rank);
}

static int compare_keys(const struct tree_link *a, const struct tree_link *b)
{
    int order =
        compare_ints((int64_t)SHAPE_OF(a, by_key)->hash, (int64_t)SHAPE_OF(b, by_key)->hash);
    return order ? order : shape_compare(SHAPE_OF(a, by_key), SHAPE_OF(b, by_key));
}

static uint64_t hash_of(const struct shape *key)
{
    const int64_t parts[] = {key->budgets.count ? (intptr_t)key->budgets.items[0] : 0, key->limit,
                             demand_chunks(&key->demand), demand_cpus(&key->demand),
                             demand_mem(&key->demand)};
    return bytes_hash((const char *)parts, sizeof parts);
}

void line_init(struct cluster *cluster)
{
    cluster->shapes.compare = compare_keys;
    cluster->line.compare = compare_fronts;
}

static void add_budgets(const struct cluster *cluster, const struct live_job *live,
                        struct shape *key)
{
    for (size_t i = 0; i < key->queues.count; i++) {
        const struct live_queue *queue = key->queues.items[i];
        const struct budget *budget =
            queue == live->queue ? live->budget : budget_for(cluster, &live->job, queue);
        while (budget && key->budgets.count < key->queues.count)
            VEC_ADD(&key->budgets);
        if (budget)
            key->budgets.items[i] = budget;
    }
}

struct shape line_key(const struct cluster *cluster, const struct live_job *live, bool any_queue)
{
    const struct job *job = &live->job;
    struct shape key = {job->demand, policy_duration(cluster, job), job->min_walltime,
                        policy_likely_duration(cluster, job)};
    struct error ignored;
    VEC_EACH (name, &job->queues) {
        struct live_queue *queue = cluster_queue(cluster, *name);
        if (queue && limits_let_start(cluster, &queue->queue, job, &ignored) == REASON_NONE)
            *VEC_ADD(&key.queues) = queue;
    }
    if (key.queues.count == 0 && (any_queue || job->queues.count == 0))
        *VEC_ADD(&key.queues) = live->queue;
    add_budgets(cluster, live, &key);
    if (live->shunned)
        key.demand.excluded_hosts = *live->shunned;
    key.grade = live->grade;
    key.limit = job->walltime ? job->walltime : 2 * FOREVER;
    key.inside = live->reservation;
    key.targets = job->preempt_targets;
    key.intrudes = job->intrudes;
    key.takes_no_victims = job->claim_spent;
    return key;
}

static void refront(struct cluster *cluster, struct shape *shape)
{
    const struct tree_link *first = tree_first(&shape->jobs);
    if (first && tree_is_linked(&shape->in_line) && shape->rank.id == JOB_OF(first)->rank.id)
        return;
    struct tree *line = shape->parked_in ? shape->parked_in : &cluster->line;
    tree_remove(line, &shape->in_line);
    form_unlist(shape);
    if (first) {
        shape->rank = JOB_OF(first)->rank;
        tree_add(line, &shape->in_line);
        if (!shape->parked_in)
            form_list(shape);
    } else {
        shape->parked_in = NULL;
    }
}

struct live_job *line_park(struct cluster *cluster, const struct live_job *job, struct tree *parked)
{
    struct live_job *next = line_next_shape(job);
    tree_remove(&cluster->line, &job->shape->in_line);
    form_unlist(job->shape);
    parked->compare = compare_fronts;
    job->shape->parked_in = parked;
    tree_add(parked, &job->shape->in_line);
    return next;
}

void line_unpark(struct cluster *cluster, struct tree *parked)
{
    cluster->is_stuck &= parked->count == 0;
    while (parked->root) {
        struct shape *shape = SHAPE_OF(parked->root, in_line);
        tree_remove(parked, &shape->in_line);
        shape->parked_in = NULL;
        tree_add(&cluster->line, &shape->in_line);
        form_list(shape);
    }
}

void line_bring_back(struct cluster *cluster, struct live_job *job)
{
    tree_add(&job->shape->jobs, &job->in_shape);
    refront(cluster, job->shape);
}

static void take_out(struct cluster *cluster, struct live_job *job)
{
    tree_remove(&job->shape->jobs, &job->in_shape);
    refront(cluster, job->shape);
}

void line_set_aside(struct cluster *cluster, struct live_job *job)
{
    cohort_rouse(cluster, job);
    take_out(cluster, job);
}

void line_rerank(struct cluster *cluster, struct live_job *job, const struct rank *rank)
{
    take_out(cluster, job);
    job->rank = *rank;
    line_bring_back(cluster, job);
}

void line_enter(struct cluster *cluster, struct live_job *job)
{
    job->shape->members++;
    cluster->ready++;
    line_bring_back(cluster, job);
}

void line_leave(struct cluster *cluster, struct live_job *job)
{
    struct shape *shape = job->shape;
    take_out(cluster, job);
    job->shape = NULL;
    cluster->ready--;
    if (--shape->members == 0) {
        tree_remove(&cluster->shapes, &shape->by_key);
        form_leave(cluster, shape);
        shape_free(shape);
    }
}

void line_slip_in(struct cluster *cluster, struct live_job *job)
{
    struct shape key = line_key(cluster, job, true);
    key.hash = hash_of(&key);
    struct tree_link *found = tree_find(&cluster->shapes, &key.by_key);
    job->rank.reservation = shape_reservation(&key);
    job->shape = found ? SHAPE_OF(found, by_key) : shape_new(cluster, &key);
    shape_free_key(&key);
    if (!job->shape)
        return;
    if (!found) {
        job->shape->hash = key.hash;
        job->shape->jobs.compare = compare_jobs;
        tree_add(&cluster->shapes, &job->shape->by_key);
        form_join(cluster, job->shape);
    }
    line_enter(cluster, job);
    form_offer(cluster, job->shape->form, &job->rank);
}

void line_add(struct cluster *cluster, struct live_job *job)
{
    line_slip_in(cluster, job);
    if (!job->shape)
        return;
    if (!cluster->has_newcomer || rank_compare(&job->rank, &cluster->newcomer) < 0)
        cluster->newcomer = job->rank;
    cluster->has_newcomer = true;
    cluster->version++;
}

void line_remove(struct cluster *cluster, struct live_job *job)
{
    if (!job->shape)
        return;
    line_leave(cluster, job);
    cluster->is_stuck = false;
    cluster->version++;
}

static struct live_job *front_of(const struct tree_link *link)
{
    return link ? JOB_OF(tree_first(&SHAPE_OF(link, in_line)->jobs)) : NULL;
}

struct live_job *line_seek(const struct cluster *cluster, const struct rank *from)
{
    if (!from)
        return front_of(tree_first(&cluster->line));
    struct shape probe = {.rank = *from};
    return front_of(tree_seek(&cluster->line, &probe.in_line));
}

struct live_job *line_front(const struct cluster *cluster, int64_t reservation)
{
    return line_seek(cluster, &(struct rank){.reservation = reservation,
                                             .urgency = INT64_MAX,
                                             .starving_since = INT64_MIN});
}

struct live_job *line_next_shape(const struct live_job *job)
{
    return front_of(tree_next(&job->shape->in_line));
}
