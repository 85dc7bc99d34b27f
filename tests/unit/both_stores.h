/* Finding the source tree, and running a test program again with the address of a new PostgreSQL
 * database. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "unit.h"

/* It lies in some folder above the program. The caller frees the path. */
static inline char *find_in_source(const char *name)
{
    char *folder = program_folder();
    char *path = NULL;
    for (char *end; !path && (end = strrchr(folder, '/')); *end = '\0') {
        path = text_format("%s/%s", folder, name);
        if (access(path, R_OK) != 0)
            text_set(&path, NULL);
    }
    free(folder);
    return path;
}

static inline int run_with_postgres(char *self)
{
    char *script = find_in_source("tests/e2e/postgres.py");
    fflush(NULL);
    if (script)
        execl("/usr/bin/python3", "/usr/bin/python3", "-B", script, self, NULL);
    print_error("cannot run tests/e2e/postgres.py\n");
    free(script);
    return 1;
}
