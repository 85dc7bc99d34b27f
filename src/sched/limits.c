#include "sched/limits.h"

#include "sched/account_caps.h"

/* One entry of resources_min or resources_max, as it applies in a queue. */
struct bound {
    const struct resource *value;
    bool is_max;
    const struct queue *queue;
    struct error *err;
};

static bool refuse(const struct bound *bound, const char *name, const char *asked)
{
    const struct resource *value = bound->value;
    const char *side = bound->is_max ? "at most" : "no less than";
    return FAIL_ABOUT(
        bound->err, ERR_OVER_LIMIT, value->name,
        "the job asks for %s=%.80s, but queue %s allows %s %.80s: change the request or the queue",
        name, asked, bound->queue->name, resource_type_is_number(value->type) ? side : "only",
        value->text);
}

static bool refuse_absent(const struct bound *bound)
{
    const struct resource *value = bound->value;
    return FAIL_ABOUT(bound->err, ERR_OVER_LIMIT, value->name,
                      "queue %s takes only jobs with %s=%.80s: ask for that, or use another queue",
                      bound->queue->name, value->name, value->text);
}

static bool check_amount(const struct bound *bound, const char *name, int64_t amount)
{
    if (bound->is_max ? amount <= bound->value->amount : amount >= bound->value->amount)
        return true;
    struct buf asked = {0};
    resource_format_amount(bound->value->type, amount, &asked);
    refuse(bound, name, buf_text(&asked));
    buf_free(&asked);
    return false;
}

/* A job that can shrink must be long enough at its shortest. No walltime means no end. */
static bool check_time(const struct bound *bound, const struct job *job)
{
    if (!bound->is_max && job->min_walltime)
        return check_amount(bound, "min_walltime", job->min_walltime);
    return !job->walltime || check_amount(bound, "walltime", job->walltime);
}

static bool check_equal(const struct bound *bound, const struct resources *list)
{
    const struct resource *asked = resources_find(list, bound->value->name);
    return !asked ||
           (resource_satisfies(asked, bound->value) && resource_satisfies(bound->value, asked)) ||
           refuse(bound, asked->name, asked->text);
}

/* Strings and booleans have no order, so either bound names the one value that is allowed. */
static bool check_word(const struct bound *bound, const struct demand *demand)
{
    if (!demand_find(demand, bound->value->name))
        return bound->is_max || resource_satisfies(NULL, bound->value) || refuse_absent(bound);
    VEC_EACH (chunk, &demand->chunks)
        if (!check_equal(bound, &chunk->resources))
            return false;
    return check_equal(bound, &demand->resources) && check_equal(bound, &demand->node_resources);
}

static bool check_one(const struct bound *bound, const struct job *job)
{
    const char *name = bound->value->name;
    if (!resource_type_is_number(bound->value->type))
        return check_word(bound, &job->demand);
    if (text_equal(name, "walltime"))
        return check_time(bound, job);
    if (text_equal(name, "mem") && job->demand.all_mem && !bound->is_max)
        return true;
    return check_amount(bound, name, job_amount(job, name));
}

/* A job in a routing queue has yet to get the defaults of its destination. */
static bool may_get_default(const struct queue *queue, const struct job *job, const char *name)
{
    return queue->queue_type == QUEUE_ROUTE && !job_amount(job, name) &&
           !demand_find(&job->demand, name);
}

/* For the server's bounds, `overriding` has the queue's, which take their place. */
static bool check(const struct resources *bounds, const struct resources *overriding, bool is_max,
                  const struct queue *queue, const struct job *job, struct error *err)
{
    VEC_EACH (value, bounds) {
        if (overriding &&
            (resources_find(overriding, value->name) || may_get_default(queue, job, value->name)))
            continue;
        if (!check_one(&(struct bound){value, is_max, queue, err}, job))
            return false;
    }
    return true;
}

bool limits_allow(const struct cluster *cluster, const struct queue *queue, const struct job *job,
                  struct error *err)
{
    const struct job_rules *own = &queue->rules;
    const struct job_rules *server = &cluster->settings.rules;
    return check(&own->resources_max, NULL, true, queue, job, err) &&
           check(&own->resources_min, NULL, false, queue, job, err) &&
           check(&server->resources_max, &own->resources_max, true, queue, job, err) &&
           check(&server->resources_min, &own->resources_min, false, queue, job, err);
}

bool limits_find_too_small(const struct cluster *cluster, const struct queue *queue,
                           const struct job *job)
{
    const struct resources *own = &queue->rules.resources_min;
    struct error ignored;
    return !check(own, NULL, false, queue, job, &ignored) ||
           !check(&cluster->settings.rules.resources_min, own, false, queue, job, &ignored) ||
           caps_find_too_small(cluster, queue, job);
}

enum reason limits_let_start(const struct cluster *cluster, const struct queue *queue,
                             const struct job *job, struct error *err)
{
    if (queue->queue_type == QUEUE_ROUTE) {
        error_set(err, ERR_NO_ROUTE, "", "%s",
                  queue->started ? "No destination of its routing queue takes it now"
                                 : "Queue not started.");
        return REASON_UNROUTED;
    }
    if (!queue->started) {
        error_set(err, ERR_QUEUE_DISABLED, "", "Queue not started.");
        return REASON_QUEUE_STOPPED;
    }
    if (limits_allow(cluster, queue, job, err))
        return caps_allow(cluster, queue, job, err) ? REASON_NONE : REASON_LIMIT;
    return text_equal(err->subject, "walltime") ? REASON_TIME_LIMIT : REASON_SIZE_LIMIT;
}

int64_t limits_most(const struct cluster *cluster, const struct queue *queue, int64_t resource)
{
    const char *name = cluster_resource_at(cluster, resource)->name;
    int64_t most = resources_get(&queue->rules.resources_max, name);
    if (most == UNSET)
        most = resources_get(&cluster->settings.rules.resources_max, name);
    return most == UNSET ? UNLIMITED : most;
}
