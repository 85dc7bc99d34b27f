#include "cli/import/parse_qmgr.h"

#include <stdlib.h>

#include "cli/pbs/qmgr_hook.h"

/* Returns the last line that it has used. */
static const struct line *take_block(const struct line *line, const struct line *end,
                                     struct buf *block)
{
    while (line + 1 < end && !line[1].after_gap)
        buf_printf(block, "%s\n", (++line)->text);
    return line;
}

static const struct line *read_transfer(const struct line *line, const struct line *end,
                                        struct qmgr_item *item)
{
    struct strings words = {0};
    struct buf value = {0};
    words_split(line->text, BLANKS "\"'", &words);
    char *const *word = words.items;
    item->is_path = words.count == 6 && !text_equal(word[5], "-");
    if (words.count != 6 || !pattern_fits("i*", word[0]) ||
        !pattern_fits("application/*", word[3]) ||
        !text_equal(word[4], item->is_path ? "default" : "base64")) {
        error_set(&item->error, ERR_USAGE, "",
                  "write: import hook NAME application/x-python default FILE");
    } else {
        if (!item->is_path)
            line = take_block(line, end, &value);
        item->statement = (struct statement){VERB_SET, CONFIG_HOOK, text_copy(word[2])};
        edits_add(&item->statement.edits, word[3], EDIT_SET,
                  item->is_path ? word[5] : buf_text(&value));
        if (pattern_fits("p*", word[1]))
            error_set(&item->error, ERR_UNSUPPORTED, "pbshook", "Berth has no built-in hooks");
    }
    buf_free(&value);
    strings_free(&words);
    return line;
}

static void read_statements(const struct line *line, bool foreign, struct qmgr_items *items)
{
    enum fault fault = FAULT_NONE;
    for (const char *c = line->text; fault == FAULT_NONE && statement_follows(&c);) {
        struct qmgr_item *item = VEC_ADD(items);
        item->line = line->number;
        fault = (foreign ? statement_parse_foreign : statement_parse)(&c, &item->statement,
                                                                      &item->error);
        if (fault == FAULT_NONE)
            item->error.code = ERR_NONE;
        else if (fault <= FAULT_OBJECT && item->error.code == ERR_USAGE)
            error_prefix(&item->error, "'%s' is not %s of qmgr: ", item->error.subject,
                         fault == FAULT_VERB ? "a verb" : "an object");
    }
}

void qmgr_parse_text(const char *text, bool foreign, struct qmgr_items *items)
{
    struct lines lines = {0};
    lines_split(text, COMMENTS_WHOLE_LINES, &lines);
    for (size_t i = 0; i < lines.count; i++) {
        const struct line *line = &lines.items[i];
        if (!hook_transfer_follows(line->text)) {
            read_statements(line, foreign, items);
            continue;
        }
        struct qmgr_item *item = VEC_ADD(items);
        item->line = line->number;
        i = (size_t)(read_transfer(line, lines.items + lines.count, item) - lines.items);
    }
    lines_free(&lines);
}

void qmgr_items_free(struct qmgr_items *items)
{
    VEC_EACH (item, items)
        statement_free(&item->statement);
    VEC_FREE(items);
}
