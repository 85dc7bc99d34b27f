/* The caps that a job is under, in the order that the first to set a max_ limit wins: its queue's
 * QoS, its own, its association, and the accounts above that. */
#pragma once

#include "sched/account_tree.h"

struct cap_source {
    const struct caps *caps;
    const char *kind; /* "qos" or "account" */
    const char *name;
    struct live_qos *qos;
    struct member *member; /* if it is no QoS */
};

struct cap_chain {
    struct live_qos *qos[2]; /* the second may be NULL */
    struct member *member;
};

struct cap_chain cap_chain_of(const struct accounts *accounts, struct member *member,
                              const struct job *job, const struct queue *queue);
/* From an empty source to the first, and so on. False after the last. */
bool cap_chain_next(const struct cap_chain *chain, struct cap_source *source);
/* Whether an earlier source sets the number at that offset in its caps; or with a resource, has
 * that in the list there. */
bool cap_chain_overrides(const struct cap_chain *chain, const struct cap_source *source,
                         size_t offset, const char *resource);
bool cap_chain_denies(const struct cap_chain *chain);
/* The max_wall that wins, and where from; UNSET if there is none. */
int64_t cap_chain_max_wall(const struct cap_chain *chain, struct cap_source *source);

/* The caps on a job that a budget does not count: max_wall, max_tres_per_node and min_tres.
 * ERR_ACCOUNT_LIMIT if it is outside one. */
bool caps_allow(const struct cluster *cluster, const struct queue *queue, const struct job *job,
                struct error *err);

/* "account physics", "user ada in account physics", "QoS low", "queue workq", "the server". */
void caps_name_owner(const char *kind, const char *name, struct buf *out);
/* Whether it is under a min_tres. */
bool caps_find_too_small(const struct cluster *cluster, const struct queue *queue,
                         const struct job *job);
