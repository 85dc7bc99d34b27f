/* The things that sacctmgr can set, in one table. Its commands, listings and files all read it. */
#pragma once

#include "cli/shared/account_directory.h"

/* What a term belongs to. An account and a user's place in one are both associations. */
enum owner {
    OF_ASSOCIATION = 1 << 0,
    OF_ACCOUNT = 1 << 1,
    OF_USER = 1 << 2,
    OF_QOS = 1 << 3,
};

enum form {
    FORM_WORDS,
    FORM_COUNT,
    FORM_SHARES,
    FORM_MINUTES,
    FORM_SECONDS,
    FORM_SPAN,
    FORM_TRES,
    FORM_ONE_TRES, /* an older name for one entry of such a list */
    FORM_LIST,
    FORM_MODE,
    FORM_FLAGS,
    FORM_FACTOR,
    FORM_ADMIN,
    FORM_NO_EFFECT,
    FORM_REFUSED, /* ignoring it would let through what the site means to stop */
};

struct term {
    const char *name; /* as a dump has it */
    const char *aliases;
    unsigned owners;
    enum form form;
    const char *attribute; /* the model's */
    const char *title;     /* of its column; NULL if it has none */
    const char *help;      /* or with no attribute, why it is not kept */
};

/* Ends in {0}, and is in the order of a dump. */
extern const struct term terms[];

/* NAME=VALUE, NAME+=VALUE or NAME-=VALUE. */
struct setting {
    const struct term *term;
    enum edit_op op;
    char *value;
};

struct settings_list {
    VEC_FIELDS(struct setting);
};

void settings_list_free(struct settings_list *list);

/* By a whole name, or else by the start of one. */
const struct term *term_find(const char *name, unsigned owners);
/* Appends the edits that a setting comes to. */
bool setting_edits(const struct setting *setting, struct edits *edits, struct error *err);

/* Whether the object has a value of its own. It is an account_def, a user_def or a qos. */
bool term_is_set(const struct term *term, const struct schema *schema, const void *object);
/* As a listing shows it, or with `for_file`, as a dump does. */
void term_format(const struct term *term, const struct schema *schema, const void *object,
                 const struct resource_defs *defs, bool for_file, struct buf *out);
