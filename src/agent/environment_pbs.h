/* Torque's PBS_GPUFILE, which lies beside the node file. */
#pragma once

#include "model/job.h"

#define GPU_FILE_NAME "gpus"

/* Its text: a line for each GPU, so none for most jobs. */
void environment_gpu_file(const struct job *job, struct buf *out);
