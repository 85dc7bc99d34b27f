/* What a part's processes may see of the node's GPUs.
 *
 * CUDA and ROCm number only the devices that they can open. So where the others are denied, a
 * part's GPUs are 0, 1 and so on; elsewhere they keep their places among the machine's. */
#pragma once

#include "agent/site.h"
#include "model/order.h"

/* Adds the device numbers of every GPU that is not the part's. */
void gpu_find_denied(const struct site *site, const struct order *order, struct ints *devices);

/* Sets CUDA_VISIBLE_DEVICES and the like, if the node has GPUs. `ordinals` is NULL for the script.
 * For a step or a task it says which of the part's GPUs it has, counting from 0. `site` is NULL for
 * what runs outside the part's cgroups. */
void gpu_environment(const struct site *site, const struct order *order,
                     const struct spans *ordinals, struct strings *env);

/* False if the device file of one of the node's GPUs is missing. `declared` is the node's `gpus`
 * attribute; with NULL, the GPUs that were discovered are checked. It opens none of them. */
bool gpu_check_files(const struct site *site, const char *declared, struct error *err);
