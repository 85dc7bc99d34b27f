/* What a command asks of the server, and the reply. One request has one reply. */
#pragma once

#include "model/account_query.h"
#include "model/config.h"
#include "model/context.h"
#include "model/edit.h"
#include "model/event_feed.h"
#include "model/hook_request.h"
#include "model/job.h"
#include "model/metrics.h"
#include "model/node.h"
#include "model/reservation.h"
#include "model/roll.h"
#include "model/step.h"
#include "model/trust.h"
#include "model/trust_api.h"
#include "model/why.h"

/* Each names the fields of the request that it reads, then those of the reply that it fills. The
 * values are sent: add new ones at the end. */
enum request_kind {
    REQUEST_NONE,
    REQUEST_SUBMIT,     /* job, files, refuse_unfit, wait_over_limit -> job_id */
    REQUEST_CANCEL,     /* targets, force, purge -> failures */
    REQUEST_HOLD,       /* targets, holds -> failures */
    REQUEST_RELEASE,    /* targets, holds -> failures */
    REQUEST_ALTER,      /* targets, job, changed, wait_over_limit -> failures */
    REQUEST_SIGNAL,     /* targets, signal -> failures */
    REQUEST_REQUEUE,    /* targets, holds (set as it requeues), force, revive -> failures */
    REQUEST_WAIT,       /* one target -> jobs, once it has finished */
    REQUEST_READ_FILES, /* one target -> files */
    REQUEST_LIST_JOBS,  /* targets or filter, with_estimates -> jobs, next */
    /* skip_nodes, first_node -> settings, resources, queues, nodes, next_node */
    REQUEST_LIST_CLUSTER,
    REQUEST_CONFIGURE, /* change */
    REQUEST_CLOSE,     /* starts no more jobs, cancels those that run, and replies at once */
    REQUEST_TRY,       /* as a submit, but changes nothing -> jobs, with an estimate and a claim */
    REQUEST_WHY,       /* one target -> the same; why, if it is PENDING */
    REQUEST_SWAP,      /* two waiting targets exchange their places in line */
    /* targets -> failures. Starts each now, whatever is ahead of it and whatever its queue's state,
     * if it fits. With `force`, job.demand has chunks that each name a host, in place of the job's
     * own, and it starts there even if they are busy. */
    REQUEST_RUN,
    REQUEST_SUSPEND, /* targets, keeper -> failures */
    REQUEST_RESUME,  /* the same keeper; each resumes as soon as it has room */
    /* changes, dry_run -> failed_change, object. Of accounts, users and QoS: all or none are made.
     * They are checked against each other at the end, so one may name what a later one creates. */
    REQUEST_CONFIGURE_ACCOUNTS,
    REQUEST_LIST_ACCOUNTS, /* account_query -> account_page */
    REQUEST_CHANGE_HOOK,   /* these two: hook -> hook */
    REQUEST_READ_HOOKS,
    /* reservation, dry_run -> job_id (its id, even if it is denied), reservations, impact */
    REQUEST_RESERVE,
    /* These three name one in reservation.queue, by its queue or its label. */
    REQUEST_RESERVE_ALTER,     /* reservation, changed, dry_run -> as above */
    REQUEST_UNRESERVE,         /* force: even if jobs run in it */
    REQUEST_LIST_RESERVATIONS, /* with no name, all -> reservations */
    REQUEST_ROLL,              /* roll, job, files -> job_id (its id) */
    REQUEST_STEER_ROLL,        /* roll.id, roll.state */
    REQUEST_LIST_ROLLS,        /* roll.id, or with 0, all -> rolls */
    REQUEST_START_STEP,        /* these six: see model/step.h */
    REQUEST_REJOIN_STEP,
    REQUEST_SIGNAL_STEP,
    REQUEST_LIST_STEPS,
    REQUEST_ATTEND,
    REQUEST_RELINQUISH,
    REQUEST_TRUST,  /* trust -> trust. It has no key, since no receipt may hold a token. */
    REQUEST_SHRINK, /* targets, job.demand.excluded_hosts (to give up) -> failures */
    /* changes, windows, hook_changes, dry_run -> failed_change, object. All or none are made. The
     * windows and then the hooks count as further changes. No script is checked. */
    REQUEST_CONFIGURE_ALL,
    /* changes -> failed_change, object; or the settings, resources, queues, nodes and account_page
     * that they would give a cluster which has nothing. */
    REQUEST_PREVIEW_CONFIG,
    REQUEST_LIST_JOURNAL, /* filter.after -> journal, next */
    REQUEST_READ_FEED,    /* feed -> feed */
    REQUEST_READ_METRICS, /* -> metrics */
    REQUEST_API_TOKEN,    /* api_token -> api_tokens */
};

/* An array as a whole means it and all its unfinished tasks. */
struct job_ref {
    int64_t id;
    char *tasks; /* array indices, as in base/ranges.h; NULL for the whole job */
};

struct job_refs {
    VEC_FIELDS(struct job_ref);
};

/* A listing comes a page at a time, in order of id. With targets it has exactly the jobs of those
 * ids, finished or not, and only `after` is read. */
struct job_filter {
    int64_t after;          /* the `next` of the page before */
    struct ints uids;       /* empty: everyone's */
    int64_t finished_since; /* also those that finished at or after this time; UNSET: none */
    int64_t array_id;       /* if not 0, only the tasks of that array that are jobs */
    bool brief; /* leave out what no table shows (see core/list_brief.c), and allow echoes */
};

enum config_verb { CONFIG_SET, CONFIG_CREATE, CONFIG_DELETE };
enum config_kind {
    CONFIG_SERVER,
    CONFIG_QUEUE,
    CONFIG_NODE,
    CONFIG_RESOURCE,
    CONFIG_SCHED,
    CONFIG_ACCOUNT,
    CONFIG_USER,
    CONFIG_QOS,
    CONFIG_HOOK, /* only as management hooks hear of it */
};

/* Applies to all the named objects, or to none. */
struct config_change {
    enum config_verb verb;
    enum config_kind kind;
    struct strings names; /* none for the server or the scheduler */
    struct edits edits;
};

struct config_changes {
    VEC_FIELDS(struct config_change);
};

/* A change that was made. See core/journal.h. */
struct journal_entry {
    char *name; /* its number, padded so that the store keeps the order */
    int64_t number;
    int64_t when;
    char *user;
    char *host;
    struct config_change change;
};

struct journal {
    VEC_FIELDS(struct journal_entry);
};

struct request {
    enum request_kind kind;
    /* Unique to one change, and the same when it is retried: the server then repeats its reply. */
    char *key;
    struct job_refs targets;
    struct job job;
    struct job_files files;
    struct strings changed; /* the names of the attributes of `job` to take */
    bool refuse_unfit;      /* refuse a job that no number of the present nodes could run */
    bool wait_over_limit;   /* let a job outside its queue's limits wait, instead of refusing it */
    bool force;             /* do not wait for the nodes; requeue even if not rerunnable */
    bool purge;             /* remove a finished job from history */
    bool revive;            /* a requeue may bring back a finished job */
    bool no_mail;           /* a cancel sends none */
    unsigned holds;
    struct job_signal signal;
    enum keeper keeper;
    struct job_filter filter;
    bool with_estimates;
    bool skip_nodes;
    char *first_node; /* asks only for the page of nodes that starts here */
    struct config_change change;
    struct config_changes changes;
    bool dry_run;
    struct account_query account_query;
    struct hook_request hook;
    struct reservation reservation;
    struct roll roll;
    struct step step;
    struct step_filter step_filter;
    bool immediate;
    struct trust_request trust;
    struct reservations_list windows;
    struct hook_requests hook_changes;
    bool lenient; /* to create what exists sets it, and to delete what does not is no fault */
    char *bearer; /* an API token's secret: the request is its maker's, and may only read */
    struct feed_query feed;
    struct api_token_request api_token;
};

struct failure {
    int64_t target; /* an index into the request's targets */
    struct error error;
};

struct failures {
    VEC_FIELDS(struct failure);
};

/* In a brief listing, a job that is the same as the one before it, but for these. A long queue is
 * mostly of such jobs. */
struct echo {
    int64_t id;
    int64_t position;
    char *name;
    int64_t after; /* the id of the last job that is given in full */
};

struct echoes {
    VEC_FIELDS(struct echo);
};

struct reply {
    struct error error; /* the whole request was refused */
    char *object;       /* which of a change's names it was refused for */
    char *server;       /* these three are always set */
    int64_t now;
    enum role role; /* the caller's, to the cluster */
    char *cluster;  /* the setting cluster_name */
    int64_t job_id;
    struct failures failures; /* the other targets succeeded */
    struct jobs jobs;
    struct echoes echoes;
    int64_t next; /* 0 on the last page */
    struct job_files files;
    struct settings settings;
    struct resource_defs resources;
    struct queues queues;
    struct nodes nodes; /* in the order of host_compare() */
    char *next_node;    /* the `first_node` of the next page; NULL on the last */
    struct why why;
    int64_t failed_change; /* an index into `changes` */
    struct account_page account_page;
    struct hook_reply hook;
    struct reservations_list reservations; /* by id */
    struct impact impact;
    struct rolls rolls; /* by id */
    struct steps steps;
    bool more_steps;
    struct trust_reply trust;
    struct journal journal;
    struct feed_page feed;
    struct metrics metrics;
    struct api_tokens api_tokens;
};

/* How long a command may retry, and how long the server must remember a key, in seconds. */
enum { RETRY_LIMIT = 120, RECEIPT_LIFE = 600 };

extern const struct schema error_schema;
extern const struct schema failure_schema;
extern const struct schema config_change_schema;
extern const struct schema journal_entry_schema;
extern const struct schema request_schema;
extern const struct schema reply_schema;

/* Whether it can change something, and so needs a key. */
bool request_is_change(enum request_kind kind);

/* Moves a further page of nodes into the listing, with its error and its `next_node`; frees it. */
void reply_add_nodes(struct reply *listing, struct reply *page);

bool job_filter_wants_owner(const struct job_filter *filter, int64_t uid);
bool job_filter_matches(const struct job_filter *filter, const struct job *job);
