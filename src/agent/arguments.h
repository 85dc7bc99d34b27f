/* The command line of `berthd agent`. */
#pragma once

#include "agent/join.h"
#include "command/manual.h"

extern const struct manual agent_manual;

/* Fills what site_open() and join_open() need, of two structs that are all zeros. Exits on --help
 * or a mistake. */
void arguments_parse(int argc, char **argv, struct site *site, struct joining *joining);
