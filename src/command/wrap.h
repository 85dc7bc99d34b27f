/* Filling words into lines of a terminal's width. */
#pragma once

#include <stdio.h>

/* Prints `lead`, then `size` bytes of text from column `indent`, on the next line if the lead
 * reaches it. */
void wrap_print(const char *lead, size_t indent, const char *text, size_t size, FILE *out);
