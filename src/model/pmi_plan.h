/* What a step's broker is told when it starts, on its standard input. */
#pragma once

#include "model/attr.h"

#define PMI_BROKER "berth-pmi"
/* The namespace of the PMIx server itself. Its rank is the node's number. */
#define PMI_SERVER_NAME "berth"

struct pmi_plan {
    char *name;           /* of the step's ranks together; a secret, and the same on each node */
    struct strings nodes; /* the step's */
    struct ints homes;    /* each rank's node */
    int64_t node;         /* this one */
    char *folder;         /* the owner's, removed with the step */
    /* The rest are descriptors, or UNSET. */
    int64_t hub;
    int64_t listener;  /* for PMIx */
    struct ints lines; /* for PMI-1: one for each of this node's ranks, in order */
};

extern const struct schema pmi_plan_schema;

/* Appends the ranks on a node, in order. */
void pmi_plan_ranks(const struct pmi_plan *plan, int64_t node, struct ints *ranks);
