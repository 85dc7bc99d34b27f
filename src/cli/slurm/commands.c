#include "cli/slurm/commands.h"

const struct command slurm_commands[] = {
    {"sacct", sacct_main, "list jobs, finished or not, with what they used", &sacct_manual},
    {"sacctmgr", sacctmgr_main, "show or change accounts, users and QoS", &sacctmgr_manual},
    {"salloc", salloc_main, "hold an allocation while a command or a shell runs", &salloc_manual},
    {"sattach", sattach_main, "show the output of a running step", &sattach_manual},
    {"sbatch", sbatch_main, "submit a batch script", &sbatch_manual},
    {"sbcast", sbcast_main, "copy a file to each node of a job", &sbcast_manual},
    {"scancel", scancel_main, "end or signal jobs", &scancel_manual},
    {"scontrol", scontrol_main, "show or change jobs, nodes and partitions", &scontrol_manual},
    {"sdiag", sdiag_main, "count the jobs since the server started", &sdiag_manual},
    {"seff", seff_main, "show how much of its request a job used", &seff_manual},
    {"sinfo", sinfo_main, "list partitions and nodes", &sinfo_manual},
    {"sprio", sprio_main, "show what waiting jobs' priorities are made of", &sprio_manual},
    {"squeue", squeue_main, "list jobs", &squeue_manual},
    {"sreport", sreport_main, "report usage by account and user", &sreport_manual},
    {"srun", srun_main, "run parallel tasks, in a job or in one of their own", &srun_manual},
    {"sshare", sshare_main, "show shares and fair-share factors", &sshare_manual},
    {"sstat", sstat_main, "show what running steps have used", &sstat_manual},
    {0},
};
