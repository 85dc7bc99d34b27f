#include "model/gpu_declare.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/ranges.h"
#include "base/units.h"

#define EXAMPLE "write entries like 'Type=a100 File=/dev/nvidia[0-1] Cores=0-15; Type=t4 Count=2'"
#define REFUSE(err, ...) FAIL_ABOUT(err, ERR_BAD_VALUE, "gpus", __VA_ARGS__)

enum { MOST_CORES = 16384 };

struct entry {
    char *type;
    struct strings files;
    struct ints cores;
    int64_t count; /* UNSET: not given */
};

static bool set_name(struct entry *entry, const char *value, struct error *err)
{
    return text_equal(value, "gpu") ||
           REFUSE(err, "Name cannot be '%.80s': count other devices with a resource", value);
}

static bool set_type(struct entry *entry, const char *value, struct error *err)
{
    text_give(&entry->type, gpu_type_tidy(value));
    return (*value && strlen(value) <= GPU_TYPE_LIMIT) ||
           REFUSE(err, "a type of GPU has 1 to %d characters, and '%.80s' has not", GPU_TYPE_LIMIT,
                  value);
}

static bool set_count(struct entry *entry, const char *value, struct error *err)
{
    return (number_parse(value, &entry->count) && entry->count >= 0 &&
            entry->count <= MOST_NODE_GPUS) ||
           REFUSE(err, "'%.80s' is not a count from 0 to %d: " EXAMPLE, value, MOST_NODE_GPUS);
}

static bool set_cores(struct entry *entry, const char *value, struct error *err)
{
    VEC_FREE(&entry->cores);
    bool ok = ranges_parse(value, MOST_CORES, &entry->cores, err);
    VEC_EACH (core, &entry->cores)
        ok = ok && *core < MOST_CORES;
    return ok || REFUSE(err, "Cores cannot be '%.80s': give numbers such as 0-7,16-23", value);
}

/* A path, which may have one set of numbers in brackets. Moves *text past it. */
static bool scan_files(const char **text, struct strings *files, struct error *err)
{
    const char *path = *text;
    int head = (int)strcspn(path, "[,");
    if (path[head] != '[') {
        strings_give(files, mem_copy(path, (size_t)head));
        *text += head;
        return true;
    }
    char *inside = mem_copy(path + head + 1, strcspn(path + head + 1, "]"));
    const char *close = path + head + 1 + strlen(inside);
    int size = (int)strcspn(close, ",");
    struct ints numbers = {0};
    bool ok = *close && ranges_parse(inside, MOST_NODE_GPUS, &numbers, err);
    for (size_t i = 0; ok && i < numbers.count; i++)
        strings_give(files, text_format("%.*s%lld%.*s", head, path, (long long)numbers.items[i],
                                        size - 1, close + 1));
    *text = close + size;
    VEC_FREE(&numbers);
    free(inside);
    return ok;
}

static bool set_files(struct entry *entry, const char *value, struct error *err)
{
    const char *rest = value;
    do {
        if (*rest != '/' || entry->files.count > MOST_NODE_GPUS ||
            !scan_files(&rest, &entry->files, err))
            return REFUSE(err, "File cannot be '%.80s': give whole paths, such as /dev/nvidia[0-3]",
                          value);
    } while (*rest++);
    return true;
}

static bool read_word(struct entry *entry, char *word, struct error *err)
{
    static const struct {
        const char *name;
        bool (*set)(struct entry *, const char *, struct error *);
    } keys[] = {{"Name=", set_name},
                {"Type=", set_type},
                {"Count=", set_count},
                {"Cores=", set_cores},
                {"File=", set_files}};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (strncasecmp(word, keys[i].name, strlen(keys[i].name)) == 0)
            return keys[i].set(entry, word + strlen(keys[i].name), err);
    if (strchr(word, '=') || entry->count != UNSET)
        return REFUSE(err, "'%.80s' is not one of Type=, File=, Cores= and Count=: " EXAMPLE, word);
    char *colon = strrchr(word, ':');
    if (colon)
        *colon = '\0';
    return (!colon || set_type(entry, word, err)) &&
           set_count(entry, colon ? colon + 1 : word, err);
}

static void find_slots(const struct topology *topology, const struct ints *cores,
                       struct spans *slots)
{
    int64_t core = 0;
    struct span block = topology_block(topology, TIER_CORE, 0);
    VEC_EACH (wanted, cores) {
        for (; core < *wanted; core++)
            block = topology_block(topology, TIER_CORE, block.last + 1);
        spans_add_run(slots, block.first, block.last);
    }
}

static void add_gpu(const struct entry *entry, const char *file, const struct topology *topology,
                    struct gpus *gpus)
{
    struct gpu found = {0};
    VEC_EACH (each, &topology->gpus)
        if (file ? text_equal(each->file, file) : each == topology->gpus.items + gpus->count)
            found = *each;
    struct gpu *gpu = objects_add(&gpu_schema, gpus);
    gpu->type = text_copy(entry->type ? entry->type : found.type);
    gpu->file = text_copy(file ? file : found.file);
    find_slots(topology, &entry->cores, &gpu->slots);
    if (entry->cores.count == 0)
        spans_unite(&gpu->slots, &found.slots);
}

static bool add_gpus(const struct entry *entry, const struct topology *topology, struct gpus *gpus,
                     struct error *err)
{
    int64_t files = (int64_t)entry->files.count;
    int64_t count = files ? files : entry->count;
    if (count == UNSET || (entry->count != UNSET && entry->count != count))
        return REFUSE(err, "each entry needs a File or a Count, and they must agree: " EXAMPLE);
    if ((int64_t)gpus->count + count > MOST_NODE_GPUS)
        return REFUSE(err, "a node may have %d GPUs at most", MOST_NODE_GPUS);
    for (int64_t i = 0; i < count; i++)
        add_gpu(entry, files ? entry->files.items[i] : NULL, topology, gpus);
    return true;
}

static bool read_entry(const char *text, const struct topology *topology, struct gpus *gpus,
                       struct error *err)
{
    struct entry entry = {.count = UNSET};
    struct strings words = {0};
    bool ok = true;
    bool is_blank = true;
    strings_split(&words, text, " \t");
    VEC_EACH (word, &words) {
        ok = ok && (!**word || read_word(&entry, *word, err));
        is_blank = is_blank && !**word;
    }
    ok = ok && (is_blank || add_gpus(&entry, topology, gpus, err));
    strings_free(&words);
    strings_free(&entry.files);
    VEC_FREE(&entry.cores);
    free(entry.type);
    return ok;
}

static bool check_files(const struct gpus *gpus, struct error *err)
{
    VEC_EACH (gpu, gpus)
        for (const struct gpu *other = gpus->items; gpu->file && other < gpu; other++)
            if (text_equal(other->file, gpu->file))
                return REFUSE(err, "%.200s is the file of two GPUs: give each its own", gpu->file);
    return true;
}

bool gpus_parse(const char *text, const struct topology *topology, struct gpus *gpus,
                struct error *err)
{
    struct strings entries = {0};
    bool ok = true;
    if (strcasecmp(text, "none") != 0)
        strings_split(&entries, text, strchr(text, '=') ? ";\n" : ",;\n");
    VEC_EACH (entry, &entries)
        ok = ok && read_entry(*entry, topology, gpus, err);
    ok = ok && check_files(gpus, err);
    if (!ok)
        gpus_free(gpus);
    strings_free(&entries);
    return ok;
}
