/* How PBS writes a reservation's state, resources and nodes, for the commands, the accounting log
 * and hooks alike. */
#pragma once

#include "model/reservation.h"
#include "notation/pbs_job.h"

struct pbs_reservation_state {
    const char *letters; /* CO */
    const char *name;    /* RESV_CONFIRMED */
    int64_t number;
    int64_t substate;
};

const struct pbs_reservation_state *pbs_reservation_state(const struct reservation *reservation);
/* As pbs_resource_list() does for a job. */
void pbs_reservation_resources(const struct reservation *reservation,
                               const struct resource_defs *defs, struct resources *list);
/* (node1:ncpus=4)+(node2:ncpus=4), without those that it has lost. */
void pbs_reservation_nodes(const struct reservation *reservation, struct buf *out);
