#include "command/options.h"

#include <stdlib.h>
#include <string.h>

#define EACH_DEF(def, table) \
    for (const struct option_def *(def) = (table)->defs; (def) < (table)->defs + (table)->count; \
         (def)++)

struct scan {
    const struct option_table *table;
    char *const *words;
    size_t count;
    size_t next;
    struct command_line *line;
    struct error *err;
};

void option_spell(const struct option_def *def, struct buf *out)
{
    if (def->name)
        buf_printf(out, "--%s", def->name);
    else
        buf_printf(out, "-%c", def->letter);
}

void option_example(const struct option_def *def, struct buf *out)
{
    option_spell(def, out);
    if (def->example)
        buf_printf(out, "%c%s", def->name ? '=' : ' ', def->example);
}

enum support option_support(const struct option_def *def)
{
    return !def->apply ? HAS_NO_EFFECT : def->apply == option_unsupported ? IS_REFUSED : WORKS;
}

static void add_use(struct command_line *line, const struct option_def *def, const char *value)
{
    *VEC_ADD(&line->uses) = (struct option_use){.def = def, .value = text_copy(value)};
}

static bool add_example(struct error *err, const char *lead, const struct option_def *def)
{
    struct buf example = {0};
    option_example(def, &example);
    error_set(err, ERR_USAGE, "", "%s\n%s %s", err->text, lead, buf_text(&example));
    buf_free(&example);
    return false;
}

/* Options that do the same thing under two names do not make an abbreviation ambiguous. */
static bool are_aliases(const struct option_def *a, const struct option_def *b)
{
    return option_support(a) == WORKS && a->apply == b->apply && a->offset == b->offset;
}

static bool unknown_name(const struct scan *scan, const char *name)
{
    struct suggestion near = {.word = name};
    EACH_DEF (def, scan->table)
        if (def->name)
            suggestion_offer(&near, def->name);
    for (const char *const(*pair)[2] = scan->table->other_names; pair && (*pair)[0]; pair++)
        if (text_equal((*pair)[0], name))
            near.best = (*pair)[1];
    error_set(scan->err, ERR_USAGE, "", "unrecognized option '%.80s'", scan->words[scan->next - 1]);
    EACH_DEF (def, scan->table)
        if (near.best && text_equal(def->name, near.best))
            return add_example(scan->err, "Did you mean", def);
    return false;
}

static const struct option_def *find_name(const struct scan *scan, const char *name)
{
    const struct option_def *found = NULL;
    struct buf choices = {0};
    bool ambiguous = false;
    EACH_DEF (def, scan->table) {
        const char *rest = def->name ? text_after(def->name, name) : NULL;
        if (rest && !*rest) {
            buf_free(&choices);
            return def;
        }
        if (rest && !def->whole_name) {
            ambiguous = ambiguous || (found && !are_aliases(found, def));
            found = def;
            buf_printf(&choices, " '--%s'", def->name);
        }
    }
    if (ambiguous)
        error_set(scan->err, ERR_USAGE, "", "option '--%s' is ambiguous; possibilities:%s", name,
                  buf_text(&choices));
    else if (!found)
        unknown_name(scan, name);
    buf_free(&choices);
    return ambiguous ? NULL : found;
}

static bool scan_long(struct scan *scan, const char *word)
{
    const char *equals = strchrnul(word, '=');
    char *name = mem_copy(word, (size_t)(equals - word));
    const struct option_def *def = find_name(scan, name);
    free(name);
    if (!def)
        return false;
    const char *value = *equals ? equals + 1 : NULL;
    if (value && def->takes == OPTION_FLAG)
        return FAIL(scan->err, ERR_USAGE, "option '--%s' doesn't allow an argument", def->name);
    if (!value && def->takes == OPTION_VALUE) {
        if (scan->next == scan->count) {
            error_set(scan->err, ERR_USAGE, "", "option '--%s' requires an argument", def->name);
            return add_example(scan->err, "For example:", def);
        }
        value = scan->words[scan->next++];
    }
    add_use(scan->line, def, value);
    return true;
}

static const struct option_def *find_letter(const struct scan *scan, char letter)
{
    EACH_DEF (def, scan->table)
        if (def->letter == letter)
            return def;
    error_set(scan->err, ERR_USAGE, "", "invalid option -- '%c'", letter);
    const char *word = scan->words[scan->next - 1] + 1;
    EACH_DEF (def, scan->table) {
        const char *rest = def->name ? text_after(word, def->name) : NULL;
        bool lacks_a_dash = rest && (*rest == '\0' || *rest == '=');
        if (lacks_a_dash || (def->letter && (def->letter ^ letter) == ('a' ^ 'A'))) {
            add_example(scan->err, "Did you mean", def);
            break;
        }
    }
    return NULL;
}

static bool scan_letters(struct scan *scan, const char *letters)
{
    for (; *letters; letters++) {
        const struct option_def *def = find_letter(scan, *letters);
        if (!def)
            return false;
        if (def->takes != OPTION_FLAG && letters[1]) {
            add_use(scan->line, def, letters + 1);
            return true;
        }
        if (def->takes == OPTION_VALUE && scan->next == scan->count) {
            error_set(scan->err, ERR_USAGE, "", "option requires an argument -- '%c'", *letters);
            return add_example(scan->err, "For example:", def);
        }
        add_use(scan->line, def, def->takes == OPTION_VALUE ? scan->words[scan->next++] : NULL);
    }
    return true;
}

bool options_scan(const struct option_table *table, char *const *words, size_t count,
                  enum option_order order, struct command_line *line, struct error *err)
{
    struct scan scan = {.table = table, .words = words, .count = count, .line = line, .err = err};
    for (bool only_operands = false; scan.next < count;) {
        const char *word = words[scan.next++];
        if (only_operands || word[0] != '-' || word[1] == '\0') {
            strings_add(&line->operands, word);
            only_operands = only_operands || order == OPTIONS_FIRST;
        } else if (strcmp(word, "--") == 0) {
            line->saw_dashes = line->operands.count == 0;
            only_operands = true;
        } else if (!(word[1] == '-' ? scan_long(&scan, word + 2) : scan_letters(&scan, word + 1))) {
            return false;
        }
    }
    return true;
}

void options_scan_variables(const struct option_table *table, struct command_line *line)
{
    EACH_DEF (def, table) {
        const char *value = def->variable ? getenv(def->variable) : NULL;
        if (value && (*value || def->takes != OPTION_VALUE))
            add_use(line, def, def->takes != OPTION_FLAG && *value ? value : NULL);
    }
}

const struct option_use *options_apply(const struct command_line *line, void *state,
                                       struct strings *no_effect, struct error *err)
{
    VEC_EACH (use, &line->uses) {
        const struct option_def *def = use->def;
        const char *value = option_support(def) == IS_REFUSED ? def->note : use->value;
        if (def->apply && !def->apply((char *)state + def->offset, value, err))
            return use;
        if (def->apply)
            continue;
        struct buf name = {0};
        option_spell(def, &name);
        if (!strings_contain(no_effect, name.data))
            strings_add(no_effect, name.data);
        buf_free(&name);
    }
    return NULL;
}

void command_line_free(struct command_line *line)
{
    VEC_EACH (use, &line->uses)
        free(use->value);
    VEC_FREE(&line->uses);
    strings_free(&line->operands);
}

bool option_unsupported(void *state, const char *why, struct error *err)
{
    return FAIL(err, ERR_UNSUPPORTED, "%s", why);
}

bool option_already_so(void *state, const char *value, struct error *err)
{
    return true;
}

bool option_set_flag(void *flag, const char *value, struct error *err)
{
    *(bool *)flag = true;
    return true;
}

bool option_set_text(void *text, const char *value, struct error *err)
{
    text_set(text, value);
    return true;
}

bool option_add_list(void *list, const char *value, struct error *err)
{
    strings_split(list, value, ",");
    strings_remove(list, "");
    return true;
}
