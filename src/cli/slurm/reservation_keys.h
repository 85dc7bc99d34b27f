/* The NAME=VALUE words of scontrol create and update reservation. */
#pragma once

#include "cli/slurm/reservation.h"

/* The changes go into the request's reservation, which starts as a copy of the old one if there is
 * one. What shapes the demand waits here until all of it is known. */
struct reservation_words {
    struct request request;
    struct strings hosts; /* sorted */
    bool all_nodes;
    int64_t nodes;
    int64_t cores;
    bool ignores_jobs;
};

/* Returns an exit status, or GO_ON. */
int reservation_words_read(struct reservation_words *words, const struct assignments *changes);
/* Notes that an attribute changes. */
struct reservation *reservation_words_change(struct reservation_words *words,
                                             const char *attribute);
