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

/* What an amount is asked for; SCOPE_LAYOUT is for the count and placing of chunks and nodes. */
enum remedy_scope { SCOPE_JOB, SCOPE_NODE, SCOPE_CPU, SCOPE_CHUNK, SCOPE_LAYOUT };

/* A change to the request that would let the job start now. */
struct remedy {
    char *resource; /* walltime, chunks, nodes, ncpus, mem, exclusive, or any other's name */
    char *value;    /* what to ask for instead; NULL to ask for none */
    int64_t amount; /* the same, as a number */
    enum remedy_scope scope;
    int64_t group;     /* of chunks, from 1; 0 if it is about none */
    int64_t with_time; /* if not 0, the job's least time must drop to this too */
    char *text;        /* the command fills this in */
};

struct why {
    bool never;       /* it would not fit even if every node were up and empty */
    char *never_text; /* why not, whatever else keeps it */
    char *caveat;     /* what must change besides a remedy */
    struct {
        VEC_FIELDS(struct blockage);
    } blockages;
    int64_t fitting_nodes;   /* that could hold some of it now */
    int64_t ahead;           /* how many ready jobs go before it */
    bool more_ahead;         /* it stopped counting there */
    struct ints first_ahead; /* the ids of the first few */
    struct {
        VEC_FIELDS(struct remedy);
    } remedies;               /* the smallest first */
    struct bindings bindings; /* every limit that keeps it waiting */
    bool outranks;            /* some running job stands lower */
};

extern const struct schema remedy_schema;
extern const struct schema why_schema;
