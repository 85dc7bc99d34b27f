#include "agent/gpu_access.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/environment.h"
#include "model/gpu_declare.h"

enum vendor { VENDOR_UNKNOWN, VENDOR_NVIDIA, VENDOR_AMD };

static enum vendor vendor_of(const struct gpu *gpu)
{
    const char *name = gpu->file ? basename(gpu->file) : "";
    return text_after(name, "nvidia")    ? VENDOR_NVIDIA
           : text_after(name, "renderD") ? VENDOR_AMD
                                         : VENDOR_UNKNOWN;
}

/* 0 unless its file is a character device. */
static int64_t device_of(const struct gpu *gpu)
{
    struct stat file;
    bool is_device = gpu->file && stat(gpu->file, &file) == 0 && S_ISCHR(file.st_mode);
    return is_device ? (int64_t)file.st_rdev : 0;
}

static bool is_own(const struct order *order, int64_t device)
{
    VEC_EACH (gpu, &order->gpus)
        if (spans_contain(&order_part(order)->gpus, gpu - order->gpus.items) &&
            device_of(gpu) == device)
            return true;
    return false;
}

/* An operator's task holds no GPU, and may have come to examine them. */
static bool is_left_alone(const struct order *order)
{
    return order->job.intrudes || !order_part(order);
}

/* Those that were discovered and then left out of a declaration are no job's. */
void gpu_find_denied(const struct site *site, const struct order *order, struct ints *devices)
{
    const struct gpus *lists[] = {&order->gpus, &site->facts.topology.gpus};
    for (size_t i = 0; !is_left_alone(order) && i < COUNT_OF(lists); i++) {
        VEC_EACH (gpu, lists[i]) {
            int64_t device = device_of(gpu);
            if (device && !is_own(order, device))
                *VEC_ADD(devices) = device;
        }
    }
}

static bool are_others_denied(const struct site *site, const struct order *order)
{
    bool denied = site && site->facts.abilities & ABILITY_DEVICES;
    VEC_EACH (gpu, &order->gpus)
        denied = denied && gpu->file && (device_of(gpu) || access(gpu->file, F_OK) != 0);
    return denied;
}

/* Where its vendor's library lists it, which is in the order of discovery. */
static int64_t number_of(const struct site *site, const struct order *order, const struct gpu *gpu)
{
    bool only_own = are_others_denied(site, order);
    const struct gpus *list = &order->gpus;
    for (size_t i = 0; site && i < site->facts.topology.gpus.count; i++) {
        if (text_equal(site->facts.topology.gpus.items[i].file, gpu->file)) {
            list = &site->facts.topology.gpus;
            gpu = &list->items[i];
        }
    }
    int64_t number = 0;
    for (const struct gpu *other = list->items; other < gpu; other++)
        number += vendor_of(other) == vendor_of(gpu) &&
                  (!only_own || (device_of(other) && is_own(order, device_of(other))));
    return number;
}

static void add_number(struct buf *list, int64_t number)
{
    buf_separate(list, ",");
    buf_printf(list, "%" PRId64, number);
}

/* HIP reads CUDA_VISIBLE_DEVICES too, and applies it to what ROCR_VISIBLE_DEVICES has left. */
static void set_visible(const struct site *site, const struct order *order,
                        const struct ints *indices, struct strings *env)
{
    struct buf of_amd = {0};
    struct buf in_amd = {0};
    struct buf others = {0};
    int64_t amd = 0;
    VEC_EACH (index, indices) {
        const struct gpu *gpu = &order->gpus.items[*index];
        bool is_amd = vendor_of(gpu) == VENDOR_AMD;
        add_number(is_amd ? &of_amd : &others, number_of(site, order, gpu));
        if (is_amd)
            add_number(&in_amd, amd++);
    }
    pairs_set(env, "ROCR_VISIBLE_DEVICES", buf_text(amd ? &of_amd : &others));
    pairs_set(env, "CUDA_VISIBLE_DEVICES", buf_text(others.size ? &others : &in_amd));
    if (others.size)
        pairs_set(env, "CUDA_DEVICE_ORDER", "PCI_BUS_ID");
    buf_free(&of_amd);
    buf_free(&in_amd);
    buf_free(&others);
}

static void set_indices(const struct order *order, const struct ints *indices, bool is_step,
                        struct strings *env)
{
    struct buf list = {0};
    VEC_EACH (index, indices)
        add_number(&list, *index);
    pairs_set(env, "BERTH_GPUS", buf_text(&list));
    if (is_step || order->job.dialect == DIALECT_SLURM) {
        pairs_set(env, is_step ? "SLURM_STEP_GPUS" : "SLURM_JOB_GPUS", list.data);
        pairs_set(env, "SLURM_GPUS_ON_NODE", NULL);
        if (indices->count)
            environment_set_number(env, "SLURM_GPUS_ON_NODE", (int64_t)indices->count);
    }
    buf_free(&list);
}

void gpu_environment(const struct site *site, const struct order *order,
                     const struct spans *ordinals, struct strings *env)
{
    if (order->gpus.count == 0 || is_left_alone(order))
        return;
    struct ints indices = {0};
    spans_expand(&order_part(order)->gpus, &indices);
    for (size_t i = indices.count; i-- > 0;)
        if ((ordinals && !spans_contain(ordinals, (int64_t)i)) ||
            (size_t)indices.items[i] >= order->gpus.count)
            VEC_REMOVE(&indices, i);
    set_visible(site, order, &indices, env);
    set_indices(order, &indices, ordinals != NULL, env);
    VEC_FREE(&indices);
}

bool gpu_check_files(const struct site *site, const char *declared, struct error *err)
{
    struct gpus parsed = {0};
    const struct gpus *gpus = declared ? &parsed : &site->facts.topology.gpus;
    bool ok = !declared || gpus_parse(declared, &site->facts.topology, &parsed, err);
    VEC_EACH (gpu, gpus)
        if (ok && gpu->file && access(gpu->file, F_OK) != 0)
            ok = FAIL(err, ERR_SYSTEM,
                      "GPU %td is missing (%.200s: %s); load its driver, or change the node's gpus",
                      gpu - gpus->items, gpu->file, strerror(errno));
    gpus_free(&parsed);
    return ok;
}
