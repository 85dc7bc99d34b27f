/* Steps, and the jobs that a client attends, as the rest of the core and the server call them. See
 * model/step.h. */
#pragma once

#include "core/call.h"
#include "model/stream.h"

void steps_init(struct core *core);
void steps_free(struct core *core);
/* Takes over what `step` owns. */
void step_load(struct core *core, const struct step *step);
/* After the last record. */
void steps_start(struct core *core);

/* Before a pass: ends what has waited too long for its client. */
void steps_expire(struct core *core);
/* Before jobs are saved: follows their changes, starts what waits, and saves steps. */
void steps_turn(struct core *core);
int64_t steps_next_wake(const struct core *core);
/* Drops the finished steps whose saves, up to `serial`, are on disk. */
void steps_retire(struct core *core, int64_t serial);
void steps_hang_up(struct core *core, const struct event *event);
/* The server's date has jumped by so much. */
void steps_shift(struct core *core, int64_t seconds);

/* Before the part's own news is acted on. */
void steps_take_status(struct core *core, struct live_job *job, const struct part *part,
                       const struct part_status *status);
/* Repeats the orders for the steps that run there. */
void steps_remind(struct core *core, const struct live_job *job, const struct part *part);
/* The part is being released: whatever its node has not told of a step will not be told. */
void steps_lose_part(struct core *core, const struct live_job *job, const struct part *part);
/* Whether the run's stop has ended or refused a step. Its script may then end, for that reason,
 * before its own node has heard of the stop. */
bool steps_felt_stop(const struct core *core, int64_t job);
/* Whether none of its steps runs, and one waits to. */
bool steps_are_between(const struct core *core, const struct live_job *job);
/* Whether a step that has not finished has tasks there. */
bool steps_use_part(const struct core *core, const struct live_job *job, const struct part *part);
/* Before a part that no step uses is taken out of the run, which moves up those after it. */
void steps_remove_part(struct core *core, const struct live_job *job, const struct part *part);
/* Before the run is put away, or a job that never ran finishes. */
void steps_end_run(struct core *core, struct live_job *job);

/* The connection that a stream frame from `link` goes on to; 0 if there is none, or if the sender
 * has no right to that address. */
int64_t steps_route(const struct core *core, int64_t link, const struct stream_address *address);

bool on_start_step(struct call *call, struct error *err);
bool on_rejoin_step(struct call *call, struct error *err);
bool on_signal_step(struct call *call, struct error *err);
bool on_list_steps(struct call *call, struct error *err);
bool on_attend(struct call *call, struct error *err);
bool on_relinquish(struct call *call, struct live_job *job, struct error *err);
