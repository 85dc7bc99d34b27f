#include "cli/shared/step_printer.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_WAITING = 256 << 10 };

static struct sink sink_for(int fd)
{
    struct stat status;
    bool is_ready = fstat(fd, &status) == 0 &&
                    (S_ISREG(status.st_mode) || (S_ISCHR(status.st_mode) && !isatty(fd)));
    return (struct sink){fd, !is_ready};
}

void printer_init(struct printer *printer, int output, int error)
{
    *printer = (struct printer){{sink_for(output), sink_for(error), sink_for(STDERR_FILENO)}};
}

void printer_free(struct printer *printer)
{
    buf_free(&printer->text);
    VEC_FREE(&printer->runs);
}

void printer_mark(struct printer *printer, enum sink_kind sink)
{
    struct printer_runs *runs = &printer->runs;
    struct printer_run *last = runs->count ? &runs->items[runs->count - 1] : NULL;
    if (last && last->sink == sink)
        last->end = printer->text.size;
    else if (printer->text.size > (last ? last->end : 0))
        *VEC_ADD(runs) = (struct printer_run){sink, printer->text.size};
}

bool printer_has_room(const struct printer *printer)
{
    return printer->text.size < MOST_WAITING;
}

/* The descriptor is shared with other processes, so it cannot be made non-blocking. But a pipe that
 * polls as writable takes PIPE_BUF bytes in one piece, which also keeps several commands' lines
 * whole. Returns how many bytes are dealt with. */
static size_t write_some(struct sink *sink, const char *bytes, size_t size)
{
    if (sink->failure)
        return size;
    if (sink->may_block && poll(&(struct pollfd){sink->fd, POLLOUT}, 1, 0) <= 0)
        return 0;
    if (sink->may_block && size > PIPE_BUF) {
        const char *newline = memrchr(bytes, '\n', PIPE_BUF);
        size = newline ? (size_t)(newline - bytes) + 1 : PIPE_BUF;
    }
    ssize_t written = write(sink->fd, bytes, size);
    if (written >= 0)
        return (size_t)written;
    if (errno == EINTR || errno == EAGAIN)
        return 0;
    sink->failure = errno;
    return size;
}

int printer_write(struct printer *printer)
{
    for (; printer->next_run < printer->runs.count; printer->next_run++) {
        const struct printer_run *run = &printer->runs.items[printer->next_run];
        struct sink *sink = &printer->sinks[run->sink];
        while (printer->written < run->end) {
            size_t done = write_some(sink, printer->text.data + printer->written,
                                     run->end - printer->written);
            if (!done)
                return sink->fd;
            printer->written += done;
        }
    }
    buf_clear(&printer->text);
    printer->runs.count = printer->next_run = printer->written = 0;
    return -1;
}

void printer_abandon(struct printer *printer)
{
    if (printer->next_run < printer->runs.count)
        printer->sinks[printer->runs.items[printer->next_run].sink].failure = ECANCELED;
}
