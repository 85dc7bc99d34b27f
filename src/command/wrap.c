#include "command/wrap.h"

#include <string.h>

#include "command/manual.h"

void wrap_print(const char *lead, size_t indent, const char *text, size_t size, FILE *out)
{
    size_t column = strlen(lead);
    bool needs_break = column > indent;
    bool has_word = false;
    fputs(lead, out);
    for (const char *end = text + size; text < end;) {
        const char *space = memchr(text, ' ', (size_t)(end - text));
        size_t length = (size_t)((space ? space : end) - text);
        if (needs_break || (has_word && column + 1 + length > HELP_COLUMNS)) {
            fputc('\n', out);
            column = 0;
            needs_break = has_word = false;
        }
        size_t gap = has_word ? 1 : indent - column;
        fprintf(out, "%*s%.*s", (int)gap, "", (int)length, text);
        column += gap + length;
        has_word = true;
        text += length + (space != NULL);
    }
    fputc('\n', out);
}
