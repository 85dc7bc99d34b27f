/* The command line of `berthd agent`. */
#pragma once

#include "agent/join.h"

#define AGENT_USAGE \
    "usage: berthd agent --server ADDR:PORT[,ADDR:PORT] [--token TOKEN | --token-file FILE]\n" \
    "                    [--name NAME] [--login] [--cpus N] [--mem SIZE] [--first-core K]\n" \
    "                    [--no-gpus]\n" \
    "Without --server, it needs --name, and serves the server that shares its BERTH_HOME."

/* Fills what site_open() and join_open() need, of two structs that are all zeros. */
bool arguments_parse(int argc, char **argv, struct site *site, struct joining *joining,
                     struct error *err);
