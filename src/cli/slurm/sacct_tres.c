#include "cli/slurm/sacct_tres.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/units.h"
#include "cli/slurm/gres.h"

#define OF_GPU_TYPE "gres/gpu:"

static const struct {
    const char *tres;
    const char *resource;
} known[] = {
    {"cpu", "ncpus"}, {"mem", "mem"}, {"node", "nodect"}, {"billing", BILLING}, {"gres/gpu", GPUS},
};
enum { ALWAYS_THERE = 4 };

const char *tres_resource(const char *tres)
{
    static const char *const types[] = {"gres/", "license/"};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (strcasecmp(tres, known[i].tres) == 0)
            return known[i].resource;
    static char *of_type; /* lasts until the next call */
    if (strncasecmp(tres, OF_GPU_TYPE, strlen(OF_GPU_TYPE)) == 0) {
        text_give(&of_type, gpu_type_resource(tres + strlen(OF_GPU_TYPE)));
        return of_type;
    }
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (strncasecmp(tres, types[i], strlen(types[i])) == 0 && tres[strlen(types[i])])
            return tres + strlen(types[i]);
    return NULL;
}

void tres_add_name(const struct resource_defs *defs, const char *resource, struct buf *out)
{
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (text_equal(resource, known[i].resource)) {
            buf_add_text(out, known[i].tres);
            return;
        }
    }
    const struct resource_def *def = resource_def_named(defs, resource);
    if (gpu_resource_type(resource))
        buf_printf(out, OF_GPU_TYPE "%s", gpu_resource_type(resource));
    else
        buf_printf(out, "%s/%s", def && !(def->flag & RESOURCE_HOST) ? "license" : "gres",
                   resource);
}

void tres_resources(const struct resource_defs *defs, struct strings *resources)
{
    struct error unused;
    for (size_t i = 0; i < ALWAYS_THERE; i++)
        strings_add(resources, known[i].resource);
    VEC_EACH (def, defs)
        if (!def->built_in && limit_check_resource(def, &unused))
            strings_add(resources, def->name);
}

/* Memory is in M unless it says otherwise, and may have a fraction. The rest is the server's to
 * judge, since it knows each resource's type. */
bool tres_parse_amount(const char *text, const char *name, struct edits *edits, struct error *err)
{
    if (text_equal(text, "-1")) {
        edits_add(edits, name, EDIT_UNSET, NULL);
        return true;
    }
    if (!text_equal(strrchr(name, '.'), ".mem")) {
        edits_add(edits, name, EDIT_SET, text);
        return true;
    }
    size_t digits = strspn(text, "0123456789.");
    char *end;
    double number = strtod(text, &end);
    char *one = text_format("1%s", text + digits);
    int64_t unit;
    bool ok = digits && end == text + digits && size_parse(one, MIB, &unit) &&
              number * (double)unit <= (double)MOST_MEM;
    if (ok) {
        text_give(&one, text_format("%" PRId64 "b", (int64_t)(number * (double)unit)));
        edits_add(edits, name, EDIT_SET, one);
    }
    free(one);
    return ok || FAIL(err, ERR_BAD_VALUE, "'%.80s' is not an amount of memory, such as 16G", text);
}

/* Cuts NAME=VALUE, and gives the resource and the value. */
static const char *cut_pair(char *pair, const char **value, struct error *err)
{
    char *equals = strchrnul(pair, '=');
    bool has_value = *equals;
    *equals = '\0';
    *value = equals + has_value;
    const char *resource = tres_resource(pair);
    if (resource && **value)
        return resource;
    error_set(err, ERR_BAD_VALUE, "",
              "'%.80s' %s: write cpu=4,mem=16G, with node, billing, gres/NAME or license/NAME for "
              "others",
              pair, resource ? "has no amount" : "is not a TRES");
    return NULL;
}

bool tres_parse(const char *text, const char *attribute, struct edits *edits, struct error *err)
{
    struct strings pairs = {0};
    bool ok = true;
    if (!*text || text_equal(text, "-1"))
        edits_add(edits, attribute, EDIT_UNSET, NULL);
    else
        strings_split(&pairs, text, ",");
    for (size_t i = 0; ok && i < pairs.count; i++) {
        const char *amount;
        const char *resource = cut_pair(pairs.items[i], &amount, err);
        char *name = text_format("%s.%s", attribute, text_or(resource, ""));
        ok = resource && tres_parse_amount(amount, name, edits, err);
        free(name);
    }
    strings_free(&pairs);
    return ok;
}

/* Exactly, so that it reads back the same. */
void tres_format_amount(const struct resource *resource, struct buf *out)
{
    static const char units[] = "BKMGTP";
    int64_t amount = resource->amount;
    size_t unit = 0;
    if (resource->type != RESOURCE_SIZE) {
        resource_format(resource, out);
        return;
    }
    for (; amount && amount % KIB == 0 && units[unit + 1]; unit++)
        amount /= KIB;
    buf_printf(out, "%" PRId64 "%.*s", amount, amount != 0, units + unit);
}

void tres_format_list(const struct resource_defs *defs, const struct resources *list,
                      struct buf *out)
{
    struct strings names = {0};
    size_t start = out->size;
    if (list->count)
        tres_resources(defs, &names);
    VEC_EACH (name, &names) {
        const struct resource *resource = resources_find(list, *name);
        if (!resource)
            continue;
        buf_add_text(out, out->size > start ? "," : "");
        tres_add_name(defs, *name, out);
        buf_add_char(out, '=');
        tres_format_amount(resource, out);
    }
    strings_free(&names);
}
