/* Asking about accounts and usage. The answer comes a page at a time, in order of name. */
#pragma once

#include "model/qos.h"

enum account_topic {
    TOPIC_ACCOUNTS,     /* -> accounts, without associations */
    TOPIC_ASSOCIATIONS, /* -> accounts, with associations */
    TOPIC_USERS,        /* -> users */
    TOPIC_QOS,          /* -> qos */
    TOPIC_USAGE,        /* -> usage, of the periods that start in [since, until) */
};

enum { ACCOUNT_PAGE = 1000 };

struct account_query {
    enum account_topic topic;
    char *after;          /* the `next` of the page before */
    struct strings users; /* if not empty, only their records, associations and usage */
    bool with_usage;      /* fill `fair_share` and `load` */
    int64_t since;
    int64_t until; /* 0: no bound */
};

struct account_page {
    struct account_list accounts;
    struct user_list users;
    struct qos_list qos;
    struct usage_rows usage;
    char *next; /* NULL on the last page; any page may be empty */
};

extern const struct schema account_query_schema;
extern const struct schema account_page_schema;

/* The names of the usage rows that the next page may have lie strictly between these. */
void account_query_range(const struct account_query *query, struct buf *after, struct buf *before);
