#include "cli/slurm/billing.h"

#include <string.h>

#include "cli/slurm/sacct_tres.h"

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
        ok = ok && weight && tres_resource(*item);
        buf_separate(weights, ",");
        buf_printf(weights, "%s=%s", text_or(tres_resource(*item), ""), text_or(weight, ""));
    }
    strings_free(&items);
    return ok;
}

void billing_weights_format(const char *weights, const struct resource_defs *defs, struct buf *out)
{
    struct strings items = {0};
    strings_split(&items, weights, ",");
    VEC_EACH (item, &items) {
        const char *weight = cut_weight(*item);
        buf_add_text(out, item == items.items ? "" : ",");
        tres_add_name(defs, *item, out);
        buf_printf(out, "=%s", text_or(weight, ""));
    }
    strings_free(&items);
}
