/* scancel: what its command line asks for. */
#pragma once

#include "cli/slurm/selection.h"

struct scancel {
    struct selection selection;
    int64_t signal; /* UNSET: end the jobs */
    bool script_only;
    bool everything;
    bool interactive;
    bool quiet;
    bool verbose;
};
