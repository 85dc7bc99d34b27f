#include "cli/shared/script.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/limits.h"
#include "model/context.h"
#include "model/resource.h"

#define BLANKS " \t\r"
#define UTF8_MARK "\xef\xbb\xbf"

enum { SHOWN_LINE_LIMIT = 1024, MOST_DIRECTIVES = 100000 };

/* A file with no LF at all uses CR alone. */
static void unify_line_ends(struct buf *script)
{
    bool lone_returns = !memchr(script->data, '\n', script->size);
    size_t kept = 0;
    for (size_t i = 0; i < script->size; i++) {
        char c = script->data[i];
        if (c == '\r' && lone_returns)
            c = '\n';
        if (c != '\r' || script->data[i + 1] != '\n')
            script->data[kept++] = c;
    }
    buf_resize(script, kept);
}

bool script_read(const char *path, struct buf *script, struct error *err)
{
    /* Directives may hold values, which are taken out before the script is sent. */
    size_t limit = SCRIPT_LIMIT + JOB_VALUES_LIMIT;
    if (path ? !file_read(path, limit, script, err)
             : !fd_read_all(STDIN_FILENO, "standard input", limit, script, err))
        return false;
    const char *text = buf_text(script);
    if (text_after(text, "\xff\xfe") || text_after(text, "\xfe\xff") ||
        (script->size >= 2 && (text[0] == '\0' || text[1] == '\0')))
        return FAIL(err, ERR_BAD_VALUE,
                    "the script is not plain text, and may be UTF-16: save it as UTF-8");
    if (text_after(text, UTF8_MARK))
        buf_drop_front(script, strlen(UTF8_MARK));
    /* A script with NULs carries binary data, such as an archive, which must stay as it is. */
    if (script->size && strlen(script->data) == script->size)
        unify_line_ends(script);
    return true;
}

/* Reads one word, without its quotes. Returns what follows it, or NULL if a quote stays open. */
static const char *scan_word(const char *c, struct buf *word)
{
    char quote = 0;
    for (; *c && (quote || !strchr(BLANKS, *c)); c++) {
        size_t plain = strcspn(c, BLANKS "\"'\\");
        buf_add(word, c, plain);
        if (plain)
            c += plain - 1;
        else if (*c == quote)
            quote = 0;
        else if (!quote && (*c == '"' || *c == '\''))
            quote = *c;
        else if (*c == '\\' && c[1] && strchr(quote ? "\"" : BLANKS "\"'#", c[1]) && quote != '\'')
            buf_add_char(word, *++c);
        else
            buf_add_char(word, *c);
    }
    return quote ? NULL : c;
}

static bool too_many(struct error *err)
{
    return FAIL(err, ERR_TOO_LARGE, "the script has over %d options: join or drop some",
                MOST_DIRECTIVES);
}

static bool split_words(const char *text, struct strings *words, struct error *err)
{
    for (const char *c = text + strspn(text, BLANKS); *c && *c != '#'; c += strspn(c, BLANKS)) {
        struct buf word = {0};
        c = scan_word(c, &word);
        strings_give(words, buf_take(&word));
        if (words->count > MOST_DIRECTIVES)
            return too_many(err);
        if (!c)
            return FAIL_ABOUT(err, ERR_USAGE, "quote", "a quote is not closed: add its partner");
    }
    return true;
}

static bool scan_directive(const char *text, int number, const struct option_table *options,
                           struct command_line *line, struct error *err)
{
    struct strings words = {0};
    struct command_line found = {0};
    bool ok = split_words(text, &words, err) &&
              options_scan(options, words.items, words.count, OPTIONS_ANYWHERE, &found, err);
    if (ok && found.operands.count)
        ok = FAIL_ABOUT(err, ERR_USAGE, "operand", "%.200s", found.operands.items[0]);
    VEC_EACH (use, &found.uses) {
        use->line = number;
        *VEC_ADD(&line->uses) = *use;
    }
    VEC_FREE(&found.uses);
    command_line_free(&found);
    strings_free(&words);
    return ok && (line->uses.count <= MOST_DIRECTIVES || too_many(err));
}

/* The options after the prefix, or NULL if the line is not a directive. */
static const char *directive_in(const char *text, const struct directive_syntax *syntax)
{
    const char *rest =
        text_after(text + (syntax->may_indent ? strspn(text, BLANKS) : 0), syntax->prefix);
    return rest && *syntax->prefix && (!*rest || strchr(BLANKS "-", *rest)) ? rest : NULL;
}

bool script_scan(const struct buf *script, const struct directive_syntax *syntax,
                 struct command_line *line, int *bad_line, struct error *err)
{
    bool ok = true;
    bool in_header = true;
    *bad_line = 0;
    for (const char *c = buf_text(script); ok && in_header && *c;) {
        const char *end = strchrnul(c, '\n');
        char *text = mem_copy(c, (size_t)(end - c));
        const char *directive = directive_in(text, syntax);
        char first = text[strspn(text, BLANKS)];
        ++*bad_line;
        if (directive)
            ok = scan_directive(directive, *bad_line, syntax->options, line, err);
        else
            in_header = first == '\0' || first == '#' || (first == ':' && *bad_line == 1);
        free(text);
        c = *end ? end + 1 : end;
    }
    return ok;
}

void script_line(const struct buf *script, int number, struct buf *out)
{
    const char *c = buf_text(script);
    for (; number > 1 && *c; c++)
        number -= *c == '\n';
    size_t size = strcspn(c, "\n");
    buf_add(out, c, MIN_OF(size, SHOWN_LINE_LIMIT));
    buf_add_text(out, size > SHOWN_LINE_LIMIT ? "..." : "");
}
