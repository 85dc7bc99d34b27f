/* Command lines and script directives, read by a table of options. The syntax is getopt_long's:
 * grouped letters, attached or separate values, and long names shortened while they stay unique.
 *
 * Scanning and applying are separate steps, so that a submit command can find its script first,
 * and then apply directives, variables and the command line in rising order of precedence. */
#pragma once

#include <stdio.h>

#include "base/error.h"
#include "base/text.h"

enum option_value { OPTION_FLAG, OPTION_VALUE, OPTION_OPTIONAL_VALUE };

struct option_def {
    char letter;      /* 0: none */
    const char *name; /* NULL: none */
    enum option_value takes;
    /* Gets the command's state plus `offset`. The value is NULL if there is none. With no function,
     * the option is known but has no effect here, and the command must say so. */
    bool (*apply)(void *target, const char *value, struct error *err);
    size_t offset;
    const char *example;  /* a correct value */
    const char *help;     /* what it does. A second name for the row before it needs none. */
    const char *variable; /* an environment variable that sets it too */
    /* Why it has no effect, or is refused and what to do instead; or how it differs from the
     * peer's. One sentence, with no capital or full stop. */
    const char *note;
    /* The peer lacks it, so it is not to be abbreviated: that would spoil the peer's abbreviations.
     */
    bool whole_name;
};

enum support { WORKS, HAS_NO_EFFECT, IS_REFUSED };

enum support option_support(const struct option_def *def);

struct option_table {
    const struct option_def *defs;
    size_t count;
    /* Pairs of a wrong name and the option to suggest for it, ending in {NULL}. May be NULL. */
    const char *const (*other_names)[2];
};

#define OPTION_TABLE(defs) \
    { \
        defs, COUNT_OF(defs) \
    }

struct option_use {
    const struct option_def *def;
    char *value;
    int line; /* in the script; 0 elsewhere */
};

struct option_uses {
    VEC_FIELDS(struct option_use);
};

struct command_line {
    struct option_uses uses;
    struct strings operands;
    bool saw_dashes; /* "--" came before the first operand */
};

enum option_order { OPTIONS_ANYWHERE, OPTIONS_FIRST };

/* Appends to `line`. Fails with ERR_USAGE: the first line of the text is what getopt would print,
 * less the program's name, and any further line is a suggestion or an example. */
bool options_scan(const struct option_table *table, char *const *words, size_t count,
                  enum option_order order, struct command_line *line, struct error *err);
/* Appends a use for each option whose variable is set. */
void options_scan_variables(const struct option_table *table, struct command_line *line);

/* Returns the use that failed, or NULL. Those with no function are added to `no_effect`. */
const struct option_use *options_apply(const struct command_line *line, void *state,
                                       struct strings *no_effect, struct error *err);
void command_line_free(struct command_line *line);

/* "--time", or "-l" if it has no long name. */
void option_spell(const struct option_def *def, struct buf *out);
/* "--time=1:00:00", or "-l walltime=1:00:00". */
void option_example(const struct option_def *def, struct buf *out);

/* For rows: {'h', "noheader", OPTION_SETS_FLAG(struct squeue, no_header), .help = "..."}. */
#define OPTION_SETS_FLAG(type, field) OPTION_FLAG, option_set_flag, offsetof(type, field)
#define OPTION_SETS_TEXT(type, field) OPTION_VALUE, option_set_text, offsetof(type, field)
#define OPTION_SETS_LIST(type, field) OPTION_VALUE, option_add_list, offsetof(type, field)
/* {0, "bb", OPTION_VALUE, OPTION_REFUSED("there are no burst buffers: ...")}. Applying it fails
 * with ERR_UNSUPPORTED and that text. */
#define OPTION_REFUSED(why) .apply = option_unsupported, .note = (why)
#define OPTION_NO_EFFECT(why) .note = (why)
bool option_unsupported(void *state, const char *why, struct error *err);
/* For a row that asks for what happens anyway, or that its command looks for by itself. */
bool option_already_so(void *state, const char *value, struct error *err);
bool option_set_flag(void *flag, const char *value, struct error *err);
bool option_set_text(void *text, const char *value, struct error *err);
/* Adds the comma-separated items to a struct strings. */
bool option_add_list(void *list, const char *value, struct error *err);
