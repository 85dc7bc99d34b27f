/* A node's `gpus` attribute. Entries lie between semicolons, each like a line of gres.conf:
 *
 *   Type=a100 File=/dev/nvidia[0-1] Cores=0-15; Type=t4 Count=2
 *
 * or between commas, as [TYPE:]COUNT. `none` declares that there are none. */
#pragma once

#include "model/topology.h"

/* Fills the empty `gpus`, which stays empty after a failure. A GPU with no File is the one that was
 * discovered at its index, if any was. */
bool gpus_parse(const char *text, const struct topology *topology, struct gpus *gpus,
                struct error *err);
