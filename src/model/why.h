/* The whole answer to "why is my job waiting?". */
#pragma once

#include "model/job.h"

/* Some of the nodes, and the one test that each of them fails first. */
struct blockage {
    char *cause;    /* one word, for programs: offline, down, busy, too_small, kept, ... */
    char *resource; /* what they lack, if that is the cause */
    int64_t nodes;
    char *text; /* "12 nodes lack mem: the most free is 1gb" */
};

/* A change to the request that would let the job start now. */
struct remedy {
    char *resource; /* walltime, chunks, nodes, ncpus, mem, exclusive, or any other's name */
    char *value;    /* what to ask for instead; NULL to ask for none */
    char *text;     /* "ask for a walltime of 00:20:00 or less" */
};

struct why {
    bool never;       /* it would not fit even if every node were up and empty */
    char *never_text; /* why not, whatever else keeps it */
    struct {
        VEC_FIELDS(struct blockage);
    } blockages;
    int64_t fitting_nodes;   /* that could hold some of it now */
    int64_t ahead;           /* how many ready jobs go before it */
    struct ints first_ahead; /* the ids of the first few */
    struct {
        VEC_FIELDS(struct remedy);
    } remedies; /* the smallest first */
};

extern const struct schema remedy_schema;
extern const struct schema why_schema;
