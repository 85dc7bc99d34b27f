/* A line of progress on standard error, if that is a terminal. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct progress {
    const char *label;
    bool is_terminal;
    size_t percent;
};

struct progress progress_start(const char *label);
void progress_show(struct progress *progress, size_t done, size_t total);
void progress_end(const struct progress *progress);
