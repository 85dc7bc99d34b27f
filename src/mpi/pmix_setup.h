/* Starting libpmix's server, and telling it of the step. */
#pragma once

#include <netinet/in.h>
#include <pmix_server.h>

#include "model/pmi_plan.h"

/* Gives the address at which the library listens. */
bool setup_pmix(const struct pmi_plan *plan, pmix_server_module_t *module,
                struct sockaddr_in *address, struct error *err);
