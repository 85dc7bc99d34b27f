/* A worker's Python: one interpreter that runs hook after hook. Its side is in python/. */
#pragma once

#include "hooks/child.h"

struct python {
    struct child child;      /* with no pid until it is started */
    struct strings compiled; /* the names and hashes of the scripts that it has been sent */
    int64_t runs;
};

/* Does nothing if it is running. */
bool python_start(struct python *python, struct error *err);
/* The verdict, or NULL after failing the run. With `check_only` it only compiles the script. */
json_t *python_run(struct python *python, struct stage *stage, const struct leash *leash,
                   bool check_only);
/* Waits for it to undo what the hook changed. False if it cannot, or has grown too large. */
bool python_tidy(struct python *python);
