/* A part's folder, parts/JOB.RUN, which is all that an agent remembers of it across a restart.
 *
 *   record   what the part holds, and what must be cleared away; the agent writes it first
 *   channel  a socket that the agent binds before it forks and the shepherd then keeps, so that it
 *            takes connections exactly while someone could still run the script
 *   door     a socket by which logins join the job, while it runs
 *   result   made empty before the script can run, and filled once nothing is left of the job
 *   order    the launch order, for hooks; written once the start is over or a hook needs it
 *   outcome  the result so far, while end hooks run
 *   notice   what $BERTH_NOTICE names, while there is one
 *   script, nodes   the job's own, readable by its owner alone
 *
 * Nothing is synced on the way: only a reboot loses what was written, and the server sees that as a
 * new incarnation. */
#pragma once

#include "agent/ledger.h"
#include "agent/site.h"

#define SPOOL_SCRIPT "script"
#define SPOOL_NODES "nodes"
#define SPOOL_ORDER "order"
#define SPOOL_NOTICE "notice"
#define SPOOL_AFTER_PROFILES "after-profiles"

/* Read by later versions of the agent. */
struct record {
    struct part_status status; /* job_id, run, slots and mem */
    struct identity owner;
    char *token; /* random: names its temporary folders and marks its processes; NULL if lost */
    struct cgroups cgroups;
};

extern const struct schema record_schema;

/* The path of a part's folder. */
char *spool_folder(const struct site *site, const struct part_status *part);
/* Appends the job_id and run of every part that has a folder. */
bool spool_list(const struct site *site, struct part_statuses *parts, struct error *err);

bool spool_create(const char *folder, const struct record *record, struct error *err);
/* Initialises `record`. If a crash has taken the file, it has only job_id and run. */
void spool_read_record(const char *folder, const struct part_status *part, struct record *record);
/* Writes one of the job's own files. */
bool spool_give(const char *folder, const char *file, const struct buf *contents,
                const struct identity *owner, struct error *err);

/* Each returns a non-blocking socket that keeps messages apart, or -1 with errno set. */
int spool_listen(const char *folder);
int spool_listen_at(const char *folder, const char *file);
int spool_connect(const char *folder);

/* Marks the part as started. Returns the descriptor for spool_write_result(), or -1. */
int spool_mark(const char *folder, struct error *err);
/* After a failure it may be tried again. */
bool spool_write_result(int mark, const struct part_status *result);
void spool_note_outcome(const char *folder, const struct part_status *status);
/* Replaces `status` if an outcome was noted. */
bool spool_read_outcome(const char *folder, struct part_status *status);
/* For a part with no shepherd. Replaces `status` if there is a result. */
enum finding spool_inspect(const char *folder, struct part_status *status);

/* Any object of the agent's own, replaced atomically. Loading initialises it, even on failure. */
bool spool_save(const char *path, const struct schema *schema, const void *object,
                struct error *err);
bool spool_load(const char *path, const struct schema *schema, void *object);

void spool_sync(const char *folder);
void spool_erase(const char *folder);
