/* Finding a user's jobs on this host, and calling at their doors (model/login.h). It needs no
 * daemon but the jobs' own shepherds, and no code but the C library, since it also runs in sshd. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

#include "model/login.h"

struct visit {
    const char *home; /* the cluster's folder */
    const char *node; /* NULL: any on this host */
    const char *job;  /* as 12 or 12[3]; NULL: any */
    uid_t uid;
    pid_t pid;
    int seconds; /* for each answer */
};

enum verdict { VERDICT_NO_JOB, VERDICT_SHUT, VERDICT_OPEN, VERDICT_INSIDE };

struct answer {
    enum verdict verdict;
    char folder[PATH_MAX]; /* the part's */
    char job[48];
    char detail[PATH_MAX];
    char variables[LOGIN_PACKET_LIMIT]; /* a NUL follows each, and an empty one is the last */
};

/* Gives the best verdict of any door, and of equals the newest job's. Returns how many different
 * jobs are open. A door that cannot be asked is shut. */
size_t doors_choose(const struct visit *visit, struct answer *best);
/* Calls at the door in answer->folder, and fills in the rest. */
void doors_call(const struct visit *visit, const char *verb, struct answer *answer);
