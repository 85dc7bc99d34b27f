/* What libpmix's server needs of its host, which is what Open MPI speaks to. The library calls from
 * a thread of its own; each call is queued for the broker's loop, and answered through the hub. A
 * process has one host, since the library's calls carry no pointer to it. */
#pragma once

#include <netinet/in.h>

#include "model/pmi.h"
#include "model/pmi_plan.h"

/* Gives the address at which the library listens. */
bool host_start(const struct pmi_plan *plan, struct sockaddr_in *address, struct error *err);

/* When this is readable, call host_take_calls(). -1 before the start. */
int host_fd(void);
void host_take_calls(struct buf *to_hub);
void host_hear_hub(const struct pmi_message *message);
