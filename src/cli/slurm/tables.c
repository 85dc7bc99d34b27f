#include "cli/slurm/tables.h"

void fields_describe(const struct field_table *table, struct entries *entries)
{
    FIELD_EACH (field, table) {
        bool has_value = field->text || field->job_text || field->number;
        struct buf term = {0};
        struct buf text = {0};
        if (!field->help)
            continue;
        if (field->letter)
            buf_printf(&term, "%%%c, ", field->letter);
        buf_add_text(&term, field->name);
        if (!has_value)
            buf_printf(&text, "always %s: ", text_or(field->absent, "blank"));
        buf_add_text(&text, field->help);
        entries_add(entries, term.data, text.data, has_value ? WORKS : HAS_NO_EFFECT);
        buf_free(&term);
        buf_free(&text);
    }
}
