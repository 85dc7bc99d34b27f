#include "base/line.h"

#include "base/limits.h"

bool line_read(FILE *in, struct buf *line, struct error *err)
{
    buf_clear(line);
    err->code = ERR_NONE;
    for (int c = 0; c != '\n' && (c = getc(in)) != EOF;) {
        if (c == '\0')
            return FAIL(err, ERR_BAD_VALUE, "the input holds a NUL: give plain text, in UTF-8");
        if (line->size == INPUT_LINE_LIMIT)
            return FAIL(err, ERR_TOO_LARGE, "a line of input is over %d MiB long: split it",
                        INPUT_LINE_LIMIT >> 20);
        buf_add_char(line, (char)c);
    }
    return ferror(in) ? FAIL_ERRNO(err, "cannot read the input") : line->size > 0;
}
