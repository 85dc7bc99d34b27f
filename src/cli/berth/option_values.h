/* Readers for the rows of the `berth` subcommands' options. Each sets an int64_t. */
#pragma once

#include "base/error.h"

/* A length of time, such as 30m, 7d or 1:00:00, in seconds. */
bool option_set_span(void *seconds, const char *value, struct error *err);
/* 1 or more. */
bool option_set_count(void *count, const char *value, struct error *err);
