/* REQUEST_RESERVE_ALTER. The changes are made to a draft, which takes the reservation's place only
 * if all of them can be met. New times are for the present or next occurrence alone, unless the
 * rule is given again. */

#include "core/jobs.h"
#include "core/maintenance.h"
#include "sched/reserved_place.h"

static bool changes(const struct call *call, const char *name)
{
    return strings_contain(&call->request->changed, name);
}

static bool take(const struct call *call, const char *name, struct reservation *draft,
                 struct error *err)
{
    const struct attr *attr = schema_find(&reservation_schema, name);
    /* changes() would miss a name in other case, and so would the checks that go by it. */
    if (!attr || !text_equal(attr->name, name))
        return FAIL_ABOUT(err, ERR_UNKNOWN_ATTRIBUTE, name,
                          "a reservation has no attribute '%.80s'", name);
    bool is_its_key = text_equal(name, "title") && draft->dialect == DIALECT_SLURM;
    if (!attr_may_set(attr, MAX_OF(call->role, ROLE_OWNER)) || attr->flags & ATTR_SUBMIT_ONLY ||
        is_its_key)
        return FAIL_ABOUT(err, ERR_READ_ONLY, attr->name,
                          "its %s cannot be changed: make a new reservation instead",
                          is_its_key ? "name" : attr->name);
    attr_copy(attr, draft, &call->request->reservation);
    return true;
}

/* With one time given, the start stays, or else the end; a start past the end moves the whole. */
static void choose_times(const struct call *call, struct reservation *draft)
{
    bool start = changes(call, "start");
    bool end = changes(call, "end");
    bool duration = changes(call, "duration");
    if (duration && end && !start)
        draft->start = 0;
    else if (!end && (duration || draft->start >= draft->end))
        draft->end = 0;
    else if (!duration)
        draft->duration = 0;
}

static bool retime(const struct call *call, const struct live_reservation *live,
                   struct reservation *draft, struct error *err)
{
    bool with_rule = changes(call, "rule");
    choose_times(call, draft);
    if (!reservation_settle_times(draft, err))
        return false;
    if (with_rule)
        attr_copy(schema_find(&reservation_schema, "later"), draft, &call->request->reservation);
    if (draft->start != live->reservation.start) {
        if (reservation_has_running_jobs(live))
            return FAIL(err, ERR_BUSY,
                        "its start cannot move while jobs run in it: delete them first");
        draft->state = RESERVATION_WAITING;
    }
    return reservation_check_times(call->core, draft, with_rule, err);
}

static int64_t cpus_in_use(const struct live_node *node, int64_t reservation)
{
    int64_t cpus = 0;
    for (const struct use *use = node ? node->stock.uses : NULL; use; use = use->next)
        cpus += reserved_for_use(use) == reservation ? use_amount(use, RESOURCE_CPUS) : 0;
    return cpus;
}

static bool keeps_its_jobs(const struct live_reservation *live, const struct reservation *draft,
                           struct error *err)
{
    VEC_EACH (holding, &live->holdings) {
        int64_t cpus = cpus_in_use((*holding)->node, draft->id);
        for (size_t i = 0; cpus > 0 && i < draft->parts.count; i++)
            if (text_equal(draft->parts.items[i].node, (*holding)->node->node.name))
                cpus -= draft->parts.items[i].cpus;
        if (cpus > 0)
            return FAIL(err, ERR_NO_ROOM,
                        "it would have to give up %s, where its jobs are running: let them finish",
                        (*holding)->node->node.name);
    }
    return true;
}

/* Parts whose nodes are not free at the new times move. Those that were lost may stay so. */
static bool keep_nodes(const struct cluster *cluster, struct reservation *draft, struct error *err)
{
    int64_t work = 0;
    size_t clashes = 0;
    VEC_EACH (part, &draft->parts) {
        bool was_gone = part->lost && !cluster_node(cluster, part->node);
        part->lost = !was_gone && !reserved_part_fits(cluster, draft, part, part->lost);
        clashes += part->lost;
    }
    if (clashes)
        reserved_mend(cluster, draft, &work);
    VEC_EACH (part, &draft->parts)
        if (part->lost)
            return FAIL(err, ERR_NO_ROOM,
                        "%s is not free for the whole of that time, and no other node can take "
                        "its place: choose another time",
                        part->node);
    return reserved_pool_fits(cluster, draft, err);
}

static bool fit(const struct call *call, const struct live_reservation *live,
                struct reservation *draft, bool retimed, struct error *err)
{
    const struct cluster *cluster = &call->core->cluster;
    bool resized = changes(call, "demand") || changes(call, "partition");
    bool rehosted = changes(call, "hosts") || changes(call, "all_hosts") || changes(call, "except");
    if (draft->maintenance ? resized : rehosted || draft->running)
        return FAIL(err, ERR_BAD_VALUE, "%s",
                    resized ? "maintenance takes whole hosts: name them instead"
                            : "only maintenance takes hosts whatever runs on them");
    if (draft->maintenance)
        return !rehosted || maintenance_check_hosts(cluster, draft, err);
    if (resized)
        return reservation_check_demand(call, draft, &live->reservation.demand, err) &&
               reserved_place(cluster, draft, err) && keeps_its_jobs(live, draft, err);
    return !retimed || (keep_nodes(cluster, draft, err) && keeps_its_jobs(live, draft, err));
}

/* One that was made for a user, or before the rules changed, is no way round them. */
static bool may_take(const struct call *call, const struct reservation *old,
                     const struct reservation *draft, struct error *err)
{
    bool takes_more = draft->start < old->start || draft->end > old->end || changes(call, "rule") ||
                      changes(call, "demand") || changes(call, "partition");
    return !takes_more || reservation_check_caller(call, draft, err);
}

bool on_reserve_alter(struct call *call, struct error *err)
{
    struct live_reservation *live = reservation_to_change(call, err);
    if (!live)
        return false;
    struct reservation draft;
    bool retimed = changes(call, "start") || changes(call, "end") || changes(call, "duration") ||
                   changes(call, "rule");
    bool is_news = retimed || changes(call, "demand") || changes(call, "hosts");
    bool is_weighed = is_news || changes(call, "running") || call->request->dry_run;
    bool ok = true;
    object_copy(&reservation_schema, &draft, &live->reservation);
    object_free(&identity_schema, &draft.changed_by);
    object_copy(&identity_schema, &draft.changed_by, call->caller);
    VEC_EACH (name, &call->request->changed)
        ok = ok && take(call, *name, &draft, err);
    ok = ok && (!retimed || retime(call, live, &draft, err)) &&
         may_take(call, &live->reservation, &draft, err) && fit(call, live, &draft, retimed, err) &&
         (!is_weighed || reservation_weigh(call, &draft, err));
    if (ok && !call->request->dry_run)
        reservation_commit(call, live, &draft, is_news);
    object_free(&reservation_schema, &draft);
    return ok;
}
