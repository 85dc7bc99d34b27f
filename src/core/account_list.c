/* REQUEST_LIST_ACCOUNTS. */

#include <string.h>

#include "core/account_privacy.h"
#include "core/accounts.h"
#include "core/jobs.h"
#include "core/usage.h"
#include "sched/budget.h"
#include "sched/fair_share.h"

enum { PAGE_SCAN = 20 * ACCOUNT_PAGE };

struct listing {
    struct call *call;
    struct accounts *accounts;
    const struct account_query *query;
    struct account_page *page;
    bool sees_all;
};

/* `account` may be NULL. */
static bool may_see(const struct listing *l, const char *user, const struct member *account)
{
    const char *caller = l->call->caller->user;
    return l->sees_all || text_equal(user, caller) || member_is_coordinated(account, caller);
}

static bool wants(const struct listing *l, const char *user)
{
    return l->query->users.count == 0 || strings_contain(&l->query->users, user);
}

/* Each of these says whether it has added the entry to the page. An entry that is to have its
 * load is marked with its place there. */

static bool show_member(struct listing *l, struct entry *entry)
{
    struct member *member = (struct member *)entry;
    const char *user = member->person ? member->person->entry.name : NULL;
    bool is_seen = may_see(l, user, member);
    if (user && (l->query->topic != TOPIC_ASSOCIATIONS || !wants(l, user) || !is_seen))
        return false;
    struct account_def *shown = VEC_ADD(&l->page->accounts);
    object_copy(&account_schema, shown, &member->def);
    ENTRY_EACH (live_qos, qos, &l->accounts->qos)
        if (qos->entry.exists && member_may_use(member, qos->entry.name))
            strings_add(&shown->usable_qos, qos->entry.name);
    if (l->query->with_usage && is_seen) {
        entry->mark = l->page->accounts.count;
        shown->fair_share = fair_share_of(l->accounts, member);
        balance_show(l->call->core, &member->spending, &shown->load.used_seconds);
    }
    return true;
}

static bool show_person(struct listing *l, struct entry *entry)
{
    const struct person *person = (struct person *)entry;
    bool is_seen = may_see(l, entry->name, NULL);
    VEC_EACH (member, &person->members)
        is_seen = is_seen || ((*member)->entry.exists && may_see(l, NULL, *member));
    if (!is_seen || !wants(l, entry->name))
        return false;
    object_copy(&user_schema, VEC_ADD(&l->page->users), &person->def);
    return true;
}

static bool show_qos(struct listing *l, struct entry *entry)
{
    const struct live_qos *qos = (struct live_qos *)entry;
    struct qos *shown = VEC_ADD(&l->page->qos);
    object_copy(&qos_schema, shown, &qos->def);
    if (l->query->with_usage && l->sees_all) {
        entry->mark = l->page->qos.count;
        balance_show(l->call->core, &qos->spending, &shown->load.used_seconds);
    }
    return true;
}

static void add_figure(struct load *load, const char *name, double amount, int64_t unit,
                       int64_t seconds)
{
    figures_add(&load->tres, name, (int64_t)(amount + 0.5));
    figures_add(&load->run_seconds, name,
                (int64_t)MIN_OF(amount / (double)unit * (double)seconds, (double)UNLIMITED));
}

static void add_to_load(const struct core *core, const struct live_job *live, struct load *load)
{
    const struct cluster *cluster = &core->cluster;
    const struct job *job = &live->job;
    struct amounts *totals = &core->meter->totals;
    int64_t left = MAX_OF(job->walltime - run_elapsed(&job->run, core->now), 0);
    load->submitted += job_is_array(job) ? spans_size(&job->array.waiting) : 1 + live->followers;
    if (job->state == JOB_PENDING)
        return;
    load->jobs++;
    budget_totals(cluster, job, totals);
    add_figure(load, BILLING, budget_billing(budget_prices(cluster, live->queue), totals), 1, left);
    VEC_EACH (total, totals) {
        const struct resource_def *def = cluster_resource_at(cluster, total->resource);
        add_figure(load, def->name, (double)total->quantity, budget_unit(def->type), left);
    }
}

static void count_loads(const struct listing *l)
{
    const struct core *core = l->call->core;
    EACH_JOB (job, core) {
        if (job->job.state == JOB_FINISHED)
            continue;
        size_t mark = qos_of(l->accounts, &job->job)->entry.mark;
        if (mark)
            add_to_load(core, job, &l->page->qos.items[mark - 1].load);
        for (const struct member *up = job->member ? job->member : l->accounts->root; up;
             up = up->parent)
            if (up->entry.mark)
                add_to_load(core, job, &l->page->accounts.items[up->entry.mark - 1].load);
    }
}

static void list_entries(struct listing *l, const struct tree *tree,
                         bool (*show)(struct listing *, struct entry *))
{
    struct entry *first = entry_from(tree, text_or(l->query->after, ""));
    if (first && text_equal(first->name, l->query->after))
        first = entry_next(first);
    struct entry *entry = first;
    for (size_t seen = 1, shown = 0; entry && !l->page->next; seen++) {
        shown += entry->exists && show(l, entry);
        if (shown == ACCOUNT_PAGE || seen == PAGE_SCAN)
            l->page->next = text_copy(entry->name);
        entry = entry_next(entry);
    }
    if (l->query->with_usage)
        count_loads(l);
    for (; first != entry; first = entry_next(first))
        first->mark = 0;
}

static void list_usage(const struct listing *l)
{
    struct usage_rows *rows = &l->page->usage;
    size_t kept = 0;
    usage_list(l->call->core, l->query, &l->call->event->history->usage, l->page);
    VEC_EACH (row, rows) {
        if (wants(l, row->user) &&
            (l->sees_all || may_see(l, row->user, entry_find(&l->accounts->members, row->account))))
            rows->items[kept++] = *row;
        else
            object_free(&usage_row_schema, row);
    }
    rows->count = kept;
}

bool on_list_accounts(struct call *call, struct error *err)
{
    struct cluster *cluster = &call->core->cluster;
    const struct account_query *query = &call->request->account_query;
    struct listing l = {call, cluster->accounts, query, &call->reply.account_page,
                        privacy_sees_all(call)};
    if (!query->after && (query->with_usage || query->topic == TOPIC_USAGE))
        accounts_catch_up(call->core);
    if (query->topic == TOPIC_USAGE)
        list_usage(&l);
    else if (query->topic == TOPIC_USERS)
        list_entries(&l, &l.accounts->people, show_person);
    else if (query->topic == TOPIC_QOS)
        list_entries(&l, &l.accounts->qos, show_qos);
    else
        list_entries(&l, &l.accounts->members, show_member);
    return true;
}
