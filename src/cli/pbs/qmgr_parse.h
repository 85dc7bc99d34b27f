/* The qmgr language: VERB OBJECT [NAMES] [ATTRIBUTE [OP VALUE], ...], between semicolons.
 *
 * A value is a word, or is in single or double quotes. One that quotes cannot hold is written as
 * in the shell, $'it\x27s', where \xNN is the only escape. */
#pragma once

#include "model/request.h"

enum verb {
    VERB_CREATE,
    VERB_DELETE,
    VERB_SET,
    VERB_UNSET,
    VERB_LIST,
    VERB_PRINT,
    VERB_HELP,
    VERB_QUIT
};

struct statement {
    enum verb verb;
    enum config_kind kind;
    char *names;        /* as written; NULL if there are none */
    struct edits edits; /* those of unset, list and print have no value */
    bool is_foreign;
};

/* These are also qmgr's exit statuses. */
enum fault { FAULT_NONE, FAULT_VERB, FAULT_OBJECT, FAULT_NAME, FAULT_ATTRIBUTE };

/* Reads one statement and leaves *text at its end, or at the fault, which `err` explains.
 * Free the statement whatever the result. */
enum fault statement_parse(const char **text, struct statement *statement, struct error *err);
/* For what another server printed: any attribute will do, and a value may have bare spaces. */
enum fault statement_parse_foreign(const char **text, struct statement *statement,
                                   struct error *err);
void statement_free(struct statement *statement);
/* Moves *text past blanks and semicolons. False if only a comment, or nothing, is left. */
bool statement_follows(const char **text);

/* Adds `value` in a form that is read back as the same bytes. */
void value_quote(const char *value, struct buf *out);
