/* The subcommands of `berthd`. */
#pragma once

#include "command/manual.h"

extern const struct manual berthd_manual;
/* Those of `berth` that it hands over, since they need the core or a store. */
extern const struct manual berthd_handed_manual;

int berthd_main(int argc, char **argv);
