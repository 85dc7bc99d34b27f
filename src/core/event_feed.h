/* The latest events, in a ring in memory: see model/event_feed.h. A reply waits for the writes
 * before it, and a failed write drops the whole core, so no reader hears of what was not stored. */
#pragma once

#include "core/call.h"
#include "model/event_feed.h"

enum { FEED_LENGTH = 32768, FEED_LONGEST_WAIT = 5 };

/* Sees each effect on its way out. */
void feed_note(struct core *core, const struct effect *effect);
/* For what has no effect of its own. */
void feed_note_job(struct core *core, const struct job *job, enum feed_kind kind);
void feed_note_node(struct core *core, const struct node *node);

/* Answers the readers that wait, if there is news or they have waited long enough. */
void feed_turn(struct core *core);
void feed_free(struct core *core);

bool on_read_feed(struct call *call, struct error *err);
