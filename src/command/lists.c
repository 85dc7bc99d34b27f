#include "command/lists.h"

static bool holds(const struct option_table *table, const struct option_def *def)
{
    for (size_t i = 0; table && i < table->count; i++)
        if (&table->defs[i] == def)
            return true;
    return false;
}

const struct option_def *option_described_by(const struct manual *manual,
                                             const struct option_def *def)
{
    const struct option_table *table =
        holds(manual->options, def) ? manual->options : manual->shared_options;
    const struct option_def *row = def;
    while (!row->help && row > table->defs && row[-1].apply == def->apply &&
           row[-1].offset == def->offset)
        row--;
    return row->help ? row : def;
}

static void describe(const struct manual *manual, const struct manual_option *option,
                     struct buf *text)
{
    const struct option_def *def = option->def;
    const struct option_def *first = option_described_by(manual, def);
    if (option_support(def) == WORKS && first != def) {
        buf_add_text(text, "the same as ");
        option_spell(first, text);
    } else if (option_support(def) == WORKS) {
        buf_add_text(text, def->help);
    }
    if (def->note) {
        buf_separate(text, "; ");
        buf_add_text(text, def->note);
    }
    if (option->variable)
        buf_printf(text, " ($%s)", option->variable);
}

void list_options(const struct manual *manual, enum support support, struct entries *entries)
{
    struct manual_options options = {0};
    struct buf term = {0};
    struct buf text = {0};
    manual_options_list(manual, &options);
    VEC_EACH (option, &options) {
        if (option_support(option->def) != support)
            continue;
        buf_clear(&term);
        buf_clear(&text);
        if (option->def->letter && option->def->name)
            buf_printf(&term, "-%c, ", option->def->letter);
        option_example(option->def, &term);
        describe(manual, option, &text);
        entries_add(entries, term.data, buf_text(&text), support);
    }
    buf_free(&term);
    buf_free(&text);
    manual_options_free(&options);
}

void list_topic(const struct topic *topic, struct entries *entries)
{
    for (const struct entry *row = topic->rows; row && row->term; row++)
        entries_add(entries, row->term, row->text, row->support);
    if (topic->list)
        topic->list(entries);
}
