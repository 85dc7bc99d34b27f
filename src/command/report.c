#include "command/report.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

void report(const char *format, ...)
{
    struct buf raw = {0};
    struct buf safe = {0};
    va_list args;
    va_start(args, format);
    buf_vprintf(&raw, format, args);
    va_end(args);
    buf_add_char(&raw, '\n');
    for (char *c = raw.data; *c;) {
        char *end = c + strcspn(c, "\n\t");
        char kept = *end;
        *end = '\0';
        buf_add_printable(&safe, c);
        buf_add(&safe, &kept, kept != '\0');
        c = end + (kept != '\0');
    }
    fflush(stdout);
    fputs(buf_text(&safe), stderr);
    buf_free(&raw);
    buf_free(&safe);
}

void report_no_effect(const char *program, const struct strings *options)
{
    VEC_EACH (option, options)
        report("%s: warning: %s has no effect here", program, *option);
}

int report_finish(int status)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    fprintf(stderr, "%s: cannot write the output: %s\n", program_invocation_short_name,
            strerror(errno));
    return status ? status : 1;
}
