#include "model/pmi_plan.h"

static const struct attr plan_attrs[] = {
    {ATTR(struct pmi_plan, 1, name, TEXT)},
    {ATTR(struct pmi_plan, 2, nodes, STRINGS)},
    {ATTR(struct pmi_plan, 3, homes, INTS)},
    {ATTR(struct pmi_plan, 4, node, INT)},
    {ATTR(struct pmi_plan, 5, folder, TEXT)},
    {ATTR(struct pmi_plan, 6, hub, INT), .initial = UNSET, .min = UNSET},
    {ATTR(struct pmi_plan, 7, listener, INT), .initial = UNSET, .min = UNSET},
    {ATTR(struct pmi_plan, 8, lines, INTS)},
};
const struct schema pmi_plan_schema = SCHEMA("plan", struct pmi_plan, plan_attrs);

void pmi_plan_ranks(const struct pmi_plan *plan, int64_t node, struct ints *ranks)
{
    VEC_EACH (home, &plan->homes)
        if (*home == node)
            *VEC_ADD(ranks) = home - plan->homes.items;
}
