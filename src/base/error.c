#include "base/error.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/buf.h"

/* The arguments may point into `err`, so the text is built elsewhere first. */
static void take_text(struct error *err, struct buf *text)
{
    snprintf(err->text, sizeof err->text, "%s", buf_text(text));
    buf_free(text);
}

void error_set(struct error *err, enum error_code code, const char *subject, const char *format,
               ...)
{
    struct buf text = {0};
    va_list args;
    va_start(args, format);
    buf_vprintf(&text, format, args);
    va_end(args);
    err->code = code;
    if (subject != err->subject)
        snprintf(err->subject, sizeof err->subject, "%s", subject);
    take_text(err, &text);
}

void error_set_errno(struct error *err, const char *format, ...)
{
    int cause = errno;
    struct buf text = {0};
    va_list args;
    va_start(args, format);
    buf_vprintf(&text, format, args);
    va_end(args);
    buf_printf(&text, ": %s", strerror(cause));
    *err = (struct error){.code = ERR_SYSTEM};
    take_text(err, &text);
    errno = cause;
}

void error_prefix(struct error *err, const char *format, ...)
{
    struct buf text = {0};
    va_list args;
    va_start(args, format);
    buf_vprintf(&text, format, args);
    va_end(args);
    buf_add_text(&text, err->text);
    take_text(err, &text);
}
