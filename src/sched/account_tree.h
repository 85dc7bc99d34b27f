/* Accounts, users and QoS as the server holds them.
 *
 * An entry is never freed while the server runs, so a pointer to one stays good; deleting it only
 * clears `exists`. Every job has an association. Where none is defined, it has a guest: one that
 * does not exist, but inherits its account's limits and carries its usage. */
#pragma once

#include "model/qos.h"
#include "sched/accounts.h"

struct entry {
    char *name;
    bool exists;
    struct tree_link by_name;
    size_t mark; /* 0, but for the length of one request */
};

/* Besides resources' indices. RESOURCE_WALLTIME, like jobs, is 1 for each job. */
enum { COUNTED_JOBS = -1, COUNTED_BILLING = -2 };

struct spent {
    int64_t resource;
    double seconds;
};

/* See sched/fair_share.h. */
struct spending {
    VEC_FIELDS(struct spent);
    bool lasts;   /* it does not decay */
    bool unsaved; /* it is in the meter's list */
};

/* Limits that were made for one owner. They lapse with the generation; see sched/budget.h. */
struct counters {
    uint64_t generation;
    struct tree limits;
    struct choice *choices; /* of an association: the budgets that its jobs have had */
};

struct members {
    VEC_FIELDS(struct member *);
};

/* An account or an association. */
struct member {
    struct entry entry;
    struct account_def def;
    struct member *parent;
    struct person *person;    /* NULL in an account */
    struct spending spending; /* with all that is beneath it */
    struct counters counters;

    /* sched/fair_share.c's own. */
    struct member *above; /* the nearest ancestor that has shares of its own */
    struct members below;
    int64_t shares_below;
    int64_t associations; /* itself, or beneath it */
    int64_t before;       /* those beneath the siblings before it, */
    int64_t ahead;        /* less the ones that it ties with */
    double burden;
    size_t place;   /* in above->below */
    size_t settled; /* so many of `below` are still where they belong */
    uint64_t sorted;
};

struct person {
    struct entry entry;
    struct user_def def;
    struct members members; /* guests too, by the name of their account */
};

struct live_qos {
    struct entry entry;
    struct qos def;
    struct grade grade;
    double usage_factor;
    struct spending spending;
    struct counters counters;
};

struct accounts {
    struct tree members; /* each by name, so an account's associations are together */
    struct tree people;
    struct tree qos;
    struct member *root;
    struct live_qos *normal;
    struct person *last_person; /* one request asks for the same user many times */

    bool has_tree; /* there is more than root and its association */
    bool has_qos;  /* there is more than normal */
    bool is_plain; /* neither, and nothing is set on those three */
    int64_t top_priority;

    struct budgets *budgets;
    uint64_t generation;
    bool has_intake_room; /* a job may have left room under a limit on what is submitted */
    int64_t rerouted;
    int64_t ranked_to; /* the last job's id, while they are being ranked anew */
    bool ranks_moved;

    /* sched/fair_share.c's own. */
    double scale;
    int64_t scaled_at;
    int64_t half_life;
    bool is_arranged;
    bool has_news;
    uint64_t epoch;
    int64_t epoch_began;
};

#define ENTRY_OF(link) CONTAINER_OF(link, struct entry, by_name)
/* Those that do not exist too. */
// NOLINTBEGIN(bugprone-macro-parentheses)
#define ENTRY_EACH(type, item, tree) \
    for (struct type *item = entry_from(tree, ""); item; item = entry_next(&item->entry))
// NOLINTEND(bugprone-macro-parentheses)

/* With what exists from the start. */
struct accounts *accounts_new(void);
void accounts_free(struct accounts *accounts);

/* The first whose name is not before this. These three give the struct that the entry begins. */
void *entry_from(const struct tree *tree, const char *name);
void *entry_next(const struct entry *entry);
/* NULL unless it exists. `name` may be NULL. */
void *entry_find(const struct tree *tree, const char *name);

/* Each makes the entry if there is none. */
struct member *member_at(struct accounts *accounts, const char *name);
struct person *person_at(struct accounts *accounts, const char *name);
struct live_qos *qos_at(struct accounts *accounts, const char *name);

/* The user's association with the account, guest or not; NULL if there is none yet. */
struct member *person_member(const struct person *person, const char *account);
/* Of the account that the job names; if that is none that exists, of its owner's default. */
struct member *member_of(struct accounts *accounts, const struct job *job);
/* `normal`, if the job names none that exists. */
struct live_qos *qos_of(const struct accounts *accounts, const struct job *job);
bool member_may_use(const struct member *member, const char *qos);
/* Whether the user is a coordinator of it or of an account above it. `member` may be NULL. */
bool member_is_coordinated(const struct member *member, const char *user);

/* After a change, once the parents are linked: works out the flags above, and the grades. */
void accounts_review(struct accounts *accounts);
