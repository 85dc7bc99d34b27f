/* Which news of a job its owner has asked to be mailed, and the news that exists only for that. The
 * driver writes and sends the messages. */
#pragma once

#include "core/state.h"

enum mail_topic {
    MAIL_ABOUT_NOTHING,
    MAIL_ABOUT_START,
    MAIL_ABOUT_END,
    MAIL_ABOUT_FAILURE,
    MAIL_ABOUT_REQUEUE,
    MAIL_ABOUT_PREEMPTION, /* the job is requeued or deleted, or its last incident says how */
    MAIL_ABOUT_COPY,       /* its last incident has the fault */
    MAIL_ABOUT_TIME,
    MAIL_ABOUT_DEPENDENCY,
};

/* For an EFFECT_NEWS. Each gives one message at most. */
enum mail_topic mail_topic_of(const struct effect *news);
/* The share of its walltime that the job was last warned of having used. */
int64_t mail_percent_warned(const struct job *job);

/* When the job's next warning about its walltime is due, or FOREVER. */
int64_t mail_next_warning(const struct job *job);
void mail_warn_of_time(struct core *core, struct live_job *job);
void mail_warn_of_dependency(struct core *core, struct live_job *live);

/* For `run.mailed`, so that nothing is sent about the run's end. */
enum {
    MAIL_ANY_END = MAIL_END | MAIL_RUN_END | MAIL_FAIL | MAIL_ABORT | MAIL_BAD_EXIT |
                   MAIL_TIME_LIMIT | MAIL_STAGE_OUT
};

bool mail_check_settings(const struct settings *settings, struct error *err);
