#include "sim/progress.h"

#include <stdio.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

struct progress progress_start(const char *label)
{
    return (struct progress){label, isatty(STDERR_FILENO)};
}

void progress_show(struct progress *progress, size_t done, size_t total)
{
    size_t percent = total ? 100 * done / total : 0;
    if (progress->is_terminal && percent != progress->percent)
        fprintf(stderr, ERASE_LINE "%s: %zu%% of %zu jobs", progress->label, percent, total);
    progress->percent = percent;
}

void progress_end(const struct progress *progress)
{
    if (progress->is_terminal)
        fputs(ERASE_LINE, stderr);
}
