/* `berthd sim`, which `berth sim` runs: replays a trace or the cluster's history. */
#pragma once

#include "command/manual.h"

extern const struct manual berth_sim_manual;

int sim_main(int argc, char **argv);
