/* Strings and lists of strings. A `char *` in a struct is owned by it, and NULL means "not set". */
#pragma once

#include <stdbool.h>

#include "base/buf.h"
#include "base/vec.h"

/* NULL gives NULL. */
char *text_copy(const char *text);
PRINTF_LIKE(1) __attribute__((returns_nonnull)) char *text_format(const char *format, ...);
/* Replaces *field by a copy of `text`, which may be NULL. */
void text_set(char **field, const char *text);
/* Replaces *field by `owned`. */
void text_give(char **field, char *owned);
/* Either may be NULL. */
bool text_equal(const char *a, const char *b);
const char *text_or(const char *text, const char *fallback);
/* What follows `prefix`, or NULL if `text` does not start with it. */
const char *text_after(const char *text, const char *prefix);
/* Each changes the ASCII letters in place, and returns `text`. */
char *text_lower(char *text);
char *text_upper(char *text);

/* The size of the UTF-8 character that `text` starts with, or 0 if it is malformed. */
size_t text_utf8_size(const char *text);

/* Finds what a misspelt word was meant to be: offer each candidate, then read `best`. */
struct suggestion {
    const char *word;
    const char *best; /* NULL if nothing came close */
    size_t distance;
};
void suggestion_offer(struct suggestion *suggestion, const char *candidate);

struct strings {
    VEC_FIELDS(char *);
};

void strings_add(struct strings *list, const char *text);
void strings_give(struct strings *list, char *owned);
/* Adds the pieces between any of `separators`, empty ones too. "" has no pieces. */
void strings_split(struct strings *list, const char *text, const char *separators);
void strings_join(const struct strings *list, const char *separator, struct buf *out);
bool strings_contain(const struct strings *list, const char *text);
void strings_remove(struct strings *list, const char *text);
void strings_free(struct strings *list);

/* For lists of NAME=VALUE. Setting NULL removes the name. */
const char *pairs_get(const struct strings *pairs, const char *name);
void pairs_set(struct strings *pairs, const char *name, const char *value);
