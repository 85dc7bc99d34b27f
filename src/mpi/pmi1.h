/* The PMI-1 server for one node's ranks, which is what MPICH speaks. It turns bytes from the ranks
 * and messages from the hub into bytes for them, and does no I/O. */
#pragma once

#include "model/pmi.h"
#include "model/pmi_plan.h"
#include "mpi/pmi1_store.h"

/* The subject of its messages to the hub, which no fence of PMIx has. */
#define PMI1_SUBJECT UINT64_MAX

struct pmi1_client {
    uint32_t rank;
    struct buf in;
    struct buf out;
    enum pmi1_state { PMI1_READY, PMI1_AT_BARRIER, PMI1_LEAVING, PMI1_GONE } state;
};

struct pmi1 {
    const struct pmi_plan *plan;
    struct buf *to_hub;
    struct {
        VEC_FIELDS(struct pmi1_client);
    } clients;
    struct pmi1_store store;
    size_t at_barrier;
};

void pmi1_init(struct pmi1 *self, const struct pmi_plan *plan, struct buf *to_hub);
void pmi1_free(struct pmi1 *self);

/* Serves the whole lines in client->in. */
void pmi1_serve(struct pmi1 *self, struct pmi1_client *client);
/* For a message with PMI1_SUBJECT. */
void pmi1_hear_hub(struct pmi1 *self, const struct pmi_message *message);
