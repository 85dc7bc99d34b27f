#include "base/log.h"

#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

#include "base/buf.h"
#include "base/file.h"

/* Lines that could not be written, as on a full disk. The last may have been cut short. */
static atomic_long lost;

void log_line(const char *format, ...)
{
    struct buf message = {0};
    va_list args;
    va_start(args, format);
    buf_vprintf(&message, format, args);
    va_end(args);

    struct timespec now;
    struct tm utc;
    char stamp[32];
    clock_gettime(CLOCK_REALTIME, &now);
    strftime(stamp, sizeof stamp, "%FT%T", gmtime_r(&now.tv_sec, &utc));

    struct buf line = {0};
    long earlier = atomic_exchange(&lost, 0);
    if (earlier)
        buf_printf(&line, "\n%s.%03ldZ this log could not be written, and has lost %ld line%s\n",
                   stamp, now.tv_nsec / 1000000, earlier, earlier == 1 ? "" : "s");
    buf_printf(&line, "%s.%03ldZ ", stamp, now.tv_nsec / 1000000);
    buf_add_printable(&line, buf_text(&message));
    buf_add_char(&line, '\n');
    if (!fd_write_all(STDERR_FILENO, line.data, line.size))
        lost += earlier + 1;
    buf_free(&line);
    buf_free(&message);
}
