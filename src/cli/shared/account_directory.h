/* A command's copy of the accounts, users, QoS and usage that its caller may see. */
#pragma once

#include "model/request.h"

#define TOPIC_BIT(topic) (1U << (topic))
#define WHOLE_TREE (TOPIC_BIT(TOPIC_ASSOCIATIONS) | TOPIC_BIT(TOPIC_USERS) | TOPIC_BIT(TOPIC_QOS))

struct branch {
    const struct account_def *account;
    size_t depth;
};

struct directory {
    struct reply cluster;    /* without nodes */
    struct account_page all; /* accounts and users by name; QoS in the order that they were made */
    /* Each account, then its associations, then the accounts beneath it. */
    struct {
        VEC_FIELDS(struct branch);
    } tree;
};

/* Reads every page of the topics, with the rest of the query as in `like`, which may be NULL.
 * A failure is in cluster.error. Free the directory whatever the result. */
bool directory_read(struct directory *directory, unsigned topics, const struct account_query *like);
void directory_free(struct directory *directory);

/* Each is NULL if there is none, or `name` is. */
const struct account_def *directory_account(const struct directory *directory, const char *name);
const struct user_def *directory_user(const struct directory *directory, const char *name);
const struct qos *directory_qos(const struct directory *directory, const char *name);

/* An account's name; for an association, its account's. */
const char *account_of(const struct account_def *account);
/* Whether it is one of the named accounts, or lies beneath one. */
bool directory_is_within(const struct directory *directory, const struct account_def *account,
                         const struct strings *names);
