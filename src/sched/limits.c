#include "sched/limits.h"

static bool refuse(const struct resource *bound, int64_t amount, bool is_max,
                   const struct queue *queue, struct error *err)
{
    struct buf asked = {0};
    struct buf allowed = {0};
    resource_format_amount(bound->type, amount, &asked);
    resource_format(bound, &allowed);
    error_set(err, ERR_OVER_LIMIT, bound->name,
              "the job asks for %s=%s, but queue %s allows %s %s: change the request or the queue",
              bound->name, buf_text(&asked), queue->name, is_max ? "at most" : "no less than",
              buf_text(&allowed));
    buf_free(&asked);
    buf_free(&allowed);
    return false;
}

/* A bound in `overriding` takes the place of the one in `bounds`. */
static bool check(const struct resources *bounds, const struct resources *overriding, bool is_max,
                  const struct queue *queue, const struct job *job, struct error *err)
{
    VEC_EACH (bound, bounds) {
        if (overriding && resources_get(overriding, bound->name) != UNSET)
            continue;
        int64_t amount = job_amount(job, bound->name);

        if (amount && resource_type_is_number(bound->type) &&
            (is_max ? amount > bound->amount : amount < bound->amount))
            return refuse(bound, amount, is_max, queue, err);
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
        return REASON_NONE;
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
