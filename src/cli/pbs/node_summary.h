/* pbsnodes -S: a node in one line, or the same as a record. */
#pragma once

#include "cli/pbs/record.h"

struct summary {
    bool jobs;  /* its jobs and what is free, in place of what it has */
    bool whole; /* cut no name short */
    bool headed;
};

json_t *summary_record(const struct summary *summary, const struct node *node, const char *server,
                       bool for_json);
void summary_print(struct summary *summary, const struct node *node);
