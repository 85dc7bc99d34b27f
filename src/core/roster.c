#include "core/roster.h"

#include "core/jobs.h"

/* The index of the first id that is not below `id`. */
static size_t locate(const struct roster *roster, int64_t id)
{
    size_t low = 0;
    for (size_t high = roster->ids.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (roster->ids.items[middle] < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void roster_set(struct roster *roster, const struct live_job *job, bool is_member)
{
    size_t at = locate(roster, job->job.id);
    bool was_member = at < roster->ids.count && roster->ids.items[at] == job->job.id;
    if (is_member && !was_member)
        *VEC_INSERT(&roster->ids, at) = job->job.id;
    else if (was_member && !is_member)
        VEC_REMOVE(&roster->ids, at);
}

void roster_each(struct core *core, const struct roster *roster,
                 void (*visit)(struct core *, struct live_job *))
{
    for (size_t at = 0; at < roster->ids.count;) {
        int64_t id = roster->ids.items[at];
        visit(core, job_find(core, id));
        bool is_in_place = at < roster->ids.count && roster->ids.items[at] == id;
        at = is_in_place ? at + 1 : locate(roster, id + 1);
    }
}
