#include "model/pattern.h"

#include <inttypes.h>
#include <string.h>

#include "base/units.h"

#define NO_ARRAY_INDEX INT64_C(4294967294)

enum { WIDEST_NUMBER = 10 };

static const char *text_for(char letter, const struct job *job)
{
    switch (letter) {
    case '%': return "%";
    case 's': return "batch";
    case 'u': return job->owner.user;
    case 'x': return job->name;
    case 'N': return job->run.parts.count ? job->run.parts.items[0].node : NULL;
    default: return NULL;
    }
}

static int64_t number_for(char letter, const struct job *job)
{
    if (letter == 'A' && job->array.id)
        return job->array.id;
    if (letter && strchr("jJA", letter))
        return job->id;
    if (letter == 'a' && job->array.id)
        return job->array.index;
    if (letter == 'b')
        return (job->array.id ? job->array.index : NO_ARRAY_INDEX) % 10;
    if (letter && strchr("nt", letter))
        return 0;
    return letter == 'a' ? NO_ARRAY_INDEX : UNSET;
}

/* `c` is at a percent sign. Returns where the plain text goes on. */
static const char *expand_one(const char *c, const struct job *job, const char *server,
                              struct buf *out)
{
    const char *rest = text_after(c, "%{server}");
    if (rest) {
        buf_add_text(out, server);
        return rest;
    }
    const char *letter = c + 1;
    int64_t width = 0;
    number_scan(&letter, &width);
    if (text_for(*letter, job)) {
        buf_add_text(out, text_for(*letter, job));
    } else if (number_for(*letter, job) != UNSET) {
        buf_printf(out, "%0*" PRId64, (int)MIN_OF(width, WIDEST_NUMBER), number_for(*letter, job));
    } else {
        buf_add_char(out, '%');
        return c + 1;
    }
    return letter + 1;
}

void pattern_expand(const char *pattern, const struct job *job, const char *server, struct buf *out)
{
    for (const char *c = text_or(pattern, ""); *c;) {
        if (*c == '%')
            c = expand_one(c, job, server, out);
        else
            buf_add_char(out, *c++);
    }
}

void pattern_add_literal(struct buf *pattern, const char *text)
{
    for (; *text; text++) {
        if (*text == '%')
            buf_add_char(pattern, '%');
        buf_add_char(pattern, *text);
    }
}
