#include "agent/gpu_discover.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "agent/cgroup.h"
#include "agent/hierarchy.h"

char *gpu_type_of_model(const char *model)
{
    struct strings words = {0};
    char *type = NULL;
    strings_split(&words, model, " \t\n-/");
    for (size_t i = 0; !type && i < words.count; i++) {
        const char *word = words.items[i];
        if (!strpbrk(word, "0123456789"))
            continue;
        bool needs_series = i > 0 && isdigit((unsigned char)*word);
        type = text_format("%.16s%.16s", needs_series ? words.items[i - 1] : "", word);
        text_give(&type, gpu_type_tidy(type));
    }
    strings_free(&words);
    return type;
}

/* The rest of the line that starts with `key`; empty if there is none. */
static char *line_after(const char *text, const char *key)
{
    const char *found = strstr(text, key);
    const char *value = found ? found + strlen(key) : "";
    value += strspn(value, " \t");
    return mem_copy(value, strcspn(value, "\n"));
}

static void add_nvidia(const char *root, const char *folder, struct gpus *gpus,
                       struct strings *addresses)
{
    char *information = cgroup_read(folder, "information");
    char *model = line_after(information, "Model:");
    char *minor = line_after(information, "Device Minor:");
    char *excluded = line_after(information, "GPU Excluded:");
    if (isdigit((unsigned char)*minor) && !text_equal(excluded, "Yes")) {
        *VEC_ADD(gpus) =
            (struct gpu){gpu_type_of_model(model), text_format("%s/dev/nvidia%s", root, minor)};
        strings_add(addresses, basename(folder));
    }
    free(excluded);
    free(minor);
    free(model);
    free(information);
}

/* The driver lists the CPUs too, which have no SIMD units. Only server cards tell their name. */
static void add_amd(const char *root, const char *folder, struct gpus *gpus,
                    struct strings *addresses)
{
    char *facts = cgroup_read(folder, "properties");
    int64_t minor = hierarchy_counter(facts, "drm_render_minor");
    int64_t place = hierarchy_counter(facts, "location_id");
    int64_t target = hierarchy_counter(facts, "gfx_target_version");
    char *device = text_format("%s/sys/class/drm/renderD%" PRId64 "/device", root, minor);
    char *model = cgroup_read(device, "product_name");
    if (minor && hierarchy_counter(facts, "simd_count")) {
        struct gpu *gpu = VEC_ADD(gpus);
        gpu->file = text_format("%s/dev/dri/renderD%" PRId64, root, minor);
        gpu->type = gpu_type_of_model(model);
        if (!gpu->type && target)
            gpu->type = text_format("gfx%" PRId64 "%" PRIx64 "%" PRIx64, target / 10000,
                                    target / 100 % 100, target % 100);
        strings_give(addresses, text_format("%04" PRIx64 ":%02" PRIx64 ":%02" PRIx64 ".%" PRIx64,
                                            hierarchy_counter(facts, "domain"), place >> 8,
                                            place >> 3 & 31, place & 7));
    }
    free(model);
    free(device);
    free(facts);
}

/* Bus addresses are all of one length, and a longer number is a higher one. */
static int compare_folders(const void *left, const void *right)
{
    const char *a = *(char *const *)left;
    const char *b = *(char *const *)right;
    return strlen(a) != strlen(b) ? (strlen(a) < strlen(b) ? -1 : 1) : strcmp(a, b);
}

void gpu_discover(const char *root, struct gpus *gpus, struct strings *addresses)
{
    static const struct {
        const char *folder;
        void (*add)(const char *, const char *, struct gpus *, struct strings *);
    } drivers[] = {
        {"/proc/driver/nvidia/gpus", add_nvidia},
        {"/sys/class/kfd/kfd/topology/nodes", add_amd},
    };
    for (size_t i = 0; i < COUNT_OF(drivers); i++) {
        char *path = text_format("%s%s", root, drivers[i].folder);
        struct strings folders = {0};
        cgroup_children(path, &folders);
        if (folders.items)
            qsort(folders.items, folders.count, sizeof *folders.items, compare_folders);
        VEC_EACH (folder, &folders)
            drivers[i].add(root, *folder, gpus, addresses);
        strings_free(&folders);
        free(path);
    }
}
