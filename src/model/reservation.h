/* A reservation: part of the cluster, kept over a period for the jobs that are sent to it.
 *
 *   WAITING -> OPEN -> CLOSING
 *
 * A standing one goes from OPEN back to WAITING until its last occurrence, on the same nodes each
 * time. It is CLOSING from its end, or its deletion, until its jobs have gone. Being degraded is a
 * condition of the first two: some of its parts are lost, and no other node can take them yet.
 *
 * Maintenance is a reservation of whole hosts that is always confirmed, and overrides the others.
 */
#pragma once

#include "base/limits.h"
#include "model/job.h"

/* The values of these enums are stored: add new ones at the end. */

enum reservation_state { RESERVATION_WAITING, RESERVATION_OPEN, RESERVATION_CLOSING };

/* What maintenance does with the jobs that would run into it. */
enum overlap {
    OVERLAP_LEAVE,
    OVERLAP_REQUEUE,     /* as it opens */
    OVERLAP_PREEMPT,     /* as it opens, each by its own order */
    OVERLAP_REQUEUE_NOW, /* as soon as it is made */
    OVERLAP_REFUSE,      /* it is not made over any */
};

/* What a reservation holds of one node. */
struct reserved_part {
    char *node;
    struct ints chunks; /* how many of each group in the demand */
    int64_t cpus;
    int64_t mem;
    struct resources resources; /* the other counted ones */
    bool lost;                  /* the node is down, offline, gone or due for maintenance */
};

struct reserved_parts {
    VEC_FIELDS(struct reserved_part);
};

struct reservation {
    int64_t id;
    char *queue; /* its own: R12, S12 or M12. With the server's name, that is its PBS id. */
    char *name;  /* if it was made in Slurm's dialect, no other has this */
    enum dialect dialect;
    struct identity owner;
    enum reservation_state state;
    char *comment;
    int64_t created;
    int64_t modified;
    struct identity changed_by; /* who last altered or deleted it; no user if it ran out */

    /* Of the present or next occurrence. A request gives any two. */
    int64_t start;
    int64_t end;
    int64_t duration;
    char *rule; /* an iCalendar RRULE, if it is standing */
    char *zone; /* the rule's; NULL: the server's */
    /* The starts of the occurrences after that one. In a request the driver sets it, from the rule,
     * to those of all. */
    struct ints later;
    int64_t later_duration;
    int64_t occurrence; /* from 1 */
    int64_t idle_limit; /* if not 0, an occurrence ends once it has had no job for this long */
    int64_t idle_since;

    struct demand demand; /* for maintenance, the server makes it: a chunk for each host */
    char *partition;      /* the queue whose nodes it may have; NULL: those that no queue owns */
    bool any_node;        /* or any at all: an operator's choice, as is the next */
    bool ignore_jobs;     /* it is confirmed as if no job ran */
    int64_t from_job;     /* it takes its demand and its time from that job, which moves into it */
    struct reserved_parts parts;
    char *trouble; /* why it is degraded; NULL if it is not */
    char *moved;   /* why it last changed nodes */

    bool maintenance;
    struct strings hosts;  /* maintenance takes these, */
    bool all_hosts;        /* or every node, even one added later, */
    struct strings except; /* but for these */
    enum overlap running;

    /* Who may send it jobs: those whom every list that is not empty allows. See core/access.h. */
    struct strings users;
    struct strings groups;
    struct strings origins;
    struct strings accounts;

    unsigned mail_events;
    char *mail_users;
    struct strings spellings; /* NAME=VALUE, as the user wrote them, for a dialect to show again */
};

struct reservations_list {
    VEC_FIELDS(struct reservation);
};

/* What has just happened to one, for accounting and hooks. */
enum reservation_news {
    RESERVATION_ASKED,     /* followed by one of the next two */
    RESERVATION_DENIED,    /* and so it never existed */
    RESERVATION_CONFIRMED, /* also after a change of times or nodes */
    RESERVATION_DEGRADED,
    RESERVATION_BEGAN,   /* an occurrence did */
    RESERVATION_ENDED,   /* an occurrence ran out; it is CLOSING if that was its last */
    RESERVATION_DELETED, /* by `changed_by`, in place of ENDED */
};

/* A running job that maintenance overlaps. */
struct hit_job {
    int64_t id;
    int64_t array_id; /* as in the job */
    int64_t array_index;
    char *user;
    struct strings nodes; /* those of the maintenance */
    int64_t end;          /* of its walltime; 0 if it has none */
    bool can_go;          /* in the way that the maintenance asks */
    bool is_kept;         /* by admin-suspend */
};

/* What maintenance does, or would do, to the rest of the cluster. */
struct impact {
    struct {
        VEC_FIELDS(struct hit_job);
    } jobs;
    struct reservations_list reservations; /* the ordinary ones that it overlaps */
    int64_t idle;        /* core-seconds before it opens, if no other job starts on its hosts */
    int64_t clear_start; /* the earliest that would hit nothing; 0 if a job has no end */
};

extern const struct schema reserved_part_schema;
extern const struct schema reservation_schema;
extern const struct schema impact_schema;

/* R, S or M. */
char reservation_letter(const struct reservation *reservation);
/* What jobs and Slurm's commands call it: its name if that is unique, else its queue's. */
const char *reservation_label(const struct reservation *reservation);
/* By its label or its queue. */
bool reservation_is_called(const struct reservation *reservation, const char *name);
int64_t reservation_cpus(const struct reservation *reservation);
/* In UTC, since the core knows no zone: 2030-01-02T09:00:00Z. Commands turn it into theirs. */
void reservation_format_time(int64_t time, struct buf *out);

/* Given two of the start, the end and the duration, works out the third. */
bool reservation_settle_times(struct reservation *reservation, struct error *err);
