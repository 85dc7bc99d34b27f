#include "core/cohorts.h"

#include <stdlib.h>

/* Jobs that become eligible against their order in line each need a cohort, and gain nothing. */
enum { BUCKETS = 1 << 17, MOST_OF_A_KIND = 256 };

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
    buf_free(&cohorts->pieces.common);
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
    return cohort->hash == cohorts->hash && a->dependencies == b->dependencies &&
           a->has_begin == b->has_begin && a->is_early == b->is_early &&
           model_is_like(&cohort->model, &cohorts->pieces);
}

static bool has_place_for(const struct cohort *cohort, const struct stamp *stamp)
{
    const struct stamp *latest = &cohort->latest;
    return !stamp->eligible ||
           (stamp->position > latest->position && stamp->aged_from >= latest->aged_from &&
            stamp->eligible >= latest->eligible);
}

/* Taking the oldest that has a place makes the fewest cohorts. */
struct cohort *cohorts_find(struct cohorts *cohorts, bool may_make)
{
    if (!cohorts->buckets)
        cohorts->buckets = mem_alloc(BUCKETS, sizeof(struct cohort *));
    struct cohort **at = &cohorts->buckets[cohorts->hash % BUCKETS];
    size_t seen = 0;
    for (; *at; at = &(*at)->next, seen++)
        if (has_place_for(*at, &cohorts->pieces.stamp) && is_of_its_kind(cohorts, *at))
            return *at;
    if (!may_make || seen >= MOST_OF_A_KIND)
        return NULL;
    struct cohort *cohort = *at = mem_alloc(1, sizeof *cohort);
    cohort->hash = cohorts->hash;
    cohort->waiting = cohorts->waiting;
    cohort->members.compare = cohort->waiting.is_early ? compare_begins : compare_positions;
    cohort->model = pack_model(&cohorts->pieces);
    return cohort;
}

void cohorts_join(struct cohorts *cohorts, struct cohort *cohort, struct job_entry *entry)
{
    entry->cohort = cohort;
    entry->stamp = cohort->latest = cohorts->pieces.stamp;
    entry->packed = pack_job(&cohort->model, &cohorts->pieces);
    tree_add(&cohort->members, &entry->in_cohort);
}

void cohorts_part(struct cohorts *cohorts, struct job_entry *entry)
{
    struct cohort *cohort = entry->cohort;
    tree_remove(&cohort->members, &entry->in_cohort);
    free(entry->packed);
    entry->packed = NULL;
    entry->cohort = NULL;
    if (cohort->members.count)
        return;
    struct cohort **at = &cohorts->buckets[cohort->hash % BUCKETS];
    while (*at != cohort)
        at = &(*at)->next;
    *at = cohort->next;
    free(cohort->model.bytes);
    free(cohort);
}
