/* Which limits a job is under: the caps of its QoS and accounts, then the quotas of its queue and
 * the server. The narrowest come first, since the first that is short is the one that is named. */

#include "sched/account_caps.h"
#include "sched/budget_store.h"

enum { MINUTE = 60 };
#define MOST_SECONDS_OF_USE (INT64_C(1) << 55)

enum reach { REACH_JOB, REACH_USER, REACH_ACCOUNT, REACH_ALL };

struct cap_row {
    const char *name;
    size_t offset;
    enum reach reach;
    bool is_list;
    enum timing timing;
    enum counting counting;
    const char *name_in_qos;
};

#define CAP(field, each) #field, offsetof(struct caps, field), REACH_##each
#define SUBMITTED .counting = COUNTING_UNFINISHED

static const struct cap_row narrow_rows[] = {
    {CAP(max_tres, JOB), true},
    {CAP(max_tres_mins, JOB), true, TIMING_LEFT},
    {CAP(max_jobs, USER), .name_in_qos = "max_jobs_per_user"},
    {CAP(max_submit_jobs, USER), SUBMITTED, "max_submit_jobs_per_user"},
    {CAP(max_tres_per_user, USER), true},
    {CAP(max_jobs_per_account, ACCOUNT)},
    {CAP(max_submit_jobs_per_account, ACCOUNT), SUBMITTED},
    {CAP(max_tres_per_account, ACCOUNT), true},
};

static const struct cap_row group_rows[] = {
    {CAP(grp_jobs, ALL)},
    {CAP(grp_submit_jobs, ALL), SUBMITTED},
    {CAP(grp_tres, ALL), true},
    {CAP(grp_tres_run_mins, ALL), true, TIMING_LEFT},
    {CAP(grp_tres_mins, ALL), true, TIMING_SPENT},
    {CAP(grp_wall, ALL), false, TIMING_SPENT},
};

struct drafting {
    struct cluster *cluster;
    const struct job *job;
    struct cap_chain chain;
    struct cap_source source;
};

/* With no name, it counts jobs. False if the resource is gone. */
static bool set_resource(const struct cluster *cluster, const char *name, struct limit *limit)
{
    const struct resource_def *def = name ? resource_def_named(&cluster->resources, name) : NULL;
    bool is_billing = text_equal(name, BILLING);
    limit->resource = name ? COUNTED_BILLING : COUNTED_JOBS;
    limit->type = name ? RESOURCE_FLOAT : RESOURCE_LONG;
    if (def && !is_billing) {
        limit->resource = def->index;
        limit->type = def->type;
    }
    return def || is_billing || !name;
}

/* Sets whose counter it is, and returns where that is kept. */
static struct counters *find_owner(const struct drafting *d, const struct cap_row *row,
                                   struct limit *limit)
{
    struct member *own = d->chain.member;
    struct live_qos *qos = d->source.qos;
    struct member *member = row->reach == REACH_USER ? own : d->source.member;
    limit->owner = qos ? qos->entry.name : member->entry.name;
    limit->spending = qos ? &qos->spending : &member->spending;
    limit->is_of_account = !qos || row->reach == REACH_ACCOUNT;
    if (qos && (row->reach == REACH_USER || row->reach == REACH_ACCOUNT)) {
        limit->each = row->reach == REACH_USER ? "user" : "account";
        limit->who = row->reach == REACH_USER ? own->person->entry.name : own->parent->entry.name;
    }
    return qos ? &qos->counters : &member->counters;
}

static void draft_cap(const struct drafting *d, const struct cap_row *row, const void *source,
                      const char *resource, int64_t amount)
{
    if (row->reach != REACH_ALL &&
        cap_chain_overrides(&d->chain, &d->source, row->offset, resource))
        return;
    struct limit limit = {
        .level.capacity = amount,
        .counting = row->counting,
        .timing = row->timing,
        .per_job = row->reach == REACH_JOB,
        .kind = d->source.kind,
        .attribute = d->source.qos ? text_or(row->name_in_qos, row->name) : row->name,
        .source = source,
    };
    if (!set_resource(d->cluster, row->timing && !resource ? "walltime" : resource, &limit))
        return;
    if (row->timing && resource) {
        double seconds = (double)amount / (double)budget_unit(limit.type) * MINUTE + 0.5;
        limit.level.capacity = (int64_t)MIN_OF(seconds, (double)MOST_SECONDS_OF_USE);
    }
    budgets_draft(d->cluster, find_owner(d, row, &limit), &limit);
}

static void draft_caps(struct drafting *d, const struct cap_row *rows, size_t count)
{
    for (struct cap_source source = {0}; cap_chain_next(&d->chain, &source);) {
        d->source = source;
        for (const struct cap_row *row = rows; row < rows + count; row++) {
            const void *field = (const char *)d->source.caps + row->offset;
            const struct resources *list = field;
            if (row->reach == REACH_ACCOUNT && !d->source.qos)
                continue;
            if (!row->is_list && *(const int64_t *)field != UNSET)
                draft_cap(d, row, field, NULL, *(const int64_t *)field);
            for (size_t i = 0; row->is_list && i < list->count; i++)
                draft_cap(d, row, &list->items[i], list->items[i].name, list->items[i].amount);
        }
    }
}

static bool has_own_entry(const struct quotas *quotas, const struct quota *each, const char *who)
{
    for (const struct quota *named = each + 1; named < quotas->items + quotas->count; named++) {
        if (!named->who || named->scope != each->scope || !text_equal(named->name, each->name) ||
            !text_equal(named->resource, each->resource))
            break;
        if (text_equal(named->who, who))
            return true;
    }
    return false;
}

/* `queue` is NULL for the server's. */
static void draft_quotas(const struct drafting *d, const struct quotas *quotas, const char *queue)
{
    static const char *const nouns[QUOTA_SCOPES] = {NULL, "user", "group", "project"};
    const struct job *job = d->job;
    const char *names[QUOTA_SCOPES] = {NULL, text_or(job->owner.user, ""),
                                       text_or(job->owner.group, ""),
                                       text_or(job->project, DEFAULT_PROJECT)};
    VEC_EACH (quota, quotas) {
        const char *who = names[quota->scope];
        if (quota->who ? !text_equal(quota->who, who) : has_own_entry(quotas, quota, who))
            continue;
        const struct quota_kind *kind = quota_kind_named(quota->name);
        unsigned trait = queue ? TRAIT_OVER_QUEUE : TRAIT_OVER_SERVER;
        struct limit limit = {
            .level.capacity = quota->amount,
            .soft = kind->is_soft ? trait : 0,
            .counting = kind->counting,
            .kind = queue ? "queue" : "server",
            .owner = queue,
            .attribute = kind->name,
            .each = nouns[quota->scope],
            .who = who,
            .source = quota,
        };
        if (set_resource(d->cluster, quota->resource, &limit))
            budgets_draft(d->cluster, &d->cluster->accounts->budgets->quotas, &limit);
    }
}

static const struct budget *draft(struct drafting *d, const struct live_queue *queue)
{
    struct cluster *cluster = d->cluster;
    struct budgets *budgets = cluster->accounts->budgets;
    draft_caps(d, narrow_rows, COUNT_OF(narrow_rows));
    draft_caps(d, group_rows, COUNT_OF(group_rows));
    draft_quotas(d, &queue->queue.rules.quotas, queue->queue.name);
    draft_quotas(d, &cluster->settings.rules.quotas, NULL);
    budgets->draft.prices = budget_prices(cluster, queue);
    budgets->draft.usage_factor = qos_of(cluster->accounts, d->job)->usage_factor;
    return budgets_finish(budgets);
}

static bool same_choice(const struct choice *a, const struct choice *b)
{
    return a->qos == b->qos && text_equal(a->queue, b->queue) && text_equal(a->group, b->group) &&
           text_equal(a->project, b->project);
}

/* `member` may be NULL, and is then looked up if it matters. */
static const struct budget *budget_of(const struct cluster *cluster, const struct job *job,
                                      const struct live_queue *queue, struct member *member)
{
    struct accounts *accounts = cluster->accounts;
    struct budgets *budgets = budgets_of(accounts);
    bool has_quotas = queue->queue.rules.quotas.count || cluster->settings.rules.quotas.count;
    if (job->intrudes || (accounts->is_plain && !has_quotas))
        return NULL;
    member = member ? member : member_of(accounts, job);
    struct counters *counters = counters_now(accounts, &member->counters);
    struct choice choice = {qos_of(accounts, job), queue->queue.name,
                            has_quotas ? job->owner.group : NULL, has_quotas ? job->project : NULL};
    for (const struct choice *made = counters->choices; made; made = made->next)
        if (same_choice(made, &choice))
            return made->budget;
    /* Only caches change: a new limit has nothing parked, and is over no soft bound. */
    struct drafting d = {(struct cluster *)cluster, job,
                         cap_chain_of(accounts, member, job, &queue->queue)};
    choice.budget = draft(&d, queue);
    choice.queue = budgets_keep_text(budgets, choice.queue);
    choice.group = budgets_keep_text(budgets, choice.group);
    choice.project = budgets_keep_text(budgets, choice.project);
    choice.next = counters->choices;
    counters->choices = budgets_keep(budgets, &choice, sizeof choice);
    return choice.budget;
}

const struct budget *budget_for(const struct cluster *cluster, const struct job *job,
                                const struct live_queue *queue)
{
    return budget_of(cluster, job, queue, NULL);
}

void budget_assign(const struct cluster *cluster, struct live_job *job)
{
    struct accounts *accounts = cluster->accounts;
    if (job->member) /* Saves a search among all users. */
        accounts->last_person = job->member->person;
    job->member = accounts->is_plain ? NULL : member_of(accounts, &job->job);
    job->budget = budget_of(cluster, &job->job, job->queue, job->member);
}
