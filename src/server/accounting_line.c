#include "server/accounting_line.h"

#include <string.h>
#include <time.h>

#include "notation/pbs_job.h"

#define SPECIAL " ;\"'\\"

/* All but ASCII is escaped too, since some readers take U+0085 or U+2028 for the end of a line. */
static void add_escaped(struct buf *lines, const char *text, const char *special)
{
    const char *plain = text;
    for (; *text; text++) {
        unsigned char c = (unsigned char)*text;
        bool is_usual = (c >= '?' && c <= '~' && c != '\\') || (c >= '(' && c <= ':');
        if (is_usual || (c > ' ' && c <= '~' && !strchr(special, c)))
            continue;
        buf_add(lines, plain, (size_t)(text - plain));
        buf_printf(lines, "\\x%02x", c);
        plain = text + 1;
    }
    buf_add(lines, plain, (size_t)(text - plain));
}

void line_begin(struct buf *lines, int64_t now, char type, const char *id)
{
    static _Thread_local char stamp[32];
    static _Thread_local int64_t stamped;
    struct tm parts;
    if (now != stamped || !*stamp)
        strftime(stamp, sizeof stamp, "%m/%d/%Y %H:%M:%S;", localtime_r(&(time_t){now}, &parts));
    stamped = now;
    buf_add_text(lines, stamp);
    buf_add(lines, (char[]){type, ';'}, 2);
    add_escaped(lines, id, SPECIAL);
    buf_add_char(lines, ';');
}

void line_end(struct buf *lines)
{
    buf_add_char(lines, '\n');
}

/* The word is the program's own, so it needs no escapes. */
static void add_word(struct buf *lines, const char *word, char after)
{
    if (lines->data[lines->size - 1] != ';')
        buf_add_char(lines, ' ');
    buf_add_text(lines, word);
    buf_add_char(lines, after);
}

void line_text(struct buf *lines, const char *name, const char *text)
{
    if (!text || !*text)
        return;
    add_word(lines, name, '=');
    add_escaped(lines, text, SPECIAL "=");
}

void line_quoted(struct buf *lines, const char *name, const char *text)
{
    if (!text)
        return;
    add_word(lines, name, '=');
    buf_add_char(lines, '"');
    add_escaped(lines, text, SPECIAL "=");
    buf_add_char(lines, '"');
}

void line_notation(struct buf *lines, const char *name, struct buf *text)
{
    if (text->size) {
        add_word(lines, name, '=');
        add_escaped(lines, text->data, SPECIAL);
    }
    buf_free(text);
}

void line_number(struct buf *lines, const char *name, int64_t number)
{
    add_word(lines, name, '=');
    buf_add_number(lines, number);
}

void line_identity(struct buf *lines, const char *name, const char *user, const char *host)
{
    line_text(lines, name, text_or(user, "unknown"));
    buf_add_char(lines, '@');
    add_escaped(lines, text_or(host, ""), SPECIAL "=");
}

void line_resource(struct buf *lines, const char *list, const struct resource *resource)
{
    const char *name = resource->name;
    bool is_notation =
        text_equal(name, "select") || text_equal(name, "place") || text_equal(name, "nodes");
    add_word(lines, list, '.');
    add_escaped(lines, name, SPECIAL "=");
    buf_add_char(lines, '=');
    add_escaped(lines, text_or(resource->text, ""), is_notation ? SPECIAL : SPECIAL "=");
}

void line_resources(struct buf *lines, const char *list, struct resources *resources)
{
    VEC_EACH (resource, resources)
        line_resource(lines, list, resource);
    pbs_list_free(resources);
}
