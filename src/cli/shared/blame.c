#include "cli/shared/blame.h"

#include <string.h>

#include "command/report.h"

/* The last use counts, as it overrides those before it. */
static const struct option_use *find_use(const struct command_line *line,
                                         const struct suspect *suspect, const struct error *refusal)
{
    const char *mention = text_equal(suspect->mention, "") ? refusal->subject : suspect->mention;
    const struct option_use *found = NULL;
    struct buf name = {0};
    VEC_EACH (use, &line->uses) {
        buf_clear(&name);
        option_spell(use->def, &name);
        if (text_equal(name.data, suspect->option) &&
            (!mention || strstr(text_or(use->value, ""), mention)))
            found = use;
    }
    buf_free(&name);
    return found;
}

static void point_at(const struct buf *script, const char *prefix, const struct option_use *use)
{
    struct buf line = {0};
    struct buf example = {0};
    script_line(script, use->line, &line);
    option_example(use->def, &example);
    report("In line %d of the script: %.200s\nFor example: %s %s", use->line, buf_text(&line),
           prefix, buf_text(&example));
    buf_free(&line);
    buf_free(&example);
}

void blame_directive(const struct buf *script, const struct directive_syntax *syntax,
                     const struct command_line *given, const struct suspect *suspects,
                     const struct error *refusal)
{
    struct command_line directives = {0};
    const struct option_use *use = NULL;
    struct error ignored;
    int bad_line;
    script_scan(script, syntax, &directives, &bad_line, &ignored);
    for (const struct suspect *suspect = suspects; suspect->option && !use; suspect++) {
        if (suspect->code != refusal->code ||
            (suspect->subject && !text_equal(suspect->subject, refusal->subject)))
            continue;
        use = find_use(given, suspect, refusal);
        if (!use)
            use = find_use(&directives, suspect, refusal);
    }
    if (use && use->line)
        point_at(script, syntax->prefix, use);
    command_line_free(&directives);
}
