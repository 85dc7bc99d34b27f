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
    {"qmove", qmove_main, "move jobs to another queue"},
    {"qorder", qorder_main, "exchange two jobs' places in line"},
    {"qselect", qselect_main, "find jobs"},
    {"qrun", qrun_main, "start jobs out of turn"},
    {"qstart", qstart_main, "let queues run jobs"},
    {"qstop", qstop_main, "keep queues from running jobs"},
    {"qenable", qenable_main, "let queues accept jobs"},
    {"qdisable", qdisable_main, "keep queues from accepting jobs"},
    {"pbsnodes", pbsnodes_main, "list nodes, or take them offline"},
    {"qmgr", qmgr_main, "configure the server, queues and nodes"},
    {"tracejob", tracejob_main, "tell what happened to a job"},
    {0},
};
