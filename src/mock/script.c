#include "mock/script.h"

#include <stdlib.h>
#include <string.h>

#include "model/codec.h"

#define BLANKS " \t\r"

static int64_t interval_ms(const char *text)
{
    static const struct {
        const char *suffix;
        double ms;
    } units[] = {{"", 1e3}, {"s", 1e3}, {"m", 60e3}, {"h", 3600e3}, {"d", 86400e3}};
    char *end;
    double number = strtod(text, &end);
    for (size_t i = 0; number > 0 && i < COUNT_OF(units); i++)
        if (text_equal(end, units[i].suffix))
            return (int64_t)MIN_OF(number * units[i].ms, (double)SLEEP_LONGEST_MS);
    return 0;
}

static int64_t command_ms(const struct strings *words)
{
    bool is_sleep = words->count == 2 && text_equal(basename(words->items[0]), "sleep");
    return is_sleep ? interval_ms(words->items[1]) : 0;
}

/* Two commands give too many words for a sleep, so it reads no further than a third. */
static void read_words(const char *script, struct strings *words)
{
    size_t first_line = 0;
    for (const char *c = script; *c && words->count < 3;) {
        size_t size = strcspn(c, *c == '#' ? "\n" : BLANKS "\n");
        if (size && *c != '#')
            strings_give(words, mem_copy(c, size));
        if (*c == '\n' && !first_line)
            first_line = words->count;
        if (first_line == 1)
            return;
        c += MAX_OF(size, 1);
    }
}

int64_t script_sleep_ms(const struct job_files *files)
{
    struct context context;
    struct error ignored;
    object_init(&context_schema, &context);
    if (files->script.size)
        read_words(buf_text(&files->script), &context.args);
    else
        codec_decode(&context_schema, &context, files->context.data, files->context.size, &ignored);
    int64_t ms = command_ms(&context.args);
    object_free(&context_schema, &context);
    return ms;
}
