/* --gpu-bind and --tres-bind. */

#include <string.h>
#include <strings.h>

#include "base/units.h"
#include "cli/slurm/gpu_wish.h"
#include "cli/slurm/srun_binding.h"
#include "model/step_plan.h"

static bool read_lists(const char *text, bool is_mask, struct strings *lists)
{
    struct strings entries = {0};
    strings_split(&entries, text, ",");
    bool ok = entries.count;
    VEC_EACH (entry, &entries)
        ok = ok && binding_add_entry(lists, *entry, is_mask);
    strings_free(&entries);
    return ok;
}

static bool read_way(const char *text, struct gpu_binding *binding)
{
    static const struct {
        const char *word;
        enum gpu_way way;
    } ways[] = {
        {"none", GPUS_ALL},       {"closest", GPUS_CLOSEST}, {"per_task:", GPUS_EACH},
        {"single:", GPUS_SHARED}, {"map_gpu:", GPUS_LISTED}, {"mask_gpu:", GPUS_LISTED},
    };
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        size_t size = strlen(ways[i].word);
        if (strncasecmp(text, ways[i].word, size) != 0)
            continue;
        binding->way = ways[i].way;
        if (binding->way == GPUS_LISTED)
            return read_lists(text + size, strstr(ways[i].word, "mask"), &binding->lists);
        if (!strchr(ways[i].word, ':'))
            return !text[size];
        return number_parse(text + size, &binding->count) && binding->count > 0 &&
               binding->count <= MOST_NODE_TASKS;
    }
    return !*text;
}

bool set_gpu_bind(void *binding, const char *value, struct error *err)
{
    struct gpu_binding *asked = binding;
    const char *text = text_or(text_after(value, "gres/gpu:"), value);
    strings_free(&asked->lists);
    *asked = (struct gpu_binding){.show = text_after(text, "verbose")};
    text += asked->show ? strlen("verbose") : 0;
    return read_way(text + (asked->show && *text == ','), asked) ||
           FAIL(err, ERR_BAD_VALUE,
                "Invalid --gpu-bind argument: %.80s\ngive none, closest, per_task:N, single:N, "
                "map_gpu:LIST or mask_gpu:LIST",
                value);
}

bool check_gpu_bind(void *state, const char *value, struct error *err)
{
    struct gpu_binding binding = {0};
    bool ok = set_gpu_bind(&binding, value, err);
    strings_free(&binding.lists);
    return ok;
}
