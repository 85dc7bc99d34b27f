/* Finding GPUs from what their drivers publish in /proc and /sys, with no vendor's library. */
#pragma once

#include "model/gpu.h"

/* Adds NVIDIA's in the order of the PCI bus, and then AMD's in the order of ROCm, each with its bus
 * address in `addresses`. `root` is put before every path. */
void gpu_discover(const char *root, struct gpus *gpus, struct strings *addresses);

/* "NVIDIA A100-SXM4-40GB" gives a100, and "GeForce RTX 3090" rtx3090. NULL if no word has a digit.
 */
char *gpu_type_of_model(const char *model);
