/* Whether the disks that every job needs can take more: those of the node's state, and of TMPDIR.
 */
#pragma once

#include "agent/site.h"

/* Brings `free_disk` and `disk_fault` up to date. */
void disk_measure(const struct site *site, struct vitals *vitals);
