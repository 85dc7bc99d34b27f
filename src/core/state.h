/* The core's state, shared by its files and by tests that check its invariants. */
#pragma once

#include "core/core.h"
#include "core/job_index.h"
#include "core/roster.h"
#include "model/metrics.h"
#include "model/trust_api.h"
#include "sched/cluster.h"

struct core {
    struct core_options options;
    int64_t now;
    struct cluster cluster;
    bool needs_pass;
    bool is_amid_changes; /* of the configuration: the jobs are filed anew after the last */
    bool awaits_agents;   /* after a restore; see core/silence.h */

    int64_t last_job_id;
    struct job_index index;      /* the unfinished jobs, and finished ones until they are on disk */
    struct tree jobs;            /* those of them that are awake, by id */
    struct dormitory *dormitory; /* see core/dormant.h */
    struct id_queue due;         /* members of cohorts, whose start time has come, */
    size_t due_taken;            /* and how many of those this turn has filed */
    struct ints late_watches;    /* see core/depend.c */
    struct tree timed;           /* by refile_at */
    struct tree unsaved;         /* changed since the last EVENT_SCHEDULE */
    struct tree retiring;        /* by save_serial */
    struct tree agents;          /* nodes by link */
    struct ints news;            /* see core/depend.h */
    int64_t last_serial;
    int64_t next_prune;
    struct meter *meter; /* see core/usage.h */

    struct hooking *hooking; /* see core/hook_state.h */

    struct trust *trust; /* see core/trust.h */

    struct stepping *stepping; /* see core/step_state.h */
    struct checkup checkup;    /* as agents were last told; see core/health.h */
    struct shuns *shuns;       /* see core/shun.h */

    struct rolls rolls;     /* by id; see core/roll.h */
    struct journal journal; /* see core/journal.h */

    struct feed *feed;             /* see core/event_feed.h */
    struct metric_counts counters; /* see core/metrics.h */
    struct api_tokens api_tokens;  /* by id; see core/web_tokens.h */

    struct roster claimants; /* jobs whose claims are on their nodes */
    struct roster yielders;  /* RUNNING jobs that are restrained, have notice or are banished */
    uint64_t claims_made;
    bool gpus_taken;   /* in this pass, on a node that kept room for them */
    uint64_t releases; /* rises whenever a node has more room */
    uint64_t round;    /* see core/claim.h */

    struct receipts *receipts; /* see core/receipts.h */
};

void core_emit(struct core *core, struct effect effect);
/* Returns the save's serial. */
int64_t core_save(struct core *core, enum record_kind kind, const void *object);
void core_delete(struct core *core, enum record_kind kind, const void *object);
PRINTF_LIKE(2) void core_log(struct core *core, const char *format, ...);
/* Adds the fields that every reply has. */
void core_reply(struct core *core, int64_t link, struct reply *reply, const struct job *files_of);
