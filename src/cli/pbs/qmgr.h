/* The state of one run of qmgr, which its options fill in. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

struct qmgr {
    char *command;
    bool abort, echo, check_only, silent;
    int line;     /* in a stream; 0 with -c */
    FILE *script; /* where the next lines come from; NULL with -c */
    bool done;
    int status;
};
