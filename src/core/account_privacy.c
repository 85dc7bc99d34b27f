#include "core/account_privacy.h"

#include "core/access.h"
#include "core/jobs.h"
#include "sched/account_tree.h"
#include "sched/reserved.h"

bool privacy_sees_all(const struct call *call)
{
    return call->core->cluster.settings.query_other_jobs || call->role >= ROLE_OPERATOR;
}

static bool has_listed_account(const struct call *call, const struct strings *accounts)
{
    const struct person *person =
        person_at(call->core->cluster.accounts, text_or(call->caller->user, ""));
    struct job_rules rules = {.acl_group_enable = true, .acl_groups = *accounts};
    VEC_EACH (member, &person->members)
        if ((*member)->entry.exists &&
            !access_refusing_list(&rules,
                                  &(struct identity){.group = (*member)->parent->entry.name}))
            return true;
    return accounts->count == 0;
}

bool privacy_sees_reservation(const struct call *call, const struct live_reservation *live)
{
    const struct reservation *reservation = &live->reservation;
    return privacy_sees_all(call) || reservation->maintenance ||
           reservation->owner.uid == call->caller->uid ||
           (!access_refusing_list(&live->queue->queue.rules, call->caller) &&
            has_listed_account(call, &reservation->accounts));
}

bool privacy_sees_queue(const struct call *call, const char *name)
{
    const struct cluster *cluster = &call->core->cluster;
    const struct live_queue *queue = privacy_sees_all(call) ? NULL : cluster_queue(cluster, name);
    const struct live_reservation *live = queue && queue->queue.reservation
                                              ? reserved_by_id(cluster, queue->queue.reservation)
                                              : NULL;
    return !live || privacy_sees_reservation(call, live);
}

/* One that has left memory cannot be told from another's, so it is hidden too. */
static bool hides(const struct call *call, int64_t id)
{
    const struct job *job = call_find_job(call, id);
    return id && !(job && access_may_see(call, job));
}

static void trim_run(const struct call *call, struct run *run)
{
    if (!hides(call, run->yielding.job))
        return;
    run->yielding.job = 0;
    if (run->outcome == OUTCOME_PREEMPTED)
        text_set(&run->note, "preempted to make room for another job");
}

static void trim_incidents(const struct call *call, struct incidents *incidents)
{
    for (size_t i = incidents->count; i-- > 0;) {
        struct incident *incident = &incidents->items[i];
        if (!hides(call, incident->job))
            continue;
        incident->job = 0;
        if (incident->kind != INCIDENT_DISPLACED)
            continue;
        object_free(&incident_schema, incident);
        VEC_REMOVE(incidents, i);
    }
}

void privacy_trim(struct call *call, struct job *view)
{
    if (privacy_sees_all(call) ||
        !(view->incidents.count || view->earlier_runs.count || view->claim.victims.count ||
          view->depend.dependents.count || view->run.yielding.job))
        return;
    struct job *own = VEC_ADD(&call->copies);
    object_copy(&job_schema, own, view);
    trim_run(call, &own->run);
    VEC_EACH (run, &own->earlier_runs)
        trim_run(call, run);
    trim_incidents(call, &own->incidents);
    for (size_t i = own->claim.victims.count; i-- > 0;)
        if (hides(call, own->claim.victims.items[i].job))
            VEC_REMOVE(&own->claim.victims, i);
    for (size_t i = own->depend.dependents.count; i-- > 0;)
        if (hides(call, own->depend.dependents.items[i]))
            VEC_REMOVE(&own->depend.dependents, i);
    view->run = own->run;
    view->earlier_runs = own->earlier_runs;
    view->incidents = own->incidents;
    view->claim = own->claim;
    view->depend = own->depend;
}
