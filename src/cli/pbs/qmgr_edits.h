/* From PBS's attributes to the model's. Most have the same name; this knows the rest. */
#pragma once

#include "command/manual.h"
#include "model/request.h"

/* PBS's name for a queue's preempt_targets. */
#define PBS_DEFAULT_TARGETS "resources_default.preempt_targets"

const struct schema *config_schema(enum config_kind kind);
/* Whether there is just one, which needs no name. */
bool config_is_single(enum config_kind kind);

/* For the manual: Berth's own attributes, and what becomes of PBS's others. */
void edit_describe_native(struct entries *entries);
void edit_describe_foreign(struct entries *entries);

/* Whether Berth or PBS has the attribute. If not, the error suggests one. */
bool edit_is_known(enum config_kind kind, const char *name, struct error *err);
/* Appends what the edit means to `change`, or its name to `no_effect`, or refuses it. An attribute
 * of PBS's scheduler that the server has here turns it into a change to the server. */
bool edit_translate(const struct edit *edit, struct config_change *change,
                    struct strings *no_effect, struct error *err);
