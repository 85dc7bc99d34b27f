/* PBS's accounting log: the records that the core's news gives rise to. */
#pragma once

#include "core/core.h"

/* Appends the lines for an EFFECT_NEWS, of which there may be none. */
void accounting_record(const struct effect *news, struct buf *lines);
