/* What the files behind server/values.h share. */
#pragma once

#include "server/daemon.h"
#include "server/value_tasks.h"
#include "server/values.h"
#include "values/set.h"
#include "values/shelf.h"

/* For values that a hook sets, which no reply follows. */
#define NO_LINK INT64_C(-1)

struct pin {
    int64_t link;
    char *set;
    int64_t until_ms; /* in case nothing releases it */
};

/* The values of one request, on their way into a set. While `busy`, its task has them. */
struct upload {
    struct task task;
    struct values *values;
    int64_t link;
    bool busy;
    bool orphaned; /* its link closed while it was busy */

    struct set_draft draft;
    struct value_set set;
    size_t bytes;
    struct resources texts; /* to add to the set */
    struct buf arriving;    /* the pieces so far of one more */
    char *base;             /* a set whose other values it keeps, */
    struct strings dropped; /* but for these */
    char *key;              /* once it is published; NULL if it came out empty */

    struct request request;
    values_done *done;
    void *context;
};

struct values {
    struct daemon *daemon;
    char *shelf;
    bool is_shared;
    pthread_mutex_t store_lock; /* over these two. The loop never takes it. */
    struct store *store;
    int64_t store_epoch;
    struct tasks tasks;
    uv_sem_t
        turns; /* to pack or sync an upload: few, so that other jobs have a core and the disk */
    struct {
        VEC_FIELDS(struct upload *);
    } uploads;           /* those that await more pieces, or their request */
    struct ints readers; /* the uid behind each transfer to a command */

    uv_timer_t timer;
    struct task sweep;
    bool sweep_again; /* as soon as this one is done */
    atomic_bool stopping;
    pthread_mutex_t lock; /* over what follows */
    const char *doomed;   /* a set that the sweep is asking about; a pin clears it */
    struct {
        VEC_FIELDS(struct pin);
    } pins;
};

/* From any thread. */
void values_pin(struct values *values, int64_t link, const char *set);

/* These three use the store, so they are for tasks. The first puts a set of the shelf in a shared
 * store, and the second makes sure that the shelf has one. */
bool values_share(struct values *values, const char *set, struct error *err);
bool values_fetch(struct values *values, const char *set, struct error *err);
bool values_read_finished(struct values *values, int64_t id, struct jobs *jobs, struct error *err);

struct upload *upload_new(struct values *values, int64_t link);
void upload_free(struct upload *upload);
/* A task's work: adds `texts` to the draft; and the same, then publishes the set. */
void upload_store(struct task *task);
void upload_publish(struct task *task);
