/* Changes to the simulated cluster's configuration, in the qmgr language. */
#pragma once

#include "model/request.h"

/* Each is a REQUEST_CONFIGURE. */
struct changes {
    VEC_FIELDS(struct request);
};

/* Adds the statements of `text`. If the first has no verb, it is a `set`. */
bool changes_parse(struct changes *changes, const char *text, struct error *err);
void changes_free(struct changes *changes);
