/* A line of PMI-1: NAME=VALUE words between spaces, as in "cmd=get kvsname=a key=b". The parser is
 * pure, allocates nothing, and reads at most PMI1_LINE_LIMIT bytes. */
#pragma once

#include "model/pmi.h"

enum { PMI1_LINE_LIMIT = 4096, PMI1_WORD_LIMIT = 16 };

struct pmi1_line {
    size_t size; /* of what it took, with the newline */
    size_t count;
    struct pmi1_word {
        const char *name;
        const char *value; /* "" for a word with no = */
    } words[PMI1_WORD_LIMIT];
    char text[PMI1_LINE_LIMIT];
};

/* Looks at the start of `bytes`. A line is bad if it is too long or holds a NUL. Words beyond the
 * limit are left out. */
enum pmi_scan pmi1_line_scan(const char *bytes, size_t size, struct pmi1_line *line);
/* The first value of that name, or NULL. */
const char *pmi1_line_get(const struct pmi1_line *line, const char *name);
