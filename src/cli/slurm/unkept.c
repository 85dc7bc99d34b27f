#include "cli/slurm/unkept.h"

#include <errno.h>

#include "cli/slurm/program.h"
#include "cli/slurm/sacct_sheet.h"
#include "command/report.h"

const struct unkept *unkept_find(const struct unkept *table, const char *word)
{
    for (int by_start = 0; by_start < 2; by_start++)
        for (const struct unkept *row = table; row->names; row++)
            if (words_have(row->names, word, by_start))
                return row;
    return NULL;
}

int unkept_answer(const struct unkept *row, const char *word)
{
    if (!text_equal(row->harmless, ANY_VALUE))
        return complain("Berth does not support '%.80s': %s", word, row->why);
    report("%s: warning: %.80s has no effect here: %s", program_invocation_short_name, word,
           row->why);
    return 0;
}

void unkept_describe(const struct unkept *table, struct entries *entries)
{
    for (const struct unkept *row = table; row->names; row++) {
        struct strings names = {0};
        struct buf term = {0};
        strings_split(&names, row->names, " ");
        strings_join(&names, ", ", &term);
        entries_add(entries, term.data, row->why,
                    text_equal(row->harmless, ANY_VALUE) ? HAS_NO_EFFECT : IS_REFUSED);
        strings_free(&names);
        buf_free(&term);
    }
}
