/* The command line of `berthd mock`. */
#pragma once

#include "command/manual.h"

struct mock_options {
    int64_t count;
    int64_t cpus; /* 0: the machine's */
    int64_t mem;
    char *server; /* NULL: the one in $BERTH_HOME */
    char *token_file;
};

extern const struct manual mock_manual;

/* Exits on --help or a mistake. */
void mock_options_parse(int argc, char **argv, struct mock_options *options);
