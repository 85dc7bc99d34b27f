/* A command's whole manual, as plain text or as a page for man. */
#pragma once

#include "command/manual.h"

/* `name` is all that calls the command, such as "berth roll". */
void page_print_text(const struct command *command, const char *name, FILE *out);
void page_print_man(const struct command *command, const char *name, FILE *out);
/* What man calls it: "berth-roll". The caller frees it. */
char *page_title(const char *name);
