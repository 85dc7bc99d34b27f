/* The PBS commands. */
#pragma once

#include "command/manual.h"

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
int qmsg_main(int argc, char **argv);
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

extern const struct manual qsub_manual;
extern const struct manual qstat_manual;
extern const struct manual qdel_manual;
extern const struct manual qhold_manual;
extern const struct manual qrls_manual;
extern const struct manual qalter_manual;
extern const struct manual qsig_manual;
extern const struct manual qrerun_manual;
extern const struct manual qmove_manual;
extern const struct manual qorder_manual;
extern const struct manual qmsg_manual;
extern const struct manual qselect_manual;
extern const struct manual qrun_manual;
extern const struct manual qstart_manual;
extern const struct manual qstop_manual;
extern const struct manual qenable_manual;
extern const struct manual qdisable_manual;
extern const struct manual pbs_rsub_manual;
extern const struct manual pbs_rstat_manual;
extern const struct manual pbs_ralter_manual;
extern const struct manual pbs_rdel_manual;
extern const struct manual pbs_tmrsh_manual;
extern const struct manual pbsdsh_manual;
extern const struct manual pbs_release_nodes_manual;
extern const struct manual pbsnodes_manual;
extern const struct manual pbs_attach_manual;
extern const struct manual tracejob_manual;
extern const struct manual qmgr_manual;
