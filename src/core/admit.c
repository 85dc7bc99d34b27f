#include "core/admit.h"

#include <inttypes.h>

#include "base/limits.h"
#include "core/access.h"
#include "core/account_access.h"
#include "core/accounts.h"
#include "core/array.h"
#include "core/defaults.h"
#include "core/dormant.h"
#include "core/jobs.h"
#include "core/nodes.h"
#include "core/reservations.h"
#include "core/resolve.h"
#include "sched/explain.h"
#include "sched/limits.h"
#include "sched/shape.h"

struct admission {
    const struct cluster *cluster;
    bool past_lists; /* root and the cluster's owner, whose repairs no access list may block */
    bool wait_over_limit;
    bool refuse_unfit;
    int hops;
    struct error *err;
    const struct live_job *before; /* the job that this is to replace */
    bool is_admin;
};

static struct admission admission_for(const struct call *call, struct error *err)
{
    int64_t uid = call->caller->uid;
    return (struct admission){&call->core->cluster,
                              uid == 0 || uid == call->core->options.owner,
                              call->request->wait_over_limit,
                              call->request->refuse_unfit,
                              0,
                              err,
                              .is_admin = call->role >= ROLE_OPERATOR};
}

/* Any admin may send test jobs to maintenance. */
static bool passes_lists(const struct admission *a, const struct queue *queue,
                         const struct job *job)
{
    const struct live_reservation *live = a->is_admin ? reserved_for(a->cluster, job, queue) : NULL;
    return a->past_lists || (live && live->reservation.maintenance);
}

static bool unknown_queue(const struct cluster *cluster, const char *name, struct error *err)
{
    struct buf names = {0};
    VEC_EACH (queue, &cluster->queues) {
        buf_separate(&names, ", ");
        buf_add_text(&names, (*queue)->queue.name);
    }
    error_set(err, ERR_UNKNOWN_QUEUE, name, "there is no queue '%.80s': choose from %s", name,
              buf_text(&names));
    buf_free(&names);
    return false;
}

static bool may_enter(const struct admission *a, const char *name, const struct job *job)
{
    const struct live_queue *live = cluster_queue(a->cluster, name);
    if (!live)
        return unknown_queue(a->cluster, name, a->err);
    const struct queue *queue = &live->queue;
    if (job->intrudes)
        return true;
    const char *list = access_refusing_list(&a->cluster->settings.rules, &job->owner);
    list = list ? list : access_refusing_list(&queue->rules, &job->owner);
    if (list && !passes_lists(a, queue, job))
        return FAIL(a->err, ERR_DENIED, "%s may not use queue %s: ask a manager to change %s",
                    job->owner.user, name, list);
    if (queue->from_route_only && a->hops == 0 && !a->past_lists)
        return FAIL(a->err, ERR_DENIED, "queue %s takes jobs only from a routing queue: use that",
                    name);
    return queue->enabled ||
           FAIL_ABOUT(a->err, ERR_QUEUE_DISABLED, name,
                      "queue %s is not taking jobs: use another, or try later", name);
}

static bool check_shape(const struct admission *a, const struct job *job)
{
    struct shape key = {job->demand};
    *VEC_ADD(&key.queues) = cluster_queue(a->cluster, job->queue);
    VEC_EACH (name, &job->queues)
        if (cluster_queue(a->cluster, *name))
            *VEC_ADD(&key.queues) = cluster_queue(a->cluster, *name);
    struct shape *shape = shape_new(a->cluster, &key);
    bool ok = shape ? !a->refuse_unfit || explain_fits_nodes(a->cluster, shape, a->err)
                    : FAIL(a->err, ERR_TOO_LARGE,
                           "a job may ask nodes for %d counted resources: ask for fewer",
                           MOST_DIMENSIONS);
    shape_free(shape);
    VEC_FREE(&key.queues);
    return ok;
}

static bool check_array(const struct admission *a, const struct queue *queue, const struct job *job)
{
    int64_t limit = queue->rules.max_array_size;
    if (limit == UNSET)
        limit = a->cluster->settings.rules.max_array_size;
    return !job_is_array(job) || job->id || spans_size(&job->array.all) <= limit ||
           FAIL(a->err, ERR_ARRAY_TOO_LARGE, "an array may have %" PRId64 " tasks here: split it",
                limit);
}

static bool settle_in(const struct admission *a, const struct queue *queue, struct job *job)
{
    bool waits = (a->wait_over_limit && a->hops == 0) || job->intrudes;
    if (job->walltime && job->min_walltime > job->walltime)
        return FAIL_ABOUT(a->err, ERR_BAD_VALUE, "min_walltime",
                          "the least time asked for is longer than the most: lower it");
    bool is_open_ended = job->walltime == 0 || job->min_walltime;
    int64_t longest = is_open_ended ? accounts_walltime(a->cluster, queue, job) : 0;
    defaults_apply(a->cluster, queue, job);
    if (longest && (job->walltime == 0 || job->walltime > longest)) {
        job->walltime = MAX_OF(longest, job->min_walltime);
        job->max_walltime = job->min_walltime ? job->walltime : 0;
    }
    return demand_check(&job->demand, a->err) && check_array(a, queue, job) &&
           reservations_admit(a->cluster, queue, job, passes_lists(a, queue, job), a->err) &&
           (waits || limits_allow(a->cluster, queue, job, a->err)) && check_shape(a, job) &&
           accounts_admit(a->cluster, job, a->before, a->err);
}

static bool settle(const struct admission *a, struct job *job);

static bool try_destination(const struct admission *a, const char *name, struct job *job)
{
    struct job trial;
    object_copy(&job_schema, &trial, job);
    text_set(&trial.queue, name);
    bool ok = may_enter(a, name, job) && settle(a, &trial);
    object_free(&job_schema, ok ? job : &trial);
    if (ok)
        *job = trial;
    return ok;
}

/* The job stays if the queue is stopped, or if a destination that is closed or full now might take
 * it. */
static bool route(struct admission a, const struct queue *queue, struct job *job)
{
    bool may_wait = !queue->started;
    if (!demand_check(&job->demand, a.err) || !check_array(&a, queue, job) ||
        !limits_allow(a.cluster, queue, job, a.err))
        return false;
    error_set(a.err, ERR_NO_ROUTE, "", "it has no route_destinations, or they lead in a circle");
    a.hops++;
    for (size_t i = 0; queue->started && a.hops <= MOST_HOPS && i < queue->route_destinations.count;
         i++) {
        if (try_destination(&a, queue->route_destinations.items[i], job))
            return true;
        may_wait =
            may_wait || a.err->code == ERR_QUEUE_DISABLED || a.err->code == ERR_ACCOUNT_LIMIT;
    }
    if (may_wait)
        return accounts_admit(a.cluster, job, a.before, a.err);
    error_prefix(a.err, "no destination of queue %s takes the job: ", queue->name);
    a.err->code = ERR_NO_ROUTE;
    return false;
}

/* The job is in its queue; now it is routed on, or takes that queue's defaults. */
static bool settle(const struct admission *a, struct job *job)
{
    if (!a->past_lists && !job->intrudes &&
        !account_access_allows(a->cluster, job, a->before, a->err))
        return false;
    const struct queue *queue = &cluster_queue(a->cluster, job->queue)->queue;
    return queue->queue_type == QUEUE_ROUTE ? route(*a, queue, job) : settle_in(a, queue, job);
}

static bool enter(const struct admission *a, struct job *job)
{
    if (job->queues.count)
        text_set(&job->queue, job->queues.items[0]);
    if (!job->queue)
        job->queue = text_copy(a->cluster->settings.default_queue);
    if (!job->queue)
        return FAIL(a->err, ERR_NO_DEFAULT_QUEUE, "the server has no default queue: name a queue");
    VEC_EACH (name, &job->queues) {
        if (!may_enter(a, *name, job))
            return false;
        if (cluster_queue(a->cluster, *name)->queue.queue_type == QUEUE_ROUTE)
            return FAIL_ABOUT(a->err, ERR_BAD_VALUE, "queues",
                              "%s is a routing queue: name it alone", *name);
    }
    return may_enter(a, job->queue, job);
}

static bool resolve(const struct call *call, struct demand *demand, const struct demand *before,
                    struct error *err)
{
    const struct cluster *cluster = &call->core->cluster;
    return resolve_demand(cluster, demand, call_setter(call) >= ROLE_OPERATOR, before, err) &&
           (!call->request->refuse_unfit || resolve_features(cluster, demand, err));
}

static bool read_indices(struct job *job, struct error *err)
{
    bool ok = !job_is_array(job) || array_read_indices(job->array_indices, &job->array, err);
    return ok || FAIL_ABOUT(err, err->code == ERR_TOO_LARGE ? ERR_ARRAY_TOO_LARGE : err->code,
                            "array_indices", "%s", err->text);
}

bool admit_new(const struct call *call, struct job *job, struct error *err)
{
    struct admission a = admission_for(call, err);
    return enter(&a, job) && accounts_enrol(a.cluster, job, call->role, err) &&
           resolve(call, &job->demand, NULL, err) && read_indices(job, err) &&
           resolve_values(a.cluster, &call->request->job.values, job, err) && settle(&a, job);
}

bool admit_altered(const struct call *call, struct job *job, const struct job *before, bool moved,
                   struct error *err)
{
    struct admission a = admission_for(call, err);
    bool is_same = text_equal(job->account, before->account) && text_equal(job->qos, before->qos);
    a.before = job_find(call->core, job->id);
    return (!moved || enter(&a, job)) &&
           (is_same || accounts_enrol(a.cluster, job, call->role, err)) &&
           resolve(call, &job->demand, &before->demand, err) &&
           resolve_values(a.cluster, &call->request->job.values, job, err) && settle(&a, job);
}

bool admit_again(const struct call *call, struct job *job, struct error *err)
{
    struct admission a = admission_for(call, err);
    a.wait_over_limit = true;
    strings_free(&job->queues);
    return enter(&a, job) && accounts_enrol(a.cluster, job, call->role, err) &&
           resolve_demand(a.cluster, &job->demand, true, NULL, err) && settle(&a, job);
}

bool admit_demand(const struct call *call, struct demand *demand, struct error *err)
{
    const struct cluster *cluster = &call->core->cluster;
    VEC_EACH (chunk, &demand->chunks) {
        chunk->cpus = MAX_OF(chunk->cpus, 1);
        if (!node_check_known(cluster, chunk->host, err))
            return false;
    }
    error_set(err, ERR_TOO_LARGE, "", "the chunks ask for too many counted resources");
    return resolve(call, demand, NULL, err) && demand_check(demand, err);
}

bool admit_nice(const struct call *call, int64_t nice, int64_t before, struct error *err)
{
    return nice >= 0 || nice == before || call_setter(call) >= ROLE_OPERATOR ||
           FAIL_ABOUT(err, ERR_DENIED, "nice",
                      "only an operator or a manager may make nice negative: give 0 or more");
}

void admit_waiting_walltimes(struct core *core)
{
    EACH_JOB (first, core) {
        if (first->job.state != JOB_PENDING || first->job.walltime || !first->queue)
            continue;
        int64_t walltime = accounts_walltime(&core->cluster, &first->queue->queue, &first->job);
        EACH_ALIKE (job, core, walltime ? first : NULL) {
            dormant_leave(core, job);
            job->job.walltime = walltime;
            core_save(core, RECORD_JOB, &job->job);
        }
    }
}

static bool is_unrouted(const struct live_job *job)
{
    return job->job.state == JOB_PENDING && job->queue->queue.queue_type == QUEUE_ROUTE;
}

/* True if it has left its queue. */
static bool route_anew(struct core *core, struct live_job *job)
{
    struct error ignored;
    int64_t uid = job->job.owner.uid;
    struct admission a = {&core->cluster, uid == 0 || uid == core->options.owner, .err = &ignored,
                          job};
    bool has_left = settle(&a, &job->job) && !text_equal(job->job.queue, job->queue->queue.name);
    if (has_left)
        job_changed(core, job);
    return has_left;
}

/* Each that leaves wakes the next that is like it, so that room goes to the earliest. */
void admit_waiting_routes(struct core *core)
{
    int64_t unrouted = 0;
    VEC_EACH (live, &core->cluster.queues)
        if ((*live)->queue.queue_type == QUEUE_ROUTE)
            unrouted += tally_jobs(&(*live)->queue.tally);
    for (struct live_job *job = unrouted ? job_after(core, 0) : NULL; job; job = job_next(job)) {
        struct live_job *next = is_unrouted(job) ? job : NULL;
        while (next && next->job.id <= job->job.id) {
            const struct job_entry *behind = cohort_behind(next->entry);
            next = route_anew(core, next) && behind ? behind->awake : NULL;
        }
    }
}
