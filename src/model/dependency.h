/* What a job waits for from other jobs. */
#pragma once

#include "model/attr.h"

/* The values of these enums are stored: add new ones at the end. */

enum dependency_kind {
    DEPEND_AFTER,        /* it has started or been cancelled, `delay` seconds ago */
    DEPEND_AFTER_OK,     /* it has succeeded; for an array, every task has */
    DEPEND_AFTER_NOT_OK, /* it has ended in any other way */
    DEPEND_AFTER_ANY,    /* it has ended */
    DEPEND_AFTER_CORR,   /* task by task, between two arrays; else as AFTER_OK */
    DEPEND_SINGLETON,    /* every earlier job of the same name and owner has ended; names no job */
    /* Each of these gives the named job the matching AFTER dependency on this one. That job must
     * have room for it in `awaited`, and be one that the caller may change. */
    DEPEND_BEFORE,
    DEPEND_BEFORE_OK,
    DEPEND_BEFORE_NOT_OK,
    DEPEND_BEFORE_ANY,
    DEPEND_RUN_ONE, /* of this job and those named, the first to start cancels the others */
};

/* Once it is met or has failed, it stays so. */
enum dependency_status { DEPEND_UNMET, DEPEND_MET, DEPEND_FAILED };

struct dependency {
    enum dependency_kind kind;
    int64_t job;
    int64_t task; /* an index, if `job` is an array; UNSET for all of it */
    int64_t delay;
    enum dependency_status status; /* the server's, */
    bool on_array;                 /* as is whether `job` is an array */
};

struct dependencies {
    struct {
        VEC_FIELDS(struct dependency);
    } list;
    int64_t awaited;        /* how many BEFORE dependencies other jobs are still to give it */
    bool any;               /* one is enough; else all must be met */
    bool must_have_run;     /* a job that was cancelled before it ran fails every kind */
    bool cancel_on_failure; /* else the job waits for ever */
    struct ints dependents; /* in a listing: the jobs that have waited for this one */
};

extern const struct schema dependency_schema;
extern const struct schema dependencies_schema;

/* Whether the job that has this kind waits for it. */
bool dependency_blocks(enum dependency_kind kind);
bool dependency_is_before(enum dependency_kind kind);
/* Of them all together. AFTER_CORR between arrays counts as met, since tasks wait one by one. */
enum dependency_status dependencies_status(const struct dependencies *dependencies);
