/* What accounts, QoS and quotas have to say about a job as it is submitted or altered. */

#include <stdlib.h>

#include "core/accounts.h"
#include "sched/account_caps.h"
#include "sched/budget.h"

/* Root's own association with the root account does not bind it to that. */
static void list_accounts(const struct accounts *accounts, const struct person *person,
                          struct buf *names)
{
    for (size_t i = 0; i < person->members.count; i++) {
        const struct member *member = person->members.items[i];
        if (!member->entry.exists ||
            (member->parent == accounts->root && text_equal(person->entry.name, ROOT_USER)))
            continue;
        buf_separate(names, ", ");
        buf_add_text(names, member->parent->entry.name);
    }
}

/* For a job whose owner has no association with the account that it names. */
static bool check_guest(const struct cluster *cluster, const struct person *person,
                        const struct job *job, enum role role, struct error *err)
{
    const char *user = job->owner.user;
    bool is_known =
        entry_find(&cluster->accounts->members, job->account) && !association_user(job->account);
    if (role >= ROLE_OPERATOR && (is_known || !job->account))
        return true;
    struct buf own = {0};
    list_accounts(cluster->accounts, person, &own);
    bool ok = !own.size && !cluster->settings.require_association;
    if (!ok && own.size)
        error_set(err, ERR_UNKNOWN_ACCOUNT, text_or(job->account, ""),
                  "%s has no association with account '%.80s': choose from %s", user,
                  text_or(job->account, ""), buf_text(&own));
    else if (!ok)
        error_set(err, ERR_UNKNOWN_ACCOUNT, text_or(job->account, ""),
                  "%s has no association, and this cluster requires one: ask a manager or a "
                  "coordinator for an account",
                  user);
    buf_free(&own);
    return ok;
}

static bool enrol_account(const struct cluster *cluster, struct job *job, enum role role,
                          struct error *err)
{
    struct accounts *accounts = cluster->accounts;
    const struct person *person = person_at(accounts, text_or(job->owner.user, ""));
    if (!job->account && accounts->has_tree)
        job->account = text_copy(person->def.default_account);
    const struct member *member = person_member(person, job->account);
    return (member && member->entry.exists) || check_guest(cluster, person, job, role, err);
}

static void list_qos(const struct accounts *accounts, const struct member *member,
                     struct strings *names)
{
    ENTRY_EACH (live_qos, qos, &accounts->qos)
        if (qos->entry.exists && member_may_use(member, qos->entry.name))
            strings_add(names, qos->entry.name);
}

/* The one that is set; or else normal, unless there is just one other to use. */
static char *default_qos(const struct accounts *accounts, const struct member *member)
{
    struct strings usable = {0};
    for (const struct member *up = member; up; up = up->parent)
        if (up->def.default_qos && member_may_use(member, up->def.default_qos))
            return text_copy(up->def.default_qos);
    if (!member_may_use(member, NORMAL_QOS))
        list_qos(accounts, member, &usable);
    char *name = text_copy(usable.count == 1 ? usable.items[0] : NORMAL_QOS);
    strings_free(&usable);
    return name;
}

/* A site with no accounts has nowhere to grant a QoS but the root, so until it does, all are open.
 */
static bool is_open(const struct accounts *accounts)
{
    const struct strings *list = &accounts->root->def.qos;
    return !accounts->has_tree && list->count == 1 && text_equal(list->items[0], NORMAL_QOS);
}

static bool enrol_qos(struct accounts *accounts, struct job *job, enum role role, struct error *err)
{
    const struct member *member = member_of(accounts, job);
    if (!job->qos)
        job->qos = default_qos(accounts, member);
    if (entry_find(&accounts->qos, job->qos) &&
        (role >= ROLE_OPERATOR || is_open(accounts) || member_may_use(member, job->qos)))
        return true;
    struct strings usable = {0};
    struct buf names = {0};
    list_qos(accounts, member, &usable);
    strings_join(&usable, ", ", &names);
    error_set(err, ERR_UNKNOWN_QOS, job->qos, "%s may use no QoS '%.80s' in account %s: %s%s",
              job->owner.user, job->qos, member->parent->entry.name,
              names.size ? "choose from " : "ask a manager for one", buf_text(&names));
    strings_free(&usable);
    buf_free(&names);
    return false;
}

/* Slurm keeps names in lower case, and its users' scripts write them in any. */
static void settle_case(const struct tree *known, char **name)
{
    if (!*name || entry_find(known, *name))
        return;
    char *lower = text_lower(text_copy(*name));
    if (entry_find(known, lower))
        text_set(name, lower);
    free(lower);
}

bool accounts_enrol(const struct cluster *cluster, struct job *job, enum role role,
                    struct error *err)
{
    struct accounts *accounts = cluster->accounts;
    settle_case(&accounts->members, &job->account);
    settle_case(&accounts->qos, &job->qos);
    if ((accounts->has_tree || cluster->settings.require_association) &&
        !enrol_account(cluster, job, role, err))
        return false;
    return (!accounts->has_tree && !accounts->has_qos) || enrol_qos(accounts, job, role, err);
}

int64_t accounts_walltime(const struct cluster *cluster, const struct queue *queue,
                          const struct job *job)
{
    struct accounts *accounts = cluster->accounts;
    struct cap_source source;
    if (accounts->is_plain || job->intrudes || queue->queue_type == QUEUE_ROUTE)
        return 0;
    struct cap_chain chain = cap_chain_of(accounts, member_of(accounts, job), job, queue);
    int64_t longest = cap_chain_max_wall(&chain, &source);
    return MAX_OF(longest, 0);
}

static bool refuse(const struct cluster *cluster, const struct limit *limit, const struct ask *ask,
                   const char *remedy, struct error *err)
{
    struct buf text = {0};
    char *word = limit_describe(cluster, limit, ask, &text);
    *text.data = 'i';
    error_set(err, ERR_ACCOUNT_LIMIT, word, "%s: %s", buf_text(&text), remedy);
    free(word);
    buf_free(&text);
    return false;
}

/* A change that asks for no more than the job had is always let through. */
static bool check_intake(const struct cluster *cluster, const struct ask *ask,
                         const struct live_job *before, struct error *err)
{
    VEC_EACH (limit, &ask->budget->intake) {
        int64_t more = limit_need(*limit, ask) - (before ? limit_held(*limit, before) : 0);
        if (more > 0 && more > level_room(&(*limit)->level, 0))
            return refuse(cluster, *limit, ask, "submit it when some jobs have gone", err);
    }
    return true;
}

static bool check_alone(const struct cluster *cluster, const struct queue *queue,
                        const struct job *job, const struct ask *ask, struct error *err)
{
    for (size_t i = 0; ask->budget && i < ask->budget->count; i++) {
        const struct limit *limit = ask->budget->items[i];
        if (!limit->soft && limit_need(limit, ask) > limit->level.capacity)
            return refuse(cluster, limit, ask, "ask for less", err);
    }
    return caps_allow(cluster, queue, job, err);
}

bool accounts_admit(const struct cluster *cluster, const struct job *job,
                    const struct live_job *before, struct error *err)
{
    const struct live_queue *queue = cluster_queue(cluster, job->queue);
    const struct budget *budget = budget_for(cluster, job, queue);
    struct cap_chain chain = cap_chain_of(cluster->accounts, NULL, job, &queue->queue);
    bool denies = queue->queue.queue_type != QUEUE_ROUTE && cap_chain_denies(&chain);
    if (!denies && (!budget || budget->intake.count == 0))
        return true;
    struct amounts totals = {0};
    struct ask ask = budget_ask(cluster, job, queue, &totals);
    bool ok = !denies || check_alone(cluster, &queue->queue, job, &ask, err);
    ask.tasks = job_is_array(job) ? &job->array.waiting : NULL;
    ok = ok && (!ask.budget || check_intake(cluster, &ask, before, err));
    VEC_FREE(&totals);
    return ok;
}
