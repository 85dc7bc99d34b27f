#include "core/reservations.h"

#include <stdlib.h>

#include "core/access.h"
#include "core/claim.h"
#include "core/configure.h"
#include "core/hook.h"
#include "core/jobs.h"

#define JOB_OF(link) CONTAINER_OF(link, struct live_job, in_reservation)

static int compare_ids(const struct tree_link *a, const struct tree_link *b)
{
    return compare_ints(JOB_OF(a)->job.id, JOB_OF(b)->job.id);
}

static void drop(struct core *core, struct live_reservation *live)
{
    VEC_REMOVE(core->cluster.reservations, reserved_index(&core->cluster, live->reservation.id));
    reserved_let_go(&core->cluster, live);
    object_free(&reservation_schema, &live->reservation);
    free(live);
}

void reservations_free(struct core *core)
{
    struct reservations *all = core->cluster.reservations;
    while (all->count)
        drop(core, all->items[all->count - 1]);
    VEC_FREE(all);
    free(all);
}

static struct live_reservation *enter(struct core *core, const struct reservation *reservation,
                                      struct live_queue *queue)
{
    struct live_reservation *live = mem_alloc(1, sizeof *live);
    size_t at = reserved_index(&core->cluster, reservation->id);
    *live = (struct live_reservation){*reservation, queue, .jobs.compare = compare_ids};
    return *VEC_INSERT(core->cluster.reservations, at) = live;
}

static void take_effect(struct core *core, struct live_reservation *live)
{
    if (live->reservation.state == RESERVATION_CLOSING)
        reserved_let_go(&core->cluster, live);
    else
        reserved_hold(&core->cluster, live);
    core->cluster.reservations->wake = core->now;
    core->needs_pass = true;
}

bool reservation_load(struct core *core, const struct reservation *reservation)
{
    struct live_queue *queue = cluster_queue(&core->cluster, reservation->queue);
    take_effect(core, enter(core, reservation, queue));
    return queue;
}

struct live_reservation *reservation_add(struct core *core, const struct reservation *reservation)
{
    const struct live_queues *queues = &core->cluster.queues;
    struct queue queue;
    object_init(&queue_schema, &queue);
    queue.name = text_copy(reservation->queue);
    queue.number = queues->count ? queues->items[queues->count - 1]->queue.number + 1 : 0;
    queue.queue_type = QUEUE_EXECUTION;
    queue.reservation = reservation->id;
    queue.enabled = true;
    return enter(core, reservation, queue_add(core, &queue));
}

static bool set_list(struct strings *list, const struct strings *entries)
{
    strings_free(list);
    VEC_EACH (entry, entries)
        strings_add(list, *entry);
    return list->count;
}

static void update_queue(struct core *core, const struct live_reservation *live)
{
    const struct reservation *reservation = &live->reservation;
    const struct resource_def *ncpus = cluster_resource_at(&core->cluster, RESOURCE_CPUS);
    struct queue *queue = &live->queue->queue;
    struct job_rules *rules = &queue->rules;
    int64_t cpus = reservation_cpus(reservation);
    rules->acl_user_enable = set_list(&rules->acl_users, &reservation->users);
    rules->acl_group_enable = set_list(&rules->acl_groups, &reservation->groups);
    rules->acl_host_enable = set_list(&rules->acl_hosts, &reservation->origins);
    resources_set_amount(&rules->resources_max, ncpus, cpus);
    resources_set_amount(&rules->resources_available, ncpus, cpus);
    stock_level(&live->queue->pool, RESOURCE_CPUS)->capacity = cpus;
    queue->started &= reservation->state == RESERVATION_OPEN;
    queue->enabled &= reservation->state != RESERVATION_CLOSING;
    core_save(core, RECORD_QUEUE, queue);
}

void reservation_changed(struct core *core, struct live_reservation *live)
{
    struct ints jobs = reservation_jobs(live);
    live->reservation.modified = core->now;
    take_effect(core, live);
    claims_reconsider(core, NULL);
    update_queue(core, live);
    core_save(core, RECORD_RESERVATION, &live->reservation);
    VEC_EACH (id, &jobs)
        job_file(core, job_find(core, *id));
    VEC_FREE(&jobs);
}

void reservation_remove(struct core *core, struct live_reservation *live)
{
    core_delete(core, RECORD_RESERVATION, &live->reservation);
    queue_delete(core, live->queue);
    drop(core, live);
}

void reservation_announce(struct core *core, const struct reservation *reservation,
                          enum reservation_news news)
{
    core_emit(core,
              (struct effect){EFFECT_RESERVATION, .object = reservation, .reservation_news = news,
                              .now = core->now, .settings = &core->cluster.settings,
                              .resources = &core->cluster.resources});
    hooks_tell_reservation(core, reservation, news);
}

struct ints reservation_jobs(const struct live_reservation *live)
{
    struct ints ids = {0};
    for (const struct tree_link *link = tree_first(&live->jobs); link; link = tree_next(link))
        *VEC_ADD(&ids) = JOB_OF(link)->job.id;
    return ids;
}

bool reservation_has_running_jobs(const struct live_reservation *live)
{
    for (const struct tree_link *link = tree_first(&live->jobs); link; link = tree_next(link))
        if (JOB_OF(link)->job.state == JOB_RUNNING)
            return true;
    return false;
}

void reservations_file_job(struct core *core, struct live_job *job)
{
    job->reservation = reserved_for(&core->cluster, &job->job, &job->queue->queue);
    if (job->reservation)
        tree_add(&job->reservation->jobs, &job->in_reservation);
    if (job->reservation && job->reservation->reservation.idle_since)
        core->cluster.reservations->wake = core->now;
}

void reservations_unfile_job(struct core *core, struct live_job *job)
{
    if (!job->reservation)
        return;
    tree_remove(&job->reservation->jobs, &job->in_reservation);
    if (job->reservation->jobs.count == 0)
        core->cluster.reservations->wake = core->now;
    job->reservation = NULL;
}

static bool is_allowed(const struct live_reservation *live, const struct job *job)
{
    const struct strings *accounts = &live->reservation.accounts;
    struct job_rules by_account = {.acl_group_enable = accounts->count, .acl_groups = *accounts};
    return !access_refusing_list(&live->queue->queue.rules, &job->owner) &&
           !access_refusing_list(&by_account, &(struct identity){.group = job->account});
}

bool reservations_admit(const struct cluster *cluster, const struct queue *queue,
                        const struct job *job, bool past_lists, struct error *err)
{
    const struct live_reservation *live = reserved_for(cluster, job, queue);
    const char *name = text_or(job->reservation, queue->name);
    VEC_EACH (other, &job->queues)
        if (job->queues.count > 1 && cluster_queue(cluster, *other) &&
            cluster_queue(cluster, *other)->queue.reservation)
            return FAIL_ABOUT(err, ERR_BAD_VALUE, "queues",
                              "%s is a reservation's queue: name it alone", *other);
    if (!live && !job->reservation)
        return true;
    if (!live || live->reservation.state == RESERVATION_CLOSING)
        return FAIL_ABOUT(err, ERR_UNKNOWN_RESERVATION, name,
                          "there is no reservation '%.80s': name one that has not ended", name);
    if (!reservation_is_called(&live->reservation, name))
        return FAIL_ABOUT(err, ERR_BAD_VALUE, "reservation",
                          "queue %s belongs to another reservation: name just one", queue->name);
    if (!past_lists && !is_allowed(live, job))
        return FAIL_ABOUT(err, ERR_DENIED, "reservation",
                          "%s may not use reservation %s: ask its owner%s%s", job->owner.user, name,
                          cluster->settings.query_other_jobs ? ", " : "",
                          cluster->settings.query_other_jobs ? live->reservation.owner.user : "");
    if (job->demand.exclusive && !live->reservation.demand.exclusive)
        return FAIL_ABOUT(err, ERR_OVER_LIMIT, "exclusive",
                          "reservation %s does not have whole nodes: do not ask for them", name);
    return true;
}

void reservations_show_node(const struct live_node *live, struct node *shown)
{
    VEC_EACH (holding, &live->stock.holdings) {
        const struct live_reservation *of = (*holding)->of;
        const struct reservation *reservation = &of->reservation;
        size_t at = (*holding)->part;
        if (reservation->parts.items[at].lost)
            continue;
        strings_add(&shown->reservations, reservation->queue);
        if (reservation->state != RESERVATION_OPEN)
            continue;
        bool whole = (*holding)->whole || reservation->parts.items[at].cpus >= node_cpus(shown);
        enum reserved reserved = whole ? RESERVED_WHOLE : RESERVED_PART;
        shown->reserved =
            reservation->maintenance ? RESERVED_MAINTENANCE : MAX_OF(shown->reserved, reserved);
        if (reservation->maintenance && reservation->comment)
            text_set(&shown->reserved_note, reservation->comment);
    }
}
