/* What is said of a command. Its --help, its manual page, its completion and its part of the
 * compatibility page are all made from this and from its option tables, so none can drift. All the
 * text is plain: no markup, and no line breaks but those named here. */
#pragma once

#include "command/command.h"
#include "command/options.h"

/* A line of a list: a format field, a key, a variable, an attribute. */
struct entry {
    const char *term;
    const char *text; /* what it means; or, unless it WORKS, why not */
    enum support support;
};

struct entries {
    VEC_FIELDS(struct entry);
    struct strings owned;
};

/* Copies both texts. The second may be NULL. */
void entries_add(struct entries *entries, const char *term, const char *text, enum support support);
void entries_free(struct entries *entries);

/* A titled list. It has `rows`, or a function that makes them from the command's own table. */
struct topic {
    const char *title;        /* "Format fields" */
    const char *lead;         /* may be NULL */
    const struct entry *rows; /* ends in {0} */
    void (*list)(struct entries *entries);
};

struct manual {
    const char *usage;   /* what follows the command's name; a line for each form */
    const char *about;   /* a line for each paragraph; --help has only the first */
    const char *example; /* whole command lines; --help has only the first */
    const struct option_table *options;
    enum option_order order;
    const struct option_table *shared_options; /* that other commands have too, */
    const char *variable_prefix;               /* and what their variables' names begin with here */
    /* If there are too many for a screen, those that --help explains: "time mem l". It just names
     * the others. */
    const char *common;
    const struct topic *topics;     /* ends in {0} */
    const char *const *differences; /* from the peer, each with its reason; ends in NULL */
    const struct command *commands; /* its own subcommands; ends in {0} */
};

/* A test holds every --help to this. */
enum { HELP_COLUMNS = 80, HELP_LINES = 40 };
enum { HELP_INDENT = 30 }; /* the column of an option's meaning */

/* `name` is all that calls it: "qsub", "berth roll". */
void manual_print_help(const struct manual *manual, const char *name, FILE *out);
/* Just "usage: NAME ...". */
void manual_print_usage(const struct manual *manual, const char *name, FILE *out);

/* An option as a manual shows it. */
struct manual_option {
    const struct option_def *def;
    char *variable; /* its whole name, or NULL */
};

struct manual_options {
    VEC_FIELDS(struct manual_option);
};

/* Those of both tables. */
void manual_options_list(const struct manual *manual, struct manual_options *options);
void manual_options_free(struct manual_options *options);
