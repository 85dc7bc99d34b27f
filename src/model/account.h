/* The account tree and its users.
 *
 * The leaves of the tree are associations: one user in one account. An association is a `struct
 * account_def` whose name is ACCOUNT/USER, and whose parent is that account. */
#pragma once

#include "model/limit.h"
#include "model/usage.h"

#define ROOT_ACCOUNT "root"
#define ROOT_USER "root"

/* An account's part of the cluster. The fractions are in FLOAT_UNITs. */
struct fair_share {
    int64_t raw_usage;       /* seconds of billing, decayed */
    int64_t norm_shares;     /* of its siblings' shares */
    int64_t norm_usage;      /* of the whole cluster's usage */
    int64_t effective_usage; /* of its parent's usage */
    int64_t level;           /* norm_shares / effective_usage; UNSET if infinite */
    int64_t factor;          /* of an association: its rank among all, from 1 down towards 0 */
};

/* What the jobs of an account, with all beneath it, or of a QoS come to. */
struct load {
    int64_t jobs;                    /* started */
    int64_t submitted;               /* unfinished */
    struct figure_list tres;         /* what the started ones hold, */
    struct figure_list run_seconds;  /* times the walltime that they have left */
    struct figure_list used_seconds; /* decayed; what grp_tres_mins is judged by */
};

struct account_def {
    char *name;
    char *parent; /* NULL in the root; the server sets an association's */
    char *description;
    char *organization;
    struct strings coordinators; /* users who manage all that is beneath it */
    int64_t shares;
    bool shares_of_parent; /* fair share treats it as part of its parent */
    /* These three, and the max_ limits, hold beneath it until one is set again. */
    int64_t priority;   /* added to its jobs'; UNSET */
    struct strings qos; /* names; or +NAME and -NAME, to change the parent's list */
    char *default_qos;
    struct caps caps;

    /* In a listing. */
    struct strings usable_qos; /* sorted */
    struct fair_share fair_share;
    struct load load;
};

struct account_list {
    VEC_FIELDS(struct account_def);
};

enum admin_level { ADMIN_NONE, ADMIN_OPERATOR, ADMIN_MANAGER };

/* It is made with its first association, if not before, and goes with its last. The name need not
 * be that of a login. */
struct user_def {
    char *name;
    char *default_account;
    enum admin_level admin_level;
};

struct user_list {
    VEC_FIELDS(struct user_def);
};

/* What a waiting job's priority is made of, besides its own `priority` less `nice`. */
struct factors {
    int64_t total;
    int64_t fair_share; /* these three are points, */
    int64_t qos;
    int64_t account;
    int64_t fair_share_factor; /* and these two are before the weights, in FLOAT_UNITs */
    int64_t qos_factor;
};

extern const struct schema load_schema;
extern const struct schema account_schema;
extern const struct schema user_schema;
extern const struct schema factors_schema;

char *association_name(const char *account, const char *user);
/* The user's part of the name; NULL if it is an account's. */
const char *association_user(const char *name);
/* For accounts, users and QoS. */
bool account_name_is_valid(const char *name);
