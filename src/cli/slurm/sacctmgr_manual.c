/* What is said of sacctmgr. */

#include "cli/slurm/commands.h"

const struct manual sacctmgr_manual = {
    .usage = "[OPTION...] [COMMAND]",
    .about = "Shows or changes accounts, users and QoS.",
    .example = "sacctmgr -i modify account physics set GrpTRES=cpu=512",
    .options = &sacctmgr_options,
};
