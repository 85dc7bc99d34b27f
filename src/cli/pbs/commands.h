/* The PBS commands. */
#pragma once

#include "cli/shared/command.h"

/* Ends in a row with no name. */
extern const struct command pbs_commands[];

int qsub_main(int argc, char **argv);
int qstat_main(int argc, char **argv);
int qdel_main(int argc, char **argv);
int qhold_main(int argc, char **argv);
int qrls_main(int argc, char **argv);
int qalter_main(int argc, char **argv);
int qsig_main(int argc, char **argv);
int qrerun_main(int argc, char **argv);
int qmove_main(int argc, char **argv);
int qorder_main(int argc, char **argv);
int qselect_main(int argc, char **argv);
int qrun_main(int argc, char **argv);
int qstart_main(int argc, char **argv);
int qstop_main(int argc, char **argv);
int qenable_main(int argc, char **argv);
int qdisable_main(int argc, char **argv);
int pbs_rsub_main(int argc, char **argv);
int pbs_rstat_main(int argc, char **argv);
int pbs_ralter_main(int argc, char **argv);
int pbs_rdel_main(int argc, char **argv);
int pbs_tmrsh_main(int argc, char **argv);
int pbsdsh_main(int argc, char **argv);
int pbs_release_nodes_main(int argc, char **argv);
int pbsnodes_main(int argc, char **argv);
int pbs_attach_main(int argc, char **argv);
int tracejob_main(int argc, char **argv);
int qmgr_main(int argc, char **argv);
