/* Messages to the user. They may quote users' text, which cannot drive the terminal from here. */
#pragma once

#include "base/text.h"

/* Writes to standard error, after whatever is waiting on standard output, and ends the line.
 * Newlines and tabs are kept. */
PRINTF_LIKE(1) void report(const char *format, ...);

void report_no_effect(const char *program, const struct strings *options);

/* The status to exit with: a listing that was cut short must not pass for a whole one. */
int report_finish(int status);
