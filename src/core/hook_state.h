/* What the core keeps about hooks, and what the files of core/hook.h share. */
#pragma once

#include "core/hook.h"
#include "core/hook_driver.h"

#define START_EVENTS (HOOK_ON(HOOK_EXECJOB_BEGIN) | HOOK_ON(HOOK_EXECJOB_PROLOGUE))

/* As for start hooks on nodes. */
enum { MOST_HOOK_TRIES = 21 };

/* When a periodic hook is to run next. */
struct beat {
    char *hook;
    int64_t due; /* FOREVER while it runs */
};

/* A node as modifyvnode hooks last heard of it. */
struct known_node {
    char *name;
    bool connected, offline, halted;
    int64_t used_cpus;
    int64_t state_changed;
};

struct hooking {
    struct hooks hooks;
    char *node_hash; /* of those that nodes run; NULL if there are none */
    struct hook_stats stats;
    struct strings unflagged; /* resources whose missing flag m has been logged */
    struct {
        VEC_FIELDS(struct beat);
    } beats;
    struct {
        VEC_FIELDS(struct known_node);
    } nodes;
    uint64_t nodes_seen; /* the cluster's version then, so that a heartbeat costs no scan */
    struct ints stopped; /* jobs that were stopped before their launch */
    struct {
        VEC_FIELDS(struct held_cancel *);
    } cancels;
    int64_t last_ask; /* a steering's ask_stop */
};

bool hooks_want(const struct core *core, enum hook_event event);
/* False if no hook has the event. */
bool hooks_raise(struct core *core, const struct occasion *occasion);
/* After a change to any hook. */
void hooks_changed(struct core *core);
void hooks_reset_beats(struct core *core);
void hooks_forget_nodes(struct core *core);

/* Counts a result that came with the event, and puts a failure in the history of its job. */
void hook_note_result(struct core *core, const struct event *event,
                      const struct hook_result *result);
void hook_forget_stats(struct core *core, const char *hook);
/* "execjob_begin hook scratch rejected it: not mounted". The caller frees it. */
char *hook_describe(const struct hook_result *result);

/* Each applies what it can, with a manager's rights, and logs what it cannot. */
void hook_edit_job(struct core *core, const struct hook_result *result, struct live_job *job,
                   const struct job_edits *edits);
void hook_edit_node(struct core *core, const char *hook, const char *node,
                    const struct edits *edits);
void hook_edit_nodes(struct core *core, const struct hook_result *result, const char *only);
void hook_hold(struct core *core, struct live_job *job, const char *by);

/* As core_job_of() picks it; NULL if it is not in memory. */
struct live_job *hooks_find_target(const struct core *core, const struct job_ref *target);
/* No hook keeps root or the cluster's owner from seeing to another user's job, which may be NULL.
 */
bool hooks_are_overruled(const struct call *call, const struct job *job);

void hooks_confirm_run(struct core *core, struct live_job *job);
void hooks_take_verdict(struct core *core, const struct hook_result *result);
void hooks_release_stopped(struct core *core);
/* For a job that was stored, perhaps before the date was set back. */
void hooks_bound_pause(struct core *core, struct live_job *job);

void cancels_steer(const struct core *core, int64_t job, struct steering *steering);
void cancels_take_result(struct core *core, const struct hook_result *result);
void cancels_take_answer(struct core *core, int64_t job, int64_t serial);
void cancels_settle(struct core *core);
int64_t cancels_next_wake(const struct core *core);
void cancels_free(struct core *core);
