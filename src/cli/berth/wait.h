/* `berth wait JOB...`. */
#pragma once

#include "command/manual.h"

extern const struct manual berth_wait_manual;

int berth_wait(int argc, char **argv);
