/* The lines of `berth why`: a label, and text that cannot drive the terminal. */
#pragma once

#include <stdint.h>

#include "base/buf.h"

/* Prints the line, and empties it. A label of "" continues the one above; NULL takes no room. */
void say(const char *label, struct buf *line);
/* 2030-01-02 03:04:05, in local time. */
void say_add_time(int64_t when, struct buf *line);
/* The same, then how far off it is. */
void say_add_future(int64_t when, int64_t now, struct buf *line);
