#include "cli/slurm/commands.h"

const struct command slurm_commands[] = {
    {"sacct", sacct_main, "list jobs, finished or not, with what they used"},
    {"sacctmgr", sacctmgr_main, "show or change accounts, users and QoS"},
    {"salloc", salloc_main, "hold an allocation while a command or a shell runs"},
    {"sbatch", sbatch_main, "submit a batch script"},
    {"scancel", scancel_main, "end or signal jobs"},
    {"scontrol", scontrol_main, "show or change jobs, nodes and partitions"},
    {"seff", seff_main, "show how much of its request a job used"},
    {"sinfo", sinfo_main, "list partitions and nodes"},
    {"sprio", sprio_main, "show what waiting jobs' priorities are made of"},
    {"squeue", squeue_main, "list jobs"},
    {"sreport", sreport_main, "report usage by account and user"},
    {"srun", srun_main, "run parallel tasks, in a job or in one of their own"},
    {"sshare", sshare_main, "show shares and fair-share factors"},
    {"sstat", sstat_main, "show what running steps have used"},
    {0},
};
