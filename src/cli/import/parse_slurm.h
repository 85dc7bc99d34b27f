/* A line of slurm.conf, or of a file in its syntax: gres.conf, cgroup.conf, plugstack.conf. */
#pragma once

#include "cli/import/source.h"

struct pair {
    char *key;
    char *value; /* without its quotes */
};

/* Include, and plugstack.conf's optional and required, are keys too. */
struct pairs {
    VEC_FIELDS(struct pair);
};

/* Free them whatever the result. */
bool slurm_parse_line(const char *text, struct pairs *pairs, struct error *err);
void slurm_pairs_free(struct pairs *pairs);
