#include "core/usage.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/jobs.h"
#include "sched/budget.h"
#include "sched/fair_share.h"
#include "sched/planning.h"

#define ROW_OF(link) CONTAINER_OF(link, struct open_row, by_labels)
#define MOST_FIGURE 4e18

/* See sched/planning.h. */
enum { CHARGE_WORK = 80, STEP_WORK = 2 };

struct open_row {
    struct usage_row row;
    struct tree_link by_labels;
    bool is_unsaved;
    bool is_unstored;
    int64_t serial;
};

static int compare_labels(const struct tree_link *left, const struct tree_link *right)
{
    const struct usage_row *a = &ROW_OF(left)->row;
    const struct usage_row *b = &ROW_OF(right)->row;
    int order = compare_ints(a->start, b->start);
    order = order ? order : strcmp(a->user, b->user);
    order = order ? order : strcmp(text_or(a->account, ""), text_or(b->account, ""));
    order = order ? order : strcmp(a->queue, b->queue);
    return order ? order : strcmp(a->qos, b->qos);
}

void usage_open(struct core *core)
{
    core->meter = mem_alloc(1, sizeof *core->meter);
    core->meter->rows.compare = compare_labels;
    core->meter->swept = core->now;
}

static void drop(struct meter *meter, struct open_row *open)
{
    tree_remove(&meter->rows, &open->by_labels);
    object_free(&usage_row_schema, &open->row);
    free(open);
}

void usage_close(struct core *core)
{
    struct meter *meter = core->meter;
    while (meter->rows.root)
        drop(meter, ROW_OF(meter->rows.root));
    VEC_FREE(&meter->unsaved);
    VEC_FREE(&meter->unstored);
    VEC_FREE(&meter->balances);
    VEC_FREE(&meter->totals);
    VEC_FREE(&meter->figures);
    VEC_FREE(&meter->charge);
    free(meter);
}

/* A new row is named after the charge that opens it, which is made only once. */
static struct usage_row *row_for(struct core *core, const struct live_job *live, int64_t start)
{
    const struct job *job = &live->job;
    struct meter *meter = core->meter;
    bool has_account = live->member && core->cluster.accounts->has_tree;
    struct open_row probe = {
        {NULL, start, has_account ? live->member->parent->entry.name : job->account,
         (char *)text_or(job->owner.user, ""), job->queue, (char *)text_or(job->qos, NORMAL_QOS)}};
    struct tree_link *found = tree_find(&meter->rows, &probe.by_labels);
    struct open_row *open = found ? ROW_OF(found) : mem_alloc(1, sizeof *open);
    if (!found) {
        struct buf name = {0};
        usage_name_at(start, &name);
        buf_printf(&name, "/%" PRId64 ".%" PRId64 ".%" PRId64, job->id, job->run.number,
                   job->run.charged);
        object_copy(&usage_row_schema, &open->row, &probe.row);
        open->row.name = buf_take(&name);
        tree_add(&meter->rows, &open->by_labels);
    }
    if (!open->is_unsaved)
        *VEC_ADD(&meter->unsaved) = open;
    if (!open->is_unstored)
        *VEC_ADD(&meter->unstored) = open;
    open->is_unsaved = open->is_unstored = true;
    return &open->row;
}

/* What one second of a run comes to. */
struct rate {
    const struct amounts *totals;
    double billing;
    double factor;
};

static int64_t whole(double number)
{
    number = MAX_OF(MIN_OF(number, MOST_FIGURE), -MOST_FIGURE);
    return (int64_t)(number < 0 ? number - 0.5 : number + 0.5);
}

static double in_units(const struct resource_def *def, const struct amount *total)
{
    return (double)total->quantity / (double)budget_unit(def->type);
}

/* Rounds the run's total and not each charge, so that fractions are neither lost nor doubled. */
static void add_to_row(const struct cluster *cluster, const struct rate *rate, int64_t from,
                       int64_t to, struct usage_row *row)
{
    double billing = rate->billing * rate->factor;
    figures_add(&row->seconds, BILLING,
                whole(billing * (double)to) - whole(billing * (double)from));
    figures_add(&row->seconds, "walltime", to - from);
    VEC_EACH (total, rate->totals) {
        const struct resource_def *def = cluster_resource_at(cluster, total->resource);
        double amount = in_units(def, total);
        figures_add(&row->seconds, def->name,
                    whole(amount * (double)to) - whole(amount * (double)from));
    }
}

/* The seconds are those just before `end`; ones that are taken back are those just after it. */
static void add_to_rows(struct core *core, const struct live_job *job, const struct rate *rate,
                        int64_t seconds, int64_t end)
{
    int64_t sign = seconds < 0 ? -1 : 1;
    int64_t done = MAX_OF(job->job.run.charged, 0);
    int64_t time = seconds < 0 ? end : end - seconds;
    if (job->job.run.charged == UNSET)
        row_for(core, job, time - time % USAGE_PERIOD)->runs++;
    for (int64_t left = sign * seconds; left > 0;) {
        int64_t start = time - time % USAGE_PERIOD;
        int64_t step = MIN_OF(left, start + USAGE_PERIOD - time);
        add_to_row(&core->cluster, rate, done, done + sign * step, row_for(core, job, start));
        done += sign * step;
        time += step;
        left -= step;
    }
}

static void spend(struct spending *charge, int64_t resource, double seconds)
{
    if (seconds != 0)
        charge->items[charge->count++] = (struct spent){resource, seconds};
}

static void add_to_balances(struct core *core, const struct live_job *job, const struct rate *rate,
                            int64_t seconds)
{
    struct accounts *accounts = core->cluster.accounts;
    struct live_qos *qos = qos_of(accounts, &job->job);
    double weighed = (double)seconds * rate->factor;
    struct spending *charge = &core->meter->charge;
    charge->count = 0;
    VEC_RESERVE(charge, rate->totals->count + 2);
    spend(charge, COUNTED_BILLING, rate->billing * weighed);
    spend(charge, RESOURCE_WALLTIME, (double)seconds);
    VEC_EACH (total, rate->totals) {
        double amount = in_units(cluster_resource_at(&core->cluster, total->resource), total);
        spend(charge, total->resource, amount * weighed);
    }
    balances_advance(core);
    fair_share_charge(accounts, job->member, qos, charge);
    balance_changed(core, &job->member->entry, &job->member->spending);
    balance_changed(core, &qos->entry, &qos->spending);
}

static void note_room(struct core *core)
{
    core->cluster.version++;
    core->cluster.is_stuck = false;
    core->needs_pass = true;
}

/* Time that was still to come has become usage. */
static void recharge(struct core *core, struct live_job *job)
{
    VEC_EACH (limit, job->budget)
        if ((*limit)->timing == TIMING_SPENT)
            limit_remeasure(&core->cluster, *limit);
    budget_refund(&core->cluster, job);
    budget_charge(&core->cluster, job);
    note_room(core);
}

/* A replay of a trace has no reader for usage, unless it has accounts. */
static bool is_metered(const struct core *core)
{
    return !core->options.keeps_no_history || !core->cluster.accounts->is_plain;
}

void usage_charge(struct core *core, struct live_job *job)
{
    struct cluster *cluster = &core->cluster;
    struct run *run = &job->job.run;
    int64_t end = run->ended ? run->ended : core->now;
    int64_t due = MAX_OF(end - run->started - run_suspended(run, core->now), 0);
    int64_t seconds = due - MAX_OF(run->charged, 0);
    if (!is_metered(core) || due == run->charged || (seconds < 0 && !run->ended))
        return;
    if (run->yielding.restraint == METHOD_SUSPEND)
        end = MIN_OF(end, run->yielding.restrained_at);
    struct amounts *totals = &core->meter->totals;
    budget_totals(cluster, &job->job, totals);
    struct rate rate = {totals, budget_billing(budget_prices(cluster, job->queue), totals),
                        qos_of(cluster->accounts, &job->job)->usage_factor};
    add_to_rows(core, job, &rate, seconds, end);
    if (job->member && seconds)
        add_to_balances(core, job, &rate, seconds);
    run->charged = due;
    if (job->budget && job->budget->is_timed)
        recharge(core, job);
}

/* Returns the work that it took. */
static int64_t sweep_job(struct core *core, struct live_job *job)
{
    int64_t before = job->job.run.charged;
    if (job->job.state == JOB_RUNNING || job->job.state == JOB_ENDING)
        usage_charge(core, job);
    if (job->job.run.charged == before)
        return STEP_WORK;
    core_save(core, RECORD_JOB, &job->job);
    return CHARGE_WORK + STEP_WORK * (int64_t)job->job.run.parts.count;
}

void usage_sweep(struct core *core, int64_t seconds, int64_t slices)
{
    struct meter *meter = core->meter;
    int64_t slice = core->cluster.planning->slice;
    bool is_due = core->now < meter->swept || core->now >= meter->swept + seconds;
    if (!is_metered(core) || (meter->swept_to ? core->now == meter->paused_at : !is_due))
        return;
    meter->swept = meter->swept_to ? meter->swept : core->now;
    meter->paused_at = core->now;
    struct live_job *job = job_after(core, meter->swept_to);
    for (int64_t work = slice ? slices * slice : UNLIMITED; job && work > 0; job = job_next(job)) {
        work -= sweep_job(core, job);
        meter->swept_to = job->job.id;
    }
    if (job)
        return;
    meter->swept_to = 0;
    balances_advance(core);
    if (budgets_remeasure(&core->cluster))
        note_room(core);
}

int64_t usage_next_wake(const struct core *core)
{
    return core->meter->swept_to ? core->now + 1 : INT64_MAX;
}

void usage_save(struct core *core)
{
    VEC_EACH (open, &core->meter->unsaved) {
        (*open)->serial = core_save(core, RECORD_USAGE, &(*open)->row);
        (*open)->is_unsaved = false;
    }
    core->meter->unsaved.count = 0;
    balances_save(core);
}

void usage_stored(struct core *core, int64_t serial)
{
    struct meter *meter = core->meter;
    size_t left = 0;
    VEC_EACH (open, &meter->unstored) {
        (*open)->is_unstored = (*open)->is_unsaved || (*open)->serial > serial;
        if ((*open)->is_unstored)
            meter->unstored.items[left++] = *open;
    }
    meter->unstored.count = left;
    for (struct tree_link *first; (first = tree_first(&meter->rows));) {
        if (ROW_OF(first)->is_unstored || ROW_OF(first)->row.start + USAGE_PERIOD > core->now)
            return;
        drop(meter, ROW_OF(first));
    }
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const struct usage_row *)a)->name, ((const struct usage_row *)b)->name);
}

/* Shallow copies, by name. */
static struct usage_rows unstored_rows(const struct meter *meter, const struct account_query *query)
{
    struct usage_rows rows = {0};
    struct buf after = {0};
    struct buf before = {0};
    account_query_range(query, &after, &before);
    VEC_EACH (open, &meter->unstored)
        if (strcmp((*open)->row.name, buf_text(&after)) > 0 &&
            strcmp((*open)->row.name, buf_text(&before)) < 0)
            *VEC_ADD(&rows) = (*open)->row;
    if (rows.count)
        qsort(rows.items, rows.count, sizeof *rows.items, compare_names);
    buf_free(&after);
    buf_free(&before);
    return rows;
}

void usage_list(const struct core *core, const struct account_query *query,
                const struct usage_rows *stored, struct account_page *page)
{
    struct usage_rows fresh = unstored_rows(core->meter, query);
    size_t old = 0;
    size_t new = 0;
    while (!page->next && (old < stored->count || new < fresh.count)) {
        int order = old == stored->count ? 1 : -1;
        if (old < stored->count && new < fresh.count)
            order = compare_names(&stored->items[old], &fresh.items[new]);
        const struct usage_row *row = order < 0 ? &stored->items[old] : &fresh.items[new];
        old += order <= 0;
        new += order >= 0;
        object_copy(&usage_row_schema, VEC_ADD(&page->usage), row);
        if (page->usage.count == ACCOUNT_PAGE)
            page->next = text_copy(row->name);
    }
    VEC_FREE(&fresh);
}
