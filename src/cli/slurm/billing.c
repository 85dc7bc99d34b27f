#include "cli/slurm/billing.h"

#include <string.h>
#include <strings.h>

#include "cli/slurm/gres.h"

static const struct name {
    const char *slurm;
    const char *own;
} names[] = {
    {"CPU", "ncpus"}, {"Mem", "mem"}, {"Node", "nodect"}, {"GRES/gpu", GPUS}, {0},
};

static const char *own_name(const char *slurm)
{
    for (const struct name *name = names; name->slurm; name++)
        if (strcasecmp(name->slurm, slurm) == 0)
            return name->own;
    bool known = strncasecmp(slurm, "gres/", strlen("gres/")) == 0 ||
                 strncasecmp(slurm, "license/", strlen("license/")) == 0;
    return known ? strchr(slurm, '/') + 1 : NULL;
}

/* Cuts NAME=WEIGHT in place, and returns the weight; NULL if there is none. */
static const char *cut_weight(char *item)
{
    char *equals = strchr(item, '=');
    if (equals)
        *equals++ = '\0';
    return equals;
}

bool billing_weights_parse(const char *text, struct buf *weights)
{
    struct strings items = {0};
    bool ok = true;
    strings_split(&items, text, ",");
    VEC_EACH (item, &items) {
        const char *weight = cut_weight(*item);
        ok = ok && weight && own_name(*item);
        buf_separate(weights, ",");
        buf_printf(weights, "%s=%s", text_or(own_name(*item), ""), text_or(weight, ""));
    }
    strings_free(&items);
    return ok;
}

static void add_slurm_name(const char *own, const struct resource_defs *defs, struct buf *out)
{
    const struct name *name = names;
    const struct resource_def *def = resource_def_named(defs, own);
    while (name->own && !text_equal(name->own, own))
        name++;
    if (name->slurm)
        buf_add_text(out, name->slurm);
    else
        buf_printf(out, "%s/%s", def && def->flag & RESOURCE_HOST ? "GRES" : "License", own);
}

void billing_weights_format(const char *weights, const struct resource_defs *defs, struct buf *out)
{
    struct strings items = {0};
    strings_split(&items, weights, ",");
    VEC_EACH (item, &items) {
        const char *weight = cut_weight(*item);
        buf_add_text(out, item == items.items ? "" : ",");
        add_slurm_name(*item, defs, out);
        buf_printf(out, "=%s", text_or(weight, ""));
    }
    strings_free(&items);
}
