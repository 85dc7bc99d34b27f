/* The command line of `berthd agent`. */
#pragma once

#include "agent/site.h"

#define AGENT_USAGE "usage: berthd agent --name NAME [--cpus N] [--mem SIZE] [--first-core K]"

/* Fills what site_open() needs of a site that is all zeros. */
bool arguments_parse(int argc, char **argv, struct site *site, struct error *err);
