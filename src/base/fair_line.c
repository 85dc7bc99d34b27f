#include "base/fair_line.h"

#include "base/mem.h"

#define PLACE_OF(pointer) CONTAINER_OF(pointer, struct fair_place, link)

static int compare_rounds(const struct tree_link *a, const struct tree_link *b)
{
    return compare_ints(PLACE_OF(a)->round, PLACE_OF(b)->round);
}

void fair_join(struct fair_line *line, struct fair_place *place, size_t *held)
{
    if (place->line)
        return;
    *place = (struct fair_place){.line = line, .round = line->round + 1, .held = held};
    if (held)
        place->round += (int64_t)(*held)++;
    line->places.compare = compare_rounds;
    tree_add(&line->places, &place->link);
}

void fair_leave(struct fair_place *place)
{
    if (!place->line)
        return;
    tree_remove(&place->line->places, &place->link);
    place->line = NULL;
    if (place->held)
        --*place->held;
}

struct fair_place *fair_take(struct fair_line *line)
{
    struct tree_link *first = tree_first(&line->places);
    if (!first)
        return NULL;
    line->round = PLACE_OF(first)->round;
    fair_leave(PLACE_OF(first));
    return PLACE_OF(first);
}
