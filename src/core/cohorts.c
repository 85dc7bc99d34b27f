#include "core/cohorts.h"

#include <stdlib.h>

/* Jobs that become eligible against their order in line each need a cohort, and gain nothing. */
enum { BUCKETS = 1 << 17, MOST_OF_A_KIND = 256 };
/* A search for the members that one covers may have to look at them all. */
enum { MOST_VARIED = 1000 };

static const struct stamp *stamp_at(const struct tree_link *link)
{
    return &CONTAINER_OF(link, const struct job_entry, in_cohort)->stamp;
}

static int compare_positions(const struct tree_link *a, const struct tree_link *b)
{
    return compare_ints(stamp_at(a)->position, stamp_at(b)->position);
}

static int compare_begins(const struct tree_link *a, const struct tree_link *b)
{
    int order = compare_ints(stamp_at(a)->begin, stamp_at(b)->begin);
    return order ? order : compare_positions(a, b);
}

void cohorts_free(struct cohorts *cohorts)
{
    free(cohorts->buckets);
    pieces_free(&cohorts->pieces);
    object_free(&dependencies_schema, &cohorts->depend);
}

bool cohorts_take_up(struct cohorts *cohorts, const void *record, size_t size, int64_t now)
{
    struct pieces *pieces = &cohorts->pieces;
    const struct stamp *stamp = &pieces->stamp;
    object_free(&dependencies_schema, &cohorts->depend);
    if (!pieces_split(pieces, record, size) || !pieces_dependencies(pieces, &cohorts->depend))
        return false;
    enum dependency_status status = dependencies_status(&cohorts->depend);
    bool is_free = !pieces->is_held && status == DEPEND_MET;
    bool is_early = stamp->begin > now || (stamp->begin && is_free && !stamp->eligible);
    cohorts->waiting = (struct waiting){status, stamp->begin != 0, is_early};
    cohorts->hash = bytes_hash(pieces->common.data, pieces->common.size);
    /* Otherwise it has yet to be changed, as after the date has been set. */
    return (stamp->eligible != 0) == (is_free && !is_early);
}

static bool is_of_its_kind(const struct cohorts *cohorts, const struct cohort *cohort)
{
    const struct waiting *a = &cohorts->waiting;
    const struct waiting *b = &cohort->waiting;
    return !cohort->scale.seconds == !cohorts->pieces.scale.seconds &&
           a->dependencies == b->dependencies && a->has_begin == b->has_begin &&
           a->is_early == b->is_early && model_is_like(&cohort->model, &cohorts->pieces);
}

static bool has_place_for(const struct cohort *cohort, const struct pieces *pieces)
{
    const struct stamp *stamp = &pieces->stamp;
    const struct stamp *latest = &cohort->latest;
    if (!scale_equal(&cohort->scale, &pieces->scale) &&
        (!cohort->is_mixed || cohort->members.count >= MOST_VARIED))
        return false;
    return !stamp->eligible ||
           (stamp->position > latest->position && stamp->aged_from >= latest->aged_from &&
            stamp->eligible >= latest->eligible);
}

/* Taking the oldest that has a place makes the fewest cohorts. */
struct cohort *cohorts_find(struct cohorts *cohorts, bool is_mixed, bool may_make)
{
    const struct scale *scale = &cohorts->pieces.scale;
    uint64_t hash = cohorts->hash + (is_mixed ? 0 : bytes_hash((const char *)scale, sizeof *scale));
    if (!cohorts->buckets)
        cohorts->buckets = mem_alloc(BUCKETS, sizeof(struct cohort *));
    struct cohort **at = &cohorts->buckets[hash % BUCKETS];
    size_t seen = 0;
    for (; *at; at = &(*at)->next, seen++)
        if ((*at)->hash == hash && (*at)->is_mixed == is_mixed &&
            has_place_for(*at, &cohorts->pieces) && is_of_its_kind(cohorts, *at))
            return *at;
    if (!may_make || seen >= MOST_OF_A_KIND)
        return NULL;
    struct cohort *cohort = *at = mem_alloc(1, sizeof *cohort);
    cohort->hash = hash;
    cohort->scale = *scale;
    cohort->is_mixed = is_mixed;
    cohort->waiting = cohorts->waiting;
    cohort->members.compare = cohort->waiting.is_early ? compare_begins : compare_positions;
    cohort->model = pack_model(&cohorts->pieces);
    return cohort;
}

void cohorts_close(struct cohorts *cohorts, const struct cohort *cohort)
{
    struct cohort **at = &cohorts->buckets[cohort->hash % BUCKETS];
    while (*at && *at != cohort)
        at = &(*at)->next;
    if (*at)
        *at = cohort->next;
}

/* Most join at the end, and a search for that would miss the cache at each step. */
static void link_member(struct cohort *cohort, struct tree_link *link)
{
    bool is_last = cohort->last && cohort->members.compare(link, cohort->last) >= 0;
    if (is_last)
        tree_append(&cohort->members, cohort->last, link);
    else
        tree_add(&cohort->members, link);
    if (is_last || !tree_next(link))
        cohort->last = link;
}

void cohorts_join(struct cohorts *cohorts, struct cohort *cohort, struct job_entry *entry)
{
    entry->cohort = cohort;
    entry->stamp = cohort->latest = cohorts->pieces.stamp;
    entry->packed = pack_job(&cohort->model, &cohorts->pieces);
    entry->scale = cohorts->pieces.scale;
    cohort->is_varied |= !scale_equal(&cohort->scale, &entry->scale);
    link_member(cohort, &entry->in_cohort);
    scales_add(&cohort->least, &entry->scale);
    if (cohort->is_varied && cohort->members.count >= MOST_VARIED)
        cohorts_close(cohorts, cohort);
}

void cohorts_part(struct cohorts *cohorts, struct job_entry *entry)
{
    struct cohort *cohort = entry->cohort;
    tree_remove(&cohort->members, &entry->in_cohort);
    if (cohort->last == &entry->in_cohort)
        cohort->last = NULL;
    scales_remove(&cohort->least, &entry->scale);
    free(entry->packed);
    entry->packed = NULL;
    entry->cohort = NULL;
    if (cohort->members.count)
        return;
    cohorts_close(cohorts, cohort);
    VEC_FREE(&cohort->least);
    free(cohort->model.bytes);
    free(cohort);
}
