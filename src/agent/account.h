/* A job's owner, as this node knows that user. A lookup can hang, so only a process that can be
 * killed without loss makes one. */
#pragma once

#include <sys/types.h>

#include "model/job.h"

struct account {
    char *home;
    char *shell;
    struct {
        VEC_FIELDS(gid_t);
    } groups; /* looked up only by root, who alone can take them on */
};

/* For the agent, before its loop: loads the name services once, so that no job has to. */
void account_prepare(void);

/* Takes on the owner's ids and groups for good. Fails unless the node agrees on who that is. */
bool account_become(const struct identity *owner, struct account *account, struct error *err);
/* The same with no lookup, and so with no supplementary groups. */
bool account_take_ids(const struct identity *owner, struct error *err);
void account_free(struct account *account);
