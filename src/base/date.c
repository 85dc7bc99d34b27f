#include "base/date.h"

#include <time.h>

enum { LONGEST_DATE = 128 };

/* GCC checks each caller's form, and yet warns here. */
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
void date_add(int64_t when, const char *form, struct buf *out)
{
    struct tm parts;
    char text[LONGEST_DATE];
    if (localtime_r(&(time_t){when}, &parts))
        buf_add(out, text, strftime(text, sizeof text, form, &parts));
}
