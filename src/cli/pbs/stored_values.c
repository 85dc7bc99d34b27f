#include "cli/pbs/stored_values.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "cli/pbs/resource_list.h"
#include "cli/pbs/site.h"
#include "cli/pbs/values.h"

bool value_file_read(const char *name, const char *path, struct buf *value, struct error *err)
{
    if (!*path)
        return FAIL(err, ERR_USAGE,
                    "name a file after %.80s@=. In a job's own copy of its script, that stands for "
                    "a value which was taken out: submit the original",
                    name);
    if (!file_read(path, VALUE_LIMIT, value, err))
        return err->code == ERR_TOO_LARGE ? value_size_check(name, SIZE_MAX, err)
                                          : FAIL(err, ERR_USAGE, "%s", err->text);
    return strlen(buf_text(value)) == value->size ||
           FAIL(err, ERR_USAGE, "%.200s holds a NUL, which no value can: encode it, as with base64",
                path);
}

static void add_escaped(struct buf *out, const char *text, const char *special)
{
    while (*text) {
        size_t plain = strcspn(text, special);
        buf_add(out, text, plain);
        text += plain;
        if (*text)
            buf_printf(out, "\\%c", *text++);
    }
}

static bool must_go(const char *name, const char *value)
{
    struct error unused;
    const struct resource_def *def =
        resource_is_built_in(name) ? NULL : site_resource(name, &unused);
    return def && resource_def_is_storable(def) && *value &&
           (!(def->flag & RESOURCE_TO_HOOKS) || strlen(value) > SHORT_VALUE);
}

/* Appends the list as it should be, and says whether that lacks a value. */
static bool rewrite_list(const char *list, struct buf *out)
{
    struct strings pairs = {0};
    struct error unused;
    bool removed = false;
    list_split(list, ",", &pairs, &unused);
    VEC_EACH (pair, &pairs) {
        const char *value = text_or(pair_cut(*pair), "");
        bool goes = must_go(*pair, value);
        buf_separate(out, ",");
        buf_printf(out, "%s%s", *pair, goes ? "@=" : "=");
        add_escaped(out, goes ? "" : value, ",\"'");
        removed = removed || goes;
    }
    strings_free(&pairs);
    return removed;
}

static bool rewrite_use(const struct option_use *use, struct buf *line)
{
    struct buf list = {0};
    bool removed = use->def->letter == 'l' && rewrite_list(use->value, &list);
    buf_add_char(line, ' ');
    option_spell(use->def, line);
    if (use->value) {
        buf_add_char(line, ' ');
        add_escaped(line, removed ? list.data : use->value, " \t\"'#");
        buf_add_text(line, *use->value ? "" : "''");
    }
    buf_free(&list);
    return removed;
}

void script_remove_values(struct buf *script, const char *prefix,
                          const struct command_line *directives)
{
    const struct option_uses *uses = &directives->uses;
    const char *rest = buf_text(script);
    struct buf out = {0};
    struct buf line = {0};
    size_t next = 0;
    for (int number = 1; next < uses->count && *rest; number++) {
        const char *end = strchrnul(rest, '\n');
        bool removed = false;
        buf_clear(&line);
        buf_add_text(&line, prefix);
        for (; next < uses->count && uses->items[next].line == number; next++)
            removed |= rewrite_use(&uses->items[next], &line);
        buf_add(&out, removed ? line.data : rest, removed ? line.size : (size_t)(end - rest));
        buf_add(&out, end, *end != '\0');
        rest = end + (*end != '\0');
    }
    buf_add(&out, rest, script->size - (size_t)(rest - buf_text(script)));
    buf_free(&line);
    buf_free(script);
    *script = out;
}
