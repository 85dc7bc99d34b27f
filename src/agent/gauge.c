#include "agent/gauge.h"

#include <inttypes.h>
#include <stdlib.h>

#include "agent/enclosure.h"

enum {
    USUAL_MS = 5000,
    BRISK_MS = 500, /* while its memory or CPU time is awaited, and a cgroup counts them */
    NOTABLE_MEM = 16 << 20,
};

static bool cgroups_suffice(const struct shepherd *self)
{
    const struct cgroups *cgroups = &self->launch.record->cgroups;
    const struct cgroup *tracker = cgroups_find(cgroups, ABILITY_CGROUP_KILL);
    return tracker && tracker->unified && cgroups_find(cgroups, ABILITY_MEMORY_LIMIT);
}

/* Each change is reported at once, so small ones are left to add up. */
static void note_resident(struct shepherd *self, int64_t by_process)
{
    int64_t by_cgroup = enclosure_resident(&self->launch.record->cgroups);
    int64_t now = by_cgroup == UNSET ? by_process : by_cgroup;
    int64_t *told = &self->status.resident;
    if (llabs(now - *told) > MAX_OF(*told / 16, NOTABLE_MEM))
        *told = now;
}

static void measure(struct shepherd *self, bool looks_at_living)
{
    const struct cgroups *cgroups = &self->launch.record->cgroups;
    int64_t resident = 0;
    struct usage now = {0};
    if (!self->is_reused)
        now = family_usage(looks_at_living && !cgroups_suffice(self), &resident);
    if (looks_at_living && (self->running || watch_holds_only(self)) && !self->status.mem)
        note_resident(self, resident);
    struct usage *most = &self->status.usage;
    enclosure_measure(cgroups, &now);
    most->user_ms = MAX_OF(most->user_ms, now.user_ms);
    most->system_ms = MAX_OF(most->system_ms, now.system_ms);
    most->peak_mem = MAX_OF(most->peak_mem, now.peak_mem);
}

/* pids.events also counts forks that a limit further up refused. The peak, which came with Linux
 * 6.1, tells those apart. */
static bool met_process_limit(const struct cgroup *cgroup, int64_t most)
{
    if (!cgroup_number(cgroup->path, "pids.events", "max"))
        return false;
    int64_t peak = cgroup_number(cgroup->path, "pids.peak", NULL);
    return !peak || peak >= most;
}

/* A job that cannot fork often fails with no word of why. */
static void note_refused_forks(struct shepherd *self)
{
    const struct cgroup *cgroup =
        cgroups_find(&self->launch.record->cgroups, ABILITY_PROCESS_LIMIT);
    if (cgroup && !self->status.note && met_process_limit(cgroup, self->order.most_processes))
        self->status.note = text_format("the job was refused more than max_job_processes, %" PRId64
                                        " processes and threads, on %s",
                                        self->order.most_processes, self->launch.site->name);
}

void gauge_measure(struct shepherd *self)
{
    if (self->order.most_processes && self->phase == PHASE_ENDING)
        note_refused_forks(self);
    measure(self, self->has_children);
}

void gauge_measure_ended(struct shepherd *self)
{
    measure(self, false);
}

/* A job takes most of its memory early, so it is measured more often then. */
int64_t gauge_interval(const struct shepherd *self, int64_t now)
{
    if (self->status.mem && self->order.job.checkpoint != CHECKPOINT_BY_CPU)
        return USUAL_MS;
    int64_t longest = cgroups_suffice(self) && !self->paused_at ? BRISK_MS : USUAL_MS;
    return MIN_OF(MAX_OF(watch_elapsed(self, now) / 4, BRISK_MS / 2), longest);
}
