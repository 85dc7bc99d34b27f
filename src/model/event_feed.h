/* The feed of events: what has lately happened to jobs, nodes and reservations, for those who would
 * otherwise poll.
 *
 * Ids rise by one with each event. A server that begins to lead starts from the date in
 * microseconds, which is beyond every id that an earlier one gave out. So an id is either within
 * what the server remembers, and a reader goes on exactly from there, or the reader is told that it
 * may have missed something. */
#pragma once

#include "model/job.h"

enum { FEED_PAGE = 1000 };

/* The values are sent: add new ones at the end. */
enum feed_kind {
    FEED_MISSED, /* stands for events that are no longer known */
    FEED_JOB_QUEUED,
    FEED_JOB_STARTED,
    FEED_JOB_REQUEUED,
    FEED_JOB_FINISHED,
    FEED_JOB_CANCELLING,
    FEED_JOB_ALTERED,
    FEED_JOB_HELD,
    FEED_JOB_RELEASED,
    FEED_JOB_PREEMPTED,
    FEED_JOB_SUSPENDED,
    FEED_JOB_RESUMED,
    FEED_NODE_CHANGED,
    FEED_NODE_DELETED,
    FEED_RESERVATION_CONFIRMED,
    FEED_RESERVATION_DEGRADED,
    FEED_RESERVATION_BEGAN,
    FEED_RESERVATION_ENDED,
    FEED_RESERVATION_DELETED,
};

/* It has nothing that a listing would hide from anyone who may see its subject. */
struct feed_item {
    int64_t id;
    int64_t time;
    enum feed_kind kind;
    char *name; /* a job's own; a node's; a reservation's label */
    int64_t uid;
    char *user;
    char *queue;

    int64_t job;
    int64_t array_id; /* these two: of a task */
    int64_t array_index;
    int64_t run;
    char *account;
    enum outcome outcome; /* these three: once a run has ended */
    int64_t exit_code;
    int64_t exit_signal;
    enum method method; /* of a preemption, */
    int64_t for_job;    /* and whom it was for; 0 if that is hidden, or was maintenance */

    char *state; /* of a node */

    int64_t reservation;
    bool maintenance;
};

struct feed_items {
    VEC_FIELDS(struct feed_item);
};

struct feed_query {
    int64_t after;    /* an event's id; 0: from the oldest that is remembered; UNSET: from now */
    struct ints jobs; /* if not empty, only events of those jobs and their tasks */
    /* If there is nothing after that id, the reply waits until there may be, or for a few seconds.
     * It is then empty, and the reader asks again: so the server keeps nothing for a slow one. */
    bool wait;
};

struct feed_page {
    struct feed_items items;
    int64_t last; /* the `after` of the next query; 0 after a wait: the same again */
    bool more;    /* which would not wait */
};

extern const struct schema feed_item_schema;
extern const struct schema feed_query_schema;
extern const struct schema feed_page_schema;
