/* REQUEST_RESERVE, REQUEST_UNRESERVE and REQUEST_LIST_RESERVATIONS. A reservation is confirmed or
 * denied at once, against the calendar. */

#include <inttypes.h>
#include <stdlib.h>

#include "base/hostlist.h"
#include "core/access.h"
#include "core/account_privacy.h"
#include "core/jobs.h"
#include "core/maintenance.h"
#include "core/resolve.h"
#include "sched/reserved_place.h"

/* How far in the past a start may be, in seconds. "now" was read by the command, which may have had
 * to retry. */
static const int64_t lateness[] = {[DIALECT_PBS] = 2, [DIALECT_SLURM] = RETRY_LIMIT};

bool reservation_check_caller(const struct call *call, const struct reservation *asked,
                              struct error *err)
{
    const struct settings *settings = &call->core->cluster.settings;
    struct job_rules list = {.acl_user_enable = settings->acl_resv_user_enable,
                             .acl_users = settings->acl_resv_users};
    if (call->role >= ROLE_OPERATOR)
        return true;
    if (asked->maintenance || asked->dialect == DIALECT_SLURM)
        return FAIL(err, ERR_DENIED, "only an operator or a manager may make %s reservation",
                    asked->maintenance ? "a maintenance" : "such a");
    if (!settings->resv_enable || access_refusing_list(&list, call->caller))
        return FAIL(err, ERR_DENIED, "%s may not make reservations: ask a manager to change %s",
                    call->caller->user, settings->resv_enable ? "acl_resv_users" : "resv_enable");
    return true;
}

static bool take_attributes(const struct call *call, struct reservation *draft, struct error *err)
{
    const struct reservation *asked = &call->request->reservation;
    ATTR_EACH (attr, &reservation_schema) {
        if (attr->setter > MAX_OF(call->role, ROLE_OWNER) && !attr_is_initial(attr, asked))
            return FAIL_ABOUT(err, ERR_DENIED, attr->name,
                              "only an operator or a manager may set %s", attr->name);
        if (attr->setter != ROLE_NONE || text_equal(attr->name, "later"))
            attr_copy(attr, draft, asked);
    }
    return true;
}

static bool take_occurrences(struct reservation *draft, int64_t earliest, struct error *err)
{
    struct ints *starts = &draft->later;
    while (starts->count && starts->items[0] < earliest)
        VEC_REMOVE(starts, 0);
    if (starts->count == 0)
        return FAIL_ABOUT(err, ERR_BAD_RULE, "rule",
                          "the rule has no occurrence that is still to come: check its dates");
    for (size_t i = 1; i < starts->count; i++)
        if (starts->items[i] < starts->items[i - 1] + draft->duration)
            return FAIL_ABOUT(err, ERR_BAD_RULE, "duration",
                              "an occurrence would last into the next: give a shorter duration");
    draft->start = starts->items[0];
    draft->end = draft->start + draft->duration;
    draft->later_duration = draft->duration;
    VEC_REMOVE(starts, 0);
    return true;
}

bool reservation_check_times(const struct core *core, struct reservation *draft, bool with_rule,
                             struct error *err)
{
    bool is_open = draft->state == RESERVATION_OPEN;
    int64_t recent = core->now - lateness[draft->dialect];
    int64_t earliest = is_open ? 0 : recent;
    if (!reservation_settle_times(draft, err))
        return false;
    if (is_open ? draft->end < recent : draft->end <= core->now)
        return FAIL(err, ERR_BAD_TIME, "the end is in the past: give a later time");
    if (with_rule && draft->rule)
        return take_occurrences(draft, earliest, err);
    if (with_rule)
        VEC_FREE(&draft->later);
    if (draft->later.count && draft->end > draft->later.items[0])
        return FAIL(err, ERR_BAD_TIME, "it would last into its next occurrence: end it sooner");
    return draft->start >= earliest ||
           FAIL(err, ERR_BAD_TIME, "the start is in the past: give a later time");
}

bool reservation_check_demand(const struct call *call, struct reservation *draft,
                              const struct demand *before, struct error *err)
{
    const struct cluster *cluster = &call->core->cluster;
    const struct live_queue *queue = cluster_queue(cluster, draft->partition);
    if (draft->partition && (!queue || queue->queue.reservation))
        return FAIL_ABOUT(err, ERR_UNKNOWN_QUEUE, draft->partition,
                          "there is no queue '%.80s': name one that exists", draft->partition);
    if (draft->demand.chunks.count == 0)
        ((struct chunk *)objects_add(&chunk_schema, &draft->demand.chunks))->count = 1;
    int64_t usual = resources_get(&cluster->settings.rules.default_chunk, "ncpus");
    VEC_EACH (chunk, &draft->demand.chunks)
        chunk->cpus = chunk->cpus == UNSET ? MAX_OF(usual, 1) : chunk->cpus;
    return resolve_demand(cluster, &draft->demand, call->role >= ROLE_OPERATOR, before, err) &&
           demand_check(&draft->demand, err);
}

/* Maintenance that asks for so many nodes, and names none, takes those that would be free. */
static bool find_nodes(const struct call *call, struct reservation *draft, struct error *err)
{
    const struct cluster *cluster = &call->core->cluster;
    bool names_hosts = draft->all_hosts || draft->hosts.count;
    if (!draft->maintenance && (names_hosts || draft->running))
        return FAIL(err, ERR_BAD_VALUE, "only maintenance takes hosts whatever runs on them");
    if (draft->maintenance && (names_hosts || draft->demand.chunks.count == 0))
        return maintenance_check_hosts(cluster, draft, err);
    if (!reservation_check_demand(call, draft, NULL, err) || !reserved_place(cluster, draft, err))
        return false;
    VEC_EACH (part, &draft->parts)
        if (draft->maintenance)
            strings_add(&draft->hosts, part->node);
    return !draft->maintenance || maintenance_check_hosts(cluster, draft, err);
}

static bool is_taken(const struct cluster *cluster, const char *name)
{
    return cluster_queue(cluster, name) || reserved_by_name(cluster, name);
}

/* Slurm's dialect names one after its first user, if it has no name of its own. */
static bool identify(const struct cluster *cluster, struct reservation *draft, struct error *err)
{
    bool needs_name = draft->dialect == DIALECT_SLURM && !draft->name;
    const struct strings *lists[] = {&draft->accounts, &draft->groups, &draft->users};
    const char *stem = "resv";
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        if (lists[i]->count && host_name_is_valid(lists[i]->items[0]))
            stem = lists[i]->items[0];
    if (draft->dialect == DIALECT_SLURM && draft->name && reserved_by_name(cluster, draft->name))
        return FAIL_ABOUT(err, ERR_EXISTS, "name",
                          "there is a reservation called %.80s already: choose another name",
                          draft->name);
    draft->id = cluster->settings.last_reservation;
    do {
        text_give(&draft->queue, text_format("%c%" PRId64, reservation_letter(draft), ++draft->id));
        if (needs_name)
            text_give(&draft->name, text_format("%.200s_%" PRId64, stem, draft->id));
    } while (is_taken(cluster, draft->queue) || (needs_name && is_taken(cluster, draft->name)));
    return true;
}

static bool build(const struct call *call, struct reservation *draft, struct error *err)
{
    struct core *core = call->core;
    object_copy(&identity_schema, &draft->owner, call->caller);
    draft->created = draft->modified = core->now;
    if (!reservation_check_caller(call, &call->request->reservation, err) ||
        !take_attributes(call, draft, err) || !identify(&core->cluster, draft, err))
        return false;
    if (draft->from_job)
        return reservation_for_job(call, draft, err);
    return reservation_check_times(core, draft, true, err) && find_nodes(call, draft, err);
}

/* In PBS's dialect its owner may always use it, and with no other list, nobody else. */
static void admit_owner(struct reservation *draft)
{
    char *owner = text_format("%s@%s", draft->owner.user, draft->owner.host);
    bool wanted = draft->dialect == DIALECT_PBS && (draft->users.count || !draft->groups.count);
    if (wanted && !strings_contain(&draft->users, owner))
        strings_add(&draft->users, owner);
    free(owner);
}

/* Without its nodes and its occurrences, which may be thousands, and which no answer shows. */
static void add_brief(struct reservations_list *list, const struct reservation *reservation)
{
    struct reservation brief = *reservation;
    brief.parts = (struct reserved_parts){0};
    brief.hosts = (struct strings){0};
    brief.later = (struct ints){0};
    object_copy(&reservation_schema, VEC_ADD(list), &brief);
}

static void add_overlaps(const struct cluster *cluster, const struct ints *ids,
                         struct impact *impact)
{
    VEC_EACH (id, ids)
        add_brief(&impact->reservations, &reserved_by_id(cluster, *id)->reservation);
}

bool reservation_weigh(struct call *call, const struct reservation *draft, struct error *err)
{
    struct impact *impact = &call->reply.impact;
    if (draft->maintenance)
        maintenance_list_jobs(call->core, draft, impact);
    if (draft->running == OVERLAP_REFUSE && impact->jobs.count)
        return FAIL_ABOUT(err, ERR_NO_ROOM, "jobs",
                          "job %" PRId64 " would still be running on its nodes",
                          impact->jobs.items[0].id);
    if (!call->request->dry_run)
        return true;
    struct ints overlaps = {0};
    if (draft->maintenance) {
        maintenance_assess(call->core, draft, impact);
        overlaps = maintenance_overlaps(&call->core->cluster, draft);
    }
    add_overlaps(&call->core->cluster, &overlaps, impact);
    object_copy(&reservation_schema, VEC_ADD(&call->reply.reservations), draft);
    VEC_FREE(&overlaps);
    return true;
}

static void move_job_in(struct core *core, const struct reservation *reservation)
{
    struct live_job *job = job_find(core, reservation->from_job);
    text_set(&job->job.queue, reservation->queue);
    strings_free(&job->job.queues);
    job_changed(core, job);
}

void reservation_commit(struct call *call, struct live_reservation *live, struct reservation *draft,
                        bool is_news)
{
    struct core *core = call->core;
    struct ints overlaps = {0};
    bool is_new = !live;
    if (draft->maintenance)
        overlaps = maintenance_overlaps(&core->cluster, draft);
    admit_owner(draft);
    if (is_new) {
        live = reservation_add(core, draft);
    } else {
        maintenance_relent(core, &live->reservation);
        object_free(&reservation_schema, &live->reservation);
        live->reservation = *draft;
    }
    object_init(&reservation_schema, draft);
    const struct reservation *made = &live->reservation;
    reservation_changed(core, live);
    if (is_news)
        reservation_announce(core, made,
                             made->trouble ? RESERVATION_DEGRADED : RESERVATION_CONFIRMED);
    if (is_new && made->from_job)
        move_job_in(core, made);
    if (made->running == OVERLAP_REQUEUE_NOW ||
        (made->maintenance && made->state == RESERVATION_OPEN))
        maintenance_clear(core, made);
    call->reply.job_id = made->id;
    add_brief(&call->reply.reservations, made);
    reservations_review(core);
    add_overlaps(&core->cluster, &overlaps, &call->reply.impact);
    VEC_FREE(&overlaps);
}

/* One that is denied uses up its id, which the accounting log has seen. */
bool on_reserve(struct call *call, struct error *err)
{
    struct core *core = call->core;
    struct reservation draft;
    object_init(&reservation_schema, &draft);
    bool ok = build(call, &draft, err) && reservation_weigh(call, &draft, err);
    if (!call->request->dry_run && (ok || err->code == ERR_NO_ROOM)) {
        call->reply.job_id = core->cluster.settings.last_reservation = draft.id;
        core_save(core, RECORD_SETTINGS, &core->cluster.settings);
        reservation_announce(core, &draft, RESERVATION_ASKED);
        if (ok)
            reservation_commit(call, NULL, &draft, true);
        else
            reservation_announce(core, &draft, RESERVATION_DENIED);
    }
    object_free(&reservation_schema, &draft);
    return ok;
}

static struct live_reservation *named(const struct call *call, struct error *err)
{
    const char *name = text_or(call->request->reservation.queue, "");
    struct live_reservation *live = reserved_by_name(&call->core->cluster, name);
    if (live && !privacy_sees_reservation(call, live))
        live = NULL;
    if (!live)
        error_set(err, ERR_UNKNOWN_RESERVATION, name, "there is no reservation '%.80s'", name);
    return live;
}

struct live_reservation *reservation_to_change(const struct call *call, struct error *err)
{
    struct live_reservation *live = named(call, err);
    if (!live)
        return NULL;
    const struct reservation *reservation = &live->reservation;
    bool is_owner = call->caller->uid == reservation->owner.uid && !reservation->maintenance;
    if (call->role < ROLE_OPERATOR && !is_owner)
        error_set(err, ERR_DENIED, "", "only %san operator or a manager may change %s",
                  reservation->maintenance ? "" : "its owner, ", reservation_label(reservation));
    else if (reservation->state == RESERVATION_CLOSING)
        error_set(err, ERR_UNKNOWN_RESERVATION, reservation->queue, "reservation %s is over",
                  reservation_label(reservation));
    else
        return live;
    return NULL;
}

bool on_unreserve(struct call *call, struct error *err)
{
    struct live_reservation *live = reservation_to_change(call, err);
    if (!live)
        return false;
    if (!call->request->force && reservation_has_running_jobs(live))
        return FAIL(err, ERR_BUSY, "jobs are running in reservation %s: cancel them first",
                    reservation_label(&live->reservation));
    object_free(&identity_schema, &live->reservation.changed_by);
    object_copy(&identity_schema, &live->reservation.changed_by, call->caller);
    reservation_close(call->core, live, RESERVATION_DELETED);
    return true;
}

bool on_list_reservations(struct call *call, struct error *err)
{
    const char *name = call->request->reservation.queue;
    reservations_review(call->core);
    VEC_EACH (live, call->core->cluster.reservations)
        if ((!name || reservation_is_called(&(*live)->reservation, name)) &&
            privacy_sees_reservation(call, *live))
            object_copy(&reservation_schema, VEC_ADD(&call->reply.reservations),
                        &(*live)->reservation);
    return !name || named(call, err);
}
