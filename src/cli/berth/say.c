#include "cli/berth/say.h"

#include <stdio.h>

#include "base/date.h"
#include "base/text.h"
#include "base/units.h"

void say(const char *label, struct buf *line)
{
    struct buf safe = {0};
    buf_add_printable(&safe, buf_text(line));
    printf("%-*s%s\n", label ? 12 : 0, text_or(label, ""), buf_text(&safe));
    buf_free(&safe);
    buf_free(line);
}

void say_add_time(int64_t when, struct buf *line)
{
    date_add(when, "%F %T", line);
}

void say_add_future(int64_t when, int64_t now, struct buf *line)
{
    say_add_time(when, line);
    buf_add_text(line, ", in ");
    duration_format(MAX_OF(when - now, 0), line);
}
