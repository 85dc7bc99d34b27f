/* `berth backup` and `berth restore`, which `berth` hands to `berthd` since they need the store. */
#pragma once

#include <getopt.h>

#include "store/copy.h"

int backup_main(int argc, char **argv);
int restore_main(int argc, char **argv);

/* The rest is what the two share. */
struct copy_options {
    const char *file;
    char *store;
    int64_t next_job_id; /* 0 unless it is given */
    bool replace;
    bool pause;
    bool json;
};

enum { COPY_PATIENCE_MS = 3600000 };

struct copy_command {
    const char *usage;
    const struct option *options;
    bool (*run)(const struct copy_options *options, struct error *err);
};

/* Returns the exit status. */
int copy_command_main(const struct copy_command *command, int argc, char **argv);
void copy_print_json(const struct store_summary *summary);
