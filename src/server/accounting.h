/* PBS's accounting log: the records that the core's news gives rise to. */
#pragma once

#include "core/core.h"

/* Appends the lines for an EFFECT_NEWS or an EFFECT_RESERVATION, of which there may be none. */
void accounting_record(const struct effect *news, struct buf *lines);
/* Its part for the latter. */
void accounting_record_reservation(const struct effect *news, struct buf *lines);
