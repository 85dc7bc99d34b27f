/* `berthd sim`, which `berth sim` runs: replays a trace or the cluster's history. */
#pragma once

int sim_main(int argc, char **argv);
