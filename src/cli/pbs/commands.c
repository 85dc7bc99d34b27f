#include "cli/pbs/commands.h"

const struct command pbs_commands[] = {
    {"qsub", qsub_main, "submit a job"},
    {"qstat", qstat_main, "list jobs, queues or the server"},
    {"qdel", qdel_main, "delete jobs"},
    {"qhold", qhold_main, "hold jobs"},
    {"qrls", qrls_main, "release held jobs"},
    {"qalter", qalter_main, "change jobs"},
    {"qsig", qsig_main, "signal jobs"},
    {"qrerun", qrerun_main, "run jobs again"},
    {"pbsnodes", pbsnodes_main, "list nodes, or take them offline"},
    {"qmgr", qmgr_main, "configure the server, queues and nodes"},
    {0},
};
