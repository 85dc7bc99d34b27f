/* Slurm's options for GPUs, other than --gres, and the demand that they come to. */
#pragma once

#include "cli/slurm/shape.h"
#include "model/gpu.h"

/* [TYPE:]COUNT. */
struct gpu_count {
    int64_t count;
    char type[GPU_TYPE_LIMIT + 1];
};

/* --gpus, --gpus-per-node and --gpus-per-task. */
struct gpu_wish {
    struct gpu_count total;
    struct gpu_count per_node;
    struct gpu_count per_task;
};

/* Options' `apply` functions. */
bool set_gpu_count(void *gpu_count, const char *value, struct error *err);
bool set_cpus_per_gpu(void *demand, const char *value, struct error *err);
bool set_mem_per_gpu(void *demand, const char *value, struct error *err);

/* In place of shape_apply(): the counts of GPUs may settle those of tasks and nodes. */
bool gpu_wish_apply(const struct gpu_wish *wish, struct shape shape, struct job *job,
                    struct error *err);
/* How many GPUs a list from set_gres() asks for. */
int64_t gres_gpus(const struct resources *list);
