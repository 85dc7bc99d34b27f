#include "core/dormant.h"

#include <stdlib.h>

#include "core/cohorts.h"
#include "core/depend.h"
#include "core/jobs.h"
#include "sched/line.h"
#include "sched/planning.h"

/* So a small cluster packs nothing, nor does a large one pack a job that soon starts. */
enum { USUAL_AWAKE = 200 };

struct dormitory {
    struct cohorts cohorts;
    struct id_queue drowsy; /* the longest awake first; some may have started or gone */
    struct ints planned;    /* kept awake for their estimates, */
    uint64_t planned_in;    /* while this round of them is the last */
    struct ints in_pass;    /* kept awake until a pass that has paused is over */
    struct buf record;
};

static void unpack(const struct job_entry *entry, struct job *job)
{
    /* Only a damaged store can make it fail, and the job is better kept than lost. */
    unpack_job(&entry->cohort->model, entry->packed, &entry->stamp, &entry->scale, job);
}

static void wake_behind(struct cluster *cluster, struct job_entry *entry,
                        const struct live_job *before)
{
    struct core *core = CONTAINER_OF(cluster, struct core, cluster);
    struct live_job *job = job_attach(core, entry);
    unpack(entry, &job->job);
    entry->cohort->leader->followers--;
    job_file_like(core, job, before);
    dormant_drowse(core, job);
}

void dormant_init(struct core *core)
{
    core->dormitory = mem_alloc(1, sizeof *core->dormitory);
    core->cluster.wake = wake_behind;
    if (!core->options.most_awake)
        core->options.most_awake = USUAL_AWAKE;
}

void dormant_free(struct core *core)
{
    struct dormitory *dormitory = core->dormitory;
    for (struct job_entry *entry = index_after(&core->index, 0, NULL), *next; entry; entry = next) {
        next = index_after(&core->index, entry->stamp.id, NULL);
        if (entry->cohort)
            cohorts_part(&dormitory->cohorts, entry);
        if (!entry->awake)
            index_remove(&core->index, entry);
    }
    cohorts_free(&dormitory->cohorts);
    VEC_FREE(&dormitory->drowsy);
    VEC_FREE(&dormitory->planned);
    VEC_FREE(&dormitory->in_pass);
    buf_free(&dormitory->record);
    free(dormitory);
}

struct live_job *dormant_wake(struct core *core, struct job_entry *entry)
{
    if (!entry->awake)
        wake_behind(&core->cluster, entry, entry->cohort->leader);
    return entry->awake;
}

void dormant_peek(const struct job_entry *entry, struct live_job *copy)
{
    const struct live_job *leader = entry->cohort->leader;
    *copy = (struct live_job){
        .entry = (struct job_entry *)entry,
        .queue = leader->queue,
        .shape = scale_equal(&entry->scale, &leader->entry->scale) ? leader->shape : NULL,
        .grade = leader->grade,
        .budget = leader->budget,
        .member = leader->member,
        .reservation = leader->reservation,
    };
    unpack(entry, &copy->job);
}

const struct live_job *dormant_likeness(const struct job_entry *entry)
{
    return entry->awake ? entry->awake : entry->cohort->leader;
}

/* After a change to who is first. */
static void elect(struct core *core, struct cohort *cohort)
{
    struct live_job *old = cohort->leader;
    struct live_job *first = dormant_wake(core, cohort_first(cohort));
    cohort->leader = first;
    if (!old || old == first)
        return;
    first->followers = old->followers;
    old->followers = 0;
    dormant_drowse(core, old);
}

void dormant_leave(struct core *core, struct live_job *job)
{
    struct cohort *cohort = job->entry->cohort;
    if (!cohort)
        return;
    bool has_heir = cohort_rouse(&core->cluster, job) && cohort->leader == job;
    cohorts_part(&core->dormitory->cohorts, job->entry);
    if (has_heir)
        elect(core, cohort);
    dormant_drowse(core, job);
}

bool dormant_is_early(const struct live_job *job)
{
    return job->entry->cohort && job->entry->cohort->waiting.is_early;
}

void dormant_check_order(struct core *core, struct live_job *job)
{
    if (!job->followers || !job->shape || !core->cluster.settings.job_sort_formula)
        return;
    struct rank last = cohort_rank(&core->cluster, job, &job->entry->cohort->latest, core->now);
    if (rank_compare(&last, &job->rank) > 0)
        return;
    EACH_ALIKE (other, core, cohort_rouse(&core->cluster, job)) {
        dormant_leave(core, other);
        job_file(core, other);
    }
}

/* One that has only ever had one scale need merely take no others. */
static void unmix(struct core *core, struct cohort *cohort)
{
    if (!cohort->is_varied) {
        cohorts_close(&core->dormitory->cohorts, cohort);
        return;
    }
    EACH_ALIKE (job, core, cohort->leader)
        dormant_leave(core, job);
}

void dormant_check_mixing(struct core *core)
{
    EACH_JOB (job, core) {
        struct cohort *cohort = job->entry->cohort;
        if (cohort && cohort->is_mixed && !cohort_may_mix(&core->cluster, job))
            unmix(core, cohort);
    }
}

static bool may_wait_long(const struct live_job *job)
{
    return job->job.state == JOB_PENDING && !job_is_array(&job->job) && !job->array;
}

void dormant_drowse(struct core *core, struct live_job *job)
{
    if (job->is_drowsy || !may_wait_long(job))
        return;
    job->is_drowsy = true;
    id_queue_push(&core->dormitory->drowsy, job->job.id);
}

/* Jobs that are alike are filed alike, so only a formula's order can be against it. */
static bool may_follow(const struct live_job *job, const struct cohort *cohort)
{
    const struct live_job *leader = cohort->leader;
    if (!leader || job->budget != leader->budget)
        return !leader;
    return cohort->is_mixed || (job->shape == leader->shape &&
                                (!job->shape || rank_compare(&leader->rank, &job->rank) < 0));
}

void dormant_join(struct core *core, struct live_job *job)
{
    struct cohorts *cohorts = &core->dormitory->cohorts;
    struct buf *record = &core->dormitory->record;
    if (!may_wait_long(job))
        return;
    buf_clear(record);
    codec_encode(&job_schema, &job->job, ATTR_DERIVED, record);
    if (!cohorts_take_up(cohorts, record->data, record->size, core->now))
        return;
    struct cohort *cohort = cohorts_find(cohorts, cohort_may_mix(&core->cluster, job), true);
    if (!cohort || !may_follow(job, cohort))
        return;
    cohorts_join(cohorts, cohort, job->entry);
    elect(core, cohort);
}

static void lull(struct core *core, struct live_job *job)
{
    job->is_drowsy = false;
    if (job->job.state != JOB_PENDING || job->waiters.count || tree_is_linked(&job->in_save))
        return;
    if (job->estimated && job->estimated == core->cluster.estimated) {
        *VEC_ADD(&core->dormitory->planned) = job->job.id;
        return;
    }
    /* Its next turn would wake and try the job again, and so might never get further. */
    if (job->entry->cohort && core->cluster.planning->is_paused) {
        *VEC_ADD(&core->dormitory->in_pass) = job->job.id;
        return;
    }
    if (!job->entry->cohort)
        dormant_join(core, job);
    struct cohort *cohort = job->entry->cohort;
    if (!cohort || !cohort_covers(job->entry))
        return;
    cohort->leader->followers++;
    job_unfile_quietly(core, job);
    job_detach(core, job);
}

static void drowse_again(struct dormitory *dormitory, struct ints *ids)
{
    VEC_EACH (id, ids)
        id_queue_push(&dormitory->drowsy, *id);
    VEC_FREE(ids);
}

void dormant_shed(struct core *core)
{
    struct dormitory *dormitory = core->dormitory;
    struct id_queue *drowsy = &dormitory->drowsy;
    if (dormitory->planned_in != core->cluster.estimated) {
        dormitory->planned_in = core->cluster.estimated;
        drowse_again(dormitory, &dormitory->planned);
    }
    if (!core->cluster.planning->is_paused)
        drowse_again(dormitory, &dormitory->in_pass);
    for (size_t left = id_queue_size(drowsy); left > core->options.most_awake; left--) {
        const struct job_entry *entry = index_find(&core->index, id_queue_pop(drowsy));
        if (entry && entry->awake)
            lull(core, entry->awake);
    }
}

bool dormant_load(struct core *core, const void *record, size_t size)
{
    struct cohorts *cohorts = &core->dormitory->cohorts;
    if (!cohorts_take_up(cohorts, record, size, core->now))
        return false;
    struct cohort *cohort = cohorts_find(cohorts, true, false);
    cohort = cohort ? cohort : cohorts_find(cohorts, false, false);
    if (!cohort ||
        (cohorts->pieces.stamp.eligible && !scales_cover(&cohort->least, &cohorts->pieces.scale)))
        return false;
    const struct codec_field *name = pieces_name(&cohorts->pieces);
    struct job_entry *entry =
        index_add(&core->index, cohorts->pieces.stamp.id, cohort->leader->entry->uid,
                  bytes_hash(name->text, name->length));
    cohorts_join(cohorts, cohort, entry);
    cohort->leader->followers++;
    depend_watch(core, entry, &cohorts->depend);
    if (!entry->stamp.eligible) {
        elect(core, cohort);
        dormant_shed(core);
    }
    return true;
}
