/* Words of Slurm's that Berth has nothing for: keys, subcommands and things to show. Each says why,
 * both when it is used and in the manual. */
#pragma once

#include "command/manual.h"

struct unkept {
    const char *names; /* between spaces; each may be shortened */
    const char *why;   /* with the remedy */
    /* A key's values that ask for what is so anyway, between spaces; or ANY_VALUE if the word is
     * passed over with a warning. */
    const char *harmless;
};
#define ANY_VALUE "*"

/* Tables end in {0}. */
const struct unkept *unkept_find(const struct unkept *table, const char *word);
/* Warns or complains, and returns the exit status. */
int unkept_answer(const struct unkept *row, const char *word);
void unkept_describe(const struct unkept *table, struct entries *entries);
