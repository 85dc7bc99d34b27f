/* Changes to a configuration, one attribute at a time: what an import comes to, and what turns one
 * configuration into another. A plan is printed as qmgr text, or sent to the server as one. */
#pragma once

#include "cli/import/source.h"
#include "model/request.h"

struct move {
    enum config_verb verb;
    enum config_kind kind;
    char *names;      /* as qmgr writes them; NULL for the server and the scheduler */
    struct edit edit; /* of CONFIG_SET */
    char *before;     /* the value that it replaces, where that is known */
    struct place place;
};

struct plan {
    VEC_FIELDS(struct move);
};

/* Dedicated time: maintenance of every node. */
struct window {
    int64_t start;
    int64_t end;
    struct place place;
};

struct windows {
    VEC_FIELDS(struct window);
};

struct move *plan_add(struct plan *plan, enum config_verb verb, enum config_kind kind,
                      const char *names, struct place place);
/* A NULL value unsets it. */
struct move *plan_set(struct plan *plan, enum config_kind kind, const char *names,
                      const struct edit *edit, struct place place);
/* Puts each kind after those that its objects may name, and keeps the order within a kind. */
void plan_sort(struct plan *plan);
void plan_free(struct plan *plan);

/* A hook's script or configuration is an attribute named by its content type, in base64. */
bool attribute_is_file(const char *name);
const char *kind_noun(enum config_kind kind);
/* One statement, with no newline. `edit` may be NULL. */
void statement_format(enum config_verb verb, enum config_kind kind, const char *names,
                      const struct edit *edit, struct buf *out);
void plan_format(const struct plan *plan, struct buf *out);

/* Sends all but the hooks' moves in `request`, which has its kind. A refusal names its line. */
bool plan_send(const struct plan *plan, const struct windows *windows, struct request *request,
               struct reply *reply);
/* Puts FILE: line N in front of the error, if the place is known. */
void place_blame(struct place place, struct error *err);
