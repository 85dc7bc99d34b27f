#include "sched/account_caps.h"

#include <stdlib.h>

#include "sched/budget.h"

struct cap_chain cap_chain_of(const struct accounts *accounts, struct member *member,
                              const struct job *job, const struct queue *queue)
{
    struct live_qos *own = qos_of(accounts, job);
    struct live_qos *of_queue = entry_find(&accounts->qos, queue->qos);
    if (!of_queue || of_queue == own)
        return (struct cap_chain){{own}, member};
    if (own->def.flags & QOS_OVER_QUEUE)
        return (struct cap_chain){{own, of_queue}, member};
    return (struct cap_chain){{of_queue, own}, member};
}

bool cap_chain_next(const struct cap_chain *chain, struct cap_source *source)
{
    struct live_qos *qos = chain->qos[0];
    struct member *member = source->member ? source->member->parent : chain->member;
    if (source->caps)
        qos = source->qos == chain->qos[0] ? chain->qos[1] : NULL;
    if (qos)
        *source = (struct cap_source){&qos->def.caps, "qos", qos->entry.name, qos};
    else if (member)
        *source =
            (struct cap_source){&member->def.caps, "account", member->entry.name, NULL, member};
    return qos || member;
}

static const void *field_of(const struct cap_source *source, size_t offset)
{
    return (const char *)source->caps + offset;
}

bool cap_chain_overrides(const struct cap_chain *chain, const struct cap_source *source,
                         size_t offset, const char *resource)
{
    for (struct cap_source at = {0}; cap_chain_next(chain, &at) && at.caps != source->caps;) {
        const void *field = field_of(&at, offset);
        if ((resource ? resources_get(field, resource) : *(const int64_t *)field) != UNSET)
            return true;
    }
    return false;
}

bool cap_chain_denies(const struct cap_chain *chain)
{
    unsigned flags = chain->qos[0]->def.flags | (chain->qos[1] ? chain->qos[1]->def.flags : 0);
    return flags & QOS_DENY_ON_LIMIT;
}

int64_t cap_chain_max_wall(const struct cap_chain *chain, struct cap_source *source)
{
    for (*source = (struct cap_source){0}; cap_chain_next(chain, source);)
        if (source->caps->max_wall != UNSET)
            return source->caps->max_wall;
    return UNSET;
}

void caps_name_owner(const char *kind, const char *name, struct buf *out)
{
    const char *user = name && text_equal(kind, "account") ? association_user(name) : NULL;
    if (!name)
        buf_printf(out, "the %s", kind);
    else if (user)
        buf_printf(out, "user %s in account %.*s", user, (int)(user - name - 1), name);
    else
        buf_printf(out, "%s %s", text_equal(kind, "qos") ? "QoS" : kind, name);
}

/* One job before one queue. */
struct bounds {
    const struct cluster *cluster;
    const struct queue *queue;
    const struct job *job;
    struct cap_chain chain;
    struct cap_source source;
    struct error *err;
};

static bool refuse(const struct bounds *b, const char *attribute, const struct resource *cap,
                   int64_t asked)
{
    char *name = text_format("%s%s%s", attribute, cap->name ? "." : "", text_or(cap->name, ""));
    char *word = text_format("%s.%s", b->source.kind, name);
    struct buf text = {0};
    buf_add_text(&text, "It is outside a limit of ");
    caps_name_owner(b->source.kind, b->source.name, &text);
    buf_printf(&text, ": %s is ", name);
    resource_format_amount(cap->type, cap->amount, &text);
    buf_add_text(&text, asked == UNSET ? ", and the job has no walltime" : ", and the job needs ");
    if (asked != UNSET)
        resource_format_amount(cap->type, asked, &text);
    error_set(b->err, ERR_ACCOUNT_LIMIT, word, "%s", buf_text(&text));
    buf_free(&text);
    free(word);
    free(name);
    return false;
}

/* The least that its fullest node must give. */
static int64_t on_one_node(const struct demand *demand, const char *resource)
{
    int64_t most = 0;
    VEC_EACH (chunk, &demand->chunks) {
        struct chunk together = *chunk;
        struct demand one = *demand;
        together.count = chunk->count ? 1 : demand->per_node;
        if (chunk->count && demand->max_nodes)
            together.count = (chunk->count + demand->max_nodes - 1) / demand->max_nodes;
        else if (demand->per_node)
            together.count = MIN_OF(demand->per_node, MAX_OF(chunk->count, together.count));
        one.chunks = (struct chunks){&together, 1};
        one.min_nodes = one.max_nodes = 1;
        one.required_hosts.count = one.resources.count = 0;
        int64_t amount = job_amount(&(struct job){.demand = one}, resource);
        most = MAX_OF(most, amount);
    }
    return most;
}

static int64_t in_all(const struct bounds *b, const char *resource)
{
    if (!text_equal(resource, BILLING))
        return job_amount(b->job, resource);
    struct amounts totals = {0};
    cluster_pool_amounts(b->cluster, &b->job->demand, &totals);
    double billing = budget_billing(
        budget_prices(b->cluster, cluster_queue(b->cluster, b->queue->name)), &totals);
    VEC_FREE(&totals);
    return (int64_t)MIN_OF(billing * FLOAT_UNIT + 0.5, (double)UNLIMITED);
}

static bool check_maxima(const struct bounds *b)
{
    const struct caps *caps = b->source.caps;
    VEC_EACH (cap, &caps->max_tres_per_node) {
        int64_t asked = on_one_node(&b->job->demand, cap->name);
        if (asked > cap->amount &&
            !cap_chain_overrides(&b->chain, &b->source, offsetof(struct caps, max_tres_per_node),
                                 cap->name))
            return refuse(b, "max_tres_per_node", cap, asked);
    }
    return true;
}

static bool check_minima(const struct bounds *b)
{
    VEC_EACH (cap, &b->source.caps->min_tres) {
        int64_t asked = in_all(b, cap->name);
        if (asked < cap->amount &&
            !cap_chain_overrides(&b->chain, &b->source, offsetof(struct caps, min_tres), cap->name))
            return refuse(b, "min_tres", cap, asked);
    }
    return true;
}

bool caps_allow(const struct cluster *cluster, const struct queue *queue, const struct job *job,
                struct error *err)
{
    struct accounts *accounts = cluster->accounts;
    if (accounts->is_plain || job->intrudes)
        return true;
    struct cap_chain chain = cap_chain_of(accounts, member_of(accounts, job), job, queue);
    struct bounds b = {cluster, queue, job, chain, .err = err};
    int64_t longest = cap_chain_max_wall(&chain, &b.source);
    if (longest != UNSET && (job->walltime == 0 || job->walltime > longest))
        return refuse(&b, "max_wall",
                      &(struct resource){.amount = longest, .type = RESOURCE_DURATION},
                      job->walltime ? job->walltime : UNSET);
    for (b.source = (struct cap_source){0}; cap_chain_next(&chain, &b.source);)
        if (!check_maxima(&b) || !check_minima(&b))
            return false;
    return true;
}

bool caps_find_too_small(const struct cluster *cluster, const struct queue *queue,
                         const struct job *job)
{
    struct accounts *accounts = cluster->accounts;
    struct error ignored;
    if (accounts->is_plain)
        return false;
    struct cap_chain chain = cap_chain_of(accounts, member_of(accounts, job), job, queue);
    for (struct bounds b = {cluster, queue, job, chain, .err = &ignored};
         cap_chain_next(&chain, &b.source);)
        if (!check_minima(&b))
            return true;
    return false;
}
