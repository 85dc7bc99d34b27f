/* The jobs in memory: their states, and the indexes and counts that follow from them. Whoever
 * changes a job calls job_changed(), which files it anew and has it saved. */
#pragma once

#include "core/state.h"

/* Those that are awake, in order of id: all but some that wait. See core/dormant.h. */
#define EACH_JOB(live, core) \
    for (struct live_job * (live) = job_after(core, 0); (live); (live) = job_next(live))

void jobs_init(struct core *core);
void jobs_free(struct core *core);

/* Takes over what `job` owns. Follow with job_changed(), or job_file() if it is already stored. */
struct live_job *job_add(struct core *core, const struct job *job);
void job_drop(struct core *core, struct live_job *job);
/* For core/dormant.c: an entry gets an empty job, and loses one that is not filed. */
struct live_job *job_attach(struct core *core, struct job_entry *entry);
void job_detach(struct core *core, struct live_job *job);

/* Wakes it if it is dormant, which changes nothing that can be seen. */
struct live_job *job_find(const struct core *core, int64_t id);
bool job_is_in_memory(const struct core *core, int64_t id);
/* These two pass over dormant jobs. */
struct live_job *job_after(const struct core *core, int64_t id);
struct live_job *job_next(const struct live_job *job);

/* The one place where a state changes. A move that is not in its table is a bug, and aborts. */
void job_move(struct core *core, struct live_job *job, enum job_state to);
void job_changed(struct core *core, struct live_job *job);
/* For a change to a run that has no bearing on how it is filed. */
void job_touch(struct core *core, struct live_job *job);
/* Files it by its state, and by the settings as they are now. */
void job_file(struct core *core, struct live_job *job);
void job_unfile(struct core *core, struct live_job *job);
/* For a job that wakes, given one before it in its cohort, and for one that falls asleep. It stays
 * in every count. */
void job_file_like(struct core *core, struct live_job *job, const struct live_job *before);
void job_unfile_quietly(struct core *core, struct live_job *job);

/* Tells the driver. */
void job_announce(struct core *core, const struct live_job *job, enum news news);
void job_announce_by(struct core *core, const struct live_job *job, enum news news,
                     const struct identity *by, const struct strings *changed);
/* Adds a copy to the job's history, with the time, and announces it. Follow with job_changed(). */
void job_record(struct core *core, struct live_job *job, struct incident incident);

/* Has it saved if it has just become free to start. */
void job_note_eligible(struct core *core, struct live_job *job);
/* After a change to the settings, the queues or the resources. */
void jobs_file_all(struct core *core);
/* For a job whose run has begun. */
int64_t job_expected_end(struct core *core, struct live_job *job);

/* Files anew the jobs whose place the time has changed. */
void jobs_wake(struct core *core);
int64_t jobs_next_wake(const struct core *core);

void jobs_save(struct core *core);
/* Drops the finished jobs whose saves, up to `serial`, are on disk. */
void jobs_retire(struct core *core, int64_t serial);
