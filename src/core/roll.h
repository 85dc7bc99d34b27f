/* Rolling maintenance; see model/roll.h. The requests are in roll.c, the choice of nodes in
 * roll_plan.c, the steps of a turn in roll_turn.c, and its reservation in roll_window.c. */
#pragma once

#include "core/call.h"

/* ---- For the rest of the core ---- */

/* Takes over what a stored one owns. */
void roll_load(struct core *core, const struct roll *roll);
void rolls_free(struct core *core);
/* Before a pass: moves turns on, and takes the nodes that were drained for them. */
void rolls_follow(struct core *core);
/* After one: takes the nodes that no job wanted, and books others. It may ask for another pass. */
void rolls_plan(struct core *core);
int64_t rolls_next_wake(const struct core *core);
/* Whether that reservation keeps a node whose turn has yet to begin. */
bool rolls_drain_by(const struct core *core, int64_t window);

bool on_roll(struct call *call, struct error *err);
bool on_steer_roll(struct call *call, struct error *err);
bool on_list_rolls(struct call *call, struct error *err);

/* ---- For one another. Those that return a bool say whether the roll has changed. ---- */

/* Saves it. If it has stopped taking nodes, it lets go of those that it had booked. */
void roll_changed(struct core *core, struct roll *roll);

bool roll_take_drained(struct core *core, struct roll *roll);
bool roll_take_idle(struct core *core, struct roll *roll);
bool roll_book(struct core *core, struct roll *roll);
/* When it stops waiting for nodes to fall idle; INT64_MAX if it has none to book. */
int64_t roll_books_from(const struct roll *roll);

/* On a node that is up and empty. */
void turn_begin(struct core *core, struct roll *roll, struct turn *turn);
bool turn_follow(struct core *core, struct roll *roll, struct turn *turn);
/* When a step that is under way has taken too long. */
int64_t turn_limit(const struct core *core, const struct roll *roll, const struct turn *turn);
/* Whether the server would accept the job of a step on that node. */
bool turn_try(struct core *core, const struct roll *roll, const struct turn *turn,
              struct error *err);

/* What it would take to have a node. */
struct drain {
    int64_t clear; /* the earliest start that hits nothing; FOREVER if a job has no end */
    int64_t idle;  /* core-seconds until then, if no other job starts there */
};

struct drain turn_drain(const struct core *core, const struct roll *roll, const struct turn *turn);
/* Keeps the node for one turn from `start`, or with FOREVER, from now until further notice. */
void turn_hold(struct core *core, const struct roll *roll, struct turn *turn, int64_t start);
bool turn_is_held(const struct core *core, const struct turn *turn);
void turn_let_go(struct core *core, struct turn *turn);
