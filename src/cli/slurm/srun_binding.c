#include "cli/slurm/srun_binding.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/ranges.h"
#include "base/units.h"
#include "cli/slurm/names.h"
#include "model/step_plan.h"

enum { HIGHEST_CPU = 65535, BITS_PER_DIGIT = 4 };

const char cpu_bind_help[] =
    "--cpu-bind=[quiet,|verbose,]WAY binds each task, within its step's CPUs:\n"
    "  none           not at all\n"
    "  threads, rank  to as many hardware threads as it asks for\n"
    "  cores          to their whole cores\n"
    "  sockets        to their sockets\n"
    "  ldoms          to their NUMA nodes\n"
    "  map_cpu:0,2    to these CPUs, one for each task of a node; 0*3 is 0,0,0\n"
    "  mask_cpu:3,c   to these hexadecimal masks, likewise\n";

static const struct {
    const char *word;
    enum cpu_binding binding;
} ways[] = {
    {"no", BIND_NONE},        {"none", BIND_NONE},       {"rank", BIND_THREADS},
    {"thread", BIND_THREADS}, {"threads", BIND_THREADS}, {"core", BIND_CORES},
    {"cores", BIND_CORES},    {"socket", BIND_SOCKETS},  {"sockets", BIND_SOCKETS},
    {"ldom", BIND_NUMA},      {"ldoms", BIND_NUMA},      {"rank_ldom", BIND_NUMA},
};

static bool read_mask(const char *text, struct ints *cpus)
{
    const char *digits = strncasecmp(text, "0x", 2) == 0 ? text + 2 : text;
    size_t count = strlen(digits);
    if (count * BITS_PER_DIGIT > HIGHEST_CPU)
        return false;
    for (size_t place = 0; place < count; place++) {
        char digit[] = {digits[count - 1 - place], '\0'};
        if (!isxdigit((unsigned char)*digit))
            return false;
        for (long bits = strtol(digit, NULL, 16), bit = 0; bits; bits >>= 1, bit++)
            if (bits & 1)
                *VEC_ADD(cpus) = (int64_t)place * BITS_PER_DIGIT + bit;
    }
    return cpus->count;
}

static bool read_cpu(const char *text, struct ints *cpus)
{
    char *end;
    long cpu = strtol(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
    *VEC_ADD(cpus) = cpu;
    return isdigit((unsigned char)*text) && !*end && cpu <= HIGHEST_CPU;
}

bool binding_add_entry(struct strings *lists, char *entry, bool is_mask)
{
    struct ints cpus = {0};
    struct buf list = {0};
    char *star = strchr(entry, '*');
    int64_t repeats = 1;
    if (star)
        *star = '\0';
    bool ok = (is_mask ? read_mask(entry, &cpus) : read_cpu(entry, &cpus)) &&
              (!star || (number_parse(star + 1, &repeats) && repeats > 0)) &&
              repeats <= MOST_NODE_TASKS - (int64_t)lists->count;
    ranges_format(&cpus, &list);
    while (ok && repeats-- > 0)
        strings_add(lists, buf_text(&list));
    buf_free(&list);
    VEC_FREE(&cpus);
    return ok;
}

static bool take_word(struct step_plan *plan, char *word, bool *is_mask)
{
    if (word_starts(word, "verbose") || word_starts(word, "quiet")) {
        plan->show_binding = word_starts(word, "verbose");
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        if (strcasecmp(word, ways[i].word) == 0) {
            plan->binding = ways[i].binding;
            return true;
        }
    }
    char *entry = word;
    if (text_after(word, "map_cpu:") || text_after(word, "mask_cpu:")) {
        *is_mask = text_after(word, "mask");
        plan->binding = BIND_LIST;
        entry = strchr(word, ':') + 1;
    }
    return text_equal(word, "help") ||
           (plan->binding == BIND_LIST && binding_add_entry(&plan->cpu_lists, entry, *is_mask));
}

bool set_cpu_bind(void *plan, const char *value, struct error *err)
{
    struct step_plan *asked = plan;
    struct strings words = {0};
    bool is_mask = false;
    bool ok = true;
    if (strstr(value, "map_ldom") || strstr(value, "mask_ldom"))
        return FAIL(err, ERR_UNSUPPORTED,
                    "tasks are not bound to NUMA nodes by number: use ldoms, or mask_cpu");
    asked->binding = BIND_AUTO;
    strings_free(&asked->cpu_lists);
    strings_split(&words, value, ",");
    strings_remove(&words, "");
    VEC_EACH (word, &words)
        ok = ok && (take_word(asked, *word, &is_mask) ||
                    FAIL(err, ERR_BAD_VALUE,
                         "unrecognized --cpu-bind argument \"%.80s\"\n--cpu-bind=help lists them",
                         *word));
    strings_free(&words);
    return ok;
}
