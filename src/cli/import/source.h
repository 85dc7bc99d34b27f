/* A configuration file as numbered lines, which is where every parser starts. No parser does I/O.
 */
#pragma once

#include "base/error.h"
#include "base/text.h"

#define BLANKS " \t\r\f\v"

/* Where something was read. It borrows the name. */
struct place {
    const char *file;
    int64_t line;
};

struct line {
    char *text;     /* not empty, and with no blanks at its ends */
    int64_t number; /* of its first part */
    bool after_gap; /* an empty line comes before it */
};

struct lines {
    VEC_FIELDS(struct line);
};

enum comments { COMMENTS_WHOLE_LINES, COMMENTS_ANYWHERE };

/* Drops comments, and joins a line that ends in a backslash to the next. Where comments may be
 * anywhere, \# is a plain #. */
void lines_split(const char *text, enum comments comments, struct lines *lines);
void lines_free(struct lines *lines);

/* Appends the pieces between runs of `separators`. */
void words_split(const char *text, const char *separators, struct strings *words);
/* The first of the space-separated patterns that fits the word in any case, or NULL. It is a copy,
 * of the pattern if that has no wildcard and else of the word. */
char *pattern_find(const char *patterns, const char *word);
bool pattern_fits(const char *patterns, const char *word);
