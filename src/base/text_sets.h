/* Changes to whole lists of strings, for lists whose length is up to a user: a call of
 * strings_contain() or pairs_set() for each item would take quadratic time. All keep the order. */
#pragma once

#include "base/text.h"

/* Keeps the first of each. */
void strings_drop_repeats(struct strings *list);
/* Also drops repeats. */
void strings_remove_all(struct strings *list, const struct strings *unwanted);
/* As pairs_set() with each NAME=VALUE in turn, where a NAME alone removes it. */
void pairs_set_all(struct strings *pairs, const struct strings *changes);
