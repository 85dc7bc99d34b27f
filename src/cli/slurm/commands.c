#include "cli/slurm/commands.h"

const struct command slurm_commands[] = {
    {"sacct", sacct_main, "list jobs, finished or not, with what they used"},
    {"sbatch", sbatch_main, "submit a batch script"},
    {"scancel", scancel_main, "end or signal jobs"},
    {"scontrol", scontrol_main, "show or change jobs, nodes and partitions"},
    {"sinfo", sinfo_main, "list partitions and nodes"},
    {"squeue", squeue_main, "list jobs"},
    {0},
};
