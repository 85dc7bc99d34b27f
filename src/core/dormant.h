/* Keeping a million waiting jobs in little memory, and out of every walk over the jobs.
 *
 *   alone  --- it has waited while `most_awake` others came --->  an awake member  <--->  dormant
 *     ^------------------------- it changes ---------------------------'
 *
 * A job alone is an ordinary live_job. One that simply waits (model/pack.h) joins a cohort of jobs
 * that are like it (sched/cohort.h), where it has a packed copy. While it is dormant that copy and
 * its entry are all there is of it. It wakes when it is looked up by id, and when the job before it
 * leaves the cohort or is set aside by the scheduler.
 *
 * 1. The first member, the leader, is awake. So what is true of some job's queue, account or
 *    demand, but for its scale, is true of an awake job's. New settings need only file those anew.
 * 2. The leader is counted, in tallies and limits, for its dormant `followers` too. Waking and
 *    sleeping therefore change no count, and ask for no pass.
 * 3. Eligible members are in order of position, age and time of eligibility all at once, so that
 *    this is the order in line of those of one scale. A job that would break it joins another
 *    cohort.
 * 4. Members that wait for a start time are in the order of that, so only the leader needs a timer.
 * 5. A member equals its packed copy: job_changed() takes it out of the cohort.
 * 6. Jobs fall asleep only at the end of EVENT_SCHEDULE, and during loading. So a pointer to a
 *    waiting job is good for one event, and whatever must last longer keeps its id.
 * 7. An eligible member is dormant only while another covers it (sched/cohort.h). So the scheduler
 *    passes over no job that it would have started, however many sizes and lengths wait. */
#pragma once

#include "core/state.h"

/* The job, and then each that is behind it in its cohort, for a change that suits them all. */
// NOLINTBEGIN(bugprone-macro-parentheses)
#define EACH_ALIKE(job, core, first) \
    for (struct live_job *job = (first), *heir; \
         job && ((heir = cohort_rouse(&(core)->cluster, job)), true); job = heir)
// NOLINTEND(bugprone-macro-parentheses)

void dormant_init(struct core *core);
/* Frees the dormant jobs, and leaves the others alone. */
void dormant_free(struct core *core);

/* The entry's job, which it wakes if need be. */
struct live_job *dormant_wake(struct core *core, struct job_entry *entry);
/* Fills `copy` with a dormant job as it would be awake, but linked to nothing, and perhaps with no
 * shape. Free its `job`. */
void dormant_peek(const struct job_entry *entry, struct live_job *copy);
/* The job if it is awake; else one with the same owner, account, queue and state. */
const struct live_job *dormant_likeness(const struct job_entry *entry);

/* Makes it a job alone. It stays filed as it was. */
void dormant_leave(struct core *core, struct live_job *job);
/* Whether it is a member that waits for its start time, even if that has now come. */
bool dormant_is_early(const struct live_job *job);
/* After filing a job: breaks up its cohort, if a job_sort_formula puts the last one first. */
void dormant_check_order(struct core *core, struct live_job *job);
/* While no job is filed: breaks up the mixed cohorts that the settings no longer allow. */
void dormant_check_mixing(struct core *core);

/* For a job that is saved: if it waits, it is to sleep in its turn. */
void dormant_drowse(struct core *core, struct live_job *job);
/* Puts to sleep those whose turn has come. */
void dormant_shed(struct core *core);

/* Takes a stored job straight into a cohort, if there is one for it that has a leader. */
bool dormant_load(struct core *core, const void *record, size_t size);
/* Makes a job alone a member, if it can be one. It stays awake. */
void dormant_join(struct core *core, struct live_job *job);
