/* Many changes of any kinds, made together or not at all.
 *
 * One change may depend on another in any way, and none can be undone. So they are first rehearsed
 * on a second core, which is loaded as a restart would load it and whose effects go nowhere. */
#pragma once

#include "core/call.h"

bool on_configure_all(struct call *call, struct error *err);
bool on_preview_config(struct call *call, struct error *err);
