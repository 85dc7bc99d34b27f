/* Qualities of service: a priority, a place in preemption, a price, and limits. */
#pragma once

#include "model/account.h"

#define NORMAL_QOS "normal"

enum qos_flag {
    QOS_DENY_ON_LIMIT = 1 << 0, /* a job that alone is over a limit is refused, and does not wait */
    QOS_OVER_QUEUE = 1 << 1,    /* its max_ limits go before those of the queue's QoS */
    QOS_NO_DECAY = 1 << 2,      /* its own usage does not fade */
};

struct qos {
    char *name;
    int64_t number; /* they are listed in the order that they were made */
    char *description;
    int64_t priority;
    struct strings preempt; /* the QoS whose jobs its jobs may preempt */
    /* For its jobs as victims; see model/preempt.h. With NULL or UNSET, their queue decides. */
    char *preempt_order;
    int64_t preempt_grace;
    int64_t preempt_exempt_time;
    char *usage_factor; /* a decimal number; NULL: 1 */
    unsigned flags;
    struct caps caps;
    struct load load; /* in a listing */
};

struct qos_list {
    VEC_FIELDS(struct qos);
};

extern const struct schema qos_schema;

bool qos_usage_factor(const struct qos *qos, double *factor, struct error *err);
