#include "cli/slurm/prompt.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/line.h"
#include "cli/slurm/program.h"
#include "cli/slurm/sacct_sheet.h"
#include "cli/slurm/times.h"

#define BLANKS " \t\r"

static bool is_escape(const char *c)
{
    return text_after(c, "\\x") && isxdigit((unsigned char)c[2]) && isxdigit((unsigned char)c[3]);
}

static bool read_quoted(const char **text, struct buf *word, struct error *err)
{
    const char *c = *text;
    for (char quote = *c++; *c != quote; c += is_escape(c) ? 4 : 1) {
        if (!*c)
            return FAIL(err, ERR_USAGE, "a quote is not closed: add its partner");
        buf_add_char(word, (char)(is_escape(c) ? strtol((char[]){c[2], c[3], 0}, NULL, 16) : *c));
    }
    *text = c;
    return true;
}

bool split_quoted(const char *text, const char *separators, struct strings *words,
                  struct error *err)
{
    struct buf word = {0};
    size_t firm = 0; /* its size without the blanks at its end */
    bool ok = true;
    for (const char *c = text; ok; c++) {
        bool ends = !*c || (*c == '#' && (!word.size || word.size > firm));
        if (ends || strchr(separators, *c)) {
            if (firm)
                strings_give(words, mem_copy(word.data, firm));
            buf_clear(&word);
            firm = 0;
        } else if (*c == '\'' || *c == '"') {
            ok = read_quoted(&c, &word, err);
            firm = word.size;
        } else if (word.size || !strchr(BLANKS, *c)) {
            buf_add_char(&word, *c);
            firm = strchr(BLANKS, *c) ? firm : word.size;
        }
        if (ends)
            break;
    }
    buf_free(&word);
    return ok;
}

static bool is_farewell(const char *word)
{
    return words_have("quit exit", word, true);
}

int prompt_run(line_runner *run, void *state, const struct strings *operands)
{
    struct buf line = {0};
    char *last = NULL;
    int status = operands->count ? run(state, operands) : 0;
    for (bool done = operands->count; !done;) {
        struct strings words = {0};
        struct error err;
        if (isatty(STDIN_FILENO))
            printf("%s: ", program_invocation_short_name);
        if (fflush(stdout) != 0)
            break;
        if (!line_read(stdin, &line, &err)) {
            status = err.code == ERR_NONE ? status : complain_of(&err);
            break;
        }
        if (!text_after(line.data, "!!"))
            text_set(&last, line.data);
        if (!split_quoted(text_or(last, ""), BLANKS "\n", &words, &err))
            status = complain_of(&err);
        else if (words.count && is_farewell(words.items[0]))
            done = true;
        else if (words.count && run(state, &words) != 0)
            status = 1;
        strings_free(&words);
    }
    buf_free(&line);
    free(last);
    return status;
}

bool prompt_set_flag(const struct option_table *options, void *state, const struct strings *words)
{
    struct error refused;
    for (const struct option_def *def = options->defs; def < options->defs + options->count; def++)
        if (words->count == 1 && def->takes == OPTION_FLAG &&
            words_have(def->name, words->items[0], false))
            return !def->apply || def->apply((char *)state + def->offset, "", &refused);
    return false;
}

static const struct option_def *find_condition(const struct option_table *table, const char *word)
{
    const char *equals = strchrnul(word, '=');
    char *name = mem_copy(word, (size_t)(equals - word));
    const struct option_def *def = table->defs;
    while (def < table->defs + table->count &&
           !(words_have(def->name, name, true) && (def->takes == OPTION_VALUE) == (*equals == '=')))
        def++;
    free(name);
    return def < table->defs + table->count ? def : NULL;
}

bool prompt_read_conditions(const struct option_table *conditions, void *state, char *const *words,
                            size_t count, struct error *err)
{
    for (size_t i = 0; i < count; i++) {
        const struct option_def *def = find_condition(conditions, words[i]);
        const char *equals = strchr(words[i], '=');
        if (!def)
            return FAIL(err, ERR_USAGE, "Unknown condition: %.80s\nSee berth help %s", words[i],
                        program_invocation_short_name);
        if (!def->apply((char *)state + def->offset, equals ? equals + 1 : NULL, err))
            return false;
    }
    return true;
}

bool prompt_set_date(void *when, const char *value, struct error *err)
{
    return date_parse(value, DATE_TODAY, when) ||
           FAIL(err, ERR_BAD_VALUE, "Invalid time specification: %.80s", value);
}
