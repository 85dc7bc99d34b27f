/* Hooks, as the rest of the core calls them. */
#pragma once

#include "core/targets.h"
#include "model/reservation.h"

void hooks_init(struct core *core);
void hooks_end(struct core *core);
/* Takes over what `hook` owns. */
void hook_add(struct core *core, const struct hook *hook);
/* After the last record. */
void hooks_start(struct core *core);
/* Before a pass. */
void hooks_settle(struct core *core);
/* After the pass. */
void hooks_watch(struct core *core);
int64_t hooks_next_wake(const struct core *core);

void on_hook_ran(struct core *core, const struct event *event);
void on_hooks_done(struct core *core, const struct event *event);
bool on_change_hook(struct call *call, struct error *err);
bool on_read_hooks(struct call *call, struct error *err);

/* Whether a cancel has to wait for preterm hooks. It then comes again, with their verdicts. */
bool hooks_defer(struct call *call);
/* Whether the job's preterm hooks have refused this cancel. */
bool hooks_spare(const struct call *call, const struct live_job *job);
/* Carries out a request that has verdicts. */
bool hooks_dispatch(struct call *call, const struct handler *handler, struct error *err);
/* After a request that was carried out. */
void hooks_follow(const struct call *call);

/* Launches the run that the job has just been given, once any runjob hooks have accepted. */
void hooks_start_run(struct core *core, struct live_job *job);
/* For a part that its agent does not know: false if runjob hooks must answer first. */
bool hooks_allow_launch(struct core *core, struct live_job *job);
void hooks_steer(const struct core *core, const struct live_job *job, const struct part *part,
                 struct steering *steering);
void hooks_run_stopped(struct core *core, const struct live_job *job);
/* May change the run's outcome, and whether it is requeued. False if it never left the server. */
bool hooks_end_run(struct core *core, struct live_job *job);

/* If so, every part needs the whole job and its variables. */
bool hooks_run_on_nodes(const struct core *core);
/* Sends a node its own settings, if it has hooks that could read them. */
void hooks_brief_node(struct core *core, const struct live_node *node);
/* Before a node that has said HELLO gets any launch. */
void hooks_greet(struct core *core, const struct live_node *node, const struct report *hello);
/* Before the report's parts. */
void hooks_take_report(struct core *core, struct live_node *node, const struct event *event);
void hooks_take_status(struct core *core, struct live_job *job, struct part *part,
                       const struct part_status *status);

void hooks_tell_reservation(struct core *core, const struct reservation *reservation,
                            enum reservation_news news);
