#include "core/account_access.h"

#include "model/qos.h"
#include "sched/account_tree.h"

static bool is_beneath(const struct member *member, const char *account)
{
    for (; member; member = member->parent)
        if (text_equal(member->entry.name, account))
            return true;
    return false;
}

static bool list_allows(const struct strings *list, const char *name, const struct member *member)
{
    VEC_EACH (entry, list) {
        const char *bare = *entry + (**entry == '-' || **entry == '+');
        if (text_equal(bare, "*") || text_equal(bare, name) || is_beneath(member, bare))
            return **entry != '-';
    }
    return list->count == 0;
}

static bool queue_allows(const struct cluster *cluster, const char *name, const struct job *job,
                         struct error *err)
{
    const struct live_queue *live = cluster_queue(cluster, name);
    const char *qos = text_or(job->qos, NORMAL_QOS);
    if (!live)
        return true;
    const struct queue *queue = &live->queue;
    if (queue->acl_accounts.count &&
        !list_allows(&queue->acl_accounts, job->account,
                     job->account ? entry_find(&cluster->accounts->members, job->account) : NULL))
        return FAIL_ABOUT(err, ERR_UNKNOWN_ACCOUNT, text_or(job->account, ""),
                          "queue %s takes no job %s%.80s: name another account or queue", name,
                          job->account ? "of account " : "without an account",
                          text_or(job->account, ""));
    return list_allows(&queue->acl_qos, qos, NULL) ||
           FAIL_ABOUT(err, ERR_UNKNOWN_QOS, qos,
                      "queue %s takes no job of QoS %.80s: name another QoS or queue", name, qos);
}

static bool was_in(const struct job *old, const struct job *job, const char *queue)
{
    return old && text_equal(old->account, job->account) && text_equal(old->qos, job->qos) &&
           (text_equal(old->queue, queue) || strings_contain(&old->queues, queue));
}

bool account_access_allows(const struct cluster *cluster, const struct job *job,
                           const struct live_job *before, struct error *err)
{
    const struct job *old = before ? &before->job : NULL;
    VEC_EACH (name, &job->queues)
        if (!was_in(old, job, *name) && !queue_allows(cluster, *name, job, err))
            return false;
    return was_in(old, job, job->queue) || queue_allows(cluster, job->queue, job, err);
}
