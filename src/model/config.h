/* The server's settings and its queues. Their attribute names are those of the qmgr language. */
#pragma once

#include "model/limit.h"
#include "model/node.h"
#include "model/preempt.h"

/* Unfinished jobs, and what the started ones hold. */
struct tally {
    int64_t queued;
    int64_t held;
    int64_t waiting; /* for their start time */
    int64_t running;
    int64_t ending;
    int64_t suspended; /* some of the running */
    int64_t begun;     /* arrays whose tasks have all become jobs */
    int64_t cpus;
    int64_t mem;
    int64_t nodes;
};

/* What a queue, and behind it the server, allows a job and gives it by default. */
struct job_rules {
    struct resources resources_max;
    struct resources resources_min;
    struct resources resources_default;
    struct resources default_chunk;
    int64_t default_mem_per_cpu;
    int64_t max_array_size;
    bool acl_user_enable;
    struct strings acl_users;
    bool acl_group_enable;
    struct strings acl_groups; /* by the group that the job runs as */
    bool acl_host_enable;
    struct strings acl_hosts;
    /* For all its running jobs together, if the resource is counted; else for each to match. */
    struct resources resources_available;
    struct resources resources_assigned; /* in a listing: counted ones, but for the tally's */
    struct quotas quotas;
};

enum queue_type { QUEUE_UNDEFINED, QUEUE_EXECUTION, QUEUE_ROUTE };

struct queue {
    char *name;
    int64_t number; /* queues are listed in the order that they were made */
    enum queue_type queue_type;
    int64_t priority;
    struct job_rules rules;
    struct strings route_destinations; /* a job goes to the first that takes it */
    bool from_route_only;
    struct strings acl_accounts; /* see core/account_access.h for these two */
    struct strings acl_qos;
    char
        *nodes; /* a host list; NULL: any. Unlike a node's `queues`, it keeps no other queue off. */
    struct strings node_names;      /* that list, expanded and sorted */
    bool has_own_nodes;             /* some node names it */
    int64_t kill_delay;             /* seconds from TERM to KILL */
    int64_t preempt_tier;           /* its jobs may preempt those of a lower one */
    struct strings preempt_targets; /* for its jobs that name none */
    /* These four are about its jobs as victims. */
    char *preempt_order;
    int64_t preempt_grace;       /* seconds of notice before REQUEUE and DELETE */
    int64_t preempt_exempt_time; /* UNSET: the scheduler's */
    bool always_suspendable;
    char *qos;             /* whose limits hold for all its jobs */
    char *billing_weights; /* see model/usage.h */
    int64_t reservation;   /* if not 0, it is that one's own, and goes with it */
    char *comment;
    bool enabled; /* accepts jobs */
    bool started; /* runs them */
    struct tally tally;
};

struct queues {
    VEC_FIELDS(struct queue);
};

enum policy { POLICY_EASY, POLICY_FCFS, POLICY_RESPONSIVE };

/* Which of the victims that are otherwise equal go first. */
enum preempt_sort { SORT_LEAST_LOST, SORT_YOUNGEST, SORT_SMALLEST };

#define DEFAULT_PREEMPT_ORDER "SCR"
#define DEFAULT_PREEMPT_PRIO "express_queue, normal_jobs"

/* qmgr's `sched` object. */
struct sched_settings {
    enum policy policy;
    int64_t max_starve;  /* a job that has waited this long goes before all that have waited less */
    int64_t size_weight; /* each CPU that a job asks for counts as this many seconds of age */
    int64_t preempt_queue_prio; /* a queue of this priority or more is express */
    char *preempt_prio;         /* see model/preempt.h for this and the next two */
    char *preempt_order;
    char *preempt_timeout;
    enum preempt_sort preempt_sort;
    int64_t preempt_exempt_time; /* a younger run is safe from SUSPEND and eviction */
    int64_t preempt_tries;       /* to start on a claim, before the job is held */
    char *checkpoint_action;     /* a program's path, or "signal" for the one built in */
    char *checkpoint_dir;        /* one that all hosts share; NULL: in each one's state folder */
    int64_t fairshare_weight;    /* the points of priority that a factor of 1 brings */
    int64_t qos_weight;
    int64_t fairshare_half_life; /* of usage; 0: it does not decay */
};

struct settings {
    char *name;         /* the second half of a PBS job id */
    char *cluster_name; /* for Slurm's commands and variables; NULL: CLUSTER_NAME */
    bool scheduling;
    struct strings managers; /* user@host, where the host may be or start with * */
    struct strings operators;
    char *default_queue;
    bool resv_enable; /* these three say which ordinary users may make reservations */
    bool acl_resv_user_enable;
    struct strings acl_resv_users;
    int64_t last_reservation;
    int64_t first_job_id; /* no later job has a lower one */
    char *reboot_program; /* a shell command, for rolls; there is no default */
    char *mailer;         /* NULL: the system's sendmail */
    char *mail_from;
    char *mail_domain;  /* added to an address that has none */
    int64_t mail_limit; /* messages about one user's jobs in a minute; 0: no mail */
    char *copy_command; /* see model/stage.h for this and the next */
    int64_t copy_timeout;
    int64_t stagein_retry;         /* how long a job waits after its stage-in has failed */
    char *unshared_nodes;          /* a host list: their jobs' output is spooled, then delivered */
    struct strings unshared_names; /* that list, expanded and sorted */
    int64_t certificate_lifetime;  /* of a host's, which is renewed halfway */
    struct node_policy nodes;
    bool require_association;
    bool query_other_jobs; /* else users see only their own jobs and usage */
    bool private_tmp;      /* each job has its own /tmp and /dev/shm */
    struct job_rules rules;
    int64_t backfill_depth; /* how many blocked jobs get a reserved start */
    char *job_sort_formula;
    struct strings restrict_res_to_release_on_suspend; /* CPUs are released in any case */
    struct sched_settings sched;
    char *comment;
    bool job_history_enable;
    int64_t job_history_duration;
    int64_t job_history_size; /* the most finished jobs that are kept; 0: no limit */
    char *version;
    char *leader; /* the host of the server that answers */
    int64_t started;
    bool closing; /* `berth down` has been asked for */
    struct tally tally;
};

extern const struct schema queue_schema;
extern const struct schema settings_schema;

extern const struct schema sched_settings_schema;

bool queue_uses_node(const struct queue *queue, const struct node *node);

int64_t tally_jobs(const struct tally *tally);
/* With a sign of -1, subtracts. */
void tally_add(struct tally *total, const struct tally *part, int64_t sign);
/* How long a finished job is shown, in seconds. */
int64_t history_life(const struct settings *settings);
