/* `berth doctor`: checks of this host and of the cluster. Each check adds what it finds wrong, with
 * the remedy, and changes nothing. */
#pragma once

#include "command/manual.h"
#include "model/request.h"

enum severity { SEVERITY_NOTE, SEVERITY_WARNING, SEVERITY_FAULT };

struct finding {
    const char *check;
    enum severity severity;
    char *text;
    char *remedy;
    struct strings nodes; /* those that it is true of; none if it is not about nodes */
};

struct findings {
    VEC_FIELDS(struct finding);
};

struct exam {
    const char *home;
    const struct reply *cluster; /* NULL if the server does not answer */
    const char *check;           /* the one under way */
    const char *node;            /* in a check of each node */
    const char *skipped;         /* set by a check that cannot be made, to the cause */
    struct findings findings;
};

/* The same finding on another node joins the first. */
PRINTF_LIKE(4)
void exam_find(struct exam *exam, enum severity severity, const char *remedy, const char *format,
               ...);

/* Less than this on a daemon's disk is worth a warning. */
#define LITTLE_DISK (INT64_C(1) << 30)

typedef void host_check(struct exam *exam);
host_check check_folder, check_limits, check_path, check_own_clock, check_own_cgroups;
host_check check_scheduling, check_certificates, check_hooks;

typedef void node_check(struct exam *exam, const struct node *node);
node_check check_state, check_cgroups, check_clock, check_disk, check_version;

extern const struct manual berth_doctor_manual;
int berth_doctor(int argc, char **argv);
