/* What is said of sreport. */

#include "cli/slurm/commands.h"

const struct manual sreport_manual = {
    .usage = "[OPTION...] TYPE REPORT [CONDITION...]",
    .about = "Reports usage by account and user.",
    .example = "sreport user TopUsage start=now-7days",
    .options = &sreport_options,
};
