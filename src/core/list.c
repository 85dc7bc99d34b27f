/* The requests that only read jobs: listings, a job's files, why it waits, and waiting for it. */

#include "base/ranges.h"
#include "core/access.h"
#include "core/account_privacy.h"
#include "core/accounts.h"
#include "core/call.h"
#include "core/dormant.h"
#include "core/jobs.h"
#include "core/list_brief.h"
#include "sched/explain.h"
#include "sched/pass.h"
#include "sched/why.h"

/* A page is bounded by what it holds and by what it looks at, so no listing holds up the loop. */
enum { PAGE_JOBS = 500, ECHOES_PER_JOB = 2, PAGE_PARTS = 50000, PAGE_SCAN = 10000 };
/* For more owners than this, to look at every job is quicker than to merge their lists. */
enum { MERGED_OWNERS = 16 };

/* A shallow copy has room for no change to its demand, so this makes a deep one. */
static const struct job *without_hidden(struct call *call, const struct job *job)
{
    struct job *copy = NULL;
    VEC_EACH (def, &call->core->cluster.resources) {
        if (!(def->flag & RESOURCE_INVISIBLE) || !demand_find(&job->demand, def->name))
            continue;
        if (!copy)
            object_copy(&job_schema, copy = VEC_ADD(&call->copies), job);
        resources_remove(&copy->demand.resources, def->name);
        resources_remove(&copy->demand.node_resources, def->name);
        VEC_EACH (chunk, &copy->demand.chunks)
            resources_remove(&chunk->resources, def->name);
        VEC_EACH (part, &copy->run.parts)
            resources_remove(&part->resources, def->name);
    }
    return copy ? copy : job;
}

static struct job *add_view(struct call *call, const struct job *job)
{
    const struct cluster *cluster = &call->core->cluster;
    struct job *view = VEC_ADD(&call->reply.jobs);
    *view = access_view(call->role < ROLE_OPERATOR ? without_hidden(call, job) : job,
                        access_to_job(call->role, call->caller, job));
    if (job->state == JOB_FINISHED)
        return view;
    const struct live_job *live = CONTAINER_OF(job, const struct live_job, job);
    view->depend.dependents = live->entry->dependents ? *live->entry->dependents : (struct ints){0};
    view->run.yielding.returns = live->returns < FOREVER ? live->returns : 0;
    view->factors = accounts_factors(call->core, live);
    if (job->state != JOB_PENDING)
        return view;
    struct buf text = {0};
    bool is_brief = call->request->filter.brief;
    if (call->request->kind != REQUEST_LIST_JOBS || call->request->targets.count == 1)
        explain_allow(cluster);
    view->reason = explain(cluster, live, call->core->now, &text);
    if (view->reason == REASON_LIMIT)
        view->reason_limit = explain_limit(cluster, live, call->core->now, &text);
    view->reason_text = is_brief ? NULL : buf_take(&text);
    buf_free(&text);
    view->array.live = (int64_t)live->tasks.count;
    view->array.started = live->started_tasks;
    if (pass_has_estimate(cluster, live, call->core->now))
        view->estimate = live->estimate;
    return view;
}

void call_show(struct call *call, const struct job *job)
{
    struct job *view = add_view(call, job);
    if (call->request->filter.brief)
        brief_abridge(view);
    privacy_trim(call, view);
}

void call_show_claim(struct call *call, const struct live_job *job)
{
    if (job->has_claim)
        return;
    struct job *holder = objects_add(&job_schema, &call->copies);
    pass_foresee_claim(&call->core->cluster, job, call->core->now, &holder->claim);
    struct job *view = &call->reply.jobs.items[call->reply.jobs.count - 1];
    view->claim = holder->claim;
    privacy_trim(call, view);
}

static bool has_expired(const struct call *call, const struct job *job)
{
    return job->state == JOB_FINISHED &&
           job->run.ended + history_life(&call->core->cluster.settings) <= call->core->now;
}

/* With no entry, `job` is from history. A dormant job is read, but not woken. */
static void show(struct call *call, const struct job_entry *entry, const struct job *job)
{
    struct live_job copy;
    if (!entry || entry->awake) {
        call_show(call, job);
        return;
    }
    dormant_peek(entry, &copy);
    call_show(call, &copy.job);
    *VEC_ADD(&call->copies) = copy.job;
}

static void list_targets(struct call *call)
{
    struct ints ids = {0};
    VEC_EACH (target, &call->request->targets)
        if (target->id > call->request->filter.after)
            *VEC_ADD(&ids) = target->id;
    ranges_normalise(&ids);
    for (size_t i = 0; i < ids.count && i < HISTORY_PAGE; i++) {
        const struct job_entry *entry = index_find(&call->core->index, ids.items[i]);
        const struct job *job =
            entry ? &dormant_likeness(entry)->job : call_find_job(call, ids.items[i]);
        if (job && !has_expired(call, job) && access_may_see(call, job))
            show(call, entry, job);
    }
    call->reply.next = ids.count > HISTORY_PAGE ? ids.items[HISTORY_PAGE - 1] : 0;
    VEC_FREE(&ids);
}

/* An array's tasks come after it, and are never dormant. */
static const struct job_entry *entry_after(const struct core *core, const struct job_filter *filter,
                                           int64_t id)
{
    if (!filter->array_id)
        return index_after(&core->index, id,
                           filter->uids.count <= MERGED_OWNERS ? &filter->uids : NULL);
    const struct live_job *job = job_after(core, MAX_OF(id, filter->array_id));
    return job ? job->entry : NULL;
}

/* Merges memory and history by id. A job that is in both is newer in memory. */
static void list_page(struct call *call)
{
    const struct job_filter *filter = &call->request->filter;
    const struct history *history = call->event->history;
    const struct job_entry *next = entry_after(call->core, filter, filter->after);
    size_t old = 0;
    size_t parts = 0;
    const struct job_entry *shown = NULL;
    call->reply.next = history->more_after;
    for (size_t seen = 1; next || old < history->jobs.count; seen++) {
        const struct job *job = old < history->jobs.count ? &history->jobs.items[old] : NULL;
        const struct job_entry *entry = next && (!job || next->stamp.id <= job->id) ? next : NULL;
        int64_t id = entry ? entry->stamp.id : job->id;
        old += job && job->id == id;
        if (history->more_after && id > history->more_after)
            return;
        if (entry) {
            job = &dormant_likeness(entry)->job;
            next = entry_after(call->core, filter, id);
        }
        if (job_filter_matches(filter, job) && !has_expired(call, job) &&
            access_may_see(call, job) && !(filter->brief && brief_echo(call, shown, entry))) {
            show(call, entry, job);
            shown = entry;
            parts += job->run.parts.count;
        }
        if (call->reply.jobs.count + call->reply.echoes.count / ECHOES_PER_JOB >= PAGE_JOBS ||
            parts >= PAGE_PARTS || seen == PAGE_SCAN) {
            call->reply.next = id;
            return;
        }
    }
}

bool on_list_jobs(struct call *call, struct error *err)
{
    if (call->request->with_estimates)
        pass_estimate(&call->core->cluster, call->core->now);
    if (call->request->targets.count)
        list_targets(call);
    else
        list_page(call);
    return true;
}

static const struct job *only_target(const struct call *call, struct error *err)
{
    const struct job_refs *targets = &call->request->targets;
    const struct job *job = targets->count == 1 ? call_find_job(call, targets->items[0].id) : NULL;
    if (job && access_may_see(call, job))
        return job;
    error_set(err, ERR_UNKNOWN_JOB, "", "there is no such job");
    return NULL;
}

bool on_read_files(struct call *call, struct error *err)
{
    const struct job *job = only_target(call, err);
    if (!job)
        return false;
    if (access_to_job(call->role, call->caller, job) == ROLE_NONE)
        return FAIL(err, ERR_DENIED, "only its owner, an operator or a manager may read a job");
    call->files_of = job;
    return true;
}

bool on_why(struct call *call, struct error *err)
{
    struct core *core = call->core;
    const struct job *job = only_target(call, err);
    if (!job)
        return false;
    if (job->state == JOB_PENDING) {
        why_work_out(&core->cluster, job_find(core, job->id), core->now, &call->reply.why);
        accounts_explain(call, job_find(core, job->id), &call->reply.why);
        pass_estimate(&core->cluster, core->now);
    }
    call_show(call, job);
    if (job->state == JOB_PENDING)
        call_show_claim(call, job_find(core, job->id));
    return true;
}

bool on_wait(struct call *call, struct error *err)
{
    const struct job *job = only_target(call, err);
    if (!job)
        return false;
    call->deferred = job->state != JOB_FINISHED;
    if (call->deferred)
        *VEC_ADD(&job_find(call->core, job->id)->waiters) = call->event->link;
    else
        call_show(call, job);
    return true;
}

void reply_with_job(struct core *core, int64_t link, const struct job *job, enum role role)
{
    struct call call = {core, .caller = &job->owner, .role = ROLE_OWNER};
    struct job view = access_view(without_hidden(&call, job), role);
    privacy_trim(&call, &view);
    object_init(&reply_schema, &call.reply);
    call.reply.jobs = (struct jobs){&view, 1};
    core_reply(core, link, &call.reply, NULL);
    VEC_EACH (copy, &call.copies)
        object_free(&job_schema, copy);
    VEC_FREE(&call.copies);
}

void waiters_answer(struct core *core, struct live_job *job)
{
    VEC_EACH (link, &job->waiters)
        reply_with_job(core, *link, &job->job, ROLE_NONE);
    VEC_FREE(&job->waiters);
}
