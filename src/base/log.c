#include "base/log.h"

#include <time.h>
#include <unistd.h>

#include "base/buf.h"
#include "base/file.h"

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
    buf_printf(&line, "%s.%03ldZ ", stamp, now.tv_nsec / 1000000);
    buf_add_printable(&line, buf_text(&message));
    buf_add_char(&line, '\n');
    fd_write_all(STDERR_FILENO, line.data, line.size);
    buf_free(&line);
    buf_free(&message);
}
