/* The Slurm commands. */
#pragma once

#include "command/manual.h"

/* Ends in a row with no name. */
extern const struct command slurm_commands[];

extern const struct manual sacct_manual, sacctmgr_manual, scancel_manual, scontrol_manual,
    sdiag_manual, seff_manual, sinfo_manual, sprio_manual, squeue_manual, sreport_manual,
    sshare_manual, sstat_manual;
extern const struct manual salloc_manual, sattach_manual, sbatch_manual, sbcast_manual, srun_manual;
/* For the manuals that have a file of their own. */
extern const struct option_table sacct_options, sacctmgr_options, scontrol_options, sinfo_options,
    squeue_options, sreport_options;

int sacct_main(int argc, char **argv);
int salloc_main(int argc, char **argv);
int srun_main(int argc, char **argv);
int sbatch_main(int argc, char **argv);
int sattach_main(int argc, char **argv);
int sbcast_main(int argc, char **argv);
int sacctmgr_main(int argc, char **argv);
int sprio_main(int argc, char **argv);
int sreport_main(int argc, char **argv);
int sshare_main(int argc, char **argv);
int scancel_main(int argc, char **argv);
int scontrol_main(int argc, char **argv);
int sdiag_main(int argc, char **argv);
int seff_main(int argc, char **argv);
int sstat_main(int argc, char **argv);
int sinfo_main(int argc, char **argv);
int squeue_main(int argc, char **argv);
