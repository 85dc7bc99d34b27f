#include "sim/crowding.h"

void footprint_add(struct footprint *footprint, int64_t node, const struct spans *slots)
{
    struct patch *patch = VEC_ADD(footprint);
    patch->node = node;
    VEC_EACH (span, slots)
        *VEC_ADD(&patch->slots) = *span;
}

void footprint_free(struct footprint *footprint)
{
    VEC_EACH (patch, footprint)
        VEC_FREE(&patch->slots);
    VEC_FREE(footprint);
}

bool footprints_meet(const struct footprint *a, const struct footprint *b)
{
    VEC_EACH (mine, a)
        VEC_EACH (theirs, b)
            if (mine->node == theirs->node && spans_overlap(&mine->slots, &theirs->slots))
                return true;
    return false;
}

static bool covers(const struct footprint *footprint, int64_t node, int64_t slot)
{
    VEC_EACH (patch, footprint)
        if (patch->node == node)
            return spans_contain(&patch->slots, slot);
    return false;
}

/* The busiest core is one at which some span begins, so only those of `starts` are tried. */
static int64_t most_at_starts(const struct footprint *starts, const struct footprint *own,
                              const struct footprints *others)
{
    int64_t most = 0;
    VEC_EACH (patch, starts) {
        VEC_EACH (span, &patch->slots) {
            int64_t count = 0;
            if (covers(own, patch->node, span->first))
                VEC_EACH (other, others)
                    count += covers(*other, patch->node, span->first);
            most = MAX_OF(most, count);
        }
    }
    return most;
}

int64_t footprint_crowding(const struct footprint *own, const struct footprints *others)
{
    if (others->count < 2)
        return 1 + (int64_t)others->count;
    int64_t most = most_at_starts(own, own, others);
    VEC_EACH (other, others) {
        int64_t here = most_at_starts(*other, own, others);
        most = MAX_OF(most, here);
    }
    return 1 + most;
}
