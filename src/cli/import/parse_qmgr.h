/* Files in the qmgr language: Berth's own, and what PBS's and Torque's qmgr print. */
#pragma once

#include "cli/import/source.h"
#include "cli/pbs/qmgr_parse.h"

/* One statement, or the fault in one. A hook's file is a `set hook` of its content type. */
struct qmgr_item {
    int64_t line;
    struct statement statement;
    bool is_path;       /* that edit's value names the file; else it is the contents, in base64 */
    struct error error; /* ERR_UNSUPPORTED for a statement about PBS's built-in hooks */
};

struct qmgr_items {
    VEC_FIELDS(struct qmgr_item);
};

/* With `foreign`, any attribute will do, and a value needs no quotes. */
void qmgr_parse_text(const char *text, bool foreign, struct qmgr_items *items);
void qmgr_items_free(struct qmgr_items *items);
