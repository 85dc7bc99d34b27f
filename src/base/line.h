/* Lines from a stream that may never end one. */
#pragma once

#include <stdio.h>

#include "base/buf.h"
#include "base/error.h"

/* Replaces `line` by the next, with its newline. False at the end, with ERR_NONE, or on failure. */
bool line_read(FILE *in, struct buf *line, struct error *err);
