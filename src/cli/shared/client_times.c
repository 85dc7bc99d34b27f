#include "cli/shared/client_times.h"

#include <time.h>

#include "base/buf.h"
#include "base/text.h"

#define FORM " at %Y-%m-%dT%H:%M:%S"

void client_localise_times(char **text)
{
    struct buf out = {0};
    for (const char *at = text_or(*text, ""); *at;) {
        struct tm date = {0};
        char local[64];
        const char *rest = text_after(at, " at ") ? strptime(at, FORM "Z", &date) : NULL;
        if (rest && localtime_r(&(time_t){timegm(&date)}, &date) &&
            strftime(local, sizeof local, FORM, &date)) {
            buf_add_text(&out, local);
            at = rest;
        } else {
            buf_add_char(&out, *at++);
        }
    }
    if (out.size)
        text_give(text, buf_take(&out));
}
