/* Times as text, in the local zone. */
#pragma once

#include <stdint.h>

#include "base/buf.h"

/* `form` is strftime()'s. A time that no calendar has adds nothing. */
__attribute__((format(strftime, 2, 0))) void date_add(int64_t when, const char *form,
                                                      struct buf *out);
