/* The Slurm commands. */
#pragma once

#include "cli/shared/command.h"

/* Ends in a row with no name. */
extern const struct command slurm_commands[];

int sacct_main(int argc, char **argv);
int salloc_main(int argc, char **argv);
int srun_main(int argc, char **argv);
int sbatch_main(int argc, char **argv);
int sacctmgr_main(int argc, char **argv);
int sprio_main(int argc, char **argv);
int sreport_main(int argc, char **argv);
int sshare_main(int argc, char **argv);
int scancel_main(int argc, char **argv);
int scontrol_main(int argc, char **argv);
int seff_main(int argc, char **argv);
int sstat_main(int argc, char **argv);
int sinfo_main(int argc, char **argv);
int squeue_main(int argc, char **argv);
