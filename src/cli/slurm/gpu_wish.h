/* Slurm's options for GPUs, other than --gres, and the demand that they come to. */
#pragma once

#include "cli/slurm/shape.h"
#include "model/gpu.h"

/* [TYPE:]COUNT. */
struct gpu_count {
    int64_t count;
    char type[GPU_TYPE_LIMIT + 1];
};

/* --gpus, --gpus-per-node and so on. */
struct gpu_wish {
    struct gpu_count total;
    struct gpu_count per_node;
    struct gpu_count per_task;
    struct gpu_count per_socket; /* job_draft_counts.c turns these two into other counts */
    int64_t tasks_per_gpu;
};

/* Options' `apply` functions. */
bool set_gpu_count(void *gpu_count, const char *value, struct error *err);
bool set_cpus_per_gpu(void *demand, const char *value, struct error *err);
bool set_mem_per_gpu(void *demand, const char *value, struct error *err);
/* gpu_wish_binding.c: for a struct gpu_binding. It also takes --tres-bind's form. */
bool set_gpu_bind(void *binding, const char *value, struct error *err);
/* Only refuses what that would: a job's steps get the text in a variable. */
bool check_gpu_bind(void *state, const char *value, struct error *err);

/* In place of shape_apply(): the counts of GPUs may settle those of tasks and nodes. */
bool gpu_wish_apply(const struct gpu_wish *wish, struct shape shape, struct job *job,
                    struct error *err);
/* For a change to a job's counts: reads the options from its record, and takes what they asked for
 * out of its demand. */
struct gpu_wish gpu_wish_take_back(struct job *job, bool has_new_gres);
/* Then puts it back. If a total did not divide evenly, `uneven_share` is what each node had, since
 * the server takes any other count to replace the total. Else it is 0. */
bool gpu_wish_apply_again(const struct gpu_wish *wish, struct shape shape, int64_t uneven_share,
                          struct job *job, struct error *err);
/* How many GPUs a list asks for. */
int64_t gres_gpus(const struct resources *list);
