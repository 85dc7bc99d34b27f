#include "agent/enclosure.h"

#include <errno.h>
#include <inttypes.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/detach.h"
#include "agent/device_filter.h"
#include "agent/gpu_access.h"
#include "agent/hierarchy.h"
#include "agent/topology.h"
#include "base/log.h"
#include "base/ranges.h"
#include "base/units.h"

/* What differs between the versions, v1 first. Weights stay in proportion up to 400 slots, and
 * the least is under 5% of one slot's. */
static const struct version {
    const char *limit;
    const char *swap_limit;
    const char *peak;
    const char *events;
    const char *weight;
    int64_t slot_weight;
    int64_t most_weight;
    int64_t least_weight;
    const char *anonymous; /* these two: lines of memory.stat */
    const char *shared;
    const char *door; /* moving one thread spares v1 the wait for a lock on all processes */
} versions[] = {
    {"memory.limit_in_bytes", "memory.memsw.limit_in_bytes", "memory.max_usage_in_bytes",
     "memory.oom_control", "cpu.shares", 256, 262144, 2, "total_rss", "total_shmem", "tasks"},
    {"memory.max", "memory.swap.max", "memory.peak", "memory.events", "cpu.weight", 25, 10000, 1,
     "anon", "shmem", "cgroup.procs"},
};

static const struct version *version_of(const struct cgroup *cgroup)
{
    return &versions[cgroup->unified];
}

struct share enclosure_share(const struct site *site, const struct order *order,
                             const struct part_status *part)
{
    struct share share = {
        .slots = spans_size(&part->slots), .mem = part->mem, .processes = order->most_processes};
    site_cores(site, &part->slots, &share.cores);
    if (order->bind_memory)
        topology_memory_nodes(site, &share.cores, &share.memory_nodes);
    gpu_find_denied(site, order, &share.denied);
    return share;
}

void enclosure_share_free(struct share *share)
{
    VEC_FREE(&share->cores);
    VEC_FREE(&share->memory_nodes);
    VEC_FREE(&share->denied);
}

/* v1 limits memory and swap together, and v2 swap alone. Not every kernel counts swap. */
static bool limit_memory(const struct cgroup *cgroup, const struct share *share, struct error *err)
{
    const struct version *version = version_of(cgroup);
    int64_t swap = cgroup->unified ? 0 : share->mem;
    return !share->mem ||
           (cgroup_write_number(cgroup->path, version->limit, share->mem, err) &&
            (cgroup_write_number(cgroup->path, version->swap_limit, swap, err) || errno == ENOENT));
}

static bool write_list(const struct cgroup *cgroup, const char *file, const struct ints *numbers,
                       struct error *err)
{
    struct buf list = {0};
    ranges_format(numbers, &list);
    bool ok = cgroup_write(cgroup->path, file, buf_text(&list), err);
    buf_free(&list);
    return ok;
}

static bool limit_cores(const struct cgroup *cgroup, const struct share *share, struct error *err)
{
    return write_list(cgroup, "cpuset.cpus", &share->cores, err) &&
           (!share->memory_nodes.count ||
            write_list(cgroup, "cpuset.mems", &share->memory_nodes, err));
}

static bool limit_processes(const struct cgroup *cgroup, const struct share *share,
                            struct error *err)
{
    return !share->processes ||
           cgroup_write_number(cgroup->path, "pids.max", share->processes, err);
}

static bool deny_devices(const struct cgroup *cgroup, const struct share *share, struct error *err)
{
    return !share->denied.count || device_filter_deny(cgroup, &share->denied, err);
}

/* A v1 cgroup for devices is made only for a part that has some to be denied. */
static bool is_optional(const struct cgroup *cgroup)
{
    return cgroup->abilities == ABILITY_DEVICES;
}

static bool set_weight(const struct cgroup *cgroup, const struct share *share, struct error *err)
{
    const struct version *version = version_of(cgroup);
    int64_t weight = MIN_OF(MAX_OF(share->slots, 1) * version->slot_weight, version->most_weight);
    return cgroup_write_number(cgroup->path, version->weight, weight, err);
}

bool enclosure_make(const struct cgroups *cgroups, const struct share *share, struct error *err)
{
    static const struct {
        enum ability ability;
        bool (*apply)(const struct cgroup *, const struct share *, struct error *);
    } settings[] = {
        {ABILITY_MEMORY_LIMIT, limit_memory}, {ABILITY_CPU_SET, limit_cores},
        {ABILITY_CPU_WEIGHT, set_weight},     {ABILITY_PROCESS_LIMIT, limit_processes},
        {ABILITY_DEVICES, deny_devices},
    };
    VEC_EACH (cgroup, cgroups) {
        if (is_optional(cgroup) && !share->denied.count)
            continue;
        if (mkdir(cgroup->path, 0755) != 0 && errno != EEXIST)
            return FAIL_ERRNO(err, "cannot make the cgroup %s", cgroup->path);
        for (size_t i = 0; i < COUNT_OF(settings); i++)
            if (cgroup->abilities & settings[i].ability && !settings[i].apply(cgroup, share, err))
                return false;
    }
    return true;
}

pid_t enclosure_fork(const struct cgroups *cgroups, bool *placed)
{
    const struct cgroup *cgroup = cgroups_find(cgroups, ABILITY_CGROUP_KILL);
    pid_t pid = cgroup && cgroup->unified ? detach_fork_into(cgroup->path) : -1;
    *placed = pid >= 0;
    return *placed ? pid : detach_fork();
}

bool enclosure_set_affinity(const struct ints *cores, struct error *err)
{
    size_t size = CPU_ALLOC_SIZE(MOST_NODE_CPUS);
    cpu_set_t *set = mem_alloc(1, size);
    VEC_EACH (core, cores)
        CPU_SET_S((size_t)*core, size, set);
    bool ok = sched_setaffinity(0, size, set) == 0 || FAIL_ERRNO(err, "cannot set CPU affinity");
    free(set);
    return ok;
}

/* The kernel holds forks to pids.max, but lets any number move in. */
static bool check_processes(const struct cgroups *cgroups, const struct share *share,
                            struct error *err)
{
    const struct cgroup *cgroup = cgroups_find(cgroups, ABILITY_PROCESS_LIMIT);
    return !cgroup || !share->processes ||
           cgroup_number(cgroup->path, "pids.current", NULL) <= share->processes ||
           FAIL(err, ERR_BUSY,
                "the job has reached max_job_processes, %" PRId64 " processes and threads",
                share->processes);
}

/* With the protection that a site may give the agent, the kernel could find nothing to kill in a
 * job that has reached its memory limit. */
static void drop_oom_protection(void)
{
    struct error ignored;
    if (cgroup_number("/proc/self", "oom_score_adj", NULL) < 0)
        cgroup_write("/proc/self", "oom_score_adj", "0", &ignored);
}

bool enclosure_enter(const struct cgroups *cgroups, const struct share *share, bool placed,
                     struct error *err)
{
    drop_oom_protection();
    VEC_EACH (cgroup, cgroups)
        if (!(placed && cgroup->unified) &&
            !cgroup_write(cgroup->path, version_of(cgroup)->door, "0", err) &&
            !(errno == ENOENT && is_optional(cgroup) && !share->denied.count))
            return false;
    if (!check_processes(cgroups, share, err))
        return false;
    const struct cgroup *cpuset = cgroups_find(cgroups, ABILITY_CPU_SET);
    struct error ignored;
    /* Before Linux 6.3, one that is born in a CPU set keeps its parent's affinity. */
    if (cpuset && cpuset->unified && placed)
        enclosure_set_affinity(&share->cores, &ignored);
    return cpuset || enclosure_set_affinity(&share->cores, err);
}

void enclosure_measure(const struct cgroups *cgroups, struct usage *usage)
{
    const struct cgroup *tracker = cgroups_find(cgroups, ABILITY_CGROUP_KILL);
    const struct cgroup *memory = cgroups_find(cgroups, ABILITY_MEMORY_LIMIT);
    if (tracker && tracker->unified) {
        char *stat = cgroup_read(tracker->path, "cpu.stat");
        usage->user_ms = hierarchy_counter(stat, "user_usec") / 1000;
        usage->system_ms = hierarchy_counter(stat, "system_usec") / 1000;
        free(stat);
    }
    /* v2 has kept a peak only since Linux 5.19. */
    int64_t peak = memory ? cgroup_number(memory->path, version_of(memory)->peak, NULL) : 0;
    if (peak)
        usage->peak_mem = peak;
    else if (memory && memory->unified)
        usage->peak_mem =
            MAX_OF(usage->peak_mem, cgroup_number(memory->path, "memory.current", NULL));
}

bool enclosure_measures_all(const struct cgroups *cgroups)
{
    const struct cgroup *tracker = cgroups_find(cgroups, ABILITY_CGROUP_KILL);
    const struct cgroup *memory = cgroups_find(cgroups, ABILITY_MEMORY_LIMIT);
    return tracker && tracker->unified && memory &&
           cgroup_number(memory->path, version_of(memory)->peak, NULL) > 0;
}

/* The count of kills also has those made because the whole host ran short. v1 does not say which
 * it was, but a job that met its own limit peaked within one huge page of it. */
static bool met_limit(const struct cgroup *cgroup, int64_t mem)
{
    if (cgroup->unified)
        return cgroup_number(cgroup->path, "memory.events", "oom") > 0;
    int64_t peak = MAX_OF(cgroup_number(cgroup->path, "memory.max_usage_in_bytes", NULL),
                          cgroup_number(cgroup->path, "memory.memsw.max_usage_in_bytes", NULL));
    return peak + 2 * MIB >= mem;
}

int64_t enclosure_oom_kills(const struct cgroups *cgroups, int64_t mem)
{
    const struct cgroup *cgroup = cgroups_find(cgroups, ABILITY_MEMORY_LIMIT);
    if (!cgroup || !mem)
        return 0;
    int64_t kills = cgroup_number(cgroup->path, version_of(cgroup)->events, "oom_kill");
    return kills && met_limit(cgroup, mem) ? kills : 0;
}

int64_t enclosure_resident(const struct cgroups *cgroups)
{
    const struct cgroup *memory = cgroups_find(cgroups, ABILITY_MEMORY_LIMIT);
    if (!memory)
        return UNSET;
    char *stat = cgroup_read(memory->path, "memory.stat");
    int64_t resident = hierarchy_counter(stat, version_of(memory)->anonymous) +
                       hierarchy_counter(stat, version_of(memory)->shared);
    free(stat);
    return resident;
}

/* cpu.idle came with Linux 5.15. Clearing it resets the weight. */
bool enclosure_lower(const struct cgroups *cgroups, int64_t slots, bool on, struct error *err)
{
    const struct cgroup *cgroup = cgroups_find(cgroups, ABILITY_CPU_WEIGHT);
    const struct version *version = version_of(cgroup);
    bool has_idle = cgroup_write_number(cgroup->path, "cpu.idle", on, err);
    if (!on)
        return set_weight(cgroup, &(struct share){.slots = slots}, err);
    return has_idle ||
           cgroup_write_number(cgroup->path, version->weight, version->least_weight, err);
}

/* The write interrupts each thread, and none returns to its own code, so there is no need to wait
 * until the kernel calls them all frozen. */
bool enclosure_freeze(const struct cgroups *cgroups, bool on)
{
    const struct cgroup *tracker = cgroups_find(cgroups, ABILITY_CGROUP_KILL);
    struct error ignored;
    return tracker && tracker->unified &&
           cgroup_write_number(tracker->path, "cgroup.freeze", on, &ignored);
}

void enclosure_kill(const struct cgroups *cgroups)
{
    VEC_EACH (cgroup, cgroups)
        cgroup_kill(cgroup);
}

bool enclosure_remove(const struct cgroups *cgroups)
{
    VEC_EACH (cgroup, cgroups) {
        if (cgroup_remove(cgroup->path))
            continue;
        if (errno == EBUSY)
            return false;
        log_line("cannot remove the cgroup %s: %s", cgroup->path, strerror(errno));
    }
    return true;
}
